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

static void sum_f32(const wick_row_chunk *row) {
  double total = 0;
  for (int64_t i = 0; i < row->count; i++)
    ((float *)row->out)[i] = (float)(total += ((const float *)row->in)[i]);
}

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
  return wick_rows_run(call, dtype == WICK_FLOAT32 && call->step->op == &wick_op_cumsum ? sum_f32
                             : wick_dtype_is_float(dtype)                               ? run_floats
                             : wick_dtype_is_complex(dtype) ? run_complex
                                                            : run_integers);
}

#define CUMULATIVE(letters)                                           \
  .signature = (letters), .overwrites = 1, .shape = cumulative_shape, \
  .scratch_size = wick_rows_scratch, .run = cumulative_run

const wick_op wick_op_cumsum = {.names = {"aten::cumsum.out"}, CUMULATIVE("TIi")};
const wick_op wick_op_cumprod = {.names = {"aten::cumprod.out"}, CUMULATIVE("TIi")};
const wick_op wick_op_logcumsumexp = {
    .names = {"aten::logcumsumexp.out", "aten::_logcumsumexp.out"}, CUMULATIVE("TI")};
