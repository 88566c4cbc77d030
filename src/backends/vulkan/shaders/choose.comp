// The scale and the zero point of each run of elements, a workgroup to a run.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "quantization.glsl"

layout(local_size_x = 256) in;
#include "group.glsl"

PARAMETERS {
  limits l;
  int rows, depth, x, scales, zeros;
} p;

OUTPUT(0, scales)
OUTPUT(1, zeros)
INPUT(2, x)

void main() {
  int row = group_index(), self = int(gl_LocalInvocationID.x);
  if (row >= p.rows) return;
  vec2 range = vec2(0);
  for (int i = self; i < p.depth; i += 256)
    range = widened(range, x_float(X_DTYPE, p.x + row * p.depth + i));
  float low = -group_max(range.x), high = group_max(range.y);
  if (self != 0) return;
  float scale = choose_scale(p.l, low, high), zero = choose_zero(p.l, low, high, scale);
  scales_store(SCALE_DTYPE, p.scales + row, scale);
  if (is_float(ZERO_DTYPE)) {
    zeros_store(ZERO_DTYPE, p.zeros + row, zero);
  } else {
    zeros_store_long(ZERO_DTYPE, p.zeros + row, ivec2(int(zero), int(zero) >> 31));
  }
}
