// The cortex_m operators as layers of kernels/micro.
#ifndef WICK_OPS_CORTEX_M_DESCRIBE_H
#define WICK_OPS_CORTEX_M_DESCRIBE_H

#include "kernels/micro_pack/micro_pack.h"
#include "ops/core/op.h"

typedef struct wick_cortex_m_layer {
  wick_micro_spec spec;  // it points into the call's constant arguments
  int other;             // the argument that is the band's `other`, or 0; `input` is the first
} wick_cortex_m_layer;

// False for other operators, and for those that only move or compare elements. The call's shape
// rule has passed. Element-wise operands may broadcast, and a batch_matmul is a linear layer for
// each matrix of the batch. The _nhwc operators differ only in the order of their sizes.
bool wick_cortex_m_describe(const wick_call *call, wick_cortex_m_layer *layer);

// Where cortex_m::pad puts its input: the amount of padding before a dimension.
int64_t wick_cortex_m_pad_before(const wick_call *call, int dim);

#endif
