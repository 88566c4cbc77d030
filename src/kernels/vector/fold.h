// Folds many terms into each of several results: the inner loops of reductions.
#ifndef WICK_KERNELS_VECTOR_FOLD_H
#define WICK_KERNELS_VECTOR_FOLD_H

#include "base/cpu.h"
#include "base/dtype.h"

typedef enum wick_fold_op {
  WICK_FOLD_SUM,  // integers wrap around
  WICK_FOLD_PRODUCT,
  WICK_FOLD_MAX,  // NaN wins in these two
  WICK_FOLD_MIN,
  WICK_FOLD_PLACE,  // the number of the first term that is neither above nor below its target
  WICK_FOLD_COUNT,
} wick_fold_op;

// Term t of result r is x[r * stride + t], or if the fold runs `across` results, x[t * stride + r].
typedef struct wick_fold {
  const void *x;
  void *y;                         // dense [batches, results], apart from x
  int64_t results, terms, stride;  // there is at least one term
  int64_t batches, batch_stride;
  bool across;
  bool accumulates;      // what y holds is one more term
  const float *targets;  // for WICK_FOLD_PLACE, one for each of y
  int64_t first;         // the number of term 0; a float must hold every number exactly
} wick_fold;

typedef void wick_fold_fn(const wick_fold *fold);

// There are kernels for float32, and but for places for float64 and int64. Extremes have them for
// int32, uint8 and bool too. Gives NULL for the others.
wick_fold_fn *wick_fold_kernel(wick_isa isa, wick_fold_op op, wick_dtype dtype);

// Adds each column's distances from its origin to `sums`, and their squares to `squares`.
typedef struct wick_moment_sums {
  const void *x;  // dense [rows, columns]
  bool is_double;
  int64_t rows, columns;
  const double *origins;
  double *sums, *squares;
} wick_moment_sums;

typedef void wick_add_moments_fn(const wick_moment_sums *moments);
extern wick_add_moments_fn *const wick_add_moments[WICK_ISA_COUNT];

#endif
