// torchao's plain int8 schemes apply their scales after a product of casts or of integers. With
// dequantize nodes of scale 1 in its place, that product becomes a quantized layer like any other.
#include "ops/core/rules.h"
#include "ops/fused/layer.h"
#include "transforms/rewrites.h"

// What a value of this dtype is a cast of, or NULL. `value` may be NULL.
static wick_ir_value *before_cast(const wick_graph *graph, const wick_ir_value *value,
                                  wick_dtype dtype) {
  wick_ir_value *source = wick_cast_source(graph, value);
  return source && wick_ir_tensor(value)->dtype == dtype ? source : NULL;
}

static bool is_int8_weight(const wick_graph *graph, wick_ir_value *value) {
  int order[WICK_MAX_RANK];
  return value && wick_ir_tensor(value)->dtype == WICK_INT8 &&
         wick_skip_permute(graph, value, order)->is_constant;
}

static wick_ir_value *as_floats(wick_graph *graph, wick_ir_value *integers, wick_dtype dtype) {
  graph->folds_constants = false;
  wick_ir_value *floats = WICK_ADD(graph, &wick_op_dequantize, integers, wick_graph_real(graph, 1),
                                   wick_graph_int(graph, 0), wick_graph_int(graph, INT8_MIN),
                                   wick_graph_int(graph, INT8_MAX),
                                   wick_graph_int(graph, WICK_INT8), wick_graph_int(graph, dtype));
  graph->folds_constants = true;
  return floats;
}

// The int32 tensor that `value` is 128 more than, or 128 times; or NULL.
static wick_ir_value *without_128(const wick_graph *graph, const wick_ir_value *value,
                                  const wick_op *op) {
  double number = 0;
  wick_ir_value *rest = wick_with_number(graph, wick_made_by(graph, value, op), op, &number);
  return rest && number == 128 && wick_ir_tensor(rest)->dtype == WICK_INT32 ? rest : NULL;
}

static bool sums_columns(const wick_graph *graph, const wick_ir_value *sums,
                         const wick_ir_value *matrix) {
  if (wick_arg_of(graph, sums, &wick_op_sum, 0) != matrix) return false;
  wick_call call = wick_node_call(graph, sums->producer);
  return wick_arg_length(&call, 1) == 1 && wick_node_arg(graph, sums->producer, 1)->is_constant &&
         wick_arg_int_at(&call, 1, 0) == 0;
}

// Where the exporting machine has VNNI, torchao writes x @ w as uint8(x + 128) @ w - 128 * sum(w).
static wick_ir_value *restore_signed_product(wick_graph *graph, const wick_node *sub) {
  const wick_node *product =
      wick_only_made_by(graph, wick_node_arg(graph, sub, 0), &wick_op_int_mm);
  if (!product || !wick_is_number(wick_node_arg(graph, sub, 2), 1)) return NULL;
  const wick_ir_value *shifted = before_cast(graph, wick_node_arg(graph, product, 0), WICK_UINT8);
  wick_ir_value *input = before_cast(graph, without_128(graph, shifted, &wick_op_add), WICK_INT32);
  wick_ir_value *weight = wick_node_arg(graph, product, 1), *out = wick_node_out(graph, sub, 0);
  bool matches =
      input && wick_ir_tensor(input)->dtype == WICK_INT8 &&
      wick_ir_tensor(out)->dtype == WICK_INT32 &&
      sums_columns(graph, without_128(graph, wick_node_arg(graph, sub, 1), &wick_op_mul), weight);
  return matches ? WICK_ADD(graph, &wick_op_int_mm, input, weight) : NULL;
}

wick_ir_value *wick_recognize_int8_matmuls(wick_graph *graph, wick_node *node) {
  if (node->step.op == &wick_op_mm) {
    wick_ir_value *floats = wick_node_arg(graph, node, 1),
                  *weight = wick_cast_source(graph, floats);
    if (wick_is_float(floats) && is_int8_weight(graph, weight))
      wick_graph_set_arg(graph, node, 1, as_floats(graph, weight, wick_ir_tensor(floats)->dtype));
    return NULL;
  }
  if (node->step.op == &wick_op_sub) return restore_signed_product(graph, node);
  if (node->step.outs.count != 1) return NULL;
  wick_ir_value *out = wick_node_out(graph, node, 0);
  if (before_cast(graph, out, WICK_INT32) && wick_ir_tensor(out)->rank == 0) {
    wick_graph_fold(graph, node);  // the exporter writes that 128 as a cast
    return NULL;
  }
  const wick_node *product =
      wick_only_made_by(graph, wick_cast_source(graph, out), &wick_op_int_mm);
  if (!product || !wick_is_float(out)) return NULL;
  wick_ir_value *input = wick_node_arg(graph, product, 0),
                *weight = wick_node_arg(graph, product, 1);
  if (wick_ir_tensor(input)->dtype != WICK_INT8 || input->is_constant ||
      !is_int8_weight(graph, weight) || wick_ir_tensor(weight)->sizes[0] > WICK_LONGEST_INTEGER_SUM)
    return NULL;
  input = as_floats(graph, input, WICK_FLOAT32);
  return wick_graph_cast(
      graph, WICK_ADD(graph, &wick_op_mm, input, as_floats(graph, weight, WICK_FLOAT32)),
      wick_ir_tensor(out)->dtype);
}
