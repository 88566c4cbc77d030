// An integer depthwise layer that runs on the kernel for bytes.
#ifndef WICK_BACKENDS_CPU_LAYERS_DEPTHWISE_INT8_H
#define WICK_BACKENDS_CPU_LAYERS_DEPTHWISE_INT8_H

#include "backends/cpu/kernels/depthwise_int8.h"
#include "ops/fused/layer.h"

// Of a layer that wick_depthwise_suits.
bool wick_int8_depthwise_suits(const wick_layer *layer);

// In words.
int64_t wick_int8_depthwise_packed_size(const wick_layer *layer);
void wick_int8_depthwise_pack(const wick_layer *layer, int32_t *packed);

// Describes a job for the channels from `first`, where a tile begins, but for its inputs, its
// output and their sizes.
wick_int8_depthwise wick_int8_depthwise_begin(const wick_layer *layer, const void *packed,
                                              int64_t first);

#endif
