// The largest or smallest element along some dimensions, and where it is. NaN beats every number.
#include "ops/core/reduce.h"
#include "ops/core/scan.h"
#include "ops/map/formulas.h"
#include "ops/ops.h"

static bool seeks_largest(const wick_call *call) {
  const wick_op *op = call->step->op;
  return op == &wick_op_amax || op == &wick_op_max_all || op == &wick_op_max_dim ||
         op == &wick_op_argmax;
}

static wick_fold_op extremum_op(const wick_call *call) {
  return seeks_largest(call) ? WICK_FOLD_MAX : WICK_FOLD_MIN;
}

static wick_status extremum_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor kept, reduced, *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_REALS));
  WICK_TRY(wick_reduce_dims(call, 1, false, &dims));
  wick_reduce_split(input, dims, &kept, &reduced);
  WICK_REQUIRE(call, wick_numel(&reduced) > 0, "shape %s has no elements to choose from",
               wick_shape(input).text);
  out->dtype = input->dtype;
  wick_reduce_shape(input, dims, wick_arg_int_or(call, 2, false), out);
  return WICK_OK;
}

static wick_status extremum_run(const wick_call *call) {
  uint32_t dims = 0;
  WICK_TRY(wick_reduce_dims(call, 1, false, &dims));
  wick_reduce(call, (wick_reduction){.op = extremum_op(call)}, wick_arg_tensor(call, 0), dims,
              wick_out(call, 0));
  return WICK_OK;
}

#define VALUES(letters) .signature = (letters), .shape = extremum_shape, .run = extremum_run

const wick_op wick_op_amax = {.names = {"aten::amax.out"}, VALUES("TLB")};
const wick_op wick_op_amin = {.names = {"aten::amin.out"}, VALUES("TLB")};
const wick_op wick_op_max_all = {.names = {"aten::max.unary_out"}, VALUES("T")};
const wick_op wick_op_min_all = {.names = {"aten::min.unary_out"}, VALUES("T")};

// The first of equal elements wins.
#define SEARCH(name, type, suffix)                                              \
  static void name(const wick_scan_chunk *chunk) {                              \
    bool largest = seeks_largest(chunk->call);                                  \
    int64_t first = chunk->first, rows = chunk->rows, columns = chunk->columns; \
    for (int64_t i = 0; i < columns; i++) {                                     \
      const type *values = (const type *)chunk->values + i;                     \
      type best = first ? ((type *)chunk->state[0])[i] : *values;               \
      int64_t place = first ? ((int64_t *)chunk->state[1])[i] : 0;              \
      for (int64_t row = 0; row < rows; row++) {                                \
        type value = values[row * columns];                                     \
        if (largest ? wick_argmax_formula_##suffix(value, best, 0, 0)           \
                    : wick_argmin_formula_##suffix(value, best, 0, 0))          \
          best = value, place = first + row;                                    \
      }                                                                         \
      ((type *)chunk->state[0])[i] = best;                                      \
      ((int64_t *)chunk->state[1])[i] = place;                                  \
    }                                                                           \
  }

SEARCH(search_f64, double, f64)
SEARCH(search_i64, int64_t, i64)

static wick_status search_shape(const wick_call *call) {
  int last = call->step->outs.count - 1;
  if (last == 0) WICK_TRY(wick_require_dtype(call, wick_arg_tensor(call, 0)->dtype, WICK_NUMBERS));
  WICK_TRY(extremum_shape(call));
  if (last > 0) *wick_out(call, last) = *wick_out(call, 0);
  wick_out(call, last)->dtype = WICK_INT64;
  return WICK_OK;
}

static wick_status search_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int last = call->step->outs.count - 1;
  bool is_float = wick_dtype_is_float(input->dtype);
  wick_dtype compute = is_float ? WICK_FLOAT64 : WICK_INT64;
  wick_scan search = {.loop = is_float ? search_f64 : search_i64,
                      .compute = compute,
                      .state_dtypes = {compute, WICK_INT64},
                      .outs = {last ? wick_out(call, 0) : NULL, wick_out(call, last)}};
  uint32_t dims = 0;
  WICK_TRY(wick_reduce_dims(call, 1, false, &dims));
  if (!wick_reduce_places(call, extremum_op(call), input, dims, search.outs[0], search.outs[1]))
    wick_scan_run(call, &search, input, dims);
  return WICK_OK;
}

#define PLACES(letters) .signature = (letters), .shape = search_shape, .run = search_run

const wick_op wick_op_argmax = {.names = {"aten::argmax.out"}, PLACES("TiB")};
const wick_op wick_op_argmin = {.names = {"aten::argmin.out"}, PLACES("TiB")};
const wick_op wick_op_max_dim = {.names = {"aten::max.dim_max"}, .extra_outputs = 1, PLACES("TIB")};
const wick_op wick_op_min_dim = {.names = {"aten::min.dim_min"}, .extra_outputs = 1, PLACES("TIB")};
