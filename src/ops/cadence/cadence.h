// The operators that ExecuTorch's Cadence exporter writes. They have no loops of their own: the
// graph takes each apart (graph/cadence), and the passes make integer steps of the parts.
#ifndef WICK_OPS_CADENCE_CADENCE_H
#define WICK_OPS_CADENCE_CADENCE_H

#include "ops/core/op.h"

typedef enum wick_cadence_kind {
  WICK_CADENCE_QUANTIZE,
  WICK_CADENCE_DEQUANTIZE,
  WICK_CADENCE_REQUANTIZE,
  WICK_CADENCE_ADD,
  WICK_CADENCE_MUL,
  WICK_CADENCE_RELU,
  WICK_CADENCE_LAYER_NORM,
  WICK_CADENCE_SOFTMAX,
  WICK_CADENCE_EMBEDDING,
  WICK_CADENCE_WHERE,
  WICK_CADENCE_LINEAR,
  WICK_CADENCE_PACKED_LINEAR,
  WICK_CADENCE_MATMUL,
  WICK_CADENCE_CONV,
  WICK_CADENCE_CONV_CHANNELS_LAST,
  WICK_CADENCE_MAX_POOL,
  WICK_CADENCE_MAX_POOL_CHANNELS_LAST,
  WICK_CADENCE_IM2ROW,
  WICK_CADENCE_TRANSPOSED_IM2ROW,
  WICK_CADENCE_FLOAT_LINEAR,
  WICK_CADENCE_FLOAT_CONV,
  WICK_CADENCE_FLOAT_TRANSPOSED_CONV,
  WICK_CADENCE_FLOAT_AVG_POOL,
  WICK_CADENCE_FLOAT_SOFTMAX,
  WICK_CADENCE_KIND_COUNT
} wick_cadence_kind;

typedef struct wick_cadence_op {
  wick_op op;
  wick_cadence_kind kind;
} wick_cadence_op;

#define CADENCE_OP(id, ...) extern const wick_cadence_op wick_op_cadence_##id;
#include "ops/cadence/ops.def"
#undef CADENCE_OP

// NULL for any other operator.
const wick_cadence_op *wick_as_cadence_op(const wick_op *op);

#endif
