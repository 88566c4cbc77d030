// The C library's functions that ops/map/formulas.def calls, with its results at the edges.
#include "math.glsl"

#define F(name) libm_##name

const float PI = 3.14159265359;

bool has_sign(float x) { return floatBitsToInt(x) < 0; }

float libm_copysign(float x, float from) { return copy_sign(x, from); }
float libm_ceil(float x) { return ceil(x); }
float libm_floor(float x) { return floor(x); }
float libm_rint(float x) { return roundEven(x); }
float libm_trunc(float x) { return trunc(x); }
float libm_expm1(float x) { return exponential_minus_one(x); }
float libm_log2(float x) { return scaled_logarithm(x, vec2(1.44269502, 1.92596303e-8)); }
float libm_log10(float x) { return scaled_logarithm(x, vec2(0.434294492, -1.01030497e-8)); }

float libm_exp2(float x) {
  precise float bounded = clamp(x, -160, 160), n = roundEven(bounded), rest = bounded - n;
  return is_nan(x) ? x : times_two_to(1 + small_expm1(rest * 0.693147181), int(n));
}

// The second term makes up for the rounding of 1 + x.
float libm_log1p(float x) {
  precise float sum = 1 + x, lost = x - (sum - 1), y = logarithm(sum);
  return is_finite(y) && x < 1e7 ? y + lost / sum : y;
}

// A finite |x| is the result times 2^(e - 150).
uint significand_of(float x, out int e) {
  uint bits = floatBitsToUint(x) & 0x7FFFFFFFu;
  e = max(int(bits >> 23), 1);
  return bits - uint(e - 1 << 23);
}

// Exact: the long division of the significands, a byte at a time.
float libm_fmod(float a, float b) {
  if (!is_finite(a) || is_nan(b) || floatBitsToUint(b) << 1 == 0) return NAN;
  if (floatBitsToUint(a) << 1 < floatBitsToUint(b) << 1) return a;
  int high, low;
  uint divisor = significand_of(b, low), left = significand_of(a, high) % divisor;
  for (int gap = high - low; gap > 0; gap -= 8) left = (left << min(gap, 8)) % divisor;
  return copy_sign(times_two_to(float(left), low - 150), a);
}

// floor(a / b) would be one too high wherever the quotient rounds up to a whole number.
float floor_divide(float a, float b) {
  precise float left = libm_fmod(a, b), quotient = divide(b == 0 ? a : a - left, b);
  precise float whole = roundEven(quotient) - float(left != 0 && (left < 0) != (b < 0) && b != 0);
  return whole == 0 ? copy_sign(0, has_sign(a) != has_sign(b) ? -1 : 1) : whole;
}

float libm_pow(float a, float b) {
  if (is_nan(a) || is_nan(b)) return (!is_nan(a) && a == 1) || (!is_nan(b) && b == 0) ? 1 : NAN;
  bool is_whole = b == trunc(b);
  if (is_whole && b >= 0 && b < 32) {  // the powers that a float holds come out exactly
    precise float product = 1, square = a;
    for (int bits = int(b); bits > 0; bits >>= 1, square *= square) {
      if ((bits & 1) != 0) product *= square;
    }
    if (b <= 3 || (a == trunc(a) && abs(product) <= 16777216)) return product;
  }
  float size = abs(a), y = (size > 1) == (b > 0) ? INFINITY : 0;
  if (size == 1) {
    y = 1;
  } else if (size != 0 && is_finite(a) && is_finite(b)) {
    vec2 power = wide_product(wide_logarithm(size), vec2(b, 0));
    if (abs(power.x) < 110) y = wide_exponential(power.x, power.y);
  }
  if (a < 0 && is_finite(a) && !is_whole) return NAN;
  return is_whole && abs(b) < 16777216 && (int(b) & 1) != 0 ? copy_sign(y, a) : y;
}

float libm_hypot(float a, float b) {
  if (is_infinite(a) || is_infinite(b)) return INFINITY;
  float larger = max(abs(a), abs(b)), scale = larger > 1e18 ? 1.0 / 1180591620717411303424.0
                                              : larger < 1e-15 ? 1237940039285380274899124224.0
                                                               : 1;
  precise float x = a * scale, y = b * scale;
  return divide(square_root(x * x + y * y), scale);
}

float libm_tan(float x) {
  uint quarters;
  float r = reduce_angle(x, quarters);
  float y = turned_sine(r, quarters) / turned_sine(r, quarters + 1);
  return is_finite(x) ? y * copy_sign(1, x) : NAN;
}

// Taylor's series, around whichever multiple of pi / 4 is nearest.
float libm_atan2(float y, float x) {
  if (is_nan(x) || is_nan(y)) return NAN;
  float smaller = min(abs(x), abs(y)), larger = max(abs(x), abs(y));
  float t = larger == 0 ? 0 : smaller == larger ? 1 : divide(smaller, larger);
  float angle = t > 0.41421356 ? PI / 4 : 0, series = 0;
  if (angle > 0) t = (t - 1) / (t + 1);
  [[unroll]] for (int n = 17; n > 0; n -= 2) series = 1.0 / n - series * t * t;
  angle += series * t;
  if (abs(y) > abs(x)) angle = PI / 2 - angle;
  return copy_sign(has_sign(x) ? PI - angle : angle, y);
}

float other_leg(float x) {
  precise float square = (1 - x) * (1 + x);
  return square_root(square);
}

float libm_atan(float x) { return libm_atan2(x, 1); }
float libm_asin(float x) { return libm_atan2(x, other_leg(x)); }
float libm_acos(float x) { return libm_atan2(other_leg(x), x); }

// e^|x| / 2, which is finite for longer than e^|x|.
float half_exponential(float x) {
  precise float less = abs(x) - 32 * LN2_HIGH;
  return wide_exponential(less, -32 * LN2_LOW) * 2147483648.0;
}

float libm_cosh(float x) {
  float y = abs(x) > 20 ? half_exponential(x) : 0.5 * exponential(abs(x));
  return abs(x) > 20 ? y : y + 0.25 / y;
}

float libm_sinh(float x) {
  float t = exponential_minus_one(abs(x));
  return copy_sign(abs(x) > 20 ? half_exponential(x) : 0.5 * (t + t / (t + 1)), x);
}

float libm_asinh(float x) {
  float size = abs(x);
  bool is_large = size > 1e8;
  float y = libm_log1p(is_large ? size : size + x * x / (1 + sqrt(1 + x * x)));
  return copy_sign(is_large ? y + 0.693147181 : y, x);
}

float libm_acosh(float x) {
  precise float t = x - 1;
  float y = libm_log1p(x > 1e8 ? x : t + square_root(t * (t + 2)));
  return x < 1 ? NAN : x > 1e8 ? y + 0.693147181 : y;
}

float libm_atanh(float x) {
  precise float size = abs(x), gap = 1 - size;
  return gap < 0 ? NAN : copy_sign(gap == 0 ? INFINITY : 0.5 * libm_log1p(2 * size / gap), x);
}
