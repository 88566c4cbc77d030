// Layers: convolutions and linear maps with constant weights, and what follows them fused in. The
// transforms make wick::conv_layer and wick::linear_layer, from calls that have passed their own
// shape rules. Neither can run: each back end lowers them, and its own ops keep these arguments and
// attributes.
//
// A layer computes function(clamp(product * scale + bias + residual, min, max)). A convolution has
// two or three axes, of which the height is 1 for a signal. It may first apply an activation to its
// input, and then pads that in one of the modes.
//
// A float layer's input, weight and result are each float32, float16 or bfloat16, in any mix. Its
// sums and its epilogue are float32, as are its bias, scale and slopes. The residual has the
// result's dtype. The weight is the file's: no transform widens or scales it. For half precision a
// back end may give `types.weight` another dtype, to which it rounds the weight as it packs it.
//
// An integer layer has int8 weights and a quantized input. If its result is quantized too, scale,
// bias, min and max are in quantized values of the result, there is no function, and a residual is
// added after rounding, as kernels/q8/requantize.h says. Its bias may be int32 instead, and is then
// a part of the product's exact sum.
//
// A blockwise layer has weights of 4 or 8 bits with a scale for each group of its depth, and the
// input and result of a float layer. It may quantize that input while running, and then sums
// integers.
#ifndef WICK_OPS_FUSED_LAYER_H
#define WICK_OPS_FUSED_LAYER_H

#include "kernels/gemm/blockwise.h"
#include "kernels/q8/requantize.h"
#include "kernels/vector/elementwise.h"
#include "ops/nn/window.h"
#include "ops/shape/edge_pad.h"

// The arguments. All but the first two may be None.
enum {
  WICK_LAYER_INPUT,
  WICK_LAYER_WEIGHT,    // [outputs, inputs / groups, ...], in a transposed convolution too
  WICK_LAYER_BIAS,      // a constant for each output channel
  WICK_LAYER_SCALE,     // the same
  WICK_LAYER_RESIDUAL,  // a tensor of the output's shape
  // Of a blockwise weight: float32 [outputs, groups, 1], or 2 with a zero point after each scale.
  WICK_LAYER_BLOCK_SCALES,
  // Of an input that is quantized while running. Each serves an equal share of its rows.
  WICK_LAYER_INPUT_SCALES,
  WICK_LAYER_INPUT_ZERO_POINTS,
  WICK_LAYER_SLOPES,  // of a leaky ReLU that has one for each output channel: dense float32
  WICK_LAYER_ARGS
};

#define WICK_LAYER_SIGNATURE "TTttttaat"
#define WICK_CONV_LAYOUTS "L---L-CC-"
#define WICK_LINEAR_LAYOUTS "C---C"

// What the product reads and sums, and what the layer stores.
typedef struct wick_layer_types {
  wick_dtype input;  // of an input that is quantized while running: what it becomes
  wick_dtype weight;
  wick_dtype sum;  // float32 or int32
  wick_dtype output;
} wick_layer_types;

// A convolution's window along one axis. The kernel's size is the weight's.
typedef struct wick_layer_axis {
  int32_t stride, dilation, pad_before, pad_after;
  int32_t output_padding;  // of a transposed convolution
} wick_layer_axis;

// How an input is quantized while running: by the arithmetic of the operator that the file names.
typedef struct wick_input_rounding {
  int16_t min, max;
  int16_t is_per_tensor, adds_then_rounds;  // as in a wick_quantization
  // The half type of its scales and their inverses, or 0; and whether products have it too.
  int16_t half, rounds_products;
  int32_t rounds_doubles;  // its scales are float64
} wick_input_rounding;

// All zeros in a layer that is not blockwise.
typedef struct wick_layer_blocks {
  wick_blockwise_format format;
  int32_t is_paired;             // a byte holds two weights, as in wick::unpack_int4
  int32_t offset;                // is to be taken off each stored weight
  wick_input_rounding rounding;  // if the sum is int32
} wick_layer_blocks;

// What a float convolution does to its input before it pads it: a clamp, a leaky ReLU, SiLU,
// hardswish or ELU, which leaves 0 as it is. All zeros if there is none.
typedef struct wick_input_activation {
  int32_t is_given;
  float min, max, slope;
  wick_unary function;
} wick_input_activation;

