// Elementary functions. Vulkan's own are coarse, and undefined at NaN, the infinities and outside
// their domains. These are within a few units in the last place, whether or not fma is fused.
#ifndef MATH_GLSL
#define MATH_GLSL

bool is_finite(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) < 0x7F800000u; }

float copy_sign(float x, float from) {
  return uintBitsToFloat(floatBitsToUint(x) & 0x7FFFFFFFu | floatBitsToUint(from) & 0x80000000u);
}

float max_or_nan(float a, float b) { return is_nan(a) || (!is_nan(b) && a > b) ? a : b; }
float min_or_nan(float a, float b) { return is_nan(a) || (!is_nan(b) && a < b) ? a : b; }

// The bounds are not NaN.
float clamp_or_nan(float x, float low, float high) {
  return is_nan(x) ? x : min(max(x, low), high);
}

// The leading 12 bits. A product of two such parts is exact.
float leading_part(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u); }

// c - a * b without the product's rounding, for a `c` that is near it.
float residual(float c, float a, float b) {
  precise float a1 = leading_part(a), a2 = a - a1, b1 = leading_part(b), b2 = b - b1;
  precise float rest = c - a1 * b1 - a1 * b2 - a2 * b1 - a2 * b2;
  return rest;
}

// A driver multiplies by a rough reciprocal, so that 21 / 7 need not be 3. This corrects that.
float divide(float a, float b) {
  precise float scale = abs(b) > 1e37 ? 0.0625 : 1, top = a * scale, bottom = b * scale;
  precise float rough = top / bottom, exact = rough + residual(top, rough, bottom) / bottom;
  return is_finite(exact) && abs(top) > 1e-30 && abs(rough) > 1e-30 ? exact : rough;
}

float square_root(float x) {
  if (is_nan(x) || x < 0) return NAN;
  if (x == 0 || is_infinite(x)) return x;
  precise float rough = sqrt(x), exact = rough + residual(x, rough, rough) / (rough + rough);
  return is_finite(exact) && x > 1e-30 ? exact : rough;
}

// x 2^n, for n from -252 to 254.
float times_two_to(float x, int n) {
  precise float y =
      x * intBitsToFloat((n >> 1) + 127 << 23) * intBitsToFloat(n - (n >> 1) + 127 << 23);
  return y;
}

// e^x - 1 by Taylor's series, for x within ln 2 / 2.
float small_expm1(float x) {
  float tail = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040)));
  precise float y = x + x * x * (0.5 + x * (1.0 / 6 + x * tail));
  return y;
}

// ln 2 in two parts, of which the first times an exponent is exact.
const float LN2_HIGH = 0.693145752, LN2_LOW = 1.42860677e-6;

// e^(x + little)
float wide_exponential(float x, float little) {
  float bounded = clamp(x, -110, 110), n = roundEven(bounded * 1.44269504);
  precise float rest = bounded - n * LN2_HIGH - n * LN2_LOW + little;
  return is_nan(x) ? x : times_two_to(1 + small_expm1(rest), int(n));
}

float exponential(float x) { return wide_exponential(x, -0.0); }

float exponential_minus_one(float x) {
  return !is_nan(x) && abs(x) < 0.34 ? small_expm1(x) : exponential(x) - 1;
}

// A positive, finite x is m 2^e with m near 1.
float split_near_one(float x, out int e) {
  uint bits = floatBitsToUint(x);
  bool is_subnormal = bits < 0x800000u;
  if (is_subnormal) bits = floatBitsToUint(float(bits));
  e = int(bits - 0x3F3504F3u) >> 23;
  float m = uintBitsToFloat(bits - uint(e << 23));
  if (is_subnormal) e -= 149;
  return m;
}

// The logarithm of a positive, finite x, and what rounding took from it. Models truncate ratios of
// logarithms, and a power multiplies the error. log m is 2 atanh((m - 1) / (m + 1)).
vec2 wide_logarithm(float x) {
  int e;
  precise float m = split_near_one(x, e), sum = m + 1, s = (m - 1) / sum, z = s * s;
  precise float lost = (residual(m - 1, s, sum) - s * (m - (sum - 1))) / sum;
  float tail = s * z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9 + z * (2.0 / 11)))));
  precise float whole = float(e) * LN2_HIGH, high = whole + 2 * s;
  precise float low = whole - high + 2 * s + (2 * lost * (1 + z) + tail + float(e) * LN2_LOW);
  precise float y = high + low, rest = low - (y - high);
  return vec2(y, rest);
}

