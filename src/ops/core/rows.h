// The iterator behind ops that need a whole row along one dimension, such as softmax. It hands
// rows over in the compute type, whatever the strides: each one dense, or if they are short or lie
// along an outer dimension, many side by side.
#ifndef WICK_OPS_CORE_ROWS_H
#define WICK_OPS_CORE_ROWS_H

#include "ops/core/rules.h"

typedef struct wick_row_chunk {
  const wick_call *call;
  wick_dtype compute;
  int64_t count;  // of a row's elements
  const void *in;
  void *out;  // may be `in`

  // For rows side by side: element i of row r is in[i * in_stride + r].
  int64_t rows, in_stride, out_stride;
} wick_row_chunk;

enum { WICK_ROWS_SIDE_BY_SIDE = 256 };  // at most

typedef void wick_row_loop(const wick_row_chunk *row);

// For the first argument and the first output, which have one shape. Rows lie along the
// dimension that the second argument names, or without one along the last. `across` takes rows
// side by side, and may be NULL.
int64_t wick_rows_scratch(const wick_call *call);
wick_status wick_rows_run(const wick_call *call, wick_row_loop *along, wick_row_loop *across);

#endif
