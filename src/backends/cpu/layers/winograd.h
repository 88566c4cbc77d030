// A 3x3 convolution by Winograd's method.
#ifndef WICK_BACKENDS_CPU_LAYERS_WINOGRAD_H
#define WICK_BACKENDS_CPU_LAYERS_WINOGRAD_H

#include "backends/cpu/layers/winograd_job.h"

extern const wick_op wick_op_winograd;

// Its argument after the layer's: None in an integer layer, and otherwise what
// wick_winograd_weigh_channels gave.
enum { WICK_WINOGRAD_CHANNELS = WICK_LAYER_ARGS, WICK_WINOGRAD_ARGS };

// Its attributes.
typedef struct wick_winograd_params {
  wick_layer_params layer;
  int32_t tile;  // the side of a tile of outputs: 2 or 4
  // 16-bit filters are packed as their taps, and each run transforms them.
  int32_t is_compact;
} wick_winograd_params;

// Whether this machine can run an integer layer so, whatever its input.
bool wick_winograd_is_exact(const wick_layer *layer, int64_t size);

#endif
