#include "kernels/attention/attend.h"

// c = (c decay + a b) factor. `a` is read an element at a time, and so may have any strides.
typedef struct strided_product {
  const float *a, *b;
  float *c;
  int64_t a_row_stride, a_step, b_stride, c_stride;
  int64_t depth;
  float factor;
  const float *decay;  // NULL to leave c out, or one for each column of a tile
  int64_t decay_step;  // 0 if every tile has the same
  // NULL, or a block whose keys are the rows of `a`. Keys and values are then fetched ahead.
  const wick_attention_block *fetches;
  int64_t value_length;
} strided_product;

#define WICK_KERNEL_FILE "kernels/attention/attend.inc"
#include "kernels/simd/each_isa.h"

const wick_attention_kernel *const wick_f32_attend[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&attention_kernel)};
