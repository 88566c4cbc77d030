// A sum or a mean of rows that are looked up in a table adds them where they lie.
#include "ops/core/rules.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

wick_ir_value *wick_recognize_row_sums(wick_graph *graph, wick_node *node) {
  bool is_mean = node->step.op == &wick_op_mean;
  if (!is_mean && node->step.op != &wick_op_sum) return NULL;
  const wick_node *lookup =
      wick_only_made_by(graph, wick_node_arg(graph, node, 0), &wick_op_embedding);
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  if (!lookup || !wick_is_f32(out) || !wick_has_constant_options(graph, node)) return NULL;
  wick_ir_value *table = wick_node_arg(graph, lookup, 0),
                *indices = wick_node_arg(graph, lookup, 1);
  const wick_tensor *given = wick_ir_tensor(indices), *result = wick_ir_tensor(out);
  wick_call call = wick_node_call(graph, node);
  if (!wick_is_f32(table) || !wick_is_weight(table) || wick_numel(given) == 0 ||
      wick_arg_length(&call, 1) != 1 ||
      wick_wrap_dim(wick_arg_int_at(&call, 1, 0), given->rank + 1) != given->rank - 1 ||
      (indices->is_dynamic && given->rank != 2))
    return NULL;
  int64_t size = wick_size(given, -1);
  wick_tensor bags = {.rank = 2, .sizes = {wick_numel(given) / size, size}};
  if (given->rank != 2) indices = wick_graph_reshape(graph, indices, &bags);
  wick_ir_value *sums =
      WICK_ADD(graph, &wick_op_sum_rows, table, indices, wick_graph_int(graph, is_mean));
  if (given->rank != 2) return wick_graph_reshape(graph, sums, result);
  return result->rank == 2 ? sums
                           : WICK_ADD(graph, &wick_op_unsqueeze, sums, wick_graph_int(graph, 1));
}
