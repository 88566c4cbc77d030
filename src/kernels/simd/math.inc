// Elementary functions on vectors. The polynomials are minimax fits, highest degree first. NaN
// passes through all of them.

#if !HAS_BOUNDS
WICK_INLINE vf vf_clamp(vf x, vf min, vf max) { return vf_min(max, vf_max(min, x)); }
WICK_INLINE vf vf_limit(vf x, vf min, vf max) { return vf_min(vf_max(x, min), max); }
#endif

#if !HAS_CUT_SCALE
WICK_INLINE vf vf_cut_scale(vf a, vf b, vf x, vf n) {
  return vf_if_less(a, b, vf_set(0), vf_scale_normal(x, n));
}
#endif

// A function named _each works in place on up to WICK_MOST_AT_ONCE vectors, side by side. A core
// looks too little ahead to overlap such long chains by itself.
WICK_INLINE void PER_ISA(polynomial_each)(vf *x, int vectors, const float *coefficients,
                                          int count) {
  vf y[WICK_MOST_AT_ONCE];
  UNROLL for (int j = 0; j < vectors; j++) y[j] = vf_set(coefficients[0]);
  UNROLL for (int i = 1; i < count; i++) {
    UNROLL for (int j = 0; j < vectors; j++) y[j] = vf_fma(y[j], x[j], vf_set(coefficients[i]));
  }
  UNROLL for (int j = 0; j < vectors; j++) x[j] = y[j];
}

WICK_INLINE vf vf_polynomial(vf x, const float *coefficients, int count) {
  PER_ISA(polynomial_each)(&x, 1, coefficients, count);
  return x;
}

// Relative error under 2e-7.
WICK_INLINE vf vf_exp(vf x) {
  static const float fit[] = {
      0.00138146099f, 0.00836871792f, 0.041668388f, 0.166665206f, 0.499999934f, 1, 1};
  x = vf_clamp(x, vf_set(-110), vf_set(110));
  vf n = vf_round(vf_mul(x, vf_set(1.44269504f)));
  // ln 2 in two parts, of which the first times n is exact.
  vf rest = vf_fma(n, vf_set(-0.693145752f), x);
  rest = vf_fma(n, vf_set(-1.42860677e-6f), rest);
  return vf_scale(vf_polynomial(rest, fit, WICK_COUNT(fit)), n);
}

// `fit` is of 2^x from -1/2 to 1/2.
WICK_INLINE void PER_ISA(exp2_by_fit)(vf *x, int vectors, const float *fit, int count) {
  vf n[WICK_MOST_AT_ONCE], y[WICK_MOST_AT_ONCE];
  UNROLL for (int j = 0; j < vectors; j++) {
    vf bounded = HAS_CUT_SCALE ? x[j] : vf_max(vf_set(-100), x[j]);
    n[j] = vf_round(bounded);
    y[j] = vf_sub(bounded, n[j]);
  }
  PER_ISA(polynomial_each)(y, vectors, fit, count);
  UNROLL for (int j = 0; j < vectors; j++) x[j] = vf_cut_scale(x[j], vf_set(-100), y[j], n[j]);
}

// For x up to 127. Relative error under 3e-7. Gives 0 below -100, since subnormal products would
// slow down whatever multiplies the result.
WICK_INLINE void vf_exp2_each(vf *x, int vectors) {
  static const float fit[] = {0.00132647352f, 0.00967151754f, 0.0555073377f,
                              0.24022242f,    0.693146978f,   1};
  PER_ISA(exp2_by_fit)(x, vectors, fit, WICK_COUNT(fit));
}

// The same for results that are rounded to bfloat16. Relative error under 1.1e-4.
WICK_INLINE void vf_coarse_exp2_each(vf *x, int vectors) {
  static const float fit[] = {0.055008959f, 0.24221137f, 0.69328297f, 1};
  PER_ISA(exp2_by_fit)(x, vectors, fit, WICK_COUNT(fit));
}

WICK_INLINE vf vf_exp2(vf x) {
  vf_exp2_each(&x, 1);
  return x;
}

WICK_INLINE vf vf_sigmoid(vf x) {
  return vf_div(vf_set(1), vf_add(vf_set(1), vf_exp(vf_sub(vf_set(0), x))));
}

// A polynomial near zero, where 1 - 2 / (e^2x + 1) would cancel.
WICK_INLINE vf vf_tanh(vf x) {
  static const float fit[] = {0.016437435f, -0.0526717394f, 0.133207239f, -0.333329466f, 1};
  vf small = vf_mul(x, vf_polynomial(vf_mul(x, x), fit, WICK_COUNT(fit)));
  vf large = vf_sub(vf_set(1), vf_div(vf_set(2), vf_add(vf_exp(vf_add(x, x)), vf_set(1))));
  return vf_if_less(vf_abs(x), vf_set(0.55f), small, large);
}

