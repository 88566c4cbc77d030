#include "import/executorch/expand_quantized.h"

#include "ir/build.h"
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

bool wick_is_quantized_composite(const wick_op *op) {
  return op == &wick_op_quantized_add || op == &wick_op_mixed_mm || op == &wick_op_mixed_linear;
}

static wick_ir_value *dtype_of(wick_graph *graph, const wick_ir_value *ir_value) {
  return wick_graph_int(graph, wick_ir_tensor(ir_value)->dtype);
}

static wick_ir_value *expand_add(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *terms[2], *const *out = args + WICK_QADD_OUT_SCALE;
  for (int i = 0; i < 2; i++) {
    wick_ir_value *const *term = args + (i ? WICK_QADD_B : WICK_QADD_A);
    terms[i] = WICK_ADD(graph, &wick_op_dequantize, term[0], term[1], term[2], term[3], term[4],
                        dtype_of(graph, term[0]), wick_graph_none(graph));
  }
  wick_ir_value *sum = WICK_ADD(graph, &wick_op_add, terms[0], terms[1], wick_graph_int(graph, 1));
  return WICK_ADD(graph, &wick_op_quantize, sum, out[0], out[1], out[2], out[3],
                  dtype_of(graph, args[WICK_QADD_A]));
}

// In float32. Rows whose last group is short are padded for as long as they are dequantized.
static wick_ir_value *expand_mixed(wick_graph *graph, const wick_op *op,
                                   wick_ir_value *const *args) {
  wick_ir_value *weight = args[1], *none = wick_graph_none(graph), *one = wick_graph_int(graph, 1);
  const wick_tensor *scales = wick_ir_tensor(args[2]);
  int64_t columns = wick_ir_tensor(weight)->sizes[1];
  int64_t groups = scales->rank == 2 ? scales->sizes[1] : 1;
  int64_t group_size = wick_ceil_div(columns, groups), missing = groups * group_size - columns;
  wick_ir_value *zero = wick_graph_int(graph, 0);
  if (missing) weight = WICK_ADD(graph, &wick_op_pad, weight, WICK_INTS(graph, 0, missing), zero);
  weight = WICK_ADD(graph, &wick_op_dequantize_blocks, weight,
                    WICK_INTS(graph, 1, groups > 1 ? group_size : WICK_WHOLE_DIM), args[2], args[3],
                    dtype_of(graph, args[1]), none, none, wick_graph_int(graph, WICK_FLOAT32));
  if (missing)
    weight =
        WICK_ADD(graph, &wick_op_slice, weight, one, zero, wick_graph_int(graph, columns), one);
  wick_ir_value *input = wick_graph_cast(graph, args[0], WICK_FLOAT32);
  return op == &wick_op_mixed_mm ? WICK_ADD(graph, &wick_op_mm, input, weight)
                                 : WICK_ADD(graph, &wick_op_linear, input, weight, none);
}

wick_ir_value *wick_expand_quantized(wick_graph *graph, const wick_op *op,
                                     wick_ir_value *const *args) {
  return op == &wick_op_quantized_add ? expand_add(graph, args) : expand_mixed(graph, op, args);
}
