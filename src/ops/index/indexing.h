// Picks slices of a tensor by masks and tensors of indices, as x[i, :, j] does.
#ifndef WICK_OPS_INDEX_INDEXING_H
#define WICK_OPS_INDEX_INDEXING_H

#include "ops/core/rules.h"

// The result's dimensions are those of `outer`, `positions` and `inner`, in that order.
typedef struct wick_indexing {
  const wick_tensor *indices[WICK_MAX_RANK];  // or NULL; a mask stands at each of its dimensions
  bool wraps;                                 // negative indices count from the end
  bool has_mask;
  bool skips_masks;          // their elements are not read, and each counts as one index
  wick_tensor outer, inner;  // the dimensions not indexed, with their strides
  wick_tensor positions;     // the shape that the indices broadcast to
} wick_indexing;

// Sets `indices` from an argument that lists tensors and Nones.
wick_status wick_indexing_read(const wick_call *call, int arg, const wick_tensor *source,
                               wick_indexing *indexing);

// Completes `indexing` from its `indices`, and sets the rank and sizes of `result`.
wick_status wick_indexing_shape(const wick_call *call, const wick_tensor *source,
                                wick_indexing *indexing, wick_tensor *result);

// Checks the indices, and writes the offset in `source` of each position.
wick_status wick_indexing_offsets(const wick_call *call, const wick_tensor *source,
                                  const wick_indexing *indexing, int64_t *offsets);

int64_t wick_count_nonzero(const wick_tensor *t);

static inline int64_t wick_load_index(const void *at, wick_dtype dtype) {
  return dtype == WICK_INT32 ? *(const int32_t *)at : *(const int64_t *)at;
}

// Element `i` of a list of indices.
static inline int64_t wick_index_at(const wick_tensor *list, int64_t i) {
  return wick_load_index(wick_at(list, i * list->strides[0]), list->dtype);
}

static inline void wick_store_index(void *at, wick_dtype dtype, int64_t index) {
  if (dtype == WICK_INT32) {
    *(int32_t *)at = (int32_t)index;
  } else {
    *(int64_t *)at = index;
  }
}

wick_status wick_require_indices(const wick_call *call, const wick_tensor *index);

// For shape rules, since an op does not run if its output is empty.
wick_status wick_require_indexable(const wick_call *call, const wick_tensor *index, int dim,
                                   int64_t size);

// Checks that all elements of `index` lie from `lowest` up to the `size` of dimension `dim`.
wick_status wick_check_indices(const wick_call *call, const wick_tensor *index, int64_t lowest,
                               int dim, int64_t size);

#endif
