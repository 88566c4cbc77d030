// The iterator behind ops that pick elements from each line along a dimension, and give them with
// their indices.
#ifndef WICK_OPS_ORDER_LINES_H
#define WICK_OPS_ORDER_LINES_H

#include "ops/order/keys.h"

// In place of a dimension: the whole input is one line, and there is no output of indices.
#define WICK_ALL_DIMS (-1)

typedef struct wick_line {
  const wick_call *call;
  wick_tensor elements;
  int64_t length, wanted;
  wick_ranked *items;  // the worker's scratch area
  char *values;        // the line's place in the first output
  int64_t *indices;    // and in the second, or NULL
  int64_t out_stride;  // in both
} wick_line;

// Checks the input's dtype and the dimension that argument `dim_arg` names, and makes both outputs
// like the input.
wick_status wick_lines_shape(const wick_call *call, uint32_t dtypes, int dim_arg);

int wick_lines_dim(const wick_call *call, int dim_arg);
int64_t wick_lines_length(const wick_call *call, int dim);

// Scratch for lines of which wick_rank takes up to `wanted` elements.
int64_t wick_lines_scratch(const wick_call *call, int dim, int64_t wanted);
wick_status wick_lines_run(const wick_call *call, int dim, int64_t wanted,
                           void (*pick)(const wick_line *line));

// Gives the line's elements that `items` name as its results, from number `first` on.
void wick_line_give(const wick_line *line, int64_t first, const wick_ranked *items, int64_t count);

#endif
