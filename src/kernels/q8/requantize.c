#include "kernels/q8/requantize.h"

#include <string.h>

typedef enum requantize_form {
  UNROUNDED,
  ROUNDED,
  UNROUNDED_SUM,
  ROUNDED_SUM,
  FIXED_POINT_SUM,
  ROUNDED_PRODUCT
} requantize_form;

WICK_INLINE int64_t item_size(wick_dtype dtype) {
  return dtype == WICK_UINT8 || dtype == WICK_INT8 ? 1 : dtype == WICK_INT16 ? 2 : 4;
}

// An int8 is read and written as a uint8 with its top bit flipped.
WICK_INLINE int sign_flip(const wick_typed_matrix *matrix) {
  return matrix->dtype == WICK_INT8 ? 128 : 0;
}

static void copy_matrix(const wick_typed_matrix *to, const wick_typed_matrix *from, int64_t rows,
                        int64_t columns) {
  int64_t size = item_size(to->dtype);
  for (int64_t row = 0; row < rows; row++) {
    memcpy((char *)to->data + row * to->stride * size,
           (const char *)from->data + row * from->stride * size, (size_t)(columns * size));
  }
}

static wick_typed_matrix matrix_at(wick_typed_matrix matrix, int64_t row, int64_t column) {
  int64_t size = item_size(matrix.dtype);
  if (matrix.data) matrix.data = (char *)matrix.data + (row * matrix.stride + column) * size;
  return matrix;
}

#define WICK_KERNEL_FILE "kernels/q8/requantize.inc"
#include "kernels/simd/each_isa.h"

wick_requantize_fn *const wick_requantize_rows[WICK_ISA_COUNT] = {WICK_EACH_ISA(requantize_rows)};
