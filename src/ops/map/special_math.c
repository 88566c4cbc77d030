// The formulas are from NIST's Digital Library of Mathematical Functions (DLMF).
#include "ops/map/special_math.h"

#include <float.h>
#include <math.h>

#include "ops/map/complex_math.h"

// B(2), B(4) and so on.
static const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

// From here on, those terms give the asymptotic series full precision.
enum { ASYMPTOTIC = 12 };

// Winitzki's estimate is within 1 %, and each of Halley's steps triples the digits.
double wick_erfinv(double y) {
  double size = fabs(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  double spread = -log1p(-size * size), middle = 2 / (WICK_PI * 0.147) - spread / 2;
  double x = sqrt(spread / 0.147 / (sqrt(middle * middle + spread / 0.147) + middle));
  for (int i = 0; i < 3; i++) {
    double excess = size < 0.5 ? erf(x) - size : (1 - size) - erfc(x);
    x -= excess / (2 / sqrt(WICK_PI) * exp(-x * x) + x * excess);
  }
  return copysign(x, y);
}

// Stirling's series for the logarithm of gamma(x), DLMF 5.11.1.
static double stirling(double x) {
  double series = 0, inverse = 1 / x;
  for (int k = WICK_COUNT(bernoulli); k > 0; k--)
    series = series * (inverse * inverse) + bernoulli[k - 1] / (2 * k * (2 * k - 1));
  return (x - 0.5) * (log(x) - 1) + (log(2 * WICK_PI) - 1) / 2 + series * inverse;
}

double wick_lgamma(double x) {
  if (isinf(x)) return INFINITY;
  if (fabs(x) < DBL_EPSILON) return -log(fabs(x));
  if (x < 0) return log(WICK_PI / fabs(sin(WICK_PI * (x - rint(x))))) - wick_lgamma(1 - x);
  return x < ASYMPTOTIC ? log(tgamma(x)) : stirling(x);
}

static double inverse_power(double x, double s) { return s == 1 ? 1 / x : pow(x, -s); }

// The sum of (q + k)^-s over all k >= 0, by Euler and Maclaurin's formula, for a positive q. For
// an s of 1 it diverges, and this is minus the digamma function instead.
static double hurwitz_zeta(double s, double q) {
  double sum = 0, w = q + ASYMPTOTIC;
  for (int k = 0; k < ASYMPTOTIC; k++) sum += inverse_power(q + k, s);
  double term = inverse_power(w, s);
  sum += term / 2 + (s == 1 ? -log(w) : pow(w, 1 - s) / (s - 1));
  term *= s / (2 * w);
  for (int k = 1; k <= (int)WICK_COUNT(bernoulli); k++) {
    sum += bernoulli[k - 1] * term;
    term *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * w * w);
  }
  return sum;
}

double wick_polygamma(double n, double x) {
  double sign = fmod(n, 2) == 1 ? 1 : -1, s = n + 1;
  if (x <= 0 && x == floor(x))
    return n > 0 ? sign * INFINITY : x == 0 ? copysign(INFINITY, -x) : NAN;
  // The terms below zero are a difference of two such sums.
  double sum = x > 0 ? hurwitz_zeta(s, x)
                     : hurwitz_zeta(s, x - floor(x)) +
                           sign * (hurwitz_zeta(s, ceil(x) - x) - hurwitz_zeta(s, 1 - x));
  return sign * (n < 2 ? 1 : tgamma(s)) * sum;
}

// Where the series and the fraction below would take thousands of terms.
#define LARGE_SHAPE 1e5
enum { MOST_TERMS = 4000 };

// The first term of Temme's expansion, DLMF 8.12. The next is below 1e-10.
static double incomplete_gamma_of_large(double a, double x, bool upper) {
  double mu = (x - a) / a, sign = upper ? 1 : -1;
  bool is_near = fabs(mu) < 1e-3;  // where the closed forms cancel
  double eta = is_near ? mu * (1 + mu * (-1.0 / 3 + mu * (7.0 / 36 - mu * 73 / 540)))
                       : copysign(sqrt(2 * (mu - log1p(mu))), mu);
  double c0 = is_near ? -1.0 / 3 + eta / 12 : 1 / mu - 1 / eta;
  return erfc(sign * eta * sqrt(a / 2)) / 2 +
         sign * c0 * exp(-a * eta * eta / 2) / sqrt(2 * WICK_PI * a);
}

// Both leave out the factor x^a e^-x / gamma(a). DLMF 8.7.1.
static double lower_gamma_series(double a, double x) {
  double term = 1 / a, sum = term;
  for (int k = 1; k < MOST_TERMS && term > sum * DBL_EPSILON; k++) sum += term *= x / (a + k);
  return sum;
}

// Legendre's continued fraction, by Lentz's method. With x above a + 1 no divisor is zero.
static double upper_gamma_fraction(double a, double x, double precision) {
  double b = x + 1 - a, c = INFINITY, d = 1 / b, value = d;
  for (int k = 1; k < MOST_TERMS && fabs(c * d - 1) > 2 * precision; k++) {
    b += 2;
    c = b + k * (a - k) / c;
    d = 1 / (b + k * (a - k) * d);
    value *= c * d;
  }
  return value;
}

double wick_incomplete_gamma(double a, double x, bool upper, double precision) {
  if (a < 0 || x < 0 || (a == 0 && !(x > 0)) || (isinf(a) && isinf(x))) return NAN;
  if (x == 0 || isinf(a)) return upper;
  if (isinf(x) || (a < DBL_MIN && x > 0)) return !upper;
  if (a > LARGE_SHAPE) return incomplete_gamma_of_large(a, x, upper);
  bool finds_upper = x > a + 1;
  double shifted = a, rising = 1;  // gamma(shifted) is gamma(a) times this product
  for (int k = 1; k <= ASYMPTOTIC && shifted < ASYMPTOTIC; k++) rising *= shifted, shifted = a + k;
  double part = rising *
                (finds_upper ? upper_gamma_fraction(a, x, precision) : lower_gamma_series(a, x)) *
                exp(a * log(x) - x - stirling(shifted));
  return finds_upper == upper ? part : 1 - part;
}

// The power series, or for a large x the asymptotic one: DLMF 10.25.2 and 10.40.1.
double wick_bessel_i0(double x) {
  x = fabs(x);
  bool is_large = x > 25;
  double term = 1, sum = 1;
  for (int k = 1; term > sum * DBL_EPSILON; k++)
    sum += term *= is_large ? (2 * k - 1) * (2 * k - 1) / (8 * k * x) : x * x / (4 * k * k);
  return is_large ? sum * exp(x) / sqrt(2 * WICK_PI * x) : sum;
}
