// Operators that the graph takes apart (import/executorch/expand_quantized.c), so that the passes
// see one form of each computation. Their parts check what these rules leave open.
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

static wick_status quantized_add_shape(const wick_call *call) {
  const wick_tensor *a = wick_arg_tensor(call, WICK_QADD_A),
                    *b = wick_arg_tensor(call, WICK_QADD_B);
  *wick_out(call, 0) = (wick_tensor){.dtype = a->dtype};
  WICK_TRY(wick_broadcast(call, wick_out(call, 0), a));
  return wick_broadcast(call, wick_out(call, 0), b);
}

// Each of the weight's rows has its own scales. The last group of a row may be short.
static wick_status mixed_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *weight = wick_arg_tensor(call, 1);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, weight, "weight", 2, 2));
  wick_quantization quantization = {0};
  wick_quantization_read_parameters(call, 2, &quantization);
  int64_t groups = 0, columns = wick_max(weight->sizes[1], 1);
  WICK_TRY(wick_quantization_count_groups(call, &quantization, weight, &groups));
  WICK_REQUIRE(call, (groups - 1) * wick_ceil_div(columns, groups) < columns,
               "%" PRId64 " groups do not divide the rows of a weight of shape %s", groups,
               wick_shape(weight).text);
  *wick_out(call, 0) = (wick_tensor){.dtype = input->dtype};
  WICK_TRY(wick_read_dtype(call, 4, &wick_out(call, 0)->dtype));
  return wick_require_dtype(call, wick_out(call, 0)->dtype, WICK_FLOATS);
}

const wick_op wick_op_quantized_add = {.names = {"quantized_decomposed::add.out"},
                                       .signature = "TFIIITFIIIFIII",
                                       .shape = quantized_add_shape};
const wick_op wick_op_mixed_mm = {
    .names = {"quantized_decomposed::mixed_mm.out"}, .signature = "TTTt", .shape = mixed_shape};
const wick_op wick_op_mixed_linear = {.names = {"quantized_decomposed::mixed_linear.out"},
                                      .signature = "TTTti",
                                      .shape = mixed_shape};
