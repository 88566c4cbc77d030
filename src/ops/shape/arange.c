#include <math.h>

#include "ops/core/rules.h"
#include "ops/ops.h"

typedef struct range {
  const wick_operand *start, *end, *step;
  bool is_whole;  // all three are integers, and so is the result
} range;

static range read_range(const wick_call *call) {
  static const wick_operand zero = {.kind = WICK_INT, .integer = 0},
                            one = {.kind = WICK_INT, .integer = 1};
  range r = {&zero, wick_arg(call, 0), &one, false};
  if (call->step->args.count == 3)
    r = (range){wick_arg(call, 0), wick_arg(call, 1), wick_arg(call, 2), false};
  r.is_whole = r.start->kind != WICK_DOUBLE && r.end->kind != WICK_DOUBLE &&
               r.step->kind != WICK_DOUBLE && !wick_dtype_is_float(wick_out(call, 0)->dtype);
  return r;
}

// Exact even where a double cannot hold the ends.
static double whole_length(range r) {
  uint64_t span = (uint64_t)r.end->integer - (uint64_t)r.start->integer,
           step = (uint64_t)r.step->integer;
  bool rises = r.step->integer > 0;
  if (rises ? r.end->integer < r.start->integer : r.end->integer > r.start->integer) return -1;
  if (!rises) span = -span, step = -step;
  uint64_t length = span / step + (span % step != 0);
  return (double)length;
}

static wick_status arange_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_NUMBERS));
  range r = read_range(call);
  double start = wick_operand_real(r.start), end = wick_operand_real(r.end),
         step = wick_operand_real(r.step);
  double length = step == 0 ? -1 : r.is_whole ? whole_length(r) : (end - start) / step;
  WICK_REQUIRE(call, length >= 0 && length <= WICK_MAX_SIZE,
               "steps of %g do not lead from %g to %g within the size limit", step, start, end);
  out->rank = 1;
  out->sizes[0] = (int64_t)ceil(length);
  return WICK_OK;
}

static int64_t truncated(const wick_operand *scalar) {
  wick_tensor from = wick_as_tensor(scalar);
  int64_t whole = 0;
  wick_convert(wick_dense_row(&whole, WICK_INT64), wick_dense_row(from.data, from.dtype), 1);
  return whole;
}

static wick_status arange_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  range r = read_range(call);
  uint64_t whole = (uint64_t)truncated(r.start), whole_step = (uint64_t)truncated(r.step);
  double start = wick_operand_real(r.start), step = wick_operand_real(r.step);
  bool is_float = wick_dtype_is_float(out->dtype);
  enum { PIECE = WICK_DEVICE ? 1 : 256 };
  union {
    double reals[PIECE];
    uint64_t wholes[PIECE];
  } piece;
  for (int64_t first = 0; first < out->sizes[0]; first += PIECE) {
    int count = (int)wick_min(out->sizes[0] - first, PIECE);
    if (is_float) {
      for (int i = 0; i < count; i++) piece.reals[i] = start + ((double)first + i) * step;
    } else {
      for (int i = 0; i < count; i++, whole += whole_step) piece.wholes[i] = whole;
    }
    wick_convert(wick_dense_row(wick_at(out, first), out->dtype),
                 wick_dense_row(&piece, is_float ? WICK_FLOAT64 : WICK_INT64), count);
  }
  return WICK_OK;
}

const wick_op wick_op_arange = {.names = {"aten::arange.start_out"},
                                .signature = "SSS",
                                .shape = arange_shape,
                                .run = arange_run};
const wick_op wick_op_arange_end = {
    .names = {"aten::arange.out"}, .signature = "S", .shape = arange_shape, .run = arange_run};
