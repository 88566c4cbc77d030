// Layers whose weights have 4 or 8 bits and stay so in memory, with a float32 result. Their input
// is either quantized while running (quantize_rows.h) or float32.
//
// They have the arguments of layer.h, and end with two more. The weight is int8, uint8, or uint8
// with two 4-bit values a byte as in wick::unpack_int4.
#ifndef WICK_BACKENDS_CPU_LAYERS_BLOCKWISE_GEMM_H
#define WICK_BACKENDS_CPU_LAYERS_BLOCKWISE_GEMM_H

#include "kernels/gemm/blockwise.h"
#include "ops/fused/layer.h"

enum {
  WICK_BLOCKWISE_SCALES,  // float32 [outputs, groups, 1], or 2 with a zero point after each scale
  WICK_BLOCKWISE_FACTS,   // the integers below
  WICK_BLOCKWISE_ARGS
};
enum {
  WICK_BLOCKWISE_DEPTH,
  WICK_BLOCKWISE_BITS,
  WICK_BLOCKWISE_IS_PAIRED,     // whether a byte holds two weights
  WICK_BLOCKWISE_OFFSET,        // is to be taken off each stored weight
  WICK_BLOCKWISE_SHORT_SCALES,  // whether bfloat16 holds them all
  WICK_BLOCKWISE_ITEM_SIZE,     // of the input, or 0 if it is float32
  WICK_BLOCKWISE_FACT_COUNT
};

#define WICK_BLOCKWISE_LINEAR_ARGS (WICK_LAYER_LINEAR_ARGS + WICK_BLOCKWISE_ARGS)

typedef struct wick_blockwise_layer {
  wick_layer common;
  wick_blockwise_format format;
  const wick_tensor *scales;
  int64_t columns, depth, width;  // the last is a panel's
  int offset, item_size;
  bool is_paired;
} wick_blockwise_layer;

// `own_arg` is the first of the two.
wick_blockwise_layer wick_blockwise_layer_of(const wick_call *call, int first_arg, int own_arg);

// In bytes. A convolution's depth runs over the filter's rows, its columns and the input channels.
int64_t wick_blockwise_packed_size(const wick_blockwise_layer *layer);
void wick_blockwise_pack_layer(const wick_blockwise_layer *layer, void *packed);

// Layers of one input, whose packed weights follow each other. Each writes its own dense output.
typedef struct wick_blockwise_gemm wick_blockwise_gemm;
struct wick_blockwise_gemm {
  const wick_call *call;
  wick_blockwise_layer layers[WICK_MOST_LINEARS];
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
