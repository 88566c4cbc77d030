// The iterator behind reductions that combine two values at a time, with a loop of the map family.
// It combines in a tree whose shape depends only on the tensors, so a long sum stays accurate and
// the thread count changes nothing.
#ifndef WICK_OPS_CORE_REDUCE_H
#define WICK_OPS_CORE_REDUCE_H

#include "ops/core/map.h"

typedef struct wick_reduction {
  wick_loops combine;
  double identity;  // the result for no elements
  bool is_mean;     // divides by their count
} wick_reduction;

// The dimensions that an argument names. None and, unless `empty_is_none`, an empty list name all.
wick_status wick_reduce_dims(const wick_call *call, int arg, bool empty_is_none, uint32_t *dims);

// Sets the rank, sizes and layout of `out`.
void wick_reduce_shape(const wick_tensor *input, uint32_t dims, bool keeps_dims, wick_tensor *out);

// Splits a tensor into the dimensions that stay and those that are reduced.
void wick_reduce_split(const wick_tensor *t, uint32_t dims, wick_tensor *kept,
                       wick_tensor *reduced);

// The input is cast to the dtype of `out` first.
void wick_reduce(const wick_call *call, const wick_reduction *reduction, const wick_tensor *input,
                 uint32_t dims, const wick_tensor *out);

#endif
