// Folds any dimensions of a tensor. Long rows are cut into parts, whose states a second dispatch
// merges. The order of a sum depends only on the shapes.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "tensor.glsl"
#include "long.glsl"
#include "math.glsl"
#include "walk.glsl"
#include "group.glsl"
#include "team.glsl"

// As wick_vk_fold.
const uint SUM = 0, MEAN = 1, PRODUCT = 2, ANY = 3, LARGEST = 4, SMALLEST = 5, VARIANCE = 6,
           INVERSE_DEVIATION = 7;
const uint WHOLE = 0, SPLITS = 1, MERGES = 2, ABSENT = 255;

layout(constant_id = 0) const uint FOLD = 0;
layout(constant_id = 1) const uint STAGE = 0;
layout(constant_id = 2) const int KEPT_RANK = 1;
layout(constant_id = 3) const int FOLDED_RANK = 1;
layout(constant_id = 4) const uint FROM = 0;
layout(constant_id = 5) const uint VALUE = 0;
layout(constant_id = 6) const uint EXTRA = 0;  // of the places, or of the means

PARAMETERS {
  ivec4 kept[2], from_strides[2], value_strides[2], extra_strides[2];
  ivec4 folded[2], term_strides[2], place_strides[2];
  int rows, terms, parts, part_length, team, spacing, from, value, extra;
  float divisor, epsilon;
} p;

OUTPUT(0, y)
OUTPUT(1, extra)
INPUT(2, x)
INPUT(3, states)

// A state is a float or an int64; for a search a key, its place and its offset; and for moments a
// mean, a sum of squares around it and a count. Zeros are the state of no terms, but in a product.
shared uvec4 shared_states[gl_WorkGroupSize.x];

bool searches() { return FOLD == LARGEST || FOLD == SMALLEST; }
bool measures() { return FOLD >= VARIANCE; }

uvec4 state_of(float x) { return uvec4(floatBitsToUint(x), 0, 0, 0); }

uvec4 no_terms() {
  return FOLD != PRODUCT ? uvec4(0) : is_float(VALUE) ? state_of(1) : uvec4(1, 0, 0, 0);
}

float float_at(int at) {
  return is_float(FROM) ? x_float(FROM, at) : long_to_float(x_long(FROM, at));
}

// The larger key wins. NaN beats every number, and both zeros are equal.
uvec2 key_at(int at) {
  uint flip = FOLD == SMALLEST ? ~0u : 0u;
  if (!is_float(FROM)) return uvec2(x_long(FROM, at)) ^ uvec2(0, 0x80000000u) ^ flip;
  float x = x_float(FROM, at);
  return uvec2(is_nan(x) ? ~0u : ordered_bits(floatBitsToUint(x) << 1 == 0 ? 0 : x) ^ flip, 0);
}

// A place is kept inverted, so that the first of equal elements wins, and any beats none.
uvec4 term(int at, int place, float origin) {
  if (searches()) return uvec4(key_at(at), ~place, at);
  float x = float_at(at);
  if (measures()) {
    precise float distance = x - origin;
    return floatBitsToUint(vec4(distance, is_finite(distance) ? 0 : NAN, 1, 0));
  }
  if (FOLD == ANY) return uvec4(bits_of(BOOL, x), 0, 0, 0);
  if (!is_float(VALUE)) return uvec4(long_as(VALUE, x_long(FROM, at)), 0, 0);
  return state_of(VALUE == FROM ? x : round_to(VALUE, x));
}

uvec4 combine(uvec4 a, uvec4 b) {
  if (searches()) return (a.xy == b.xy ? a.z < b.z : unsigned_less(a.xy, b.xy)) ? b : a;
  if (FOLD == ANY) return a | b;
  vec3 u = uintBitsToFloat(a.xyz), v = uintBitsToFloat(b.xyz);
  if (measures()) {
    if (u.z == 0 || v.z == 0) return a | b;
    float count = u.z + v.z, gap = v.x - u.x, shift = gap * (v.z / count);
    return floatBitsToUint(vec4(u.x + shift, u.y + v.y + gap * shift * u.z, count, 0));
  }
  if (is_float(VALUE)) return state_of(FOLD == PRODUCT ? u.x * v.x : u.x + v.x);
  ivec2 i = ivec2(a.xy), j = ivec2(b.xy);
  return uvec4(FOLD == PRODUCT ? long_mul(i, j) : long_add(i, j), 0, 0);
}

void finish(uvec4 state, position at, float origin) {
  int to = p.value + offset_at(at, p.value_strides), other = p.extra + offset_at(at, p.extra_strides);
  vec2 floats = uintBitsToFloat(state.xy);
  if (searches()) {
    if (EXTRA != ABSENT) extra_store_long(EXTRA, other, ivec2(~state.z, 0));
    if (VALUE == INT64) y_store_long(VALUE, to, x_long(FROM, int(state.w)));
    if (VALUE != INT64 && VALUE != ABSENT) y_store_bits(VALUE, to, x_bits(FROM, int(state.w)));
  } else if (measures()) {
    float variance = divide(floats.y, p.divisor);
    y_store(VALUE, to, FOLD == VARIANCE ? variance : divide(1, square_root(variance + p.epsilon)));
    if (EXTRA != ABSENT) extra_store(EXTRA, other, origin + floats.x);
  } else if (is_float(VALUE)) {
    y_store(VALUE, to, FOLD == MEAN ? divide(floats.x, p.divisor) : floats.x);
  } else {
    y_store_long(VALUE, to, ivec2(state.xy));
  }
}

// Moments are of distances from an element, so a large mean costs no precision. An outlier would
// cost some, so it is the smallest of three.
float origin_of(int first) {
  float origin = x_float(FROM, first);
  [[unroll]] for (int i = 1; i <= 2; i++) {
    position in_row = position_of((p.terms - 1) / i, FOLDED_RANK, p.folded);
    float x = x_float(FROM, first + offset_at(in_row, p.term_strides));
    origin = abs(x) < abs(origin) ? x : origin;
  }
  return is_finite(origin) ? origin : 0;
}

void main() {
  int parts = STAGE == SPLITS ? p.parts : 1, part = group_index() % parts;
  int row = team_row(group_index() / parts, p.team, p.spacing), lane = team_lane(p.team, p.spacing);
  position at = position_of(min(row, p.rows - 1), KEPT_RANK, p.kept);
  int first = p.from + offset_at(at, p.from_strides);
  float origin = measures() ? origin_of(first) : 0;
  int start = part * p.part_length;
  int end = row >= p.rows ? 0 : STAGE == MERGES ? p.parts : min(start + p.part_length, p.terms);
  uvec4 state = no_terms();
  for (int i = start + lane; i < end; i += p.team) {
    position in_row = position_of(i, FOLDED_RANK, p.folded);
    state = combine(state, STAGE == MERGES ? states_quads[row * p.parts + i]
                                           : term(first + offset_at(in_row, p.term_strides),
                                                  offset_at(in_row, p.place_strides), origin));
  }
  uint self = gl_LocalInvocationID.x;
  for (int reach = p.team / 2; reach > 0; reach /= 2) {
    if (lane >= reach && lane < 2 * reach) shared_states[self] = state;
    barrier();
    if (lane < reach) state = combine(state, shared_states[self + reach * p.spacing]);
  }
  if (lane > 0 || row >= p.rows) return;
  if (STAGE == SPLITS) {
    y_quads[row * parts + part] = state;
  } else {
    finish(state, at, origin);
  }
}
