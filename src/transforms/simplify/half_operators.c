// An operator on float16 or bfloat16 computes in float32 and rounds once, so it is the same as its
// float32 form between casts. The transforms want it without them. Some operators run only with
// them, and get them back at the end.
#include "ops/fused/rotary.h"
#include "transforms/rewrites.h"

enum { MOST_VIEWS = 6 };

static bool only_moves(const wick_node *node) {
  const wick_op *op = node ? node->step.op : NULL;
  return wick_is_reshape(node) || op == &wick_op_permute || op == &wick_op_expand ||
         op == &wick_op_slice || op == &wick_op_select || op == &wick_op_edge_pad;
}

// The tensor that `value` is a view or a pad of, or else `value`.
static wick_ir_value *before_views(const wick_graph *graph, wick_ir_value *value, bool are_sole) {
  for (int i = 0; i < MOST_VIEWS && only_moves(value->producer) && !(are_sole && value->uses > 1);
       i++)
    value = wick_node_arg(graph, value->producer, 0);
  return value;
}

static bool is_widened(const wick_graph *graph, wick_ir_value *value, wick_dtype half) {
  wick_ir_value *wide = before_views(graph, value, false),
                *source = wick_skip_widening(graph, wide);
  return source != wide && wick_ir_tensor(source)->dtype == half;
}

static wick_ir_value *narrowed(wick_graph *graph, wick_ir_value *value) {
  wick_ir_value *wide = before_views(graph, value, false);
  return wick_repeat_views(graph, value, wide, wick_skip_widening(graph, wide));
}

static bool is_product(const wick_op *op) {
  return op == &wick_op_convolution || op == &wick_op_linear || op == &wick_op_addmm ||
         op == &wick_op_mm || op == &wick_op_bmm || op == &wick_op_matmul;
}

// Whether its result has the dtype of its first argument, whatever the others have.
static bool follows_input(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  double min = 0, max = 0;
  return op == &wick_op_layer_norm || op == &wick_op_rms_norm || op == &wick_op_softmax ||
         op == &wick_op_attention || op == &wick_op_rotary || op == &wick_op_rotary_pairs ||
         wick_clamp_bounds(graph, node, &min, &max) ||
         (op->map.inputs && wick_constant_function(graph, node) != WICK_UNARY_NONE);
}

// The exporter casts a Python number to the half type. Eager multiplies and divides by it as it is,
// even where that type cannot hold it.
static void restore_number(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  if (!op->map.keeps_scalar_precision || op->signature[1] != 'A') return;
  const wick_ir_value *rounded = wick_node_arg(graph, node, 1),
                      *given = wick_cast_source(graph, rounded);
  double number = 0;
  if (wick_constant_number(given, &number) && wick_ir_tensor(given)->rank == 0 &&
      wick_is_half(wick_ir_tensor(rounded)->dtype) &&
      wick_are_like_floats(rounded, wick_node_arg(graph, node, 0)))
    wick_graph_set_arg(graph, node, 1, wick_graph_real(graph, number));
}

wick_ir_value *wick_narrow_operators(wick_graph *graph, wick_node *node) {
  restore_number(graph, node);
  wick_ir_value *out = wick_node_out(graph, node, 0), *end = wick_skip_narrowing(graph, out);
  if (end == out) return NULL;
  wick_dtype half = wick_ir_tensor(out)->dtype;
  if (is_widened(graph, end, half)) return narrowed(graph, end);
  const wick_ir_value *result = before_views(graph, end, true);
  const wick_node *wide = result->producer;
  if (!wide || result->uses > 1 || wide->step.outs.count != 1) return NULL;
  bool takes_all = is_product(wide->step.op);
  if (!takes_all && !follows_input(graph, wide)) return NULL;
  wick_ir_value *args[WICK_MAX_ARGS];
  int count = wick_list_args(graph, wide, args), changed = takes_all ? count : 1;
  for (int i = 0; i < changed; i++) {
    if (args[i]->operand.kind == WICK_TENSOR && !is_widened(graph, args[i], half)) return NULL;
  }
  for (int i = 0; i < changed; i++) {
    if (args[i]->operand.kind == WICK_TENSOR) args[i] = narrowed(graph, args[i]);
  }
  return wick_repeat_views(
      graph, end, result,
      wick_graph_add_with(graph, wide->step.op, wide->step.attributes, args, (size_t)count, half));
}

// A cast to float32 moves down past views, to the node that can take it in.
wick_ir_value *wick_defer_widening(wick_graph *graph, wick_node *node) {
  if (!only_moves(node) || node->step.op == &wick_op_expand) return NULL;
  wick_ir_value *wide = wick_node_arg(graph, node, 0), *source = wick_skip_widening(graph, wide);
  if (source == wide) return NULL;
  return wick_graph_cast(graph, wick_repeat_on(graph, node, source), WICK_FLOAT32);
}

wick_ir_value *wick_widen_operators(wick_graph *graph, wick_node *node) {
  if (!wick_node_needs_widening(graph, node)) return NULL;
  wick_ir_value *args[WICK_MAX_ARGS];
  return wick_graph_add(graph, node->step.op, args, (size_t)wick_list_args(graph, node, args));
}
