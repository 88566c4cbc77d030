#include "ops/map/formulas.h"
#include "ops/ops.h"

WICK_COMPLEX_LOOP(where_c128, a.re != 0 ? b : c)

static wick_status where_shape(const wick_call *call) {
  wick_dtype condition = wick_arg_tensor(call, 0)->dtype;
  WICK_REQUIRE(call, condition == WICK_BOOL || condition == WICK_UINT8,
               "the condition is %s, but must be bool or uint8", wick_dtype_name(condition));
  return wick_map_shape(call);
}

const wick_op wick_op_where = {
    .names = {"aten::where.self_out"},
    .signature = "TAA",
    WICK_MAP_WITH(where_shape),
    .map = {.inputs = 3,
            .has_condition = true,
            .dtypes = WICK_ANY_DTYPE,
            .loops = {.c128 = where_c128, WICK_REAL_LOOPS(wick_where_loop)}}};
