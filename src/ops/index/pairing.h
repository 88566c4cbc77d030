// The iterator behind gathers and scatters. It pairs each element of a plain tensor with the
// element of another that an index names.
#ifndef WICK_OPS_INDEX_PAIRING_H
#define WICK_OPS_INDEX_PAIRING_H

#include "ops/index/combine.h"
#include "ops/index/indexing.h"

// The tensors have one shape, which is not empty. Where an index picks whole slices, its strides
// along them are 0, and so are those of `indexed` along the dimensions that the indices span.
typedef struct wick_pairing {
  wick_tensor plain, index, indexed;
  int64_t stride;  // in `indexed`, for each unit of an index
  int64_t limit;   // the indices, which have been checked, lie from 0 to below this
} wick_pairing;

// Pairs `plain`, which has the result's shape, with `whole` at the positions' `offsets`. Without
// those, the one tensor of indices is read itself, and must have been checked.
wick_pairing wick_indexing_pairing(const wick_tensor *whole, const wick_indexing *indexing,
                                   const int64_t *offsets, const wick_tensor *plain);

// plain = indexed[index]
void wick_gather(const wick_call *call, const wick_pairing *pairing);

// Joins `plain` into indexed[index]. Elements with one target arrive in row-major order.
void wick_scatter(const wick_call *call, const wick_pairing *pairing, wick_combiner how);

#endif
