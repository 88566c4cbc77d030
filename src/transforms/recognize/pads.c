// Reflecting, replicating and circular pads become wick::edge_pad. The exporter writes a circular
// one as assignments between slices, and models write it as a concatenation. A pad of nothing is
// removed.
#include "transforms/recognize/pads.h"

#include "ops/core/rules.h"
#include "transforms/rewrites.h"

bool wick_read_padding(const wick_graph *graph, const wick_node *node, double zero,
                       wick_padding *padding) {
  const wick_op *op = node ? node->step.op : NULL;
  if (op != &wick_op_edge_pad && op != &wick_op_reflection_pad && op != &wick_op_replication_pad &&
      (op != &wick_op_pad || !wick_is_number(wick_node_arg(graph, node, 2), zero)))
    return false;
  if (!wick_has_constant_options(graph, node)) return false;
  wick_call call = wick_node_call(graph, node);
  *padding =
      (wick_padding){.mode = op == &wick_op_pad ? WICK_PAD_ZEROS : wick_edge_pad_mode(&call)};
  for (int i = 0, rank = wick_out(&call, 0)->rank; i < wick_arg_length(&call, 1); i++) {
    int64_t amount = wick_arg_int_at(&call, 1, i);
    if (amount < 0) return false;
    (i % 2 ? padding->after : padding->before)[rank - 1 - i / 2] = amount;
  }
  return true;
}

static bool pads_dim(const wick_padding *padding, int dim) {
  return padding->before[dim] || padding->after[dim];
}

static bool pads_any(const wick_padding *padding) {
  for (int d = 0; d < WICK_MAX_RANK; d++) {
    if (pads_dim(padding, d)) return true;
  }
  return false;
}

bool wick_join_paddings(wick_padding *padding, const wick_padding *inner) {
  for (int d = 0; d < WICK_MAX_RANK; d++) {
    if (inner->mode != WICK_PAD_ZEROS && pads_dim(padding, d) && pads_dim(inner, d)) return false;
  }
  if (pads_any(padding) && padding->mode != inner->mode) return false;
  padding->mode = inner->mode;
  for (int d = 0; d < WICK_MAX_RANK; d++) {
    padding->before[d] += inner->before[d];
    padding->after[d] += inner->after[d];
  }
  return true;
}

wick_ir_value *wick_add_edge_pad(wick_graph *graph, wick_ir_value *x, wick_padding padding) {
  if (!x) return NULL;
  wick_padding inner;
  const wick_node *first = wick_made_by(graph, x, &wick_op_edge_pad);
  if (wick_read_padding(graph, first, 0, &inner) && wick_join_paddings(&padding, &inner))
    x = wick_node_arg(graph, first, 0);
  int64_t amounts[2 * WICK_MAX_RANK];
  size_t count = 0;
  for (int d = wick_ir_tensor(x)->rank - 1; d >= 0; d--) {
    amounts[count++] = padding.before[d];
    amounts[count++] = padding.after[d];
  }
  while (count > 2 && !amounts[count - 1] && !amounts[count - 2]) count -= 2;
  return WICK_ADD(graph, &wick_op_edge_pad, x, wick_graph_ints(graph, amounts, count),
                  wick_graph_int(graph, padding.mode));
}

wick_ir_value *wick_add_edge_pad_of_first(wick_graph *graph, wick_ir_value *x, int dim,
                                          wick_ir_value *length, wick_padding padding) {
  wick_padding inner;
  const wick_node *first = wick_made_by(graph, x, &wick_op_edge_pad);
  if (wick_read_padding(graph, first, 0, &inner) && !pads_dim(&inner, dim) &&
      wick_join_paddings(&padding, &inner))
    x = wick_node_arg(graph, first, 0);
  x = WICK_ADD(graph, &wick_op_narrow, x, wick_graph_int(graph, dim), wick_graph_int(graph, 0),
               length);
  return wick_add_edge_pad(graph, x, padding);
}

// Neighbouring entries of one dimension of a tensor whose shape is fixed.
typedef struct span {
  wick_ir_value *of;
  int dim;
  int64_t start, length;
} span;

// What a slice reads, or a slice_scatter writes.
static bool read_span(const wick_graph *graph, const wick_ir_value *value, const wick_op *op,
                      span *found) {
  const wick_node *node = wick_made_by(graph, value, op);
  if (!node || value->is_dynamic || wick_node_arg(graph, node, 0)->is_dynamic) return false;
  int first = op == &wick_op_slice ? 1 : 2;
  for (int i = first; i < node->step.args.count; i++) {
    if (!wick_node_arg(graph, node, i)->is_constant) return false;
  }
  wick_call call = wick_node_call(graph, node);
  const wick_tensor *whole = wick_arg_tensor(&call, 0),
                    *part = first == 1 ? wick_out(&call, 0) : wick_arg_tensor(&call, 1);
  int dim = wick_wrap_dim(wick_arg_int(&call, first), whole->rank);
  int64_t start = wick_arg_int_or(&call, first + 1, 0), size = whole->sizes[dim];
  *found = (span){wick_node_arg(graph, node, 0), dim,
                  wick_clamp(start < 0 ? start + size : start, 0, size), part->sizes[dim]};
  return wick_arg_int(&call, first + 3) == 1 && part->dtype == whole->dtype && found->length > 0;
}

