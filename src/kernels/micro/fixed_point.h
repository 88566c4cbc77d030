// The arithmetic by which CMSIS-NN rounds. It rounds twice: a product's upper half, with ties going
// up, and then a shift to the right, with ties going away from zero. Sums and left shifts wrap.
#ifndef WICK_KERNELS_MICRO_FIXED_POINT_H
#define WICK_KERNELS_MICRO_FIXED_POINT_H

#include "kernels/micro/layers.h"

MICRO_INLINE int32_t fixed_add(int32_t a, int32_t b) {
  return (int32_t)((uint32_t)a + (uint32_t)b);
}

// a * b / 2^31.
MICRO_INLINE int32_t fixed_product(int32_t a, int32_t b) {
  return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

// x / 2^bits, for 0 to 31 bits.
MICRO_INLINE int32_t fixed_shift_right(int32_t x, int32_t bits) {
  uint32_t size = x < 0 ? 0u - (uint32_t)x : (uint32_t)x;
  size = (size + (1u << bits >> 1)) >> bits;
  return (int32_t)(x < 0 ? 0u - size : size);
}

MICRO_INLINE int32_t fixed_scale(int32_t x, wick_fixed_factor factor) {
  if (factor.shift < 0)
    return fixed_shift_right(fixed_product(x, factor.multiplier), -factor.shift);
  return fixed_product((int32_t)((uint32_t)x << factor.shift), factor.multiplier);
}

MICRO_INLINE int8_t fixed_requantize(int32_t sum, wick_fixed_factor factor,
                                     wick_epilogue_range range) {
  int32_t q = fixed_scale(sum, factor);
  return (int8_t)(micro_clamp(q, range.min - range.zero, range.max - range.zero) + range.zero);
}

// What one operand of an addition brings to the sum.
MICRO_INLINE int32_t fixed_term(int32_t q, wick_fixed_factor factor) {
  return fixed_scale(q * (1 << 20), factor);
}

// The same rule in fewer steps, for a channel whose biased sums are known to lie within 2^30 and
// whose shift is 1 to QUICK_LONGEST_SHIFT bits to the right:
//   product = fixed_product(sum + bias, multiplier)
//   y = (product + addend - (product < 0)) >> shift
typedef struct wick_quick_channel {
  int32_t bias, multiplier;
  int32_t addend;  // the zero point and a half, as they stand before the shift
  int32_t shift;
} wick_quick_channel;

enum { QUICK_LONGEST_SHIFT = 23 };

// Ties below zero need no care if all that is negative is clamped.
MICRO_INLINE bool quick_drops_negatives(const wick_epilogue_range *range) {
  return range->min >= range->zero;
}

// The quick loops only saturate to int8. A narrower range takes this second pass.
static inline void quick_narrow(const wick_epilogue_range *range, int8_t *y, int32_t count) {
#if WICK_HAS_HELIUM
  int8x16_t min = vdupq_n_s8((int8_t)range->min), max = vdupq_n_s8((int8_t)range->max);
  for (int32_t i = 0; i < count; i += 16) {
    mve_pred16_t lanes = vctp8q((uint32_t)(count - i));
    vstrbq_p_s8(y + i, vminq_s8(vmaxq_s8(vldrbq_z_s8(y + i, lanes), min), max), lanes);
  }
#else
  int32_t min = range->min, max = range->max;
  for (int32_t i = 0; i < count; i++) y[i] = (int8_t)micro_clamp(y[i], min, max);
#endif
}

MICRO_INLINE bool quick_is_narrow(const wick_epilogue_range *range) {
  return range->max - range->min < UINT8_MAX;
}

#endif
