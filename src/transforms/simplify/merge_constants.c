// Equal constants become one value. Each delegate of an unrolled loop names the loop's weights
// anew, and would otherwise fold its own copy.
#include <string.h>

#include "base/digest.h"
#include "transforms/rewrites.h"

// Of a few of its elements, so that a mapped file's pages are not all read.
static uint64_t hash_constant(const wick_tensor *t) {
  enum { SAMPLE_BYTES = 256 };
  size_t span = (size_t)wick_tensor_span(t), size = span < SAMPLE_BYTES ? span : SAMPLE_BYTES;
  uint64_t hash = wick_digest((uint64_t)t->dtype, (wick_bytes){t->data, size});
  if (span > size)
    hash = wick_digest(hash, (wick_bytes){(const uint8_t *)t->data + span - size, size});
  for (int d = 0; d < t->rank; d++)
    hash = wick_mix(wick_mix(hash + (uint64_t)t->sizes[d]) + (uint64_t)t->strides[d]);
  return hash;
}

static bool same_constant(const wick_tensor *a, const wick_tensor *b) {
  return a->dtype == b->dtype && wick_same_shape(a, b) &&
         memcmp(a->strides, b->strides, (size_t)a->rank * sizeof *a->strides) == 0 &&
         (a->data == b->data || memcmp(a->data, b->data, (size_t)wick_tensor_span(a)) == 0);
}

// `seen` leads from a constant's hash to its id.
static void merge_args(wick_graph *graph, wick_node *node, wick_table *seen) {
  for (int i = 0; i < node->step.args.count; i++) {
    wick_ir_value *arg = wick_node_arg(graph, node, i);
    const wick_tensor *t = wick_operand_tensor(&arg->operand);
    if (!arg->is_constant || !t || wick_numel(t) == 0) continue;
    uint64_t hash = hash_constant(t);
    wick_id id = wick_table_get(seen, hash);
    if (id >= 0 && same_constant(wick_ir_tensor(wick_graph_value(graph, id)), t)) {
      wick_graph_set_arg(graph, node, i, wick_graph_value(graph, id));
    } else {
      wick_table_set(seen, hash, arg->id);
    }
  }
}

wick_status wick_merge_constants(wick_graph *graph) {
  size_t count = 0;
  for (wick_id id = 0; id < graph->value_count; id++) {
    const wick_ir_value *value = wick_graph_value(graph, id);
    count += value->is_constant && value->operand.kind == WICK_TENSOR;
  }
  wick_table seen;
  if (!wick_table_init(&seen, graph->arena, count))
    return wick_memory_failure(graph->arena->memory, graph->error);
  for (wick_node *node = graph->first; node; node = node->next) merge_args(graph, node, &seen);
  return WICK_OK;
}
