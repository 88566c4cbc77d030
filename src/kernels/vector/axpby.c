#include "kernels/vector/axpby.h"

#define DEFINE_AXPBY(name, type)                                                          \
  void name(int64_t count, double a, const void *x, double b, const void *y, void *out) { \
    for (int64_t i = 0; i < count; i++)                                                   \
      ((type *)out)[i] = (type)a * ((const type *)x)[i] + (type)b * ((const type *)y)[i]; \
  }

DEFINE_AXPBY(wick_f32_axpby, float)
DEFINE_AXPBY(wick_f64_axpby, double)