// A layer's attributes. A new one goes here, and the transform that finds it sets it; 0 is best for
// its default. They leave no padding, so flags are int32.
typedef struct wick_layer_params {
  wick_layer_types types;
  wick_layer_axis axes[3];  // depth, height and width, as in a wick_window
  int32_t groups, is_transposed;
  wick_pad_mode pad_mode;  // of all axes; zeros in a transposed convolution
  wick_input_activation input_activation;
  int32_t input_zero, weight_zero;  // an integer layer's zero points
  wick_requantization epilogue;     // min and max, and the rest for a quantized result
  wick_unary function;
  float slope;  // of a leaky ReLU without WICK_LAYER_SLOPES
  // The caller has asked for half precision, so the product may round its input to a half type.
  int32_t may_round;
  wick_layer_blocks blocks;
} wick_layer_params;

// A longer sum of quantized values, less their zero point, times weights might not fit an int32.
#define WICK_LONGEST_INTEGER_SUM (INT32_MAX / (255 * 128))

extern const wick_op wick_op_conv_layer, wick_op_linear_layer;

static inline bool wick_is_blockwise_layer(const wick_layer_params *params) {
  return params->blocks.format.bits != 0;
}

static inline bool wick_is_integer_layer(const wick_layer_params *params) {
  return params->types.sum == WICK_INT32 && !wick_is_blockwise_layer(params);
}

static inline int64_t wick_blockwise_depth(const wick_blockwise_format *format) {
  return format->groups * format->group_size;
}

// A layer of a call, for reading.
typedef struct wick_layer {
  const wick_call *call;
  const wick_layer_params *params;
  const wick_tensor *weight, *bias, *scale, *residual, *block_scales;
  wick_activation activation;  // its slopes begin at output channel 0
  int64_t groups;
  bool is_integer, rounds;  // its input is quantized; its result is
} wick_layer;

// An op of several layers has their arguments one set after the other, and its attributes begin
// with an array of theirs.
wick_layer wick_layer_of(const wick_call *call, int index);

// Whether a convolution filters each channel, or each small group of channels, into as many. Such a
// layer never has a residual.
static inline bool wick_layer_is_depthwise(const wick_layer *layer) {
  enum { LARGEST_GROUP = 16 };
  const int64_t *sizes = layer->weight->sizes;
  return layer->groups > 1 && sizes[1] <= LARGEST_GROUP && sizes[0] == layer->groups * sizes[1];
}

// For one output channel: (sum + start) * scale + bias. An int32 bias is the start.
int32_t wick_layer_start(const wick_layer *layer, int64_t channel);
float wick_layer_bias(const wick_layer *layer, int64_t channel);
float wick_layer_scale(const wick_layer *layer, int64_t channel);

// An integer layer's epilogue, but for its sizes, strides and pointers.
wick_requantize wick_layer_epilogue(const wick_layer *layer);

// Runs that, and then the activation's function. The first column is output channel `channel`.
// A result of halves needs float32 sums, and may overwrite them.
void wick_run_epilogue(wick_isa isa, const wick_requantize *epilogue,
                       const wick_activation *activation, int64_t channel);

// The same by kernels/gemm/epilogue.h, for a result of any float dtype.
void wick_run_float_epilogue(wick_isa isa, const wick_requantize *epilogue,
                             const wick_activation *activation, int64_t channel);

// Applies an activation's function, if it has one, to rows that have been clamped and that begin at
// output channel `channel`.
void wick_run_function(wick_isa isa, const wick_activation *activation, int64_t channel,
                       int64_t rows, int64_t columns, int64_t stride, float *y);

// The same for at most a panel's columns of any float dtype. Halves are rounded again.
void wick_run_function_on(wick_isa isa, const wick_activation *activation, int64_t channel,
                          int64_t rows, int64_t columns, wick_typed_matrix y);

// The input's activation, for wick_f32_activate.
static inline wick_activation wick_layer_input_activation(const wick_layer_params *params) {
  const wick_input_activation *given = &params->input_activation;
  return (wick_activation){given->min, given->max, given->function, given->slope, NULL};
}

// Gives a convolution's window, and makes `tensor`, its input, describe the channels-last result.
wick_status wick_layer_convolve(const wick_layer *layer, wick_tensor *tensor, wick_window *window);

// For an op of one convolution: its shape rule, and after that its window.
wick_status wick_layer_conv_shape(const wick_call *call);
wick_window wick_layer_window(const wick_call *call);

// For an op with a linear layer for each output, all of one input: its shape rule, and the same for
// an input whose rows encode this many channels.
wick_status wick_layer_linear_shape(const wick_call *call);
wick_status wick_layer_linear_shape_of(const wick_call *call, int64_t channels);

// The multiply-adds of a layer whose result has this many positions.
static inline int64_t wick_layer_multiplies(const wick_layer *layer, int64_t positions) {
  return wick_size_mul(wick_numel(layer->weight), positions);
}
int64_t wick_layer_conv_multiplies(const wick_call *call);

#endif
