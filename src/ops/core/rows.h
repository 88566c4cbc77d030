// The iterator behind ops that need a whole row along one dimension, such as softmax. It hands
// each row over dense and in the compute type, whatever the strides.
#ifndef WICK_OPS_CORE_ROWS_H
#define WICK_OPS_CORE_ROWS_H

#include "ops/core/rules.h"

typedef struct wick_row_chunk {
  const wick_call *call;
  wick_dtype compute;
  int64_t count;
  const void *in;
  void *out;  // may be `in`
} wick_row_chunk;

typedef void wick_row_loop(const wick_row_chunk *row);

// For the first argument and the first output, which have one shape. Rows lie along the
// dimension that the second argument names, or without one along the last.
int64_t wick_rows_scratch(const wick_call *call);
wick_status wick_rows_run(const wick_call *call, wick_row_loop *loop);

#endif
