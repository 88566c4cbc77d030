// A GEMM of float16 operands and float32 sums by cooperative matrices, in tiles of 64 by 64.
// If a row of `a` turns out to lie outside float16's range, the tile is computed again with that
// row scaled by a power of two.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#include "tensor.glsl"
#include "product.glsl"

layout(local_size_x = 256) in;

// The driver's matrices: 8 or 16 each.
layout(constant_id = 9) const int M = 16;
layout(constant_id = 10) const int N = 16;
layout(constant_id = 11) const int K = 16;
layout(constant_id = 12) const int SUBGROUPS = 8;

const int TILE = 64, STEP = 32, BAND = 16;
const int ACROSS = TILE / N, MATRICES = TILE / M * ACROSS;
const int OWN = (MATRICES + SUBGROUPS - 1) / SUBGROUPS;
const int A_PITCH = STEP / 4 + 2, B_PITCH = TILE / 4 + 2;  // padded against bank conflicts
const bool SCALES_ROWS = A_DTYPE != FLOAT16;

#define MATRIX(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, use>
#define SUMS MATRIX(float, M, N, gl_MatrixUseAccumulator)
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor

shared f16vec4 a_tile[TILE * A_PITCH], b_tile[STEP * B_PITCH];
shared float band[BAND * TILE];
shared uint peaks[TILE];  // the bits of each row's largest finite magnitude
shared uint needs_scales;

SUMS sums[OWN];

// Which of the tile's matrices this subgroup's sum `i` is. It may be past the end.
int matrix_of(int i) { return int(gl_SubgroupID) * OWN + i; }

uint finite_peak(vec4 x) {
  uvec4 sizes = floatBitsToUint(x) & 0x7FFFFFFFu;
  sizes = mix(uvec4(0), sizes, lessThan(sizes, uvec4(0x7F800000u)));
  return max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
}

// The power of two that brings a row's peak to about 256; or 0 if it is from 2^-8 to 2^15.
int power_for(int row) {
  int exponent = int(peaks[row] >> 23) - 127;
  return peaks[row] == 0 || (exponent >= -8 && exponent < 15) ? 0 : min(8 - exponent, 126);
}

float two_to(int power) { return intBitsToFloat(127 + power << 23); }

void multiply_step() {
  [[unroll]] for (int k = 0; k < STEP; k += K) {
    MATRIX(float16_t, M, K, gl_MatrixUseA) left;
    MATRIX(float16_t, K, N, gl_MatrixUseB) right;
    [[unroll]] for (int i = 0; i < OWN; i++) {
      int at = matrix_of(i);
      if (SUBGROUPS > MATRICES && at >= MATRICES) break;
      if (i % ACROSS == 0)
        coopMatLoad(left, a_tile, at / ACROSS * M * A_PITCH + k / 4, A_PITCH, BY_ROWS);
      coopMatLoad(right, b_tile, k * B_PITCH + at % ACROSS * N / 4, B_PITCH, BY_ROWS);
      sums[i] = coopMatMulAdd(left, right, sums[i]);
    }
  }
}

// An invocation fetches from two rows of `a`, 32 apart. Gives their peaks.
uvec2 multiply(int lane, vec2 scales) {
  uvec2 found = uvec2(0);
  ivec4 origins[2];
  [[unroll]] for (int i = 0; i < 2; i++)
    origins[i] = origin_of(row_tile * TILE + (lane >> 3) + 32 * i);
  [[unroll]] for (int i = 0; i < OWN; i++) sums[i] = SUMS(0);
  for (int k = depth_begin;; k += STEP) {
    vec4 next_a[2], next_b[2];
    [[unroll]] for (int i = 0; i < 2; i++) {
      next_a[i] = load_a(origins[i], k + (lane & 7) * 4);
      next_b[i] = load_b(k + (lane >> 4) + 16 * i, column_tile * TILE + (lane & 15) * 4);
    }
    if (k > depth_begin) multiply_step();
    if (k >= depth_end) return found;

    barrier();
    [[unroll]] for (int i = 0; i < 2; i++) {
      vec4 x = activate(next_a[i]);
      if (SCALES_ROWS) found[i] = max(found[i], finite_peak(x));
      a_tile[((lane >> 3) + 32 * i) * A_PITCH + (lane & 7)] = f16vec4(x * scales[i]);
      b_tile[((lane >> 4) + 16 * i) * B_PITCH + (lane & 15)] = f16vec4(next_b[i]);
    }
    barrier();
  }
}

// Only the driver knows which invocation holds a sum, so they go through shared memory.
void store_band(int lane, int first) {
  barrier();
  [[unroll]] for (int i = 0; i < OWN; i++) {
    int at = matrix_of(i), row = at / ACROSS * M - first;
    if (row >= 0 && row < BAND)
      coopMatStore(sums[i], band, row * TILE + at % ACROSS * N, TILE, BY_ROWS);
  }
  barrier();
  int row = first + (lane >> 4), at = lane * 4;
  vec4 quad = vec4(band[at], band[at + 1], band[at + 2], band[at + 3]);
  if (SCALES_ROWS) quad *= two_to(-power_for(row));
  store(row_tile * TILE + row, column_tile * TILE + (lane & 15) * 4, quad);
}

void main() {
  if (!begin_tile()) return;
  int lane = int(gl_LocalInvocationID.x);
  if (lane < TILE) peaks[lane] = 0;
  if (lane == 0) needs_scales = 0;
  barrier();

  vec2 scales = vec2(1);
  for (bool is_first = true;; is_first = false) {
    uvec2 found = multiply(lane, scales);
    if (!SCALES_ROWS || !is_first) break;
    [[unroll]] for (int i = 0; i < 2; i++) atomicMax(peaks[(lane >> 3) + 32 * i], found[i]);
    barrier();
    [[unroll]] for (int i = 0; i < 2; i++) scales[i] = two_to(power_for((lane >> 3) + 32 * i));
    if (scales != vec2(1)) atomicOr(needs_scales, 1);
    barrier();
    if (needs_scales == 0) break;
  }
  for (int first = 0; first < TILE; first += BAND) store_band(lane, first);
}
