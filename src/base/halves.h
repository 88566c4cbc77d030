// Single elements of float16 and bfloat16, whichever `half` is.
#ifndef WICK_BASE_HALVES_H
#define WICK_BASE_HALVES_H

#include "base/dtype.h"
#include "base/minifloat.h"

static inline float wick_half_decode(wick_dtype half, uint16_t bits) {
  return half == WICK_FLOAT16 ? wick_minifloat_decode(WICK_MINI_F16, bits)
                              : wick_bfloat16_decode(bits);
}

static inline uint16_t wick_half_encode(wick_dtype half, float x) {
  return (uint16_t)(half == WICK_FLOAT16 ? wick_minifloat_encode(WICK_MINI_F16, x)
                                         : wick_bfloat16_encode(x));
}

#endif
