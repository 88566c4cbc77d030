// SpinQuant's rotation of the last dimension, whose size is 2^n or 28 * 2^n. As in ExecuTorch, the
// result is divided by the root of 2^n alone.
#include <math.h>

#include "ops/core/rows.h"
#include "ops/ops.h"

enum { CYCLE = 7, ORDER = 4 * CYCLE };

static int64_t power_of(int64_t size) { return size % ORDER ? size : size / ORDER; }

static wick_status hadamard_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS & ~WICK_DTYPE_BIT(WICK_FLOAT64)));
  WICK_TRY(wick_require_rank(call, input, "the input", 1, WICK_MAX_RANK));
  int64_t power = power_of(wick_size(input, -1));
  WICK_REQUIRE(call, (power & (power - 1)) == 0,
               "the last dimension has size %" PRId64 ", but needs a power of two, or 28 times one",
               wick_size(input, -1));
  *wick_out(call, 0) = *input;
  return WICK_OK;
}

static void butterflies(float *restrict low, float *restrict high, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    float sum = low[i] + high[i];
    high[i] = low[i] - high[i];
    low[i] = sum;
  }
}

// Williamson's Hadamard matrix of order 28: four circulant blocks, placed as a quaternion's parts.
static float williamson_sign(int row, int column) {
  static const char first_rows[4][CYCLE + 1] = {"+------", "++----+", "+-+--+-", "+--++--"};
  static const char block_signs[4][5] = {"++++", "-+-+", "-++-", "--++"};
  int i = row / CYCLE, j = column / CYCLE;
  return first_rows[i ^ j][(column - row + ORDER) % CYCLE] == block_signs[i][j] ? 1 : -1;
}

// Multiplies a matrix of 28 rows from the left.
static void mix_rows(float *x, int64_t columns) {
  float signs[ORDER][ORDER];
  for (int i = 0; i < ORDER * ORDER; i++)
    signs[i % ORDER][i / ORDER] = williamson_sign(i / ORDER, i % ORDER);
  for (int64_t c = 0; c < columns; c++) {
    float sums[ORDER] = {0};
    for (int j = 0; j < ORDER; j++) {
      for (int i = 0; i < ORDER; i++) sums[i] += signs[j][i] * x[j * columns + c];
    }
    for (int i = 0; i < ORDER; i++) x[i * columns + c] = sums[i];
  }
}

static void hadamard_row(const wick_row_chunk *row) {
  int64_t power = power_of(row->count);
  float *x = row->out, scale = (float)(1 / sqrt((double)power));
  for (int64_t i = 0; i < row->count; i++) x[i] = ((const float *)row->in)[i] * scale;
  for (int64_t half = 1; half < power; half *= 2) {
    for (int64_t i = 0; i < row->count; i += 2 * half) butterflies(x + i, x + i + half, half);
  }
  if (power < row->count) mix_rows(x, power);
}

static wick_status hadamard_run(const wick_call *call) {
  return wick_rows_run(call, hadamard_row, NULL);
}

const wick_op wick_op_hadamard = {.names = {"llama::fast_hadamard_transform.out"},
                                  .signature = "T",
                                  .overwrites = 1,
                                  .shape = hadamard_shape,
                                  .scratch_size = wick_rows_scratch,
                                  .run = hadamard_run};
