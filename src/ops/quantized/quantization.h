// How integers stand for real numbers: real = (integer - zero point) * scale, with one scale and
// zero point for each block of a tensor. A block may be all of it, a channel, a row or a group.
#ifndef WICK_OPS_QUANTIZED_QUANTIZATION_H
#define WICK_OPS_QUANTIZED_QUANTIZATION_H

#include "ops/core/rules.h"

// The first arguments of wick_op_quantize and wick_op_dequantize.
enum { WICK_Q_INPUT, WICK_Q_SCALE, WICK_Q_ZERO_POINT };

// Where wick_op_quantized_add has each tensor, or the result's scale. A scale, a zero point,
// quant_min and quant_max stand together.
enum { WICK_QADD_A, WICK_QADD_B = 5, WICK_QADD_OUT_SCALE = 10 };

// In place of a block's size: the whole dimension.
#define WICK_WHOLE_DIM (-1)

typedef struct wick_quantization {
  // One for each block, in row-major order, of any shape and real dtype. A number is a 0-dim
  // tensor, and absent zero points are a single 0.
  wick_tensor scales, zero_points;
  int64_t block[WICK_MAX_RANK];  // a block's sizes
  int64_t min, max;              // of the integers
  wick_dtype stored, real;
  bool is_per_tensor;     // the scale is a number, inverted before it is rounded to float32
  bool adds_then_rounds;  // the zero point, so that ties fall otherwise if it is odd
  bool widens_input;      // to float32, before it meets scales of a half type
  bool needs_inverse;     // PyTorch raises if the scale is 0
} wick_quantization;

// The same as wick_op_quantize. It tells the passes that the operator before it is a blob's integer
// node, which they are to round as XNNPACK does.
extern const wick_op wick_op_xnnpack_quantize;

// Whether `op` is any of the operators that quantize, or dequantize, their first argument.
bool wick_op_quantizes(const wick_op *op);
bool wick_op_dequantizes(const wick_op *op);

// Reads a call of one of those. It cannot fail once the shape rule has passed.
wick_status wick_quantization_read(const wick_call *call, wick_quantization *quantization);

// Checks the integers' dtype, and sets their range: the dtype's own, unless the arguments `min_arg`
// and the next narrow it.
wick_status wick_quantization_read_range(const wick_call *call, int min_arg,
                                         wick_quantization *quantization);

// Reads a list of a block's sizes, which must divide those of `input`.
wick_status wick_quantization_read_block(const wick_call *call, int arg, const wick_tensor *input,
                                         int64_t *block);

// Sets the scales and zero points from two adjacent arguments.
void wick_quantization_read_parameters(const wick_call *call, int scale_arg,
                                       wick_quantization *quantization);

// Checks that there are `count` scales, and as many zero points or one.
wick_status wick_quantization_check_count(const wick_call *call,
                                          const wick_quantization *quantization, int64_t count,
                                          const wick_tensor *input);

// The same for a matrix whose scales are [rows] or [rows, groups].
wick_status wick_quantization_count_groups(const wick_call *call,
                                           const wick_quantization *quantization,
                                           const wick_tensor *matrix, int64_t *groups);

// Check the values of those scales and zero points that have data. A run may compute a scale that
// is NaN or infinite, from such an input, and passes it on. In a file it is a fault.
wick_status wick_quantization_check(const wick_call *call, const wick_quantization *quantization);
wick_status wick_quantization_check_constants(const wick_call *call,
                                              const wick_quantization *quantization);

// With PyTorch's arithmetic. The scales and zero points are contiguous.
void wick_quantize(const wick_call *call, const wick_quantization *quantization,
                   const wick_tensor *out, const wick_tensor *input);
void wick_dequantize(const wick_call *call, const wick_quantization *quantization,
                     const wick_tensor *out, const wick_tensor *input);

#endif
