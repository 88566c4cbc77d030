#ifndef WICK_OPS_NN_CONVOLUTION_H
#define WICK_OPS_NN_CONVOLUTION_H

#include "ops/nn/window.h"

// The arguments of aten::convolution.
enum {
  WICK_CONV_INPUT,
  WICK_CONV_WEIGHT,
  WICK_CONV_BIAS,
  WICK_CONV_STRIDE,
  WICK_CONV_PADDING,
  WICK_CONV_DILATION,
  WICK_CONV_TRANSPOSED,
  WICK_CONV_OUTPUT_PADDING,
  WICK_CONV_GROUPS
};

// Checks a call of it, and gives its window and its result's shape.
wick_status wick_convolution_window(const wick_call *call, wick_window *window, wick_tensor *out);

// Those of aten::convolution_backward: the result's gradient, and then those above with sizes for
// the bias. Its outputs are the gradients of the first three.
enum {
  WICK_BACKWARD_GRADIENT,
  WICK_BACKWARD_FORWARD,
  WICK_BACKWARD_MASK = WICK_BACKWARD_FORWARD + WICK_CONV_GROUPS + 1
};

// As wick_convolution_window, for the convolution that such a call differentiates.
wick_status wick_backward_window(const wick_call *call, wick_window *window, wick_tensor *result);

#endif
