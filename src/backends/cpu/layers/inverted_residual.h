#ifndef WICK_BACKENDS_CPU_LAYERS_INVERTED_RESIDUAL_H
#define WICK_BACKENDS_CPU_LAYERS_INVERTED_RESIDUAL_H

#include "ops/fused/layer.h"

// Where each layer's arguments begin in wick::inverted_residual. The block's input is argument 0,
// and an absent layer's arguments are None.
enum {
  WICK_BLOCK_EXPAND = 0,
  WICK_BLOCK_DEPTHWISE = WICK_LAYER_CONV_ARGS,
  WICK_BLOCK_PROJECT = 2 * WICK_LAYER_CONV_ARGS,
  WICK_BLOCK_ARGS = 3 * WICK_LAYER_CONV_ARGS
};

#endif
