#include "kernels/q8/requantize.h"

#include <math.h>

#include "kernels/tables/tables.h"

static int64_t size_of(wick_dtype dtype) {
  return dtype == WICK_INT8 || dtype == WICK_UINT8 ? 1 : dtype == WICK_INT16 ? 2 : 4;
}

static float centered_at(const wick_typed_matrix *matrix, int32_t zero, int64_t at) {
  const void *data = matrix->data;
  if (matrix->dtype == WICK_FLOAT32) return ((const float *)data)[at];
  if (matrix->dtype == WICK_INT32) return (float)((const int32_t *)data)[at];
  return (float)((matrix->dtype == WICK_INT16  ? ((const int16_t *)data)[at]
                  : matrix->dtype == WICK_INT8 ? ((const int8_t *)data)[at]
                                               : ((const uint8_t *)data)[at]) -
                 zero);
}

static int32_t random_zero(wick_dtype dtype) {
  return size_of(dtype) > 1 ? 0 : table_between(-20, 20) + (dtype == WICK_UINT8 ? 128 : 0);
}

// Floats are often halves, which tie, and now and then NaN or infinite.
static wick_typed_matrix random_matrix(wick_dtype dtype, int64_t rows, int64_t columns) {
  wick_typed_matrix matrix = {.stride = columns + table_between(0, 2), .dtype = dtype};
  int64_t count = (rows - 1) * matrix.stride + columns;
  matrix.data = table_new(count * size_of(dtype));
  for (int64_t i = 0; i < count; i++) {
    int32_t n = table_between(-255, 255);
    float x = n == 0 ? NAN : n == 1 ? -INFINITY : n % 2 ? (float)n / 2 : 200 * table_float();
    if (dtype == WICK_FLOAT32) ((float *)matrix.data)[i] = x;
    if (dtype == WICK_INT32) ((int32_t *)matrix.data)[i] = n % 16 ? n : n * 8000001;
    if (dtype == WICK_INT16) ((int16_t *)matrix.data)[i] = (int16_t)n;
    if (size_of(dtype) == 1) ((uint8_t *)matrix.data)[i] = (uint8_t)n;
  }
  return matrix;
}

static float rounded_within(float x, float min, float max) {
  return rintf(x > max ? max : x > min ? x : min);
}

static float wanted_at(const wick_requantize *job, int64_t row, int64_t column) {
  float v = centered_at(&job->x, job->params.x_zero, row * job->x.stride + column);
  v = v * (job->scales ? job->scales[column] : job->params.scale) +
      (job->scales ? job->biases[column] : job->params.bias);
  float addend = job->addend.data ? centered_at(&job->addend, job->params.addend_zero,
                                                row * job->addend.stride + column)
                                  : 0;
  if (!job->rounds) {
    v += addend;
    return v < job->params.min ? job->params.min : v > job->params.max ? job->params.max : v;
  }
  v = rounded_within(v, job->params.min, job->params.max);
  if (!job->addend.data) return v;
  if (job->params.sum_shift) {
    double exact = (double)v * job->params.own_factor + (double)addend * job->params.addend_factor;
    float q = (float)((int32_t)(exact + 0.5 + 1024) - 1024);
    return rounded_within(q, job->params.sum_min, job->params.sum_max);
  }
  return rounded_within(v * job->params.own_factor + addend * job->params.addend_factor,
                        job->params.sum_min, job->params.sum_max);
}

static int check_requantize(wick_isa isa, wick_dtype from, wick_dtype to, int64_t columns) {
  int64_t rows = columns < 8 ? 18 : 2, padded = wick_round_up(columns, 16);
  wick_requantize job = {.rows = rows,
                         .columns = columns,
                         .x = random_matrix(from, rows, columns),
                         .y = random_matrix(to, rows, columns),
                         .params = {.x_zero = random_zero(from),
                                    .y_zero = random_zero(to),
                                    .scale = table_between(0, 1) ? 0.5f : table_float(),
                                    .bias = table_between(0, 1) ? 0 : table_float(),
                                    .min = -100,
                                    .max = 105,
                                    .addend_zero = random_zero(to),
                                    .own_factor = table_float(),
                                    .addend_factor = 0.5f,
                                    .sum_min = -90,
                                    .sum_max = 70},
                         .rounds = to != WICK_FLOAT32 || table_between(0, 1)};
  if (table_between(0, 1) && (to != WICK_FLOAT32 || !job.rounds))
    job.addend = table_between(0, 1) ? job.y : random_matrix(to, rows, columns);
  if (table_between(0, 1)) {
    job.params.sum_shift = table_between(20, 22);
    int32_t multiple = table_between(0, 1) ? table_between(-(1 << 21), 1 << 21) : 1 << 20;
    job.params.own_factor = (float)multiple / (float)(1 << job.params.sum_shift);
  }
  if (table_between(0, 1)) {
    float *terms = table_new(2 * padded * 4);
    for (int64_t i = 0; i < 2 * padded; i++) terms[i] = table_float();
    job.scales = terms;
    job.biases = terms + padded;
  }
  int64_t count = (rows - 1) * job.y.stride + columns;
  float *wanted = table_new(count * 4);
  for (int64_t i = 0; i < count; i++) {
    int64_t column = i % job.y.stride;
    wanted[i] = column < columns ? wanted_at(&job, i / job.y.stride, column)
                                 : centered_at(&job.y, job.params.y_zero, i);
  }
  wick_requantize_rows[isa](&job);
  for (int64_t i = 0; i < count; i++)
    TABLE_CHECK(table_same(centered_at(&job.y, job.params.y_zero, i) + 0.0f, wanted[i] + 0.0f));
  return 0;
}

int requantize_follows_its_rule(const table_variant *variant) {
  static const wick_dtype dtypes[] = {WICK_FLOAT32, WICK_INT16, WICK_UINT8, WICK_INT8, WICK_INT32};
  for (int from = 0; from < 5; from++) {
    for (int to = 0; to < 4; to++) {
      for (int64_t columns = 1; columns <= 67; columns += table_between(1, 4))
        TABLE_CASE(check_requantize(variant->isa, dtypes[from], dtypes[to], columns));
    }
  }
  for (int i = 0; i < 60; i++)  // whole cache lines of a layer's result
    TABLE_CASE(check_requantize(variant->isa, WICK_INT32, WICK_UINT8, table_between(64, 200)));
  return 0;
}
