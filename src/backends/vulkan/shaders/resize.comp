// Resizes by the nearest pixel, or by a linear or a cubic filter, as ops/nn/resize.h does.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "image.glsl"
#include "math.glsl"

layout(constant_id = 3) const bool IS_NEAREST = false;
layout(constant_id = 4) const int DEPTH_TAPS = 1;  // 1 in a filter keeps the pixels, 2 is linear
layout(constant_id = 5) const int HEIGHT_TAPS = 1;
layout(constant_id = 6) const int WIDTH_TAPS = 1;

PARAMETERS {
  IMAGE_PARAMETERS;
  vec4 steps, centres;
} p;

struct stencil {
  ivec4 offsets;
  vec4 weights;
};

// Keys' kernel with a slope of -0.75, within a distance of 1 and beyond it.
float near_weight(float x) { return (1.25 * x - 2.25) * x * x + 1; }
float far_weight(float x) { return ((3.75 - 0.75 * x) * x - 6) * x + 3; }

stencil stencil_of(int axis, int taps, int pixel) {
  int last = p.input_sizes[axis] - 1, stride = p.input_strides[axis];
  float centre = p.centres[axis];
  precise float middle = float(pixel) + centre, product = p.steps[axis] * middle;
  if (IS_NEAREST) pixel = min(int(min(product, float(last))), last);
  if (taps == 1) return stencil(ivec4(pixel * stride), vec4(1));
  precise float at = product - centre - residual(product, p.steps[axis], middle);  // rounded once
  // Past the last pixel both taps are that one. Halves keep it exact, and an infinity infinite.
  if (taps == 2) at = at > float(last) ? float(last) + 0.5 : max(at, 0);
  at = min(at, float(last + 1));
  int left = min(int(floor(at)), last);
  precise float t = at - float(left);
  ivec4 offsets = clamp(left + ivec4(1, 2, 3, 4) - taps / 2, 0, last) * stride;
  if (taps == 2) return stencil(offsets, vec4(1 - t, t, 0, 0));
  return stencil(offsets,
                 vec4(far_weight(1 + t), near_weight(t), near_weight(1 - t), far_weight(2 - t)));
}

void main() {
  int index = element_index() * WIDTH;
  if (index >= p.count) return;
  position at = position_of(index, RANK, p.sizes);
  ivec3 pixel = PIXEL_AT(at);
  stencil depth = stencil_of(0, DEPTH_TAPS, pixel.x), height = stencil_of(1, HEIGHT_TAPS, pixel.y),
          width = stencil_of(2, WIDTH_TAPS, pixel.z);
  int plane = p.from + offset_at(at, p.plane_strides);
  vec4 result = vec4(0);
  [[unroll]] for (int i = 0; i < DEPTH_TAPS; i++) {
    [[unroll]] for (int j = 0; j < HEIGHT_TAPS; j++) {
      int start = plane + depth.offsets[i] + height.offsets[j];
      vec4 line = load(start + width.offsets[0]) * width.weights[0];
      [[unroll]] for (int k = 1; k < WIDTH_TAPS; k++)
        line += load(start + width.offsets[k]) * width.weights[k];
      result = IS_NEAREST ? line : result + line * (depth.weights[i] * height.weights[j]);
    }
  }
  store(p.to + offset_at(at, p.to_strides), result);
}
