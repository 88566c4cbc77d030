// Max and average pooling, with windows that slide or that tile the input.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "image.glsl"
#include "math.glsl"

layout(constant_id = 3) const bool IS_MAX = false;
layout(constant_id = 4) const bool IS_ADAPTIVE = false;
layout(constant_id = 5) const bool GIVES_INDICES = false;

PARAMETERS {
  IMAGE_PARAMETERS;
  ivec4 output_sizes, kernel, stride, dilation, pad_before, pad_after;
  int counts_padding;
  float divisor;  // or 0
} p;

OUTPUT(2, indices)

// For numbers that are not negative.
ivec3 ceil_div(ivec3 a, ivec3 b) { return (a + b - 1) / b; }

void main() {
  int index = element_index() * WIDTH;
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  ivec3 pixel = PIXEL_AT(at), size = p.input_sizes.xyz, step = p.dilation.xyz, origin, first, end;
  if (IS_ADAPTIVE) {
    first = origin = pixel * size / p.output_sizes.xyz;
    end = ceil_div((pixel + 1) * size, p.output_sizes.xyz);
  } else {
    origin = pixel * p.stride.xyz - p.pad_before.xyz;
    first = IS_MAX ? origin + ceil_div(max(-origin, 0), step) * step : max(origin, 0);
    end = min(origin + (p.kernel.xyz - 1) * step + 1, size);
  }

  // The first of equal maxima wins, or the last NaN.
  int plane = p.from + offset_at(at, p.plane_strides);
  ivec3 place_strides = ivec3(size.y * size.z, size.z, 1), tap;
  ivec4 places = ivec4(all(lessThan(first, end)) ? offset_of(first, place_strides) : -1);
  vec4 result = vec4(IS_MAX ? -INFINITY : 0);
  for (tap.x = first.x; tap.x < end.x; tap.x += step.x) {
    for (tap.y = first.y; tap.y < end.y; tap.y += step.y) {
      vec4 line = vec4(0);
      for (tap.z = first.z; tap.z < end.z; tap.z += step.z) {
        vec4 x = load(plane + offset_of(tap, p.input_strides.xyz));
        line += x;
        [[unroll]] for (int i = 0; i < (IS_MAX ? WIDTH : 0); i++) {
          bool wins = is_nan(x[i]) || x[i] > result[i];
          result[i] = wins ? x[i] : result[i];
          places[i] = wins ? offset_of(tap, place_strides) : places[i];
        }
      }
      if (!IS_MAX) result += line;
    }
  }

  ivec3 taps = p.counts_padding != 0 ? min(p.kernel.xyz, size + p.pad_after.xyz - origin)
                                     : max(end - first, 0);
  float divisor = p.divisor != 0 ? p.divisor : float(max(taps.x * taps.y * taps.z, 1));
  [[unroll]] for (int i = 0; i < WIDTH; i++) {
    if (!IS_MAX) result[i] = divide(result[i], divisor);
    int to = p.indices + offset_at(at, p.index_strides) + i * p.index_strides[0].x;
    if (GIVES_INDICES) indices_store_long(INT64, to, ivec2(places[i], places[i] >> 31));
  }
  store(p.to + offset_at(at, p.to_strides), result);
}
