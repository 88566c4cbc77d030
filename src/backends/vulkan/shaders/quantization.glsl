// The arithmetic of ops/quantized/choose.c and quantization.c, with the same roundings.
#include "math.glsl"

layout(constant_id = 0) const uint X_DTYPE = FLOAT32;
layout(constant_id = 1) const uint SCALE_DTYPE = FLOAT32;
layout(constant_id = 2) const uint ZERO_DTYPE = INT8;
// As in a wick_choice.
layout(constant_id = 3) const uint MAPPING = 0;
layout(constant_id = 4) const uint RANGE_DTYPE = FLOAT32;
layout(constant_id = 5) const uint CHOSEN_DTYPE = FLOAT32;
// As in a wick_input_rounding.
layout(constant_id = 6) const bool ADDS_THEN_ROUNDS = false;
layout(constant_id = 7) const bool ROUNDS_DOUBLES = false;
layout(constant_id = 8) const uint HALF = 0;
layout(constant_id = 9) const bool ROUNDS_PRODUCTS = false;

const uint ASYMMETRIC = 0, SYMMETRIC = 1, SYMMETRIC_NO_CLIPPING = 2, FROM_NEARER_END = 3;

// It comes first in a uniform block.
struct limits {
  float least, most;                             // of the integers
  float choice_least, choice_most, least_scale;  // as in a wick_choice
  int least_zero, needs_inverse;                 // for parameters that are given
  int unused;
};

// Widens a range, whose low end is negated. A NaN ends up in the high end.
vec2 widened(vec2 range, float x) {
  return vec2(is_nan(x) ? range.x : max(range.x, -x), max_or_nan(range.y, x));
}

float choose_scale(limits l, float low, float high) {
  if (is_nan(high)) return NAN;
  precise float steps = l.choice_most - l.choice_least, width = high - low;
  float scale = MAPPING == SYMMETRIC ? divide(max(-low, high), steps / 2)
                                     : divide(round_to(RANGE_DTYPE, width), steps);
  if (MAPPING == SYMMETRIC_NO_CLIPPING) {
    float below = divide(low, l.choice_least), above = divide(high, l.choice_most);
    scale = below > above ? below : above;
  }
  scale = round_to(RANGE_DTYPE, scale);
  return scale < l.least_scale ? round_to(CHOSEN_DTYPE, l.least_scale) : scale;
}

float choose_zero(limits l, float low, float high, float scale) {
  float least = l.choice_least, most = l.choice_most;
  precise float zero = trunc((least + most + 1) / 2);
  low = round_to(CHOSEN_DTYPE, divide(low, scale));
  if (MAPPING == ASYMMETRIC) zero = round_to(CHOSEN_DTYPE, least - roundEven(low));
  if (MAPPING == FROM_NEARER_END) {
    high = round_to(CHOSEN_DTYPE, divide(high, scale));
    precise float lean = round_to(CHOSEN_DTYPE, least + low) + round_to(CHOSEN_DTYPE, most + high);
    zero = roundEven(round_to(CHOSEN_DTYPE, lean > 0 ? least - low : most - high));
  }
  return is_nan(zero) ? least : clamp(zero, least, most);
}

// Whether the CPU would refuse a scale, or a zero point that is an integer.
bool are_refused(limits l, float scale, ivec2 zero) {
  return (!is_nan(scale) && (l.needs_inverse != 0 ? scale <= 0 : scale < 0)) ||
         zero.y != zero.x >> 31 || uint(zero.x - l.least_zero) > 255;
}

// x / scale is exactly `tie`, a half. In float64, x * (1 / scale) is that or its neighbour, by how
// the inverse was rounded. A sum in a higher binade rounds the difference away.
float round_tie(float tie, float scale, float zero) {
  uint digits = floatBitsToUint(scale) & 0x7FFFFFu | 0x800000u, rest = 16;
  for (int i = 0; i < 9; i++) rest = (rest << 8) % digits;  // 2^76, which leaves 53 bits
  bool grew = 2 * rest > digits;
  uint halves = uint(2 * abs(tie));
  bool is_moved = halves * (grew ? digits - rest : rest) > 0x800000u << findMSB(halves) &&
                  findMSB(uint(2 * abs(tie + zero))) <= findMSB(halves);
  return is_moved ? tie + zero + (grew == tie > 0 ? 0.5 : -0.5) : roundEven(tie + zero);
}

// round(x * (1 / scale) + zero) as float64 gives it, wherever that may fit 8 bits.
float round_as_doubles(float x, float scale, float zero) {
  float steps = divide(x, scale);
  if (!is_finite(steps) || abs(steps) >= 256 || steps == 0) return steps + zero;
  float tie = floor(steps) + 0.5, beyond = residual(x, tie, scale);
  return beyond == 0 ? round_tie(tie, scale, zero) : tie + zero + (beyond > 0 ? 0.5 : -0.5);
}

float inverse_of(float scale) {
  return HALF == 0 ? divide(1, scale) : round_to(HALF, divide(1, scale));
}

// NaN stays NaN.
float quantize(limits l, float x, float scale, float inverse, float zero) {
  float before = ADDS_THEN_ROUNDS ? zero : 0;
  precise float steps = x * inverse;
  if (HALF != 0 && is_infinite(inverse) && is_nan(steps)) steps = -zero;
  if (ROUNDS_PRODUCTS) steps = round_to(HALF, steps);
  precise float rounded = ROUNDS_DOUBLES ? round_as_doubles(x, scale, before)
                          : is_finite(steps) ? roundEven(steps + before)
                                             : steps;
  return clamp_or_nan(rounded + (zero - before), l.least, l.most);
}
