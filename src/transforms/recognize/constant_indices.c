// A constant index of one dimension that is really a slice, a flip or a pad becomes that. The
// exporter writes reflecting and replicating pads so.
#include "ops/core/rules.h"
#include "transforms/recognize/pads.h"
#include "transforms/rewrites.h"

typedef struct selection {
  wick_ir_value *source;
  const wick_tensor *index;
  int dim;
  int64_t size, count;  // of that dimension, and of the index
  bool wraps;           // a negative index counts from an end that is known
} selection;

static bool read_selection(const wick_graph *graph, const wick_node *node, selection *found) {
  const wick_ir_value *index = wick_lone_index(graph, node, &found->dim);
  if (!index || !wick_has_constant_options(graph, node)) return false;
  found->source = wick_node_arg(graph, node, 0);
  found->wraps = node->step.op == &wick_op_index && !found->source->is_dynamic;
  found->index = wick_ir_tensor(index);
  found->size = wick_ir_tensor(found->source)->sizes[found->dim];
  found->count = wick_numel(found->index);
  return found->index->rank == 1 && found->count > 0 && !wick_is_mask(found->index);
}

// -1 if it is out of range, which the operator must then report.
static int64_t index_at(const selection *self, int64_t i) {
  double at = wick_load_real(self->index, i * self->index->strides[0]);
  if (at < 0 && self->wraps) at += (double)self->size;
  return at >= 0 && at < (double)self->size ? (int64_t)at : -1;
}

static wick_ir_value *match_slice(wick_graph *graph, const selection *self) {
  int64_t first = index_at(self, 0), last = index_at(self, self->count - 1),
          step = self->count > 1 ? index_at(self, 1) - first : 1;
  if (first < 0 || last < 0 || step == 0) return NULL;
  for (int64_t i = 0; i < self->count; i++) {
    if (index_at(self, i) != first + i * step) return NULL;
  }
  wick_ir_value *slice =
      WICK_ADD(graph, &wick_op_slice, self->source, wick_graph_int(graph, self->dim),
               wick_graph_int(graph, wick_min(first, last)),
               wick_graph_int(graph, wick_max(first, last) + 1),
               wick_graph_int(graph, wick_max(step, -step)));
  return step > 0 ? slice : WICK_ADD(graph, &wick_op_flip, slice, WICK_INTS(graph, self->dim));
}

// The one amount before the input that the first indices allow.
static int64_t leading_amount(const selection *self, wick_pad_mode mode) {
  int64_t first = index_at(self, 0), repeats = 0;
  if (mode == WICK_PAD_REFLECT) return first;
  if (mode == WICK_PAD_CIRCULAR) return (self->size - first) % self->size;
  while (repeats + 1 < self->count && index_at(self, repeats + 1) == first) repeats++;
  return repeats;
}

static wick_ir_value *match_pad(wick_graph *graph, const selection *self, wick_pad_mode mode) {
  if (index_at(self, 0) < 0) return NULL;
  int64_t before = leading_amount(self, mode), after = self->count - self->size - before;
  if (after < 0 || wick_max(before, after) > wick_pad_limit(mode, self->size)) return NULL;
  for (int64_t i = 0; i < self->count; i++) {
    if (index_at(self, i) != wick_pad_source(mode, i - before, self->size)) return NULL;
  }
  wick_padding padding = {.mode = mode};
  padding.before[self->dim] = before, padding.after[self->dim] = after;
  if (!self->source->is_dynamic) return wick_add_edge_pad(graph, self->source, padding);
  return wick_add_edge_pad_of_first(graph, self->source, self->dim,
                                    wick_graph_int(graph, self->size), padding);
}

wick_ir_value *wick_recognize_constant_indices(wick_graph *graph, wick_node *node) {
  selection found = {0};
  if (!read_selection(graph, node, &found)) return NULL;
  wick_ir_value *simpler = found.source->is_dynamic ? NULL : match_slice(graph, &found);
  for (int mode = WICK_PAD_REFLECT; !simpler && mode <= WICK_PAD_CIRCULAR; mode++)
    simpler = match_pad(graph, &found, (wick_pad_mode)mode);
  return simpler;
}
