// The CPU's own passes. backends/cpu/backend.c has their order.
#ifndef WICK_BACKENDS_CPU_PASSES_PASSES_H
#define WICK_BACKENDS_CPU_PASSES_PASSES_H

#include "transforms/rewrites.h"

wick_visit wick_choose_winograd;
wick_visit wick_fuse_inverted_residuals;
wick_visit wick_fuse_squeeze_excite;
wick_visit wick_pad_convolutions;

wick_status wick_center_quantized(wick_graph *graph);
wick_status wick_fuse_horizontally(wick_graph *graph);
wick_status wick_fuse_token_quantization(wick_graph *graph);

#endif
