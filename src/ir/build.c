#include "ir/build.h"

#include "ir/defer.h"
#include "ops/ops.h"
#include "ops/user/user.h"

static bool has_narrow_args(const wick_op *op, wick_ir_value *const *args, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const wick_tensor *t = wick_operand_tensor(&args[i]->operand);
    if (t && t->dtype != wick_op_dtype(op, t->dtype)) return true;
  }
  return false;
}

// The exporter writes index_add as a put that accumulates, and eager keeps its sums in float32.
// Sorting is just faster so.
static bool widens_halves(const wick_op *op, wick_ir_value *const *args) {
  bool accumulates = (op == &wick_op_index_put || op == &wick_op_put) && args[3]->operand.integer;
  return (accumulates || op == &wick_op_topk || op == &wick_op_sort ||
          op == &wick_op_sort_stable) &&
         wick_is_half(wick_ir_tensor(args[0])->dtype);
}

// Calls the op again on wide arguments. The narrow call has checked them, and given the dtypes.
static void call_widened(wick_graph *graph, wick_node *narrow, wick_ir_value **outs) {
  wick_ir_value *args[WICK_MAX_ARGS];
  wick_dtype dtypes[WICK_MAX_ARGS];
  size_t arg_count = (size_t)narrow->step.args.count, out_count = (size_t)narrow->step.outs.count;
  for (size_t i = 0; i < arg_count; i++) {
    args[i] = wick_node_arg(graph, narrow, (int)i);
    const wick_tensor *t = wick_operand_tensor(&args[i]->operand);
    if (t) args[i] = wick_graph_cast(graph, args[i], wick_widened(t->dtype));
  }
  for (size_t i = 0; i < out_count; i++) dtypes[i] = wick_widened(wick_ir_tensor(outs[i])->dtype);
  if (!wick_graph_call(graph, narrow->deferred ? narrow->deferred : narrow->step.op, args,
                       arg_count, dtypes, out_count, outs))
    return;
  for (size_t i = 0; i < out_count; i++) {
    outs[i] = wick_graph_cast(graph, outs[i],
                              wick_ir_tensor(wick_node_out(graph, narrow, (int)i))->dtype);
  }
  wick_graph_withdraw(graph, narrow);
}

static size_t count_copies(const wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                           size_t arg_count) {
  size_t count = 1 + (size_t)op->extra_outputs;
  for (size_t i = 0; i < arg_count; i++)
    count += (size_t)wick_user_tensor_count(graph->operands, &args[i]->operand);
  return count;
}

static bool call_users(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                       size_t arg_count, const wick_dtype *dtypes, size_t out_count,
                       wick_ir_value **outs) {
  size_t total = 1 + (size_t)op->extra_outputs + count_copies(graph, op, args, arg_count);
  wick_dtype *all = wick_graph_new(graph, total, sizeof *all);
  for (size_t i = 0; all && i < total; i++) all[i] = dtypes[i < out_count ? i : 0];
  wick_node *node = wick_graph_insert_or_defer(graph, op, args, arg_count, all, total);
  if (!node) return false;
  for (size_t i = 0; i < out_count; i++) outs[i] = wick_node_out(graph, node, (int)i);
  wick_call call = wick_node_call(graph, node);
  bool is_settled = node->step.op == op && !outs[0]->is_dynamic;
  if (!is_settled || !wick_user_is_declined_for_good(&call)) return true;
  // The built-in operator can then be fused and packed as usual.
  wick_graph_call(graph, op->replaces, args, arg_count, dtypes, out_count, outs);
  wick_graph_withdraw(graph, node);
  return graph->status == WICK_OK;
}

bool wick_graph_call(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                     size_t arg_count, const wick_dtype *dtypes, size_t out_count,
                     wick_ir_value **outs) {
  if (!wick_graph_has_all(graph, args, arg_count)) return false;
  if (op->is_users) return call_users(graph, op, args, arg_count, dtypes, out_count, outs);
  wick_node *node = wick_graph_insert_or_defer(graph, op, args, arg_count, dtypes, out_count);
  if (!node) return false;
  for (size_t i = 0; i < out_count; i++) outs[i] = wick_node_out(graph, node, (int)i);
  if ((op->widens && has_narrow_args(op, args, arg_count)) || widens_halves(op, args)) {
    call_widened(graph, node, outs);
  } else if (graph->folds_constants) {
    wick_graph_fold(graph, node);
  }
  return graph->status == WICK_OK;
}

wick_ir_value *wick_graph_add(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                              size_t arg_count) {
  if (!wick_graph_has_all(graph, args, arg_count)) return NULL;
  wick_dtype dtype =
      args[0]->operand.kind == WICK_TENSOR ? wick_ir_tensor(args[0])->dtype : WICK_FLOAT32;
  wick_ir_value *out = NULL;
  return wick_graph_call(graph, op, args, arg_count, &dtype, 1, &out) ? out : NULL;
}

wick_ir_value *wick_graph_vector(wick_graph *graph, int64_t length, int rank) {
  wick_tensor like = {.dtype = WICK_FLOAT32, .rank = 1, .sizes = {length}};
  while (like.rank < rank) wick_tensor_insert_dim(&like, 1, 1, 0);
  return wick_graph_constant(graph, &like);
}

wick_ir_value *wick_graph_cast(wick_graph *graph, wick_ir_value *value, wick_dtype dtype) {
  if (!value || wick_ir_tensor(value)->dtype == dtype) return value;
  wick_ir_value *args[] = {value, wick_graph_int(graph, false), wick_graph_none(graph)},
                *out = NULL;
  return wick_graph_call(graph, &wick_op_to, args, WICK_COUNT(args), &dtype, 1, &out) ? out : NULL;
}

wick_ir_value *wick_graph_permute(wick_graph *graph, wick_ir_value *value, const int *order) {
  for (int d = 0; value && d < wick_ir_tensor(value)->rank; d++) {
    if (order[d] != d)
      return WICK_ADD(graph, &wick_op_permute, value,
                      wick_graph_dims(graph, order, wick_ir_tensor(value)->rank));
  }
  return value;
}

wick_ir_value *wick_graph_unpermute(wick_graph *graph, wick_ir_value *value, const int *order) {
  int inverse[WICK_MAX_RANK] = {0};
  for (int d = 0; value && d < wick_ir_tensor(value)->rank; d++) inverse[order[d]] = d;
  return wick_graph_permute(graph, value, inverse);
}

wick_ir_value *wick_graph_reshape(wick_graph *graph, wick_ir_value *value,
                                  const wick_tensor *like) {
  if (!value || wick_same_shape(wick_ir_tensor(value), like)) return value;
  return WICK_ADD(graph, &wick_op_view, value,
                  wick_graph_ints(graph, like->sizes, (size_t)like->rank));
}
