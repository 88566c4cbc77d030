// Casts to and from float16 and bfloat16 by vector instructions.
#ifndef WICK_KERNELS_VECTOR_CAST_H
#define WICK_KERNELS_VECTOR_CAST_H

#include "base/convert.h"
#include "base/cpu.h"
#include "kernels/q8/requantize.h"

// wick_convert, for any dtypes and strides, with the same results but for the bits of a NaN.
void wick_cast(wick_isa isa, wick_row to, wick_row from, int64_t count);

// The same to a dense row, except that no finite float32 becomes an infinite bfloat16.
void wick_cast_finite(wick_isa isa, wick_row to, wick_row from, int64_t count);

// Between the rows of a matrix of halves and those of one of float32, either way.
void wick_cast_rows(wick_isa isa, int64_t rows, int64_t columns, wick_typed_matrix to,
                    wick_typed_matrix from);

// Over dense runs. `half` is WICK_FLOAT16 or WICK_BFLOAT16.
typedef struct wick_half_kernel {
  void (*widen)(wick_dtype half, int64_t count, const void *x, float *y);
  void (*narrow)(wick_dtype half, int64_t count, const float *x, void *y);
  void (*round)(wick_dtype half, int64_t count, const float *x, float *y);  // both; y may be x
  void (*narrow_finite)(int64_t count, const float *x, uint16_t *y);        // to bfloat16
} wick_half_kernel;

extern const wick_half_kernel *const wick_halves[WICK_ISA_COUNT];

#endif
