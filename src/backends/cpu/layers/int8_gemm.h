// Layers with a quantized input, int8 weights and int32 sums.
#ifndef WICK_BACKENDS_CPU_LAYERS_INT8_GEMM_H
#define WICK_BACKENDS_CPU_LAYERS_INT8_GEMM_H

#include "backends/cpu/layers/gemm.h"

// The rows of a panel's header: the sums' first values, and the epilogue's scales and biases.
enum { WICK_INT8_START_ROW, WICK_INT8_SCALE_ROW, WICK_INT8_BIAS_ROW, WICK_INT8_HEADER_ROWS };

#endif
