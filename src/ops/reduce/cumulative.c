// Running totals along a dimension: cumsum and cumprod (input, dim, dtype), and logcumsumexp(input,
// dim). Floats are combined in double, and integers wrap around.
#include <math.h>

#include "ops/core/rows.h"
#include "ops/map/complex_math.h"
#include "ops/ops.h"

static bool is_logarithmic(const wick_call *call) { return call->step->args.count == 2; }

static wick_status cumulative_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  int dim = 0;
  if (is_logarithmic(call)) WICK_TRY(wick_require_dtype(call, out->dtype, WICK_INEXACT));
  if (wick_dtype_category(out->dtype) < WICK_CATEGORY_FLOAT) out->dtype = WICK_INT64;
  WICK_TRY(wick_read_dtype(call, 2, &out->dtype));
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_NUMBERS | WICK_COMPLEXES));
  return wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim);
}

static double log_add_exp(double a, double b) {
  return a == b && isinf(a) ? a : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static void run_floats(const wick_row_chunk *row) {
  wick_dtype dtype = wick_out(row->call, 0)->dtype;
  bool is_double = dtype == WICK_FLOAT64, multiplies = row->call->step->op == &wick_op_cumprod,
       takes_logs = is_logarithmic(row->call),
       narrows = wick_dtypes[dtype].size < 4 && dtype != wick_arg_tensor(row->call, 0)->dtype;
  double total = takes_logs ? -INFINITY : (float)multiplies;
  for (int64_t i = 0; i < row->count; i++) {
    double x = is_double ? ((const double *)row->in)[i] : ((const float *)row->in)[i];
    if (narrows) x = wick_round_to(dtype, (float)x);
    total = takes_logs ? log_add_exp(total, x) : multiplies ? total * x : total + x;
    if (is_double) {
      ((double *)row->out)[i] = total;
    } else {
      ((float *)row->out)[i] = (float)total;
    }
  }
}

static void along_f32(const wick_row_chunk *row) {
  bool multiplies = row->call->step->op == &wick_op_cumprod;
  const float *x = row->in;
  double total = multiplies;
  for (int64_t i = 0; i < row->count; i++)
    ((float *)row->out)[i] = (float)(total = multiplies ? total * x[i] : total + x[i]);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACROSS(name, type, total_type)                                                    \
  static void name(const wick_row_chunk *chunk) {                                         \
    bool multiplies = chunk->call->step->op == &wick_op_cumprod;                          \
    int64_t rows = chunk->rows;                                                           \
    total_type totals[WICK_ROWS_SIDE_BY_SIDE];                                            \
    for (int64_t r = 0; r < rows; r++) totals[r] = multiplies;                            \
    for (int64_t i = 0; i < chunk->count; i++) {                                          \
      const type *x = (const type *)chunk->in + i * chunk->in_stride;                     \
      type *y = (type *)chunk->out + i * chunk->out_stride;                               \
      for (int64_t r = 0; multiplies && r < rows; r++) y[r] = (type)(totals[r] *= x[r]);  \
      for (int64_t r = 0; !multiplies && r < rows; r++) y[r] = (type)(totals[r] += x[r]); \
    }                                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

ACROSS(across_f32, float, double)
ACROSS(across_integers, uint64_t, uint64_t)

static void run_integers(const wick_row_chunk *row) {
  bool multiplies = row->call->step->op == &wick_op_cumprod;
  uint64_t total = multiplies;
  for (int64_t i = 0; i < row->count; i++) {
    uint64_t x = ((const uint64_t *)row->in)[i];
    ((uint64_t *)row->out)[i] = total = multiplies ? total * x : total + x;
  }
}

// The larger term decides the branch of the logarithm.
static wick_complex complex_log_add_exp(wick_complex a, wick_complex b) {
  if (a.re > b.re) return complex_log_add_exp(b, a);
  if (a.re == -INFINITY) return b;
  wick_complex ratio = wick_complex_exp(wick_complex_add(a, wick_complex_neg(b)));
  return wick_complex_add(b, wick_complex_log1p(ratio));
}

static void run_complex(const wick_row_chunk *row) {
  const wick_op *op = row->call->step->op;
  wick_complex *out = row->out, a = out[0] = *(const wick_complex *)row->in;
  for (int64_t i = 1; i < row->count; i++) {
    wick_complex b = ((const wick_complex *)row->in)[i];
    out[i] = a = op == &wick_op_cumsum    ? wick_complex_add(a, b)
                 : op == &wick_op_cumprod ? wick_complex_mul(a, b)
                                          : complex_log_add_exp(a, b);
  }
}

static wick_status cumulative_run(const wick_call *call) {
  wick_dtype dtype = wick_out(call, 0)->dtype;
  if (dtype == WICK_FLOAT32 && !is_logarithmic(call))
    return wick_rows_run(call, along_f32, WICK_DEVICE ? NULL : across_f32);
  if (wick_dtype_category(dtype) < WICK_CATEGORY_FLOAT)
    return wick_rows_run(call, run_integers, WICK_DEVICE ? NULL : across_integers);
  return wick_rows_run(call, wick_dtype_is_complex(dtype) ? run_complex : run_floats, NULL);
}

#define CUMULATIVE(letters)                                           \
  .signature = (letters), .overwrites = 1, .shape = cumulative_shape, \
  .scratch_size = wick_rows_scratch, .run = cumulative_run

const wick_op wick_op_cumsum = {.names = {"aten::cumsum.out"}, CUMULATIVE("TIi")};
const wick_op wick_op_cumprod = {.names = {"aten::cumprod.out"}, CUMULATIVE("TIi")};
const wick_op wick_op_logcumsumexp = {
    .names = {"aten::logcumsumexp.out", "aten::_logcumsumexp.out"}, CUMULATIVE("TI")};
