// The cortex_m operators as layers of kernels/micro.
#ifndef WICK_OPS_CORTEX_M_DESCRIBE_H
#define WICK_OPS_CORTEX_M_DESCRIBE_H

#include "ops/cortex_m/family.h"

// False for other operators, and for those that only move or compare elements. The call's shape
// rule has passed. Element-wise operands may broadcast, and a batch_matmul is a linear layer for
// each matrix of the batch. The _nhwc operators differ only in the order of their sizes.
bool wick_cortex_m_describe(const wick_call *call, wick_cortex_m_layer *layer);

#endif
