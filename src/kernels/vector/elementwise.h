// Element-wise loops over floats. An output may be one of the inputs.
#ifndef WICK_KERNELS_VECTOR_ELEMENTWISE_H
#define WICK_KERNELS_VECTOR_ELEMENTWISE_H

#include "base/cpu.h"

typedef enum wick_unary {
  WICK_UNARY_NONE,  // only clamps
  WICK_UNARY_GELU,
  WICK_UNARY_GELU_TANH,
  WICK_UNARY_HARDSIGMOID,
  WICK_UNARY_HARDSWISH,
  WICK_UNARY_LEAKY_RELU,
  WICK_UNARY_SIGMOID,
  WICK_UNARY_SILU,
  WICK_UNARY_TANH,
  WICK_UNARY_EXP,
  WICK_UNARY_ABS,
  WICK_UNARY_ERF,
  WICK_UNARY_NEG,
  WICK_UNARY_RECIPROCAL,
  WICK_UNARY_RSQRT,
  WICK_UNARY_SQRT,
  WICK_UNARY_SQUARE,
  WICK_UNARY_COS,
  WICK_UNARY_ELU,  // with an alpha of 1
  WICK_UNARY_LOG,
  WICK_UNARY_SIN,
  WICK_UNARY_COUNT
} wick_unary;

// A clamp, and then a function. NaN passes through both.
typedef struct wick_activation {
  float min, max;
  wick_unary function;
  float slope;          // of a leaky ReLU
  const float *slopes;  // NULL, or in its place one for each element of a row
} wick_activation;

// The same for rows that begin at their element `first`.
static inline wick_activation wick_activation_from(wick_activation activation, int64_t first) {
  if (activation.slopes) activation.slopes += first;
  return activation;
}

// `rows` rows of `count` elements, `stride` apart in both x and y.
typedef void wick_f32_activate_fn(const wick_activation *activation, int64_t rows, int64_t count,
                                  int64_t stride, const float *x, float *y);
extern wick_f32_activate_fn *const wick_f32_activate[WICK_ISA_COUNT];

typedef enum wick_binary {
  WICK_BINARY_ADD,
  WICK_BINARY_SUB,
  WICK_BINARY_MUL,
  WICK_BINARY_DIV,
  WICK_BINARY_MAX,   // NaN if either is
  WICK_BINARY_MIN,   // the same
  WICK_BINARY_LEAK,  // a if it is positive, else a * b
  WICK_BINARY_COUNT
} wick_binary;

typedef void wick_f32_binary_fn(wick_binary operation, int64_t count, const float *a,
                                const float *b, float *y);
extern wick_f32_binary_fn *const wick_f32_binary[WICK_ISA_COUNT];

#endif
