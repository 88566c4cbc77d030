// A convolution whose weight or bias is not constant. Each run packs them into its scratch, and
// then is that of one of the ordinary ops.
#ifndef WICK_BACKENDS_CPU_LAYERS_REPACKED_CONV_H
#define WICK_BACKENDS_CPU_LAYERS_REPACKED_CONV_H

#include "backends/cpu/layers/layers.h"

typedef struct wick_repacked_params {
  wick_layer_group group;  // of one layer, so that it serves as any of those ops' attributes
  int64_t op;
} wick_repacked_params;

extern const wick_op wick_op_repacked_conv;

// For a layer that would run on `op` if it had constants.
wick_repacked_params wick_repacked_params_of(const wick_op *op, const wick_layer_params *layer);

#endif
