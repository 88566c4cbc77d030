// masked_fill(input, mask, value) is where(mask, value, input) in the input's dtype.
#include "ops/core/map.h"
#include "ops/ops.h"

static wick_status masked_fill_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *mask = wick_arg_tensor(call, 1);
  wick_tensor shape = *input;
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_REALS | WICK_COMPLEXES));
  WICK_REQUIRE(call, mask->dtype == WICK_BOOL, "the mask is %s, but must be bool",
               wick_dtype_name(mask->dtype));
  WICK_TRY(wick_broadcast(call, &shape, mask));
  *wick_out(call, 0) = wick_tensor_expand(input, &shape);
  wick_element value;
  return wick_cast_scalar(call, 2, input->dtype, &value);
}

static wick_status masked_fill_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_tensor inputs[] = {*wick_arg_tensor(call, 1), wick_as_tensor(wick_arg(call, 2)),
                          *wick_arg_tensor(call, 0)};
  return wick_map_tensors(call, &wick_op_where.map, out->dtype, out, inputs);
}

const wick_op wick_op_masked_fill = {.names = {"aten::masked_fill.Scalar_out"},
                                     .signature = "TTS",
                                     .overwrites = 1,
                                     .shape = masked_fill_shape,
                                     .run = masked_fill_run};