// What a slice_scatter assigns, without the copy that the exporter makes of it.
static wick_ir_value *assigned(const wick_graph *graph, const wick_ir_value *scatter) {
  wick_ir_value *value = wick_node_arg(graph, scatter->producer, 1),
                *source = wick_arg_of(graph, value, &wick_op_copy, 1);
  bool is_same = source && !source->is_dynamic &&
                 wick_ir_tensor(source)->dtype == wick_ir_tensor(value)->dtype &&
                 wick_same_shape(wick_ir_tensor(source), wick_ir_tensor(value));
  return is_same ? source : value;
}

// x[to] = x[from], along one dimension.
static bool read_move(const wick_graph *graph, const wick_ir_value *value, span *to, span *from) {
  return read_span(graph, value, &wick_op_slice_scatter, to) &&
         read_span(graph, assigned(graph, value), &wick_op_slice, from) && from->of == to->of &&
         from->dim == to->dim;
}

// Its elements, from where they came if that is known. `depth` bounds the pads on the way.
static wick_ir_value *add_span(wick_graph *graph, span wanted, int depth) {
  span written;
  wick_padding padding;
  if (read_span(graph, wanted.of, &wick_op_slice_scatter, &written) && written.dim == wanted.dim &&
      written.start == wanted.start && written.length == wanted.length &&
      !assigned(graph, wanted.of)->is_dynamic)
    return assigned(graph, wanted.of);
  const wick_node *pad = wick_made_by(graph, wanted.of, &wick_op_edge_pad);
  if (depth > 0 && wick_read_padding(graph, pad, 0, &padding) && !pads_dim(&padding, wanted.dim)) {
    wanted.of = wick_node_arg(graph, pad, 0);
    return wick_add_edge_pad(graph, add_span(graph, wanted, depth - 1), padding);
  }
  return WICK_ADD(graph, &wick_op_slice, wanted.of, wick_graph_int(graph, wanted.dim),
                  wick_graph_int(graph, wanted.start),
                  wick_graph_int(graph, wanted.start + wanted.length), wick_graph_int(graph, 1));
}

// x[:before] = x[size:size + before], and then x[-after:] = x[before:before + after]. Either is
// left out if it is empty.
static wick_ir_value *match_wrapping_moves(wick_graph *graph, wick_ir_value *value) {
  span to, from;
  if (!read_move(graph, value, &to, &from)) return NULL;
  int dim = to.dim;
  int64_t total = wick_ir_tensor(value)->sizes[dim], before = to.length, after = 0;
  if (to.start > 0) {
    if (to.start + to.length != total) return NULL;
    before = from.start, after = to.length;
    if (before > 0 && (!read_move(graph, to.of, &to, &from) || to.dim != dim)) return NULL;
  }
  int64_t size = total - before - after;
  if (size < wick_max(before, after) ||
      (before > 0 && (to.start != 0 || to.length != before || from.start != size)))
    return NULL;
  wick_padding padding = {.mode = WICK_PAD_CIRCULAR};
  padding.before[dim] = before, padding.after[dim] = after;
  return wick_add_edge_pad(graph, add_span(graph, (span){to.of, dim, before, size}, WICK_MAX_RANK),
                           padding);
}

// cat([x[-before:], x, x[:after]])
static wick_ir_value *match_wrapping_cat(wick_graph *graph, const wick_node *cat) {
  wick_ids items = wick_node_arg(graph, cat, 0)->operand.items;
  span head, tail;
  if (items.count != 3 || !wick_has_constant_options(graph, cat) ||
      !read_span(graph, wick_graph_value(graph, items.at[0]), &wick_op_slice, &head) ||
      !read_span(graph, wick_graph_value(graph, items.at[2]), &wick_op_slice, &tail))
    return NULL;
  wick_ir_value *x = wick_graph_value(graph, items.at[1]);
  const wick_tensor *whole = wick_ir_tensor(x);
  int dim = wick_wrap_dim(wick_node_arg(graph, cat, 1)->operand.integer, whole->rank);
  if (head.of != x || tail.of != x || head.dim != dim || tail.dim != dim || tail.start != 0 ||
      head.start + head.length != whole->sizes[dim] ||
      whole->dtype != wick_ir_tensor(wick_node_out(graph, cat, 0))->dtype)
    return NULL;
  wick_padding padding = {.mode = WICK_PAD_CIRCULAR};
  padding.before[dim] = head.length, padding.after[dim] = tail.length;
  return wick_add_edge_pad(graph, x, padding);
}

wick_ir_value *wick_recognize_pads(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  wick_ir_value *out = wick_node_out(graph, node, 0), *pad = NULL;
  wick_padding padding;
  if (op == &wick_op_slice_scatter) pad = match_wrapping_moves(graph, out);
  if (op == &wick_op_cat) pad = match_wrapping_cat(graph, node);
  if (!wick_read_padding(graph, node, 0, &padding)) return pad;
  wick_ir_value *x = wick_node_arg(graph, node, 0);
  if (!pads_any(&padding)) return x;
  return op == &wick_op_reflection_pad || op == &wick_op_replication_pad
             ? wick_add_edge_pad(graph, x, padding)
             : NULL;
}
