// Loops that need a whole row of floats. An output may be the input.
#ifndef WICK_KERNELS_VECTOR_ROWS_H
#define WICK_KERNELS_VECTOR_ROWS_H

#include "base/cpu.h"
#include "base/dtype.h"

// A row with a NaN or +inf in it, or with nothing but -inf, gives NaN throughout.
typedef void wick_f32_softmax_fn(int64_t count, const float *x, float *y);
extern wick_f32_softmax_fn *const wick_f32_softmax[WICK_ISA_COUNT];
extern wick_f32_softmax_fn *const wick_f32_log_softmax[WICK_ISA_COUNT];

// The same down each column of a matrix.
typedef struct wick_softmax_columns {
  int64_t rows, columns, x_stride, y_stride;
  bool is_log;
} wick_softmax_columns;

typedef void wick_f32_softmax_columns_fn(const wick_softmax_columns *shape, const float *x,
                                         float *y);
extern wick_f32_softmax_columns_fn *const wick_f32_softmax_columns[WICK_ISA_COUNT];

// below[i] counts the elements of x that are less than x[i]. The two arrays are apart.
typedef void wick_f32_count_below_fn(int64_t count, const float *x, float *below);
extern wick_f32_count_below_fn *const wick_f32_count_below[WICK_ISA_COUNT];

// A weighted sum of rows that lie anywhere.
typedef struct wick_row_list {
  int64_t count, columns;
  const void *const *rows;
  wick_dtype dtype;      // of those: float32 or a half type
  const float *weights;  // NULL for ones
  bool accumulates;      // onto what y holds
  float divisor;         // of the whole, or 0 for none
} wick_row_list;

typedef void wick_f32_add_rows_fn(const wick_row_list *list, float *y);
extern wick_f32_add_rows_fn *const wick_f32_add_rows[WICK_ISA_COUNT];

// totals[c] += the sum over i of (x[i] - tile[i][c])^2, or of its root. The tile is dense, with
// this many columns.
enum { WICK_DISTANCE_COLUMNS = 64 };
typedef void wick_f32_add_distances_fn(bool squares, int64_t count, const float *x,
                                       const float *tile, float *totals);
extern wick_f32_add_distances_fn *const wick_f32_add_distances[WICK_ISA_COUNT];

typedef struct wick_norm_row {
  int64_t count;
  const float *weight, *bias;  // either may be NULL
  float epsilon;
  bool is_rms;                    // the mean is taken to be 0
  float mean, inverse_deviation;  // results
} wick_norm_row;

typedef void wick_f32_layer_norm_fn(wick_norm_row *row, const float *x, float *y);
extern wick_f32_layer_norm_fn *const wick_f32_layer_norm[WICK_ISA_COUNT];

// y = x * cos + cat(-x[half:], x[:half]) * sin, where y is not x.
typedef void wick_f32_rotate_fn(int64_t half, const float *x, const float *cosines,
                                const float *sines, float *y);
extern wick_f32_rotate_fn *const wick_f32_rotate[WICK_ISA_COUNT];

// Each pair (a, b) of x becomes (a * cos - b * sin, a * sin + b * cos) in y, which is not x.
extern wick_f32_rotate_fn *const wick_f32_rotate_pairs[WICK_ISA_COUNT];

#endif
