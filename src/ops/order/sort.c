// sort(input, [stable,] dim, descending) and topk(input, k, dim, largest, sorted) give values and
// indices. Both are always sorted and stable, and NaN counts as the largest value.
#include "ops/ops.h"
#include "ops/order/lines.h"

static int dim_arg(const wick_call *call) { return call->step->op == &wick_op_sort ? 1 : 2; }
static int sorted_dim(const wick_call *call) { return wick_lines_dim(call, dim_arg(call)); }

static int64_t wanted(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  return out->rank ? out->sizes[sorted_dim(call)] : 1;
}

static wick_status sort_shape(const wick_call *call) {
  return wick_lines_shape(call, WICK_SORTABLE, dim_arg(call));
}

static wick_status topk_shape(const wick_call *call) {
  WICK_TRY(wick_lines_shape(call, WICK_NUMBERS, dim_arg(call)));
  int dim = sorted_dim(call);
  int64_t count = wick_arg_int(call, 1), length = wick_lines_length(call, dim);
  WICK_REQUIRE(call, count >= 0 && count <= length,
               "k is %" PRId64 ", but must lie from 0 to %" PRId64, count, length);
  wick_out(call, 0)->sizes[dim] = wick_out(call, 1)->sizes[dim] = count;
  return WICK_OK;
}

static void sort_line(const wick_line *line) {
  int64_t count = line->wanted;
  wick_rank(line->call->cpu->isa, &line->elements, line->elements.dtype, count,
            wick_arg_int(line->call, dim_arg(line->call) + 1), line->items);
  wick_line_give(line, 0, line->items, count);
}

static int64_t sort_scratch(const wick_call *call) {
  return wick_lines_scratch(call, sorted_dim(call), wanted(call));
}

static wick_status sort_run(const wick_call *call) {
  return wick_lines_run(call, sorted_dim(call), wanted(call), sort_line);
}

#define SORT(letters, rule)                                                                  \
  .signature = (letters), .extra_outputs = 1, .shape = (rule), .scratch_size = sort_scratch, \
  .run = sort_run

const wick_op wick_op_sort = {.names = {"aten::sort.values"}, SORT("TIB", sort_shape)};
const wick_op wick_op_sort_stable = {.names = {"aten::sort.values_stable"},
                                     SORT("TbIB", sort_shape)};
const wick_op wick_op_topk = {.names = {"aten::topk.values"}, SORT("TIIBB", topk_shape)};
