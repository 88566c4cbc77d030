// cummax and cummin (input, dim): the extreme so far and its index. NaN beats every number, and of
// equal elements the last wins.
#include "ops/ops.h"
#include "ops/order/lines.h"

static wick_status cummax_shape(const wick_call *call) {
  return wick_lines_shape(call, WICK_REALS, 1);
}

static void follow_extreme(const wick_line *line) {
  const wick_tensor *elements = &line->elements;
  bool smallest = line->call->step->op == &wick_op_cummin;
  int64_t best = INT64_MIN, index = 0, stride = elements->rank ? elements->strides[0] : 0;
  for (int64_t i = 0; i < line->length; i++) {
    int64_t key = wick_key_at(elements, i * stride, elements->dtype);
    if (smallest && !wick_key_is_nan(key, elements->dtype)) key = ~key;
    if (key >= best) best = key, index = i;
    wick_line_give(line, i, index);
  }
}

static wick_status cummax_run(const wick_call *call) {
  return wick_lines_run(call, wick_lines_dim(call, 1), 0, follow_extreme);
}

#define EXTREME_SO_FAR \
  .signature = "TI", .extra_outputs = 1, .shape = cummax_shape, .run = cummax_run

const wick_op wick_op_cummax = {.names = {"aten::cummax.out"}, EXTREME_SO_FAR};
const wick_op wick_op_cummin = {.names = {"aten::cummin.out"}, EXTREME_SO_FAR};
