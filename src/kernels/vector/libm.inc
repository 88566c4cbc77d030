// Plain C without branches, which the compiler vectorises. With `full` a function is within a few
// units in the last place of a double. Without, its series end near a relative error of 1e-10.
#if HAS_FMA

#ifdef __clang__  // which would take GCC's pragma to forbid vectors too
#define KEEP_ROLLED
#else
#define KEEP_ROLLED _Pragma("GCC unroll 1")
#endif
#define LN2 0.69314718055994530942
#define PI 3.14159265358979323846
#define ROUNDER 0x1.8p52  // a sum with it holds the nearest whole number in its lowest bits
#define LAST_TERMS(x, series, count) \
  PER_ISA(horner)(x, (series) + WICK_COUNT(series) - (count), count)
#define ALL_TERMS(x, series) PER_ISA(horner)(x, series, WICK_COUNT(series))
#define ANGLE(y, x) PER_ISA(angle)(y, x)
#define ERFC(x) PER_ISA(erfc)(x, full)
#define EXP(x) PER_ISA(exp)(x, false, full)
#define EXPM1(x) PER_ISA(exp)(x, true, full)
#define LOG(x) PER_ISA(log)(x, full)
#define LOG1P(x) PER_ISA(log1p)(x)
#define QUOTIENT(a, b) PER_ISA(quotient)(a, b)
#define SINE(x, is_cosine) PER_ISA(sine)(x, is_cosine, full)

