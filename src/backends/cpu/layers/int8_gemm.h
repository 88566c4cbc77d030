// What gemm.h does differently for an integer layer.
#ifndef WICK_BACKENDS_CPU_LAYERS_INT8_GEMM_H
#define WICK_BACKENDS_CPU_LAYERS_INT8_GEMM_H

#include "backends/cpu/layers/gemm.h"

// A longer sum of products of a quantized value and a weight might not fit an int32.
#define WICK_LONGEST_INTEGER_SUM (INT32_MAX / (255 * 128))

int64_t wick_integer_packed_size(const wick_layer *layer);
void wick_integer_pack(const wick_layer *layer, float *packed);

void wick_make_int8_gemm(const wick_layer *layer, wick_layer_gemm *product);

#endif
