// The product of blockwise layers, whose weights stay at 4 or 8 bits in memory. Their input is
// either quantized while running (quantize_rows.h) or floats.
#ifndef WICK_BACKENDS_CPU_LAYERS_BLOCKWISE_GEMM_H
#define WICK_BACKENDS_CPU_LAYERS_BLOCKWISE_GEMM_H

#include "backends/cpu/layers/layers.h"
#include "kernels/gemm/blockwise.h"

typedef struct wick_blockwise_layer {
  wick_layer common;
  wick_blockwise_format format;
  int64_t columns, depth, width;  // the last is a panel's
  int item_size;                  // of the quantized input, or 0 if it is of floats
} wick_blockwise_layer;

wick_blockwise_layer wick_blockwise_layer_of(const wick_call *call, int index);

// `count` of a column's weights in the file, from `first` along its depth, as signed integers.
void wick_blockwise_read_weights(const wick_blockwise_layer *layer, int64_t column, int64_t first,
                                 int64_t count, int8_t *restrict values);

// The fields of an op with a layer for each output. A convolution's depth runs over the filter's
// rows, its columns and the input channels.
#define WICK_BLOCKWISE_PACKING                                        \
  .packs_each_layer = true, .packed_size = wick_blockwise_layer_size, \
  .pack = wick_blockwise_pack_layer
int64_t wick_blockwise_layer_size(const wick_call *call);
void wick_blockwise_pack_layer(const wick_call *call, void *packed);

// Layers of one input. Each writes its own dense output.
typedef struct wick_blockwise_gemm wick_blockwise_gemm;
struct wick_blockwise_gemm {
  const wick_call *call;
  wick_blockwise_layer layers[WICK_MOST_LAYERS];
  int count;
  int64_t rows;
  const char *a;
  // If `a` is NULL: makes some rows of it, `stride` bytes apart. `room` holds a row of floats.
  void (*make_rows)(const wick_blockwise_gemm *gemm, int64_t row, int64_t rows, float *room,
                    char *to, int64_t stride);
};

int64_t wick_blockwise_scratch_size(const wick_blockwise_gemm *gemm);
void wick_blockwise_run(const wick_blockwise_gemm *gemm);

#endif
