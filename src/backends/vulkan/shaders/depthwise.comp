// A convolution whose filters each read one channel. An invocation has four output channels of ROWS
// pixels in a row, which share the weights. Those are `b`, with a row for each tap.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "product.glsl"
#include "walk.glsl"

layout(constant_id = 9) const int ROWS = 1;
layout(constant_id = 10) const int WIDTH = 0;  // of a short kernel, whose loads then overlap; or 0

// Of the input channels that four outputs read.
vec4 load_channels(int pixel, ivec4 offsets) {
  if (pixel < 0) return vec4(0);
  if (A_QUADS) return a_vec4(A_DTYPE, pixel + offsets.x);
  vec4 quad;
  [[unroll]] for (int i = 0; i < 4; i++) quad[i] = a_float(A_DTYPE, pixel + offsets[i]);
  return quad;
}

void main() {
  int index = element_index();
  int column = 4 * take(index, p.column_tiles), first_row = ROWS * take(index, p.row_tiles);
  if (index >= p.products) return;
  begin_product(index);
  ivec4 offsets = A_QUADS ? ivec4(column)
                          : min(column + ivec4(0, 1, 2, 3), p.columns - 1) / p.multiplier *
                                p.a_channel;
  ivec4 origins[ROWS];
  vec4 sums[ROWS];
  [[unroll]] for (int i = 0; i < ROWS; i++) {
    origins[i] = origin_of(first_row + i);
    sums[i] = vec4(0);
  }
  for (int z = 0; z < (AXES == 3 ? taps.z : 1); z++) {
    for (int y = 0; y < taps.y; y++) {
      [[unroll]] for (int x = 0; x < (WIDTH > 0 ? WIDTH : taps.x); x++) {
        vec4 weights = b_vec4(B_DTYPE, kernel_index(ivec3(x, y, z)) * p.b_depth + column);
        [[unroll]] for (int i = 0; i < ROWS; i++) {
          int pixel = source_of(origins[i], ivec4(x, y, z, 0));
          sums[i] += activate(load_channels(pixel, offsets)) * weights;
        }
      }
    }
  }
  [[unroll]] for (int i = 0; i < ROWS; i++) store(first_row + i, column, sums[i]);
}
