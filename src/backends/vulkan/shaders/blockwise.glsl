// What the products of blockwise layers share: see kernels/blockwise.c. With DOTS a quad is four
// int8 in a word, and otherwise four floats, in which the sums of a run's integers are exact too.
#if DOTS
#extension GL_EXT_spirv_intrinsics : require
#endif
#include "tensor.glsl"
#include "epilogue.glsl"
#include "fours.glsl"

layout(constant_id = 0) const uint X_DTYPE = FLOAT32;  // INT8 for quantized rows
layout(constant_id = 1) const bool IS_ALIGNED = false;
layout(constant_id = 2) const int BITS = 4;
layout(constant_id = 3) const bool HAS_ZEROS = false;
const bool IS_QUANTIZED = X_DTYPE == INT8;

PARAMETERS {
  epilogue e;
  int x, x_row, rows, runs, group_runs, group_size, groups;
} p;

INPUT(3, x)
INPUT(4, weights)
INPUT(5, scales)
FOURS(x)

// A quantized row has 12 bytes before its values, which begin with its scale and -zero point.
int head_of(int row) { return (p.x + row * p.x_row) >> 2; }
float row_scale(int row) { return IS_QUANTIZED ? uintBitsToFloat(x_words[head_of(row)]) : 1; }
int row_offset(int row) { return IS_QUANTIZED ? int(x_words[head_of(row) + 1]) : 0; }

// Where a run begins in a row, and how much of its group is left.
ivec2 span_of(int run) {
  int group = run / p.group_runs, within = (run - group * p.group_runs) * 32;
  return ivec2(group * p.group_size + within + (IS_QUANTIZED ? 12 : 0), p.group_size - within);
}

// For the four columns of a panel.
int scales_at(int panel, int run) {
  return (panel * p.groups + run / p.group_runs) * (HAS_ZEROS ? 8 : 4);
}
vec4 panel_scales(int panel, int run) { return scales_vec4(FLOAT32, scales_at(panel, run)); }
vec4 panel_zeros(int panel, int run) {
  return HAS_ZEROS ? scales_vec4(FLOAT32, scales_at(panel, run) + 4) : vec4(0);
}

// 16 bytes of a column's run, which has BITS / 4 such parts.
uvec4 weight_part(int panel, int run, int part, int column) {
  return weights_quads[((panel * p.runs + run) * (BITS / 4) + part) * 4 + column];
}

// Quad `i` of a run as signed bytes, from the part that holds it. Nibbles come out times 16.
const int WEIGHT_SHIFT = 8 - BITS;
uint weight_bytes(uvec4 part, int i) {
  return BITS == 8 ? part[i & 3] : part[i >> 1] << (~i & 1) * 4 & 0xF0F0F0F0u;
}

#if DOTS
#define quad uint
#define sum4 ivec4

// OpSDot, on the format PackedVectorFormat4x8Bit.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019],
                  id = 4450)
int packed_dot(uint a, uint b, spirv_literal int format);

int quad_dot(uint a, uint b) { return packed_dot(a, b, 0); }

// The zero point is left in, and comes off by the sum of the weights.
uint input_quad(int row, ivec2 span, int i, int offset) {
  return 4 * i < span.y ? x_words[(p.x + row * p.x_row + span.x >> 2) + i] : 0;
}

uint weight_quad(uvec4 part, int i, float scale, float zero) { return weight_bytes(part, i); }

vec4 finish_run(ivec4 sums, int offset, ivec4 weight_sums, vec4 scales) {
  return vec4(sums + offset * weight_sums >> WEIGHT_SHIFT) * scales;
}
#else
#define quad vec4
#define sum4 vec4

float quad_dot(vec4 a, vec4 b) { return dot(a, b); }

vec4 input_quad(int row, ivec2 span, int i, int offset) {
  vec4 four = x_four(X_DTYPE, IS_ALIGNED, p.x + row * p.x_row + span.x + 4 * i, 1, span.y - 4 * i);
  return IS_QUANTIZED ? four + offset : four;
}

// Beside floats the scale is applied first, as in eager, so that no sum overflows sooner.
vec4 weight_quad(uvec4 part, int i, float scale, float zero) {
  vec4 four = vec4(ivec4(weight_bytes(part, i)) << ivec4(24, 16, 8, 0) >> 24 + WEIGHT_SHIFT);
  precise vec4 real = (HAS_ZEROS ? four - zero : four) * scale;
  return IS_QUANTIZED ? four : real;
}

vec4 finish_run(vec4 sums, int offset, ivec4 weight_sums, vec4 scales) {
  return IS_QUANTIZED ? sums * scales : sums;
}
#endif

int quad_sum(quad weights) {
#if DOTS
  return quad_dot(weights, 0x01010101u);
#else
  return 0;
#endif
}
