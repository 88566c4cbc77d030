// A product of few rows, whose limit is the reading of `b`. A workgroup has one panel of 16
// columns, and its invocations share the depth.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "product.glsl"

layout(local_size_x = 256) in;

layout(constant_id = 9) const int ROWS = 1;  // at most 4

shared vec4 parts[ROWS * 256];

// Adds up eight parts.
vec4 sum_from(int first, int step) {
  vec4 sum = parts[first];
  [[unroll]] for (int i = 1; i < 8; i++) sum += parts[first + i * step];
  return sum;
}

void main() {
  if (!begin_tile()) return;
  int lane = int(gl_LocalInvocationID.x), quad = lane & 3, column = column_tile * 16 + quad * 4;
  ivec4 origins[ROWS];
  vec4 sums[ROWS];
  [[unroll]] for (int i = 0; i < ROWS; i++) {
    origins[i] = origin_of(row_tile * ROWS + i);
    sums[i] = vec4(0);
  }
  for (int k = depth_begin + (lane & ~3); k < depth_end; k += 256) {
    vec4 b0 = load_b(k, column), b1 = load_b(k + 1, column), b2 = load_b(k + 2, column),
         b3 = load_b(k + 3, column);
    [[unroll]] for (int i = 0; i < ROWS; i++) {
      vec4 x = activate(load_a(origins[i], k));
      sums[i] = sums[i] + x.x * b0 + x.y * b1 + x.z * b2 + x.w * b3;
    }
  }

  [[unroll]] for (int i = 0; i < ROWS; i++) parts[i * 256 + lane] = sums[i];
  barrier();
  int row = lane >> 5, first = row * 256 + (lane & 31);
  if (row < ROWS) parts[first] = sum_from(first, 32);
  barrier();
  if (row < ROWS && (lane & 31) < 4) store(row_tile * ROWS + row, column, sum_from(first, 4));
}
