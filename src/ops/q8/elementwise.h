// The operators on 8-bit quantized tensors that the transforms make. In the IR such a tensor is
// uint8, with a zero point that its producer and its readers hold in their attributes. The CPU's
// back end may center it: it is then int16, with a zero point of 0.
//
// The element-wise ones are op(x, addend or None), and give the dtype that is declared. All but the
// last run kernels/q8/requantize.h, and differ only for the passes:
//
//   wick::q8_quantize    float32 to quantized
//   wick::q8_dequantize  quantized to float32
//   wick::rescale        to another scale, zero point or range
//   wick::q8_add         the same for the sum of two tensors, which broadcast
//   wick::q8_mul         and for their product
//   wick::recode         to or from the file's dtype and zero point; no real number changes
//   wick::lookup         any function of x, from a table
#ifndef WICK_OPS_Q8_ELEMENTWISE_H
#define WICK_OPS_Q8_ELEMENTWISE_H

#include "kernels/q8/lookup.h"
#include "kernels/q8/pool.h"
#include "kernels/q8/requantize.h"
#include "ops/core/op.h"

enum { WICK_Q8_X, WICK_Q8_ADDEND };

// Of every operator here that rounds or dequantizes.
typedef struct wick_q8_attributes {
  wick_requantization params;
  // For a result that is rounded as XNNPACK does: its scale, by which XNNPACK divides. Otherwise 0.
  float xnnpack_scale;
  int32_t x_file_zero, y_file_zero;  // the zero points in the file, on which XNNPACK's means depend
  int32_t channels;                  // of a wick::rescale_channels
} wick_q8_attributes;

// Of wick::lookup. The entries and their indices are uint8 values, even if x is centered.
typedef struct wick_lookup_attributes {
  int32_t x_zero, y_zero;
  uint8_t entries[WICK_LOOKUP_ENTRIES];
} wick_lookup_attributes;

// The job from a call's first argument to its output, but for sizes, strides and pointers.
wick_requantize wick_q8_job(const wick_call *call);

// The parameters that make a mean of a sum, whose terms are less the returned `x_zero`.
wick_requantization wick_q8_mean(const wick_q8_attributes *pool, float divisor);

extern const wick_op wick_op_q8_quantize, wick_op_q8_dequantize, wick_op_rescale, wick_op_q8_add,
    wick_op_q8_mul, wick_op_recode, wick_op_lookup, wick_op_q8_matmul, wick_op_rescale_channels;

// These take their ATen equivalents' arguments. The first two only select, and have no attributes.
extern const wick_op wick_op_q8_max_pool, wick_op_q8_upsample_nearest, wick_op_q8_avg_pool,
    wick_op_q8_adaptive_avg_pool, wick_op_q8_upsample_bilinear;

#endif
