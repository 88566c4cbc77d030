// The roundings of kernels/q8/requantize.h, for the loops that `wick embed` writes.
#ifndef WICK_KERNELS_MICRO_ROUNDING_H
#define WICK_KERNELS_MICRO_ROUNDING_H

#include <stdint.h>

// A product that no compiler fuses with the sum that follows.
static inline float wick_lone_gemm(float a, float b) {
  volatile float product = a * b;
  return product;
}

// Adding 1.5 * 2^23 leaves the nearest whole number in the last bits, with ties to even.
static inline int32_t wick_nearest_q8(float x, float min, float max) {
  x = x > min ? x : min;
  union {
    float real;
    int32_t bits;
  } sum = {(x < max ? x : max) + 0x1.8p23f};
  return sum.bits - 0x4B400000;
}

static inline int32_t wick_shifted_q8(int32_t sum, int shift, int32_t min, int32_t max) {
  int32_t q = (sum + (1 << (shift - 1))) >> shift;
  return q < min ? min : q > max ? max : q;
}

#endif
