// The iterator behind sums, products and extremes. It combines in a tree whose shape depends only
// on the tensors, so a long sum stays accurate and the thread count changes nothing.
#ifndef WICK_OPS_CORE_REDUCE_H
#define WICK_OPS_CORE_REDUCE_H

#include "kernels/vector/fold.h"
#include "ops/core/rules.h"

typedef struct wick_reduction {
  wick_fold_op op;
  bool is_mean;  // divides by the count of elements
} wick_reduction;

// The dimensions that an argument names. None and, unless `empty_is_none`, an empty list name all.
wick_status wick_reduce_dims(const wick_call *call, int arg, bool empty_is_none, uint32_t *dims);

// Sets the rank, sizes and layout of `out`.
void wick_reduce_shape(const wick_tensor *input, uint32_t dims, bool keeps_dims, wick_tensor *out);

// Splits a tensor into the dimensions that stay and those that are reduced.
void wick_reduce_split(const wick_tensor *t, uint32_t dims, wick_tensor *kept,
                       wick_tensor *reduced);

// The input is cast to the dtype of `out` first.
void wick_reduce(const wick_call *call, wick_reduction reduction, const wick_tensor *input,
                 uint32_t dims, const wick_tensor *out);

// Finds extremes, and where each first stands in row-major order; `values` may be NULL. Returns
// false, with nothing done, unless float32 holds the elements and places, and those are evenly
// spaced.
bool wick_reduce_places(const wick_call *call, wick_fold_op op, const wick_tensor *input,
                        uint32_t dims, const wick_tensor *values, const wick_tensor *places);

#endif