// P(X < -x) of the normal distribution, for x from 0 to 11. Its logarithm is nearly a parabola. The
// fit is within 2e-8, also when multiplied by x, and falls below 2^-100 by the end.
WICK_INLINE void PER_ISA(normal_tail_each)(vf *x, int vectors) {
  static const float log2_tail[] = {-2.33494372e-06f, 3.37377506e-05f, -0.000161293512f,
                                    -0.000191704343f, 0.00712686621f,  -0.0525336139f,
                                    -0.459198281f,    -1.15110604f,    -1};
  PER_ISA(polynomial_each)(x, vectors, log2_tail, WICK_COUNT(log2_tail));
  vf_exp2_each(x, vectors);
}

WICK_INLINE vf vf_normal_tail(vf x) {
  PER_ISA(normal_tail_each)(&x, 1);
  return x;
}

// x P(X < x) is max(x, 0) - |x| P(X < -|x|). Negative infinity gives NaN, as in PyTorch.
WICK_INLINE void vf_gelu_each(vf *x, int vectors) {
  vf size[WICK_MOST_AT_ONCE], tail[WICK_MOST_AT_ONCE];
  UNROLL for (int j = 0; j < vectors; j++) tail[j] = size[j] = vf_min(vf_set(11), vf_abs(x[j]));
  PER_ISA(normal_tail_each)(tail, vectors);
  UNROLL for (int j = 0; j < vectors; j++) x[j] =
      vf_sub(vf_max(vf_set(0), x[j]), vf_mul(vf_max(size[j], vf_sub(vf_set(0), x[j])), tail[j]));
}

WICK_INLINE vf vf_gelu(vf x) {
  vf_gelu_each(&x, 1);
  return x;
}

// Taylor's series near zero, where one less twice the tail would cancel.
WICK_INLINE vf vf_erf(vf x) {
  static const float series[] = {-0.000854832702f, 0.00522397763f, -0.0268661706f,
                                 0.112837917f,     -0.376126389f,  1.12837917f};
  vf small = vf_mul(x, vf_polynomial(vf_mul(x, x), series, WICK_COUNT(series)));
  vf large = vf_fma(vf_normal_tail(vf_min(vf_set(11), vf_mul(vf_abs(x), vf_set(1.41421356f)))),
                    vf_set(-2), vf_set(1));
  return vf_if_less(vf_abs(x), vf_set(0.5f), small,
                    vf_if_less(x, vf_set(0), vf_sub(vf_set(0), large), large));
}

// x is m 2^e with m near 1, and log m is 2 atanh((m - 1) / (m + 1)).
WICK_INLINE vf vf_log(vf x) {
  static const float series[] = {2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2};
  vf lift = vf_if_less(x, vf_set(0x1p-126f), vf_set(24), vf_set(0)),
     normal = vf_scale(vf_abs(x), lift);
  vf e = vf_exponent(normal), m = vf_scale(normal, vf_sub(vf_set(0), e));
  vf carry = vf_if_less(m, vf_set(1.41421356f), vf_set(0), vf_set(1));
  m = vf_mul(m, vf_fma(carry, vf_set(-0.5f), vf_set(1)));
  vf s = vf_div(vf_sub(m, vf_set(1)), vf_add(m, vf_set(1)));
  vf y = vf_fma(vf_sub(vf_add(e, carry), lift), vf_set(0.693147181f),
                vf_mul(s, vf_polynomial(vf_mul(s, s), series, WICK_COUNT(series))));
  y = vf_if_less(vf_set(0), x, y, vf_if_less(x, vf_set(0), vf_set(NAN), vf_set(-INFINITY)));
  return vf_if_less(x, vf_set(INFINITY), y, x);
}

// The sine, or the cosine. Taking off multiples of pi needs a true fused multiply-add and a modest
// x, so the C library does the rest.
WICK_INLINE vf vf_sine(vf x, bool is_cosine) {
  static const float series[] = {1.60590438e-10f,
                                 -2.50521084e-8f,
                                 2.75573192e-6f,
                                 -1.98412698e-4f,
                                 8.33333333e-3f,
                                 -0.166666667f,
                                 1};
  const float limit = HAS_FMA ? 4096 : -1;
  vf quarter = vf_set(is_cosine ? 0.5f : 0), k = vf_round(vf_fma(x, vf_set(0.318309886f), quarter));
  vf turns = vf_sub(quarter, k), half = vf_mul(k, vf_set(0.5f));
  vf r = vf_fma(turns, vf_set(-3.43024902e-15f),
                vf_fma(turns, vf_set(-8.74227766e-8f), vf_fma(turns, vf_set(3.14159274f), x)));
  vf sign = vf_fma(vf_abs(vf_sub(half, vf_round(half))), vf_set(-4), vf_set(1));
  vf y = vf_mul(vf_mul(r, sign), vf_polynomial(vf_mul(r, r), series, WICK_COUNT(series)));
  if (!is_cosine) y = vf_if_less(vf_abs(x), vf_set(1e-4f), x, y);  // keeps the sign of a zero
  if (vf_largest(vf_max(vf_abs(x), vf_set(0))) <= limit) return y;
  float xs[LANES], ys[LANES];
  vf_store(xs, x);
  vf_store(ys, y);
  for (int i = 0; i < LANES; i++) {
    if (fabsf(xs[i]) > limit) ys[i] = is_cosine ? cosf(xs[i]) : sinf(xs[i]);
  }
  return vf_load(ys);
}
