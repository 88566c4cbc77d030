// The operators that ExecuTorch's Cadence exporter writes. They have no loops of their own: the
// importer takes each apart (import/cadence), and the passes make integer steps of the parts.
#ifndef WICK_OPS_CADENCE_CADENCE_H
#define WICK_OPS_CADENCE_CADENCE_H

#include "ops/core/op.h"

typedef enum wick_cadence_kind {
#define CADENCE_KIND(kind, ...) WICK_CADENCE_##kind,
#include "ops/cadence/kinds.def"
#undef CADENCE_KIND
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
