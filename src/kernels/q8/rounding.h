// The rounding rules of requantize.h, for one element. The portable kernel, the transforms and the
// code that `wick embed` writes all compile these, so the file needs no library.
//
// Each operation is a float32 one of its own, so every machine gives the same bytes. Operands,
// bounds and results are less their zero points.
#ifndef WICK_KERNELS_Q8_ROUNDING_H
#define WICK_KERNELS_Q8_ROUNDING_H

#include <stdint.h>

// A product that no compiler fuses with the sum that follows.
static inline float wick_unfused_product(float a, float b) {
  volatile float product = a * b;
  return product;
}

// round(clamp(x, min, max)), with ties to even, for a result within 2^22 of 0. NaN becomes `min`.
// Adding 1.5 * 2^23 leaves the nearest whole number in the last bits.
static inline int32_t wick_round_within(float x, float min, float max) {
  x = x > min ? x : min;
  union {
    float real;
    int32_t bits;
  } sum = {(x < max ? x : max) + 0x1.8p23f};
  return sum.bits - 0x4B400000;
}

static inline int32_t wick_round_affine(float x, float scale, float bias, float min, float max) {
  return wick_round_within(wick_unfused_product(x, scale) + bias, min, max);
}

static inline int32_t wick_round_sum(int32_t a, float a_factor, int32_t b, float b_factor,
                                     float min, float max) {
  return wick_round_affine((float)a, a_factor, wick_unfused_product((float)b, b_factor), min, max);
}

// XNNPACK's sum, whose factors are in units of 2^-shift. It is exact, and its ties go up.
static inline int32_t wick_round_fixed_sum(int32_t a, int32_t a_factor, int32_t b, int32_t b_factor,
                                           int shift, int32_t min, int32_t max) {
  int32_t q = (a * a_factor + b * b_factor + (1 << (shift - 1))) >> shift;
  return q < min ? min : q > max ? max : q;
}

#endif