// The product of two such pairs.
vec2 wide_product(vec2 a, vec2 b) {
  precise float high = a.x * b.x, low = a.x * b.y + a.y * b.x - residual(high, a.x, b.x);
  return vec2(high, low);
}

// log x times a pair.
float scaled_logarithm(float x, vec2 scale) {
  uint bits = floatBitsToUint(x);
  if (bits << 1 == 0) return -INFINITY;
  if (bits >= 0x7F800000u) return bits == 0x7F800000u ? x : NAN;
  vec2 parts = wide_product(wide_logarithm(x), scale);
  precise float y = parts.x + parts.y;
  return y;
}

float logarithm(float x) { return scaled_logarithm(x, vec2(1, 0)); }

float sigmoid(float x) {
  float small = exponential(-abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

float hyperbolic_tangent(float x) {
  float t = exponential_minus_one(-2 * abs(x));
  return copy_sign(!is_nan(x) && abs(x) > 10 ? 1 : t / (t + 2), x);
}

// P(X < -x) of the normal distribution, for x from 0 to 11, by the fit of kernels/simd/math.inc.
float normal_tail(float x) {
  const float fit[] = {-2.33494372e-06, 3.37377506e-05, -0.000161293512, -0.000191704343,
                       0.00712686621,   -0.0525336139,  -0.459198281,    -1.15110604};
  float y = 0;
  [[unroll]] for (int i = 0; i < fit.length(); i++) y = (y + fit[i]) * x;
  return y < -99 ? 0 : 0.5 * exp2(y);
}

// Taylor's series near zero, where one less twice the tail would cancel.
float error_function(float x) {
  if (is_nan(x)) return x;
  if (abs(x) >= 0.5) return copy_sign(1 - 2 * normal_tail(min(abs(x) * 1.41421356, 11)), x);
  float z = x * x, tail = -0.0268661706 + z * (0.00522397763 - z * 0.000854832702);
  return x * (1.12837917 + z * (-0.376126389 + z * (0.112837917 + z * tail)));
}

// What is left of a finite |x| after a whole number of quarter turns. The significand is multiplied
// by those bits of 2 / pi that matter at its exponent, in integers, so x may be of any size.
float reduce_angle(float x, out uint quarters) {
  const uint two_over_pi[] = {0u,          0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u,
                              0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu};
  quarters = 0;
  if (abs(x) < 0.785) return abs(x);
  uint bits = floatBitsToUint(x), first = max(bits >> 23 & 255u, 120u) - 120, shift = first & 31;
  uvec3 window, high, low;
  [[unroll]] for (uint i = 0; i < 3; i++) {
    uint word = (first >> 5) + i;
    window[i] = two_over_pi[word] << shift | two_over_pi[word + 1] >> 1 >> 31 - shift;
  }
  umulExtended(window, uvec3(bits & 0x7FFFFFu | 0x800000u), high, low);
  uint carry, fine = uaddCarry(low.y, high.z, carry), coarse = low.x + high.y + carry;
  quarters = coarse + 0x20000000u >> 30;
  precise float rest = float(int(coarse - (quarters << 30))) + float(fine >> 16) / 65536.0 +
                       float(fine & 0xFFFFu) / 4294967296.0;
  return rest * (1.57079632679 / 1073741824.0);
}

// The sine of r and some quarter turns.
float turned_sine(float r, uint quarters) {
  float z = r * r;
  float y = (quarters & 1) == 0
                ? r + r * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z / 362880)))
                : 1 + z * (-0.5 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320))));
  return (quarters & 2) == 0 ? y : -y;
}

float sine(float x, bool is_cosine) {
  uint quarters;
  float r = reduce_angle(x, quarters), y = turned_sine(r, quarters + uint(is_cosine));
  return !is_finite(x) ? NAN : is_cosine ? y : y * copy_sign(1, x);
}

#endif
