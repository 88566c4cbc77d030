// For a dynamic size n, the exporter pads by an index that each run computes from
// at = arange(-before, n + after): last - |last - |at|| reflects, and clamp(at, 0, last)
// replicates, where last is n - 1. These become pads again.
#include "transforms/recognize/pads.h"
#include "transforms/rewrites.h"

// An integer that is known only in a run, as another one plus a constant.
typedef struct shifted {
  wick_ir_value *base;
  int64_t shift;
} shifted;

static bool read_amount(const wick_ir_value *value, int64_t *amount) {
  if (!value || !value->is_constant || value->operand.kind != WICK_INT) return false;
  *amount = value->operand.integer;
  return *amount >= -WICK_MAX_SIZE && *amount <= WICK_MAX_SIZE;
}

static shifted read_shifted(const wick_graph *graph, wick_ir_value *value) {
  int64_t amount = 0;
  for (int side = 0; side < 2; side++) {
    if (read_amount(wick_arg_of(graph, value, &wick_op_scalar_add, side), &amount))
      return (shifted){wick_arg_of(graph, value, &wick_op_scalar_add, 1 - side), amount};
  }
  if (read_amount(wick_arg_of(graph, value, &wick_op_scalar_sub, 1), &amount))
    return (shifted){wick_arg_of(graph, value, &wick_op_scalar_sub, 0), -amount};
  return (shifted){value, 0};
}

static bool holds_indices(const wick_ir_value *value) {
  const wick_tensor *t = value ? wick_operand_tensor(&value->operand) : NULL;
  return t && (t->dtype == WICK_INT64 || t->dtype == WICK_INT32);
}

// The integer of which `value` is a tensor, or NULL.
static wick_ir_value *wrapped_integer(const wick_graph *graph, wick_ir_value *value) {
  if (!holds_indices(value)) return NULL;
  wick_ir_value *uncast = wick_arg_of(graph, value, &wick_op_to_dim_order, 0);
  if (!uncast) uncast = wick_arg_of(graph, value, &wick_op_to, 0);
  if (holds_indices(uncast)) value = uncast;
  return wick_arg_of(graph, value, &wick_op_scalar_tensor, 0);
}

// x, if `value` is last - |x|.
static wick_ir_value *mirrored(const wick_graph *graph, const wick_ir_value *value,
                               wick_ir_value **last) {
  const wick_node *sub = wick_made_by(graph, value, &wick_op_sub);
  if (!sub || !wick_is_number(wick_node_arg(graph, sub, 2), 1)) return NULL;
  *last = wrapped_integer(graph, wick_node_arg(graph, sub, 0));
  return wick_arg_of(graph, wick_node_arg(graph, sub, 1), &wick_op_abs, 0);
}

wick_ir_value *wick_recognize_dynamic_pads(wick_graph *graph, wick_node *node) {
  int dim = 0;
  wick_ir_value *index = wick_lone_index(graph, node, &dim), *last = NULL, *inner_last = NULL;
  if (!holds_indices(index) || !index->is_dynamic) return NULL;
  wick_padding padding = {.mode = WICK_PAD_REFLECT};
  wick_ir_value *at = mirrored(graph, mirrored(graph, index, &last), &inner_last);
  int64_t start = 0, lowest = 0;
  if (read_amount(wick_arg_of(graph, index, &wick_op_clamp, 1), &lowest) && lowest == 0) {
    padding.mode = WICK_PAD_REPLICATE;
    at = wick_arg_of(graph, index, &wick_op_clamp, 0);
    last = inner_last = wick_arg_of(graph, index, &wick_op_clamp, 2);
  }
  const wick_node *range = wick_made_by(graph, at, &wick_op_arange);
  if (!range || !holds_indices(at) || !last || last != inner_last ||
      last->operand.kind != WICK_INT || !read_amount(wick_node_arg(graph, range, 0), &start) ||
      !wick_is_number(wick_node_arg(graph, range, 2), 1))
    return NULL;
  shifted end = read_shifted(graph, wick_node_arg(graph, range, 1)),
          top = read_shifted(graph, last);
  wick_ir_value *x = wick_node_arg(graph, node, 0);
  int64_t before = -start, after = end.shift - top.shift - 1, size = wick_ir_tensor(x)->sizes[dim];
  if (end.base != top.base || before < 0 || after < 0 || last->operand.integer != size - 1 ||
      wick_max(before, after) > wick_pad_limit(padding.mode, size))
    return NULL;
  padding.before[dim] = before, padding.after[dim] = after;
  wick_ir_value *args[] = {last, wick_graph_int(graph, 1)},
                *length = top.shift == -1 ? top.base
                                          : wick_graph_add_with(graph, &wick_op_scalar_add, NULL,
                                                                args, 2, WICK_SCALAR_OUTPUT);
  return wick_add_edge_pad_of_first(graph, x, dim, length, padding);
}
