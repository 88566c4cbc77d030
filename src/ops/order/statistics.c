// One element of each line, chosen by its place in the sorted order, and its index:
//   kthvalue(input, k, dim, keepdim)
//   median, nanmedian and mode (input, dim, keepdim), and the two medians of a whole input
#include <math.h>

#include "ops/core/copy.h"
#include "ops/core/reduce.h"
#include "ops/ops.h"
#include "ops/order/lines.h"

static int dim_arg(const wick_call *call) { return call->step->args.count - 2; }

static int reduced_dim(const wick_call *call) {
  return call->step->args.count == 1 ? WICK_ALL_DIMS : wick_lines_dim(call, dim_arg(call));
}

static int64_t wanted(const wick_call *call) {
  return call->step->op == &wick_op_kthvalue ? wick_arg_int(call, 1)
                                             : wick_lines_length(call, reduced_dim(call));
}

static wick_status statistic_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  WICK_TRY(wick_lines_shape(call, call->step->op == &wick_op_mode ? WICK_REALS : WICK_NUMBERS,
                            dim_arg(call)));
  int dim = wick_lines_dim(call, dim_arg(call));
  int64_t length = wick_lines_length(call, dim), k = wanted(call);
  WICK_REQUIRE(call, length > 0, "shape %s has no elements to choose from", wick_shape(input).text);
  WICK_REQUIRE(call, k >= 1 && k <= length, "k is %" PRId64 ", but must lie from 1 to %" PRId64, k,
               length);
  for (int i = 0; i < 2; i++)
    wick_reduce_shape(input, 1u << dim, wick_arg_int(call, dim_arg(call) + 1), wick_out(call, i));
  return WICK_OK;
}

static wick_status whole_median_shape(const wick_call *call) {
  *wick_out(call, 0) = (wick_tensor){.dtype = wick_arg_tensor(call, 0)->dtype};
  return wick_require_dtype(call, wick_out(call, 0)->dtype, WICK_NUMBERS);
}

// The lower of two middle elements. If NaNs are not skipped, the first of them wins.
static int64_t median_place(const wick_line *line, bool skips_nan) {
  int64_t numbers = line->length;
  while (numbers > 0 && wick_key_is_nan(line->items[numbers - 1].key, line->elements.dtype))
    numbers--;
  if (numbers < line->length && !skips_nan) return numbers;
  return ((numbers ? numbers : line->length) - 1) / 2;
}

// The last of the smallest most frequent value. No NaN equals another.
static int64_t mode_place(const wick_line *line) {
  int64_t best = 0, longest = 1, run = 1;
  for (int64_t i = 1; i < line->length; i++) {
    int64_t key = line->items[i].key;
    run =
        key == line->items[i - 1].key && !wick_key_is_nan(key, line->elements.dtype) ? run + 1 : 1;
    if (run > longest) best = i, longest = run;
  }
  return best;
}

static void pick_statistic(const wick_line *line) {
  const wick_op *op = line->call->step->op;
  int64_t count = line->wanted;
  wick_rank(line->call->cpu->isa, &line->elements, line->elements.dtype, count, false, line->items);
  int64_t place = op == &wick_op_kthvalue ? count - 1
                  : op == &wick_op_mode   ? mode_place(line)
                                          : median_place(line, op == &wick_op_nanmedian ||
                                                                   op == &wick_op_nanmedian_all);
  wick_line_give(line, 0, line->items + place, 1);
}

static int64_t statistic_scratch(const wick_call *call) {
  return wick_lines_scratch(call, reduced_dim(call), wanted(call));
}

static wick_status statistic_run(const wick_call *call) {
  if (wanted(call) > 0)
    return wick_lines_run(call, reduced_dim(call), wanted(call), pick_statistic);
  wick_fill_real(call->cpu, wick_out(call, 0), NAN);
  return WICK_OK;
}

#define STATISTIC(letters, rule) \
  .signature = (letters), .shape = (rule), .scratch_size = statistic_scratch, .run = statistic_run
#define ALONG(letters) .extra_outputs = 1, STATISTIC(letters, statistic_shape)

const wick_op wick_op_kthvalue = {.names = {"aten::kthvalue.values"}, ALONG("TIIB")};
const wick_op wick_op_mode = {.names = {"aten::mode.values"}, ALONG("TIB")};
const wick_op wick_op_median = {.names = {"aten::median.dim_values"}, ALONG("TIB")};
const wick_op wick_op_nanmedian = {.names = {"aten::nanmedian.dim_values"}, ALONG("TIB")};
const wick_op wick_op_median_all = {.names = {"aten::median.out"},
                                    STATISTIC("T", whole_median_shape)};
const wick_op wick_op_nanmedian_all = {.names = {"aten::nanmedian.out"},
                                       STATISTIC("T", whole_median_shape)};
