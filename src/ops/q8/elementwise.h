// Element-wise steps on quantized tensors. All are op(x, addend or None, numbers), run the formula
// of kernels/q8/requantize.h, and give the dtype that is declared. They differ only for the passes:
//
//   wick::quantize    float32 to the dtype of the machine's integer product
//   wick::dequantize  back
//   wick::rescale     from that dtype to itself, with another scale, zero point or range
//   wick::add_levels  the same for the sum of two tensors, which broadcast
//   wick::mul_levels  and for their product
//   wick::recode      between that dtype and the file's; no level changes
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
typedef struct wick_level_step {
  double x_zero, scale, min, max, y_zero;
  double addend_zero, own_factor, addend_factor;  // with an addend, which `min` and `max` follow
  double lowest, highest;                         // the levels that x may have, in a dequantize
  double sum_shift;                               // of a sum in fixed point
  // For a result that is rounded as XNNPACK does: its scale, by which XNNPACK divides. Otherwise 0.
  double xnnpack_scale;
  double x_file_zero, y_file_zero;  // the zero points in the file, on which its means depend
} wick_level_step;

#define WICK_STEP_NUMBER_COUNT (sizeof(wick_level_step) / sizeof(double))

// They are a call's last argument.
wick_level_step wick_level_step_of(const wick_call *call);

// The formula from the first argument to the output, but for its sizes, strides and pointers.
wick_requantize wick_level_formula(const wick_call *call);

// Makes that formula the one for a mean, from the sum of the elements less `x.zero`.
void wick_level_mean(const wick_level_step *step, float divisor, wick_requantize *formula);

// Whether the elements along a walk's rows are adjacent in one of its tensors.
bool wick_walk_has_rows(const wick_walk *walk, int tensor);

// For `writes_part`, in an element-wise op that needs that of its output.
bool wick_writes_rows(const wick_call *call, const wick_tensor *part);

extern const wick_op wick_op_to_levels, wick_op_from_levels, wick_op_rescale, wick_op_add_levels,
    wick_op_mul_levels, wick_op_recode, wick_op_lookup, wick_op_matmul_levels,
    wick_op_rescale_channels;

// Operators on images with levels in place of floats. Those that compute take the numbers of a
// rescale as one more argument.
extern const wick_op wick_op_max_pool_levels, wick_op_upsample_nearest_levels,
    wick_op_avg_pool_levels, wick_op_adaptive_avg_pool_levels, wick_op_upsample_bilinear_levels;

#endif
