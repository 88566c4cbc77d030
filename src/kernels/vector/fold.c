#include "kernels/vector/fold.h"

#include <string.h>

enum { FOLD_F32, FOLD_F64, FOLD_I64, FOLD_I32, FOLD_U8, FOLD_TYPES };

typedef wick_fold_fn *const fold_table[FOLD_TYPES][WICK_FOLD_COUNT];

#define WICK_KERNEL_FILE "kernels/vector/fold.inc"
#include "kernels/simd/each_isa.h"

wick_fold_fn *wick_fold_kernel(wick_isa isa, wick_fold_op op, wick_dtype dtype) {
  static fold_table *const tables[WICK_ISA_COUNT] = {WICK_EACH_ISA(&folds)};
  switch (dtype) {
    case WICK_FLOAT32: return (*tables[isa])[FOLD_F32][op];
    case WICK_FLOAT64: return (*tables[isa])[FOLD_F64][op];
    case WICK_INT64: return (*tables[isa])[FOLD_I64][op];
    case WICK_INT32: return (*tables[isa])[FOLD_I32][op];
    case WICK_BOOL:
    case WICK_UINT8: return (*tables[isa])[FOLD_U8][op];
    default: return NULL;
  }
}

wick_add_moments_fn *const wick_add_moments[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_add_moments)};
