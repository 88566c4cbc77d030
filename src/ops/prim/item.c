// A tensor's one element as a scalar, which later shapes may depend on.
#include "ops/core/rules.h"
#include "ops/ops.h"

// At load there is no element yet, and only the result's kind counts.
static wick_status item_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, input->dtype, ~(uint32_t)WICK_COMPLEXES));
  bool is_real = wick_dtype_category(input->dtype) == WICK_CATEGORY_FLOAT;
  wick_operand value = {.kind = is_real                     ? WICK_DOUBLE
                                : input->dtype == WICK_BOOL ? WICK_BOOLEAN
                                                            : WICK_INT};
  wick_give_scalar(call, value);
  WICK_REQUIRE(call, wick_numel(input) == 1, "the input has shape %s, but needs one element",
               wick_shape(input).text);
  if (!input->data) return WICK_OK;
  wick_convert(wick_dense_row(&value.integer, is_real ? WICK_FLOAT64 : WICK_INT64),
               wick_dense_row(input->data, input->dtype), 1);
  WICK_REQUIRE(call, input->dtype != WICK_UINT64 || value.integer >= 0,
               "%" PRIu64 " does not fit in an integer", (uint64_t)value.integer);
  return wick_give_scalar(call, value);
}

const wick_op wick_op_item = {.names = {"aten::_local_scalar_dense"},
                              .signature = "T",
                              .gives_scalar = true,
                              .shape_reads = 1,
                              .shape = item_shape};
