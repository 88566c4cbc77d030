// Makes the rows that a blockwise layer reads, a workgroup to a row. They are those of
// kernels/gemm/blockwise.h, with one group: see backends/cpu/layers/dynamic_quantize.h.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "fours.glsl"
#include "quantization.glsl"

layout(local_size_x = 256) in;
#include "group.glsl"

layout(constant_id = 10) const bool CHOOSES = false;
layout(constant_id = 11) const bool IS_ALIGNED = false;
layout(constant_id = 12) const bool HAS_GATE = false;
layout(constant_id = 13) const uint NORM = 0;
layout(constant_id = 14) const int NORM_VECTORS = 0;  // the weight, and then the bias

const uint RMS_NORM = 1, LAYER_NORM = 2;

PARAMETERS {
  limits l;
  int rows, depth, y, x, gate, scales, zeros, rows_per_scale, zero_step;
  float epsilon;
} p;

OUTPUT(0, y)
INPUT(1, x)
INPUT(2, gate)
INPUT(3, norm)
INPUT(4, scales)
INPUT(5, zeros)
FLAG(6)
FOURS(x)
FOURS(gate)
FOURS(norm)

int row, first;
float mean = 0, factor = 1;

vec4 only_present(vec4 four, int i) {
  return mix(vec4(0), four, lessThan(i + ivec4(0, 1, 2, 3), ivec4(p.depth)));
}

vec4 given_four(int i) {
  return x_four(X_DTYPE, IS_ALIGNED, p.x + row * p.depth + i, 1, p.depth - i);
}

float sum_of(vec4 own) { return group_sum(own.x + own.y + (own.z + own.w)); }

void measure_norm() {
  vec4 sums = vec4(0);
  if (NORM == LAYER_NORM) {
    for (int i = first; i < p.depth; i += 1024) sums += given_four(i);
    mean = divide(sum_of(sums), p.depth);
    sums = vec4(0);
  }
  for (int i = first; i < p.depth; i += 1024) {
    vec4 distances = only_present(given_four(i) - mean, i);
    sums += distances * distances;
  }
  factor = divide(1, square_root(divide(sum_of(sums), p.depth) + p.epsilon));
}

// What is quantized. Both of its passes must get the same bits.
vec4 real_four(int i) {
  precise vec4 four = given_four(i);
  if (HAS_GATE) four *= gate_four(X_DTYPE, IS_ALIGNED, p.gate + row * p.depth + i, 1, p.depth - i);
  if (NORM != 0) four = (four - mean) * factor;
  if (NORM_VECTORS > 0) four *= norm_four(FLOAT32, IS_ALIGNED, i, 1, p.depth - i);
  if (NORM_VECTORS > 1) four += norm_four(FLOAT32, IS_ALIGNED, p.depth + i, 1, p.depth - i);
  [[unroll]] for (int j = 0; j < 4; j++) four[j] = round_to(X_DTYPE, four[j]);
  return only_present(four, i);
}

vec2 find_parameters() {
  if (CHOOSES) {
    vec2 range = vec2(0);
    for (int i = first; i < p.depth; i += 1024) {
      vec4 four = real_four(i);
      [[unroll]] for (int j = 0; j < 4; j++) range = widened(range, four[j]);
    }
    float low = -group_max(range.x), high = group_max(range.y);
    float scale = choose_scale(p.l, low, high);
    return vec2(scale, choose_zero(p.l, low, high, scale));
  }
  int at = row / p.rows_per_scale, zero_at = p.zeros + at * p.zero_step;
  vec2 given = vec2(scales_float(SCALE_DTYPE, p.scales + at), zeros_float(ZERO_DTYPE, zero_at));
  ivec2 zero = is_float(ZERO_DTYPE) ? ivec2(0) : zeros_long(ZERO_DTYPE, zero_at);
  if (are_refused(p.l, given.x, zero)) failed = 1;
  return given;
}

void main() {
  row = group_index(), first = 4 * int(gl_LocalInvocationID.x);
  if (row >= p.rows) return;
  if (NORM != 0) measure_norm();
  vec2 parameters = find_parameters();
  float scale = HALF == 0 ? parameters.x : round_to(HALF, parameters.x), zero = parameters.y;
  float inverse = inverse_of(scale);

  int padded = p.depth + 31 & ~31, head = (p.y + row * (12 + padded)) / 4;
  int shift = -128 - p.l.least_zero, total = 0;  // uint8 becomes int8
  for (int i = first; i < padded; i += 1024) {
    vec4 four = real_four(i);
    uint word = 0;
    [[unroll]] for (int j = 0; j < 4; j++) {
      float q = quantize(p.l, four[j], scale, inverse, zero);
      int stored = i + j < p.depth ? int(is_nan(q) ? p.l.least : q) + shift : 0;
      word = bitfieldInsert(word, uint(stored), 8 * j, 8);
      total += stored;
    }
    y_words[head + 3 + i / 4] = word;
  }
  total = int(group_sum(total));
  if (first != 0) return;
  int stored_zero = int(zero) + shift;
  y_words[head] = floatBitsToUint(is_infinite(scale) ? NAN : scale);
  y_words[head + 1] = uint(-stored_zero);
  y_words[head + 2] = uint(total * -128 + int(stored_zero != 0));
}
