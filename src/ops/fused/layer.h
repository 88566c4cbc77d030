// What the layers with packed weights share. The passes make these ops, from calls that
// have passed their own shape rules.
//
// A layer computes function(clamp(product * scale + bias + residual, min, max)).
//
// An integer layer has int8 weights and a quantized input, in the dtype of the machine's integer
// product. If its result is quantized too, scale, bias, min and max are in quantized values of the
// result, there is no function, and a residual is added after rounding, as kernels/q8/requantize.h
// says. Its bias may be int32 instead, and is then a part of the product's exact sum.
#ifndef WICK_OPS_FUSED_LAYER_H
#define WICK_OPS_FUSED_LAYER_H

#include "kernels/q8/requantize.h"
#include "kernels/vector/elementwise.h"
#include "ops/nn/window.h"

enum {
  WICK_LAYER_INPUT,
  WICK_LAYER_WEIGHT,    // [outputs, inputs, ...], as in PyTorch's linear and convolution
  WICK_LAYER_BIAS,      // None, or a constant for each output channel
  WICK_LAYER_SCALE,     // the same
  WICK_LAYER_RESIDUAL,  // None, or a tensor of the output's shape
  WICK_LAYER_MIN,
  WICK_LAYER_MAX,
  WICK_LAYER_FUNCTION,  // a wick_unary
  WICK_LAYER_Q8,        // None, or for an integer layer the first few of the numbers below
  WICK_LAYER_LINEAR_ARGS,
  WICK_LAYER_STRIDE = WICK_LAYER_LINEAR_ARGS,
  WICK_LAYER_PADDING,
  WICK_LAYER_DILATION,
  WICK_LAYER_GROUPS,
  WICK_LAYER_CONV_ARGS
};

enum {
  WICK_Q8_INPUT_ZERO,
  WICK_Q8_WEIGHT_ZERO,
  WICK_Q8_OUTPUT_ZERO,  // if the result is quantized
  WICK_Q8_ADDEND_ZERO,  // these, if it also has a residual
  WICK_Q8_OWN_FACTOR,
  WICK_Q8_ADDEND_FACTOR,
  WICK_Q8_SUM_MIN,
  WICK_Q8_SUM_MAX,
  WICK_Q8_SUM_SHIFT,
  WICK_Q8_COUNT
};

#define WICK_LAYER_PACKED (1u << WICK_LAYER_WEIGHT | 1u << WICK_LAYER_BIAS | 1u << WICK_LAYER_SCALE)
#define WICK_LAYER_FIELDS .packed_args = WICK_LAYER_PACKED, .overwrites = 1 << WICK_LAYER_RESIDUAL
#define WICK_LINEAR_SIGNATURE "TTtttFFId"
#define WICK_CONV_SIGNATURE WICK_LINEAR_SIGNATURE "LLLI"
#define WICK_CONV_FIELDS .layouts = "L---L", WICK_LAYER_FIELDS

// One layer's arguments. An op that runs several has them one set after the other.
typedef struct wick_layer {
  const wick_call *call;
  int first_arg;
  const wick_tensor *weight, *bias, *scale, *residual;
  wick_activation activation;
  int64_t groups;
  bool is_integer, rounds;
} wick_layer;

wick_layer wick_linear_layer(const wick_call *call, int first_arg);
wick_layer wick_conv_layer(const wick_call *call, int first_arg);

// For one output channel: (sum + start) * scale + bias. An int32 bias is the start.
int32_t wick_layer_start(const wick_layer *layer, int64_t channel);
float wick_layer_bias(const wick_layer *layer, int64_t channel);
float wick_layer_scale(const wick_layer *layer, int64_t channel);

// One of an integer layer's numbers, or 0 if it has fewer.
double wick_layer_q8(const wick_layer *layer, int item);

wick_dtype wick_layer_input_dtype(const wick_layer *layer);
static inline wick_dtype wick_layer_output_dtype(const wick_layer *layer) {
  return layer->rounds ? wick_layer_input_dtype(layer) : WICK_FLOAT32;
}

// An integer layer's epilogue, but for its sizes, strides and pointers.
wick_requantize wick_layer_epilogue(const wick_layer *layer);

// Runs that, and then the function.
void wick_run_epilogue(wick_isa isa, const wick_requantize *epilogue, wick_unary function);

// Checks what may change with dynamic shapes.
wick_status wick_layer_check(const wick_layer *layer, int64_t channels, const wick_tensor *out);

// Reads a convolution's window, whose axes 1 and 2 are the height and the width, but for `output`.
wick_status wick_layer_read_window(const wick_layer *layer, const wick_tensor *input,
                                   wick_window *window);

// Gives the whole window, and makes `tensor`, the input, describe the channels-last result.
wick_status wick_layer_convolve(const wick_layer *layer, wick_tensor *tensor, wick_window *window);

// For an op of one convolution: its shape rule, and after that its window.
wick_status wick_layer_conv_shape(const wick_call *call);
wick_window wick_layer_window(const wick_call *call);

// The multiply-adds of a layer whose result has this many positions.
static inline int64_t wick_layer_multiplies(const wick_layer *layer, int64_t positions) {
  return wick_size_mul(wick_numel(layer->weight), positions);
}
int64_t wick_layer_conv_multiplies(const wick_call *call);

#define WICK_MOST_LINEARS 3  // in wick::linears

// Whether a convolution can write `part`: channels-last, with its pixels evenly spaced.
bool wick_layer_writes_part(const wick_call *call, const wick_tensor *part);

// The distance between the pixels of a channels-last output, which may be part of a wider tensor.
int64_t wick_pixel_stride(const wick_tensor *t);

#endif
