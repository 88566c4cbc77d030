// The functions of wick_unary, as kernels/vector/unary.inc has them for the CPU.
#ifndef UNARY_GLSL
#define UNARY_GLSL
#include "math.glsl"

const uint UNARY_NONE = 0, UNARY_GELU = 1, UNARY_GELU_TANH = 2, UNARY_HARDSIGMOID = 3,
           UNARY_HARDSWISH = 4, UNARY_LEAKY_RELU = 5, UNARY_SIGMOID = 6, UNARY_SILU = 7,
           UNARY_TANH = 8, UNARY_EXP = 9, UNARY_ABS = 10, UNARY_ERF = 11, UNARY_NEG = 12,
           UNARY_RECIPROCAL = 13, UNARY_RSQRT = 14, UNARY_SQRT = 15, UNARY_SQUARE = 16,
           UNARY_COS = 17, UNARY_ELU = 18, UNARY_LOG = 19, UNARY_SIN = 20;

// Negative infinity gives NaN, as in PyTorch.
float gelu(float x) {
  float size = min(abs(x), 11);
  return is_nan(x) ? x : max(x, 0) - max(size, -x) * normal_tail(size);
}

float hard_sigmoid(float x) { return clamp_or_nan(x + 3, 0, 6) * (1.0 / 6); }

// `function` is a constant, and `slope` is a leaky ReLU's. Cases share their calls, since a driver
// inlines them all before it drops any.
float unary(uint function, float x, float slope) {
  switch (function) {
    case UNARY_GELU: return gelu(x);
    case UNARY_HARDSIGMOID:
    case UNARY_HARDSWISH: return (function == UNARY_HARDSWISH ? x : 1) * hard_sigmoid(x);
    case UNARY_LEAKY_RELU: return x > 0 ? x : x * slope;
    case UNARY_GELU_TANH:  // (1 + tanh u) / 2 is sigmoid(2u)
    case UNARY_SIGMOID:
    case UNARY_SILU: {
      float gain = function == UNARY_GELU_TANH ? 2 * 0.797884561 * (1 + 0.044715 * x * x) : 1;
      return (function == UNARY_SIGMOID ? 1 : x) * sigmoid(gain * x);
    }
    case UNARY_TANH: return hyperbolic_tangent(x);
    case UNARY_EXP: return exponential(x);
    case UNARY_ABS: return copy_sign(x, 1);
    case UNARY_ERF: return error_function(x);
    case UNARY_NEG: return uintBitsToFloat(floatBitsToUint(x) ^ 0x80000000u);
    case UNARY_RECIPROCAL:
    case UNARY_RSQRT:
    case UNARY_SQRT: {
      float y = function == UNARY_RECIPROCAL ? x : square_root(x);
      return function == UNARY_SQRT ? y : divide(1, y);
    }
    case UNARY_SQUARE: return x * x;
    case UNARY_COS:
    case UNARY_SIN: return sine(x, function == UNARY_COS);
    case UNARY_ELU: return x < 0 ? exponential_minus_one(x) : x;
    case UNARY_LOG: return logarithm(x);
  }
  return x;
}

vec4 unary(uint function, vec4 x, vec4 slopes) {
  [[unroll]] for (int i = 0; i < 4; i++) x[i] = unary(function, x[i], slopes[i]);
  return x;
}

vec4 clamp_or_nan(vec4 x, float low, float high) {
  [[unroll]] for (int i = 0; i < 4; i++) x[i] = clamp_or_nan(x[i], low, high);
  return x;
}

#endif