WICK_INLINE uint64_t PER_ISA(bits_of)(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

WICK_INLINE double PER_ISA(double_of)(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

WICK_INLINE double PER_ISA(horner)(double x, const double *coefficients, int count) {
  double y = coefficients[0];
  UNROLL for (int i = 1; i < count; i++) y = fma(y, x, coefficients[i]);
  return y;
}

WICK_INLINE double PER_ISA(power_of_two)(double n) {
  return PER_ISA(double_of)(PER_ISA(bits_of)(n + (ROUNDER + 1023)) << 52);
}

// e^x is 2^n e^r, with Taylor's series for e^r - 1.
WICK_INLINE double PER_ISA(exp)(double x, bool less_one, bool full) {
  static const double series[] = {1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
                                  1.0 / 362880,     1.0 / 40320,     1.0 / 5040,     1.0 / 720,
                                  1.0 / 120,        1.0 / 24,        1.0 / 6,        1.0 / 2};
  double limit = !full ? 200 : less_one ? 700 : 750;
  x = fabs(x) > limit ? copysign(limit, x) : x;
  double n = fma(x, 1 / LN2, ROUNDER) - ROUNDER, r = fma(n, -LN2, x);
  if (full) r = fma(n, -2.3190468138462996e-17, r);
  double rest = fma(r * r, LAST_TERMS(r, series, full ? 12 : 8), r);
  if (full && !less_one) {  // 2^n itself may be out of range
    double half = rint(n / 2);
    return (rest + 1) * PER_ISA(power_of_two)(half) * PER_ISA(power_of_two)(n - half);
  }
  double power = PER_ISA(power_of_two)(n);
  return fma(rest, power, less_one ? power - 1 : power);
}

// x is m 2^e with m near 1, and log m is 2 atanh((m - 1) / (m + 1)).
WICK_INLINE double PER_ISA(log)(double x, bool full) {
  static const double series[] = {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                  2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};
  const uint64_t root_of_half = 0x3FE6A09E667F3BCD, one = 0x3FF0000000000000;
  uint64_t moved = PER_ISA(bits_of)(x) + (one - root_of_half);
  double e = PER_ISA(double_of)(moved >> 52 | PER_ISA(bits_of)(ROUNDER)) - (ROUNDER + 1023);
  double m = PER_ISA(double_of)((moved & 0xFFFFFFFFFFFFF) + root_of_half), s = (m - 1) / (m + 1);
  double y = fma(e, LN2, s * fma(s * s, LAST_TERMS(s * s, series, full ? 10 : 6), 2));
  y += x - x;  // NaN for an infinity
  return x >= DBL_MIN ? y : x == 0 ? -INFINITY : NAN;
}

WICK_INLINE double PER_ISA(log1p)(double x) {
  double near_zero = x * fma(x, -0.5, 1), elsewhere = PER_ISA(log)(1 + x, false);
  return fabs(x) < 0x1p-18 ? near_zero : elsewhere;
}

// A negative base needs a whole exponent, and an odd one keeps its sign.
WICK_INLINE double PER_ISA(pow)(double a, double b) {
  double size = PER_ISA(exp)(b * PER_ISA(log)(fabs(a), false), false, false);
  double of_fraction = a < 0 ? NAN : size,
         of_whole = rint(b / 2) == b / 2 ? size : copysign(size, a);
  return rint(b) == b ? of_whole : of_fraction;
}

// Takes off a multiple of pi, which is given in three parts.
WICK_INLINE double PER_ISA(sine)(double x, bool is_cosine, bool full) {
  static const double series[] = {1 / 51090942171709440000.0,
                                  -1 / 121645100408832000.0,
                                  1 / 355687428096000.0,
                                  -1 / 1307674368000.0,
                                  1 / 6227020800.0,
                                  -1 / 39916800.0,
                                  1 / 362880.0,
                                  -1 / 5040.0,
                                  1 / 120.0,
                                  -1 / 6.0};
  double quarter = is_cosine ? 0.5 : 0, k = fma(x, 1 / PI, quarter) + ROUNDER;
  double turns = quarter - (k - ROUNDER);
  double r =
      fma(turns, -2.9947698097183397e-33, fma(turns, 1.2246467991473532e-16, fma(turns, PI, x)));
  double y = fma(r * r * r, LAST_TERMS(r * r, series, full ? 10 : 7), r);
  y = PER_ISA(double_of)(PER_ISA(bits_of)(y) ^ PER_ISA(bits_of)(k) << 63);
  y = fabs(x) < 1e-8 ? (is_cosine ? 1 : x) : y;
  return fabs(x) < 1e9 ? y : NAN;
}

// atan2. The series is for the angle from the nearest axis or diagonal.
WICK_INLINE double PER_ISA(angle)(double y, double x) {
  static const double series[] = {1.0 / 21, -1.0 / 19, 1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11,
                                  1.0 / 9,  -1.0 / 7,  1.0 / 5,  -1.0 / 3,  1};
  bool is_steep = fabs(y) > fabs(x);
  double low = is_steep ? fabs(x) : fabs(y), high = is_steep ? fabs(y) : fabs(x);
  double diagonal = low > 0.41421356 * high ? 1 : 0;
  double t = (low - diagonal * high) / (high + diagonal * low + DBL_MIN);
  double angle = fma(t, ALL_TERMS(t * t, series), diagonal * (PI / 4));
  angle = is_steep ? PI / 2 - angle : angle;
  return copysign(copysign(1, x) < 0 ? PI - angle : angle, y);
}

// Of two floats. While it is small, no rounding carries it to or past a whole number.
WICK_INLINE double PER_ISA(quotient)(double a, double b) {
  double quotient = a / (b + (b - b));  // NaN for an infinite divisor
  return fabs(quotient) < 0x1p28 ? quotient : NAN;
}

WICK_INLINE double PER_ISA(fmod)(double a, double b) {
  return copysign(fma(-trunc(QUOTIENT(a, b)), b, a), a);
}

WICK_INLINE double PER_ISA(remainder)(double a, double b) {
  double left = PER_ISA(fmod)(a, b), moved = left + b;
  return left * b < 0 ? moved : left;
}

// For x that is not negative. These are Chebyshev fits of (x + 3) erfc(x) e^(x^2), for x up to 6.5
// and up to 11.
WICK_INLINE double PER_ISA(erfc)(double x, bool full) {
  static const double long_fit[] = {
      -1.0676041199677184e-08, -1.0687776407050591e-07, -4.0195786855819945e-07,
      -4.843348523400552e-07,  1.0199139421556187e-06,  2.8071854926322935e-06,
      -4.734358829041339e-06,  -1.747445523383029e-05,  3.0393977181585955e-05,
      0.0001075609655271307,   -0.00027677743108740375, -0.0005483095701323284,
      0.003034061984640382,    -0.001212416635901773,   -0.026827234624362383,
      0.11952776128755613,     -0.31046726190056173,    0.5902283571040988,
      -0.8833944531698836,     1.0740069070883398};
  static const double short_fit[] = {
      4.032618601503013e-05, 9.752715446056264e-05,  -0.0002870840997851982, -0.0005471262723724089,
      0.0030373109409429218, -0.0012121626346144824, -0.026827645416468458,  0.11952770528561912,
      -0.31046724392709324,  0.5902283596916016,     -0.8833944532710025,    1.0740069070715443};
  double limit = full ? 6.5 : 11;
  x = x > limit ? limit : x;
  double inverse = 1 / (x + 3), t = (x - 3) * inverse;
  return (full ? ALL_TERMS(t, long_fit) : ALL_TERMS(t, short_fit)) * inverse * EXP(-x * x);
}

// Taylor's series near zero, where 1 - erfc x would cancel.
WICK_INLINE double PER_ISA(erf)(double x) {
  static const double series[] = {-1.0 / 918086400, 1.0 / 76204800, -1.0 / 6894720, 1.0 / 685440,
                                  -1.0 / 75600,     1.0 / 9360,     -1.0 / 1320,    1.0 / 216,
                                  -1.0 / 42,        1.0 / 10,       -1.0 / 3,       1};
  double small = x * 1.1283791670955125739 * ALL_TERMS(x * x, series);
  double large = copysign(1 - PER_ISA(erfc)(fabs(x), true), x);
  return fabs(x) < 0.5 ? small : large;
}

// A Chebyshev fit of erfinv(x) / x for every float inside (-1, 1), within 6e-8.
WICK_INLINE double PER_ISA(erfinv)(double x) {
  static const double fit[] = {
      -4.403290231316736e-05, -5.188734732085614e-05, 0.00048103160936530044,
      9.913219844957765e-05,  -0.0021246407189924685, 0.0014172337560066721,
      0.003921660027284467,   -0.0077910798956234055, 0.0032252700493032235,
      0.011342487937587305,   -0.028892696784554577,  0.032772349407393805,
      -0.005517402664384546,  -0.06931177841223937,   1.2512629134673514,
      2.396715650058334};
  double y = x * ALL_TERMS(sqrt(4 - PER_ISA(log)(1 - x * x, false)) - 3.25, fit);
  return fabs(x) < 1 ? y : NAN;
}

// The gamma functions use their asymptotic series at x + 8. This gives x (x + 1) ... (x + 7), which
// leads back from there, and its first two derivatives.
WICK_INLINE double PER_ISA(rising)(double x, double *slope, double *curvature) {
  double product = x;
  *slope = 1;
  *curvature = 0;
  UNROLL for (int i = 1; i < 8; i++) {
    *curvature = fma(*curvature, x + i, 2 * *slope);
    *slope = fma(*slope, x + i, product);
    product *= x + i;
  }
  return product;
}

// Below zero it reflects.
WICK_INLINE double PER_ISA(lgamma)(double x) {
  static const double series[] = {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                  1.0 / 1260,      -1.0 / 360, 1.0 / 12};
  double positive = x < 0 ? 1 - x : x, w = positive + 8, r = 1 / w, unused[2];
  double sine = fabs(PER_ISA(sine)(PI * (x - rint(x)), false, true)) * (1 / PI);
  double factor = PER_ISA(rising)(positive, &unused[0], &unused[1]) / (x < 0 ? sine : 1);
  double y = (w - 0.5) * PER_ISA(log)(w, true) - w + 0.91893853320467274178 +
             r * ALL_TERMS(r * r, series) - PER_ISA(log)(factor, true);
  return (x - 1) * (x - 2) == 0 ? 0 : x < 0 ? -y : y;
}

WICK_INLINE double PER_ISA(digamma)(double x) {
  static const double series[] = {-691.0 / 32760, 1.0 / 132,  -1.0 / 240,
                                  1.0 / 252,      -1.0 / 120, 1.0 / 12};
  double r = 1 / (x + 8), slope, curvature, product = PER_ISA(rising)(x, &slope, &curvature);
  double y =
      PER_ISA(log)(x + 8, true) - r * fma(r, ALL_TERMS(r * r, series), 0.5) - slope / product;
  return x > 0 && x < 1e30 ? y : NAN;
}

WICK_INLINE double PER_ISA(trigamma)(double x) {
  static const double series[] = {-1.0 / 30, 1.0 / 42, -1.0 / 30, 1.0 / 6};
  double r = 1 / (x + 8), slope, curvature, inverse = 1 / PER_ISA(rising)(x, &slope, &curvature);
  double y = r + r * r * fma(r, ALL_TERMS(r * r, series), 0.5) +
             (slope * inverse) * (slope * inverse) - curvature * inverse;
  return x > 0 && x < 1e30 ? y : NAN;
}

// The inner loops have a constant length, so that no code is made for a tail.
#define WICK_LIBM(name, type, expression)                                                 \
  static void PER_ISA(libm_##name)(int64_t groups, const void *first, const void *second, \
                                   void *restrict y) {                                    \
    const bool full = sizeof(type) == sizeof(double);                                     \
    for (int64_t at = 0; at < groups * WICK_LIBM_GROUP; at += WICK_LIBM_GROUP) {          \
      KEEP_ROLLED for (int64_t i = 0; i < WICK_LIBM_GROUP; i++) {                         \
        double a = ((const type *)first)[at + i], b = ((const type *)second)[at + i];     \
        (void)a, (void)b, (void)full;                                                     \
        ((type *)y)[at + i] = (type)(expression);                                         \
      }                                                                                   \
    }                                                                                     \
  }
#include "kernels/vector/libm.def"
#undef WICK_LIBM

static bool PER_ISA(wick_libm)(wick_libm_function function, int64_t groups, const void *a,
                               const void *b, void *y) {
  static const struct {
    void (*run)(int64_t groups, const void *a, const void *b, void *y);
    size_t size;
  } kernels[] = {
#define WICK_LIBM(name, type, expression) {PER_ISA(libm_##name), sizeof(type)},
#include "kernels/vector/libm.def"
#undef WICK_LIBM
  };
  kernels[function].run(groups, a, b, y);
  int has_nan = 0;
  if (kernels[function].size == sizeof(float)) {
    for (int64_t i = 0; i < groups * WICK_LIBM_GROUP; i++) has_nan |= isnan(((float *)y)[i]);
  } else {
    for (int64_t i = 0; i < groups * WICK_LIBM_GROUP; i++) has_nan |= isnan(((double *)y)[i]);
  }
  return has_nan;
}

#undef KEEP_ROLLED
#undef LN2
#undef PI
#undef ROUNDER
#undef LAST_TERMS
#undef ALL_TERMS
#undef ANGLE
#undef ERFC
#undef EXP
#undef EXPM1
#undef LOG
#undef LOG1P
#undef QUOTIENT
#undef SINE

#endif
