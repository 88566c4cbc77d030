#include <float.h>

#include "kernels/vector/elementwise.h"
#include "support/kernel.h"

static double unary(wick_unary function, double x) {
  switch (function) {
    case WICK_UNARY_NONE: return x;
    case WICK_UNARY_GELU: return x * erfc(-x * M_SQRT1_2) / 2;
    case WICK_UNARY_GELU_TANH:
      return x / (1 + exp(-2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    case WICK_UNARY_HARDSIGMOID: return clamped(x + 3, 0, 6) / 6;
    case WICK_UNARY_HARDSWISH: return x * clamped(x + 3, 0, 6) / 6;
    case WICK_UNARY_SIGMOID: return 1 / (1 + exp(-x));
    case WICK_UNARY_SILU: return x / (1 + exp(-x));
    case WICK_UNARY_TANH: return tanh(x);
    case WICK_UNARY_EXP: return exp(x);
    case WICK_UNARY_ABS: return fabs(x);
    case WICK_UNARY_ERF: return erf(x);
    case WICK_UNARY_NEG: return -x;
    case WICK_UNARY_RECIPROCAL: return 1 / x;
    case WICK_UNARY_RSQRT: return 1 / sqrt(x);
    case WICK_UNARY_SQRT: return sqrt(x);
    case WICK_UNARY_SQUARE: return x * x;
    case WICK_UNARY_LEAKY_RELU: return x > 0 ? x : x * 0;
    case WICK_UNARY_COS: return cos(x);
    case WICK_UNARY_ELU: return x < 0 ? expm1(x) : x;
    case WICK_UNARY_LOG: return log(x);
    case WICK_UNARY_SIN: return sin(x);
    default: fail_msg("function %d has no reference", function); return 0;
  }
}

// Three units in the last place. GELU's tail is fitted in absolute terms, and the sigmoid's ends
// where the exponential overflows.
static void check_unary(const wick_activation *activation, float x, float got) {
  wick_unary function = activation->function;
  double wanted = (float)unary(function, clamped(x, activation->min, activation->max));
  double floor = function == WICK_UNARY_GELU || function == WICK_UNARY_GELU_TANH ? 1e-7
                 : function == WICK_UNARY_SILU                                   ? 100 * FLT_MIN
                                                                                 : FLT_MIN;
  assert_close(got, wanted, function ? 3 * FLT_EPSILON * fabs(wanted) + floor : 0);
}

static void check_rows(wick_isa isa, const wick_activation *activation, int64_t count) {
  int64_t rows = random_between(1, 3), stride = count + random_between(0, 1) * 3;
  int64_t total = span_of(rows, stride, count);
  float *x = floats_new(total);
  for (int64_t i = 0; i < total; i++) x[i] *= 5;
  floats_spoil(x, total);
  float *y = floats_copy(x, total);
  wick_f32_activate[isa](activation, rows, count, stride, random_bits() % 2 ? x : y, y);
  for (int64_t i = 0; i < total; i++) {
    if (i % stride < count) check_unary(activation, x[i], y[i]);
    if (i % stride >= count) assert_same(y[i], x[i]);
  }
  floats_free(x, total);
  floats_free(y, total);
}

TEST(activates_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (wick_unary f = 0; f < WICK_UNARY_COUNT; f++) {
    for (int64_t count = 0; count <= LONGEST_ROW; count++) {
      check_rows(isa, &(wick_activation){.min = -INFINITY, .max = INFINITY, .function = f}, count);
      check_rows(isa, &(wick_activation){.min = -1, .max = 2, .function = f}, count);
    }
  }
}

TEST(leaks_by_one_slope_or_one_for_each_column) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 0; count <= LONGEST_ROW; count++) {
    float *x = floats_new(3 * count), *y = floats_new(3 * count), *slopes = floats_new(count);
    floats_spoil(x, 3 * count);
    for (int each = 0; each < 2; each++) {
      wick_activation leak = {-INFINITY, INFINITY, WICK_UNARY_LEAKY_RELU, 0.25f,
                              each ? slopes : NULL};
      wick_f32_activate[isa](&leak, 3, count, count, x, y);
      for (int64_t i = 0; i < 3 * count; i++)
        assert_same(y[i], x[i] > 0 ? x[i] : x[i] * (each ? slopes[i % count] : 0.25f));
    }
    floats_free(x, 3 * count);
    floats_free(y, 3 * count);
    floats_free(slopes, count);
  }
}

TEST(activates_floats_of_every_magnitude) {
  enum { COUNT = 1 << 16 };
  wick_isa isa = isa_or_skip(state);
  float *x = floats_new(COUNT), *y = floats_new(COUNT);
  for (uint32_t i = 0; i < COUNT; i++) {
    uint32_t bits = i << 16 | (uint16_t)random_bits();
    memcpy(&x[i], &bits, sizeof bits);
  }
  for (wick_unary f = 0; f < WICK_UNARY_COUNT; f++) {
    wick_activation activation = {.min = -INFINITY, .max = INFINITY, .function = f};
    wick_f32_activate[isa](&activation, 1, COUNT, COUNT, x, y);
    for (int64_t i = 0; i < COUNT; i++) check_unary(&activation, x[i], y[i]);
  }
  floats_free(x, COUNT);
  floats_free(y, COUNT);
}

static double binary(wick_binary operation, double a, double b) {
  switch (operation) {
    case WICK_BINARY_ADD: return a + b;
    case WICK_BINARY_SUB: return a - b;
    case WICK_BINARY_MUL: return a * b;
    case WICK_BINARY_DIV: return a / b;
    case WICK_BINARY_MAX: return isnan(a) || isnan(b) ? NAN : fmax(a, b);
    case WICK_BINARY_MIN: return isnan(a) || isnan(b) ? NAN : fmin(a, b);
    case WICK_BINARY_LEAK: return a > 0 ? a : a * b;
    default: fail_msg("operation %d has no reference", operation); return 0;
  }
}

TEST(combines_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (wick_binary operation = 0; operation < WICK_BINARY_COUNT; operation++) {
    for (int64_t count = 0; count <= LONGEST_ROW; count++) {
      float *a = floats_new(count), *b = floats_new(count);
      floats_spoil(a, count);
      floats_spoil(b, count);
      float *y = floats_copy(a, count);
      wick_f32_binary[isa](operation, count, random_bits() % 2 ? a : y, b, y);
      for (int64_t i = 0; i < count; i++) assert_same(y[i], (float)binary(operation, a[i], b[i]));
      floats_free(a, count);
      floats_free(b, count);
      floats_free(y, count);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(activates_every_tail), ON_EACH_ISA(activates_floats_of_every_magnitude),
      ON_EACH_ISA(leaks_by_one_slope_or_one_for_each_column), ON_EACH_ISA(combines_every_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
