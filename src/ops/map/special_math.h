// Special functions that the C library lacks, in double and in bounded time.
#ifndef WICK_OPS_MAP_SPECIAL_MATH_H
#define WICK_OPS_MAP_SPECIAL_MATH_H

#include <stdbool.h>

double wick_erfinv(double y);

// The C library's writes to a global, `signgam`.
double wick_lgamma(double x);

// The derivative of order `n` of the digamma function.
double wick_polygamma(double n, double x);

// The regularised incomplete gamma function: the integral from 0 to x, or from x upwards.
// `precision` is the relative error to stop at, DBL_EPSILON or more.
double wick_incomplete_gamma(double a, double x, bool upper, double precision);

// The modified Bessel function of the first kind and order 0.
double wick_bessel_i0(double x);

#endif
