// A workgroup computes a tile of a product through shared memory, and an invocation ROWS rows of
// four columns. Each step of the depth is fetched while the one before it is multiplied.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "product.glsl"

layout(local_size_x = 256) in;

layout(constant_id = 9) const int ROWS = 4;
layout(constant_id = 10) const int QUADS = 16;  // across the tile: at most 16
// A long sum starts afresh now and then, so that its rounding errors do not pile up.
layout(constant_id = 11) const bool IS_LONG = false;

const int STEP = 16, RUN = 256;
const int ROW_LANES = 256 / QUADS, TILE_ROWS = ROWS * ROW_LANES;
const int A_LOADS = (TILE_ROWS + 63) / 64;
const int B_PITCH = QUADS + 1;  // so that a column's quads lie in different banks

shared vec4 a_tile[TILE_ROWS * STEP / 4], b_tile[STEP * B_PITCH];

void main() {
  if (!begin_tile()) return;
  int lane = int(gl_LocalInvocationID.x), rest = lane;
  int quad = take(rest, QUADS), row_lane = rest;
  int first_row = row_tile * TILE_ROWS, first_column = column_tile * QUADS * 4;

  // Neighbouring invocations fetch neighbouring elements.
  bool b_is_turned = !B_QUADS && p.b_depth == 1;
  int b_k = b_is_turned ? lane & 15 : row_lane, b_quad = b_is_turned ? lane >> 4 : quad;
  bool fetches_a = TILE_ROWS >= 64 || lane < TILE_ROWS * 4;
  bool fetches_b = b_k < STEP && b_quad < QUADS;
  ivec4 origins[A_LOADS];
  [[unroll]] for (int i = 0; i < A_LOADS; i++)
    origins[i] = origin_of(first_row + (lane >> 2) + 64 * i);

  vec4 sums[ROWS], earlier[ROWS];
  [[unroll]] for (int i = 0; i < ROWS; i++) sums[i] = earlier[i] = vec4(0);
  for (int k = depth_begin;; k += STEP) {
    vec4 next_a[A_LOADS];
    [[unroll]] for (int i = 0; i < A_LOADS; i++)
      next_a[i] = fetches_a ? load_a(origins[i], k + (lane & 3) * 4) : vec4(0);
    vec4 next_b = fetches_b ? load_b(k + b_k, first_column + b_quad * 4) : vec4(0);

    if (k > depth_begin) {
      [[unroll]] for (int j = 0; j < STEP / 4; j++) {
        int at = 4 * j * B_PITCH + quad;
        vec4 b0 = b_tile[at], b1 = b_tile[at + B_PITCH], b2 = b_tile[at + 2 * B_PITCH],
             b3 = b_tile[at + 3 * B_PITCH];
        [[unroll]] for (int i = 0; i < ROWS; i++) {
          vec4 x = a_tile[(row_lane + i * ROW_LANES) * 4 + j];
          sums[i] = sums[i] + x.x * b0 + x.y * b1 + x.z * b2 + x.w * b3;
        }
      }
    }
    if (k >= depth_end) break;
    if (IS_LONG && (k & RUN - 1) == 0) {
      [[unroll]] for (int i = 0; i < ROWS; i++) earlier[i] += sums[i], sums[i] = vec4(0);
    }

    barrier();
    [[unroll]] for (int i = 0; i < A_LOADS; i++) {
      if (fetches_a) a_tile[lane + 256 * i] = activate(next_a[i]);
    }
    if (fetches_b) b_tile[b_k * B_PITCH + b_quad] = next_b;
    barrier();
  }
  [[unroll]] for (int i = 0; i < ROWS; i++) {
    if (IS_LONG) sums[i] += earlier[i];
    store(first_row + row_lane + i * ROW_LANES, first_column + quad * 4, sums[i]);
  }
}
