// The iterator behind reductions that carry more than one value, such as argmax and variance. It
// hands over each result's elements in row-major order, for several adjacent results at a time.
#ifndef WICK_OPS_CORE_SCAN_H
#define WICK_OPS_CORE_SCAN_H

#include "ops/core/rules.h"

typedef struct wick_scan_chunk {
  const wick_call *call;
  const void *context;
  const void *values;   // dense [rows, columns], with a column for each result
  int64_t first, rows;  // `first` of `total` rows came before
  int64_t total, columns;
  void *state[3];  // eight bytes for each column, which the loop sets when `first` is 0
} wick_scan_chunk;

typedef struct wick_scan {
  void (*loop)(const wick_scan_chunk *chunk);
  const void *context;
  wick_dtype compute;  // WICK_FLOAT32, WICK_FLOAT64 or WICK_INT64

  // At the end, the first two states are cast into these. They have one shape, with or without
  // the reduced dimensions, and the first may be NULL.
  const wick_tensor *outs[2];
  wick_dtype state_dtypes[2];
} wick_scan;

// There is at least one result, and one element for each.
void wick_scan_run(const wick_call *call, const wick_scan *scan, const wick_tensor *input,
                   uint32_t dims);

#endif
