// Element-wise steps on quantized tensors. All are op(x, addend or None, numbers), run the formula
// of kernels/q8/requantize.h, and give the dtype that is declared. They differ only for the passes:
//
//   wick::q8_quantize    float32 to the dtype of the machine's integer product
//   wick::q8_dequantize  back
//   wick::rescale     from that dtype to itself, with another scale, zero point or range
//   wick::q8_add  the same for the sum of two tensors, which broadcast
//   wick::q8_mul  and for their product
//   wick::recode      between that dtype and the file's; no quantized value changes
#ifndef WICK_OPS_Q8_ELEMENTWISE_H
#define WICK_OPS_Q8_ELEMENTWISE_H

#include "kernels/gemm/int8.h"
#include "kernels/q8/lookup.h"
#include "kernels/q8/pool.h"
#include "kernels/q8/requantize.h"
#include "ops/core/op.h"
#include "ops/core/walk.h"

enum { WICK_STEP_X, WICK_STEP_ADDEND, WICK_STEP_NUMBERS };

// The numbers, in their order in the list.
typedef struct wick_q8_params {
  double x_zero, scale, min, max, y_zero;
  double addend_zero, own_factor, addend_factor;  // with an addend, which `min` and `max` follow
  double lowest, highest;  // the quantized values that x may have, in a dequantize
  double sum_shift;        // of a sum in fixed point
  // For a result that is rounded as XNNPACK does: its scale, by which XNNPACK divides. Otherwise 0.
  double xnnpack_scale;
  double x_file_zero, y_file_zero;  // the zero points in the file, on which its means depend
} wick_q8_params;

#define WICK_STEP_NUMBER_COUNT (sizeof(wick_q8_params) / sizeof(double))

// They are a call's last argument.
wick_q8_params wick_q8_params_of(const wick_call *call);

// The formula from the first argument to the output, but for its sizes, strides and pointers.
wick_requantize wick_q8_formula(const wick_call *call);

// Makes that formula the one for a mean, from the sum of the elements less `x.zero`.
void wick_q8_mean(const wick_q8_params *step, float divisor, wick_requantize *formula);

// Whether the elements along a walk's rows are adjacent in one of its tensors.
bool wick_walk_has_rows(const wick_walk *walk, int tensor);

// For `writes_part`, in an element-wise op that needs that of its output.
bool wick_writes_rows(const wick_call *call, const wick_tensor *part);

extern const wick_op wick_op_q8_quantize, wick_op_q8_dequantize, wick_op_rescale, wick_op_q8_add,
    wick_op_q8_mul, wick_op_recode, wick_op_lookup, wick_op_q8_matmul, wick_op_rescale_channels;

// Operators on images with quantized values in place of floats. Those that compute take the numbers
// of a rescale as one more argument.
extern const wick_op wick_op_q8_max_pool, wick_op_q8_upsample_nearest, wick_op_q8_avg_pool,
    wick_op_q8_adaptive_avg_pool, wick_op_q8_upsample_bilinear;

#endif
