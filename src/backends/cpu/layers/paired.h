// Linear layers and dense convolutions on the GEMM of kernels/gemm/paired.h.
#ifndef WICK_BACKENDS_CPU_LAYERS_PAIRED_H
#define WICK_BACKENDS_CPU_LAYERS_PAIRED_H

#include "backends/cpu/layers/layers.h"

// A convolution without groups or an input activation, and a wick_layer_group of linear layers of
// one input.
extern const wick_op wick_op_paired_conv, wick_op_paired_linear;

// Whether those would multiply a call's layers as int16.
bool wick_pairs_int16(const wick_call *call);

#endif
