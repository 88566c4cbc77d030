// A call of mm, bmm, linear, addmm or one of their kin, for any back end to read.
#ifndef WICK_OPS_NN_MATMUL_H
#define WICK_OPS_NN_MATMUL_H

#include "ops/core/op.h"

// alpha * a b + beta * addend. With a beta of 0 the addend is ignored, NaN and all.
typedef struct wick_matmul {
  wick_tensor a, b;                // as batches of matrices, which broadcast
  bool lacks_rows, lacks_columns;  // the result does, since `a` or `b` was a vector
  const wick_tensor *addend;       // NULL, or it broadcasts to the result
  double alpha, beta;
} wick_matmul;

wick_matmul wick_matmul_of(const wick_call *call);

#endif
