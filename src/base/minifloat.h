// Floating-point types narrower than float, as bit patterns. All round to nearest, ties to even.
#ifndef WICK_BASE_MINIFLOAT_H
#define WICK_BASE_MINIFLOAT_H

#include <math.h>
#include <string.h>

#include "base/common.h"

typedef enum wick_specials {
  WICK_SPECIALS_IEEE,  // the top exponent holds the infinities and NaN
  WICK_SPECIALS_FN,    // no infinity; all ones is NaN
  WICK_SPECIALS_FNUZ,  // no infinity; what would be -0 is NaN
} wick_specials;

typedef struct wick_minifloat {
  int exponent_bits, mantissa_bits, bias;
  wick_specials specials;
} wick_minifloat;

#define WICK_MINI_F16 ((wick_minifloat){5, 10, 15, WICK_SPECIALS_IEEE})
#define WICK_MINI_E5M2 ((wick_minifloat){5, 2, 15, WICK_SPECIALS_IEEE})
#define WICK_MINI_E4M3FN ((wick_minifloat){4, 3, 7, WICK_SPECIALS_FN})
#define WICK_MINI_E5M2FNUZ ((wick_minifloat){5, 2, 16, WICK_SPECIALS_FNUZ})
#define WICK_MINI_E4M3FNUZ ((wick_minifloat){4, 3, 8, WICK_SPECIALS_FNUZ})

static inline uint32_t wick_float_bits(float x) {
  uint32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static inline float wick_bits_float(uint32_t bits) {
  float x = 0;
  memcpy(&x, &bits, sizeof x);
  return x;
}

static inline float wick_power_of_two(int exponent) {
  return wick_bits_float((uint32_t)(exponent + 127) << 23);
}

WICK_INLINE float wick_minifloat_decode(wick_minifloat type, uint32_t bits) {
  uint32_t sign = 1u << (type.exponent_bits + type.mantissa_bits), magnitude = bits & (sign - 1);
  uint32_t one = 1u << type.mantissa_bits, infinity = sign - one;
  float x = magnitude < one
                ? (float)magnitude * wick_power_of_two(1 - type.bias - type.mantissa_bits)
                : wick_bits_float((magnitude << (23 - type.mantissa_bits)) +
                                  ((uint32_t)(127 - type.bias) << 23));
  if (type.specials == WICK_SPECIALS_IEEE && magnitude >= infinity)
    x = magnitude == infinity ? INFINITY : NAN;
  if (type.specials == WICK_SPECIALS_FN && magnitude == sign - 1) x = NAN;
  if (type.specials == WICK_SPECIALS_FNUZ && bits == sign) x = NAN;
  return wick_bits_float(wick_float_bits(x) |
                         (bits & sign) << (31 - type.exponent_bits - type.mantissa_bits));
}

WICK_INLINE uint32_t wick_minifloat_encode(wick_minifloat type, float x) {
  uint32_t sign = 1u << (type.exponent_bits + type.mantissa_bits);
  uint32_t bits = wick_float_bits(fabsf(x)), magnitude = 0;
  int dropped = 23 - type.mantissa_bits;
  if (fabsf(x) < wick_power_of_two(1 - type.bias)) {
    // Adding a power of two whose last place is the smallest subnormal does the rounding.
    float shift = wick_power_of_two(1 - type.bias + dropped);
    magnitude = wick_float_bits(fabsf(x) + shift) - wick_float_bits(shift);
  } else {
    bits -= (uint32_t)(127 - type.bias) << 23;
    magnitude = (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
  }
  if (type.specials == WICK_SPECIALS_FNUZ) {
    if (magnitude >= sign) return sign;
    if (magnitude == 0) return 0;
  } else {
    // As in PyTorch, a type with no infinity saturates.
    uint32_t top =
        type.specials == WICK_SPECIALS_IEEE ? sign - (1u << type.mantissa_bits) : sign - 2;
    if (magnitude > top) magnitude = isnan(x) ? sign - 1 : top;
  }
  return magnitude | (wick_float_bits(x) >> 31) * sign;
}

static inline float wick_bfloat16_decode(uint32_t bits) { return wick_bits_float(bits << 16); }

static inline uint32_t wick_bfloat16_encode(float x) {
  uint32_t bits = wick_float_bits(x);
  return isnan(x) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

#endif
