// The parts of the packer.
#ifndef WICK_KERNELS_MICRO_PACK_PACK_H
#define WICK_KERNELS_MICRO_PACK_PACK_H

#include "kernels/micro/fixed_point.h"
#include "kernels/micro_pack/micro_pack.h"

// Counts bytes, and if it has a place, writes them there.
typedef struct wick_packed_bytes {
  uint8_t *at;
  size_t count;
} wick_packed_bytes;

// The lowest `bytes` of a value, lowest first.
static inline void wick_put_int(wick_packed_bytes *to, int32_t value, int bytes) {
  for (int i = 0; i < bytes; i++, to->count++) {
    if (to->at) to->at[to->count] = (uint8_t)((uint32_t)value >> 8 * i);
  }
}

// Of an int32, a float or a struct of them.
void wick_put_words(wick_packed_bytes *to, const void *words, size_t bytes);

// A layer with weights. A depthwise one that has one input channel is also a plain convolution.
typedef struct wick_micro_layer_source {
  const wick_micro_spec *spec;
  wick_micro_window window;
  int32_t channels, depth;  // the output channels, and the weights of each
} wick_micro_layer_source;

// The index of a weight in the spec's array.
static inline ptrdiff_t wick_weight_index(const wick_micro_layer_source *layer, int32_t channel,
                                          int32_t k) {
  return layer->spec->job == WICK_MICRO_DEPTHWISE ? (ptrdiff_t)k * layer->channels + channel
                                                  : (ptrdiff_t)channel * layer->depth + k;
}

// 0 past the last channel or weight, and where the weights come only with a run.
static inline int32_t wick_int8_weight(const wick_micro_layer_source *layer, int32_t channel,
                                       int32_t k) {
  if (!layer->spec->weights || channel >= layer->channels || k >= layer->depth) return 0;
  return ((const int8_t *)layer->spec->weights)[wick_weight_index(layer, channel, k)];
}

// Each is named for the kernel that reads its layout.
typedef void wick_weight_packer(const wick_micro_layer_source *layer, wick_packed_bytes *to);
wick_weight_packer wick_pack_s8_conv, wick_pack_s8_depthwise, wick_pack_s8_conv_dsp,
    wick_pack_s8_depthwise_dsp, wick_pack_s8_linear_dsp, wick_pack_s8_conv_helium,
    wick_pack_s8_depthwise_helium, wick_pack_s8_linear_helium;

// Writes the constants of an integer layer, and names the function that reads them. If the layer's
// kernel `folds_zero`, its sums still hold the input's zero point.
const char *wick_pack_epilogue(const wick_micro_layer_source *layer, wick_micro_target target,
                               bool folds_zero, wick_packed_bytes *constants);

// Writes what wick_s8_add_tables reads, if that kernel is exact for the spec.
bool wick_pack_add_tables(const wick_micro_spec *spec, wick_packed_bytes *weights,
                          wick_packed_bytes *constants);

#endif
