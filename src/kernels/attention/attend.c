#include "kernels/attention/attend.h"

#include "base/minifloat.h"

// c = a b factor, or c = (c + a b) factor. `a` is read an element at a time, and so may have any
// strides.
typedef struct strided_product {
  const float *a, *b;
  float *c;
  int64_t a_row_stride, a_step, b_stride, c_stride;
  int64_t depth;
  float factor;
  bool adds;
} strided_product;

#define WICK_KERNEL_FILE "kernels/attention/attend.inc"
#include "kernels/simd/each_isa.h"

const wick_attention_kernel *const wick_f32_attend[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&attention_kernel)};
