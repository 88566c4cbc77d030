// view(input, dtype) reads the same bytes as another dtype. The last dimension takes up any
// difference in size. It is a copy, since the input need not be aligned for the new dtype.
#include <string.h>

#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status view_dtype_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  *out = *input;
  WICK_TRY(wick_read_dtype(call, 1, &out->dtype));
  int64_t bytes = (input->rank ? wick_size(input, -1) : 1) * wick_item_size(input);
  WICK_REQUIRE(call, input->rank ? bytes % wick_item_size(out) == 0 : bytes == wick_item_size(out),
               "%s %s cannot be viewed as %s", wick_dtype_name(input->dtype),
               wick_shape(input).text, wick_dtype_name(out->dtype));
  if (out->rank > 0) out->sizes[out->rank - 1] = bytes / wick_item_size(out);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static wick_status view_dtype_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  memcpy(out->data, wick_arg_tensor(call, 0)->data, (size_t)wick_tensor_bytes(out));
  return WICK_OK;
}

const wick_op wick_op_view_dtype = {.names = {"aten::view_copy.dtype_out"},
                                    .signature = "TI",
                                    .layouts = "C",
                                    .shape = view_dtype_shape,
                                    .run = view_dtype_run};
