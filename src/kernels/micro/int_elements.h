// Elements that are int8 or int16, as the constants say.
#ifndef WICK_KERNELS_MICRO_INT_ELEMENTS_H
#define WICK_KERNELS_MICRO_INT_ELEMENTS_H

#include "kernels/micro/layers.h"

MICRO_INLINE wick_q8_constants int_constants(const void *params) {
  return *(const wick_q8_constants *)((const wick_micro_layer *)params)->constants;
}

MICRO_INLINE int32_t int_load(const wick_q8_constants *how, const void *x, int32_t i) {
  return how->is_int16 ? ((const int16_t *)x)[i] : ((const int8_t *)x)[i];
}

// Clamps a result that is still less its zero point. A NaN becomes the least.
MICRO_INLINE float int_clamp(const wick_q8_constants *how, float q) {
  float min = (float)(how->min - how->output_zero), max = (float)(how->max - how->output_zero);
  q = q > min ? q : min;
  return q < max ? q : max;
}

MICRO_INLINE void int_store(const wick_q8_constants *how, void *y, int32_t i, int32_t q) {
  if (how->is_int16) {
    ((int16_t *)y)[i] = (int16_t)(q + how->output_zero);
  } else {
    ((int8_t *)y)[i] = (int8_t)(q + how->output_zero);
  }
}

#endif
