#include "transforms/symbols.h"

#include "base/table.h"
#include "ops/core/map.h"
#include "transforms/rewrites.h"

#define PRIME 4294967291u

static uint32_t constant_symbol(int64_t value) {
  return (uint32_t)((value % PRIME + PRIME) % PRIME);
}

static uint32_t symbol_product(uint32_t a, uint32_t b) {
  return (uint32_t)((uint64_t)a * b % PRIME);
}

// By Fermat's little theorem.
static uint32_t symbol_quotient(uint32_t a, uint32_t b) {
  for (uint32_t power = PRIME - 2; power; power >>= 1, b = symbol_product(b, b)) {
    if (power & 1) a = symbol_product(a, b);
  }
  return a;
}

static uint32_t unknown_symbol(const wick_ir_value *value, int dim) {
  return (uint32_t)(wick_mix((uint64_t)value->id * WICK_MAX_RANK + (uint64_t)dim + 1) % PRIME);
}

// A scalar's is that of its dimension 0.
static uint32_t symbol_of(const wick_ir_value *value, int dim) {
  if (value->is_dynamic) return value->symbols ? *value->symbols[dim] : unknown_symbol(value, dim);
  const wick_tensor *t = wick_operand_tensor(&value->operand);
  return constant_symbol(t ? t->sizes[dim] : value->operand.integer);
}

int64_t wick_symbolic_size(const wick_ir_value *value, int dim) {
  const wick_tensor *t = wick_ir_tensor(value);
  if (dim < 0) dim += t->rank;
  return (int64_t)(symbol_of(value, dim) ^ (uint32_t)t->sizes[dim]) << 31 | t->sizes[dim];
}

bool wick_size_is_fixed(const wick_ir_value *value, int dim) {
  return wick_symbolic_size(value, dim) <= WICK_MAX_SIZE;
}

wick_tensor wick_symbolic_shape(const wick_ir_value *value) {
  wick_tensor shape = *wick_ir_tensor(value);
  for (int d = 0; d < shape.rank; d++) shape.sizes[d] = wick_symbolic_size(value, d);
  return shape;
}

// Gives each size of a dynamic value an unknown of its own. Returns whether it has symbols.
static bool give_unknowns(wick_graph *graph, wick_ir_value *value) {
  if (!value->is_dynamic || value->symbols) return value->symbols;
  const wick_tensor *t = wick_operand_tensor(&value->operand);
  size_t count = t ? (size_t)t->rank + 1 : 1;
  uint32_t *values = wick_graph_new(graph, count, sizeof *values);
  value->symbols = wick_graph_new(graph, count, sizeof *value->symbols);
  for (int d = 0; value->symbols && d < (int)count; d++) {
    // An input's size of at most 1 cannot have been marked dynamic.
    bool is_one = t && !value->producer && d < t->rank && t->sizes[d] == 1;
    values[d] = is_one ? 1 : unknown_symbol(value, d);
    value->symbols[d] = &values[d];
  }
  return value->symbols;
}

// Makes a size of `out` the same as one of `from`. They share their symbol, so that what is later
// learnt of one holds for both.
static void share(wick_graph *graph, wick_ir_value *out, int dim, wick_ir_value *from,
                  int from_dim) {
  if (give_unknowns(graph, from)) {
    out->symbols[dim] = from->symbols[from_dim];
  } else {
    *out->symbols[dim] = symbol_of(from, from_dim);
  }
}

// `from` broadcasts to the first `count` dimensions of `out`, with their last dimensions aligned.
static void learn_from_broadcast(wick_graph *graph, const wick_ir_value *out, int count,
                                 wick_ir_value *from) {
  const wick_tensor *to = wick_ir_tensor(out), *t = wick_ir_tensor(from);
  for (int d = 0; d < count && give_unknowns(graph, from); d++) {
    int own = d + t->rank - to->rank;
    if (own >= 0 && t->sizes[own] == to->sizes[d] && !wick_size_is_fixed(from, own))
      *from->symbols[own] = symbol_of(out, d);
  }
}

// How well a size of a broadcast's operand speaks for the result's, whose bound is the same: a
// fixed one best, then that of the largest operand. A fixed 1 gives way to any other.
static int64_t authority(const wick_ir_value *operand, int dim) {
  const wick_tensor *t = wick_ir_tensor(operand);
  return !wick_size_is_fixed(operand, dim) ? 1 + wick_numel(t) : t->sizes[dim] == 1 ? 0 : INT64_MAX;
}

// For the first `count` dimensions, over which the leading `operands` broadcast.
static void infer_broadcast(wick_graph *graph, const wick_node *node, int operands, int count) {
  wick_ir_value *out = wick_node_out(graph, node, 0);
  const wick_tensor *to = wick_ir_tensor(out);
  for (int d = 0; d < count; d++) {
    wick_ir_value *best = NULL;
    int from_end = d - to->rank;
    for (int i = 0; i < operands; i++) {
      wick_ir_value *arg = wick_node_arg(graph, node, i);
      const wick_tensor *t = wick_operand_tensor(&arg->operand);
      if (!t || t->rank < -from_end || wick_size(t, from_end) != to->sizes[d]) continue;
      give_unknowns(graph, arg);
      if (!best || authority(arg, t->rank + from_end) >
                       authority(best, wick_ir_tensor(best)->rank + from_end))
        best = arg;
    }
    if (best) share(graph, out, d, best, wick_ir_tensor(best)->rank + from_end);
  }
}

static void infer_product(wick_graph *graph, const wick_node *node, wick_ir_value *out) {
  wick_ir_value *left = wick_node_arg(graph, node, 0), *right = wick_node_arg(graph, node, 1);
  int rank = wick_ir_tensor(out)->rank;
  if (wick_ir_tensor(left)->rank < 2 || wick_ir_tensor(right)->rank < 2) return;
  infer_broadcast(graph, node, 2, rank - 2);
  share(graph, out, rank - 2, left, wick_ir_tensor(left)->rank - 2);
  share(graph, out, rank - 1, right, wick_ir_tensor(right)->rank - 1);
  learn_from_broadcast(graph, out, rank - 2, left);
  learn_from_broadcast(graph, out, rank - 2, right);
}

// For a view or an expand, whose list has -1 for a size that follows from the input.
static void infer_listed(wick_graph *graph, const wick_node *node, wick_ir_value *in,
                         wick_ir_value *out) {
  wick_ids sizes = wick_node_arg(graph, node, 1)->operand.items;
  bool is_expand = node->step.op == &wick_op_expand;
  int in_rank = wick_ir_tensor(in)->rank, inferred = -1;
  uint32_t all = 1, listed = 1;
  for (int d = 0; d < sizes.count; d++) {
    wick_ir_value *size = wick_graph_value(graph, sizes.at[d]);
    if (size->operand.integer >= 0) {
      share(graph, out, d, size, 0);
      listed = symbol_product(listed, symbol_of(out, d));
    } else if (is_expand) {
      share(graph, out, d, in, d + in_rank - sizes.count);
    } else {
      inferred = d;
    }
  }
  if (is_expand) learn_from_broadcast(graph, out, sizes.count, in);
  if (inferred < 0) return;
  give_unknowns(graph, in);
  for (int d = 0; d < in_rank; d++) all = symbol_product(all, symbol_of(in, d));
  *out->symbols[inferred] = symbol_quotient(all, listed);
}

// For a permute, and the views that add, remove or shorten dimensions.
static void infer_rearranged(wick_graph *graph, const wick_node *node, wick_ir_value *in,
                             wick_ir_value *out) {
  const wick_op *op = node->step.op;
  const wick_tensor *from = wick_ir_tensor(in), *to = wick_ir_tensor(out);
  if (!wick_node_arg(graph, node, 1)->is_constant) return;
  wick_call call = wick_node_call(graph, node);
  int order[WICK_MAX_RANK] = {0};
  uint32_t named = 0;
  if (op == &wick_op_permute) {
    wick_permute_order(graph, node, order);
  } else if (wick_check_dims(&call, 1, (int)wick_max(from->rank, to->rank), &named) != WICK_OK) {
    return;
  }
  for (int d = 0, own = 0; d < to->rank; d++) {
    bool removes = op != &wick_op_slice && op != &wick_op_unsqueeze;
    while (removes && named >> own & 1 && (op == &wick_op_select || from->sizes[own] == 1)) own++;
    if (op == &wick_op_permute) {
      share(graph, out, d, in, order[d]);
    } else if (removes || !(named >> d & 1)) {
      share(graph, out, d, in, own++);
    } else if (op == &wick_op_unsqueeze) {
      *out->symbols[d] = 1;
    } else if (wick_size_is_fixed(in, own++) && wick_has_constant_options(graph, node)) {
      *out->symbols[d] = constant_symbol(to->sizes[d]);
    }
  }
}

static void infer_scalar(wick_graph *graph, const wick_node *node, wick_ir_value *out) {
  const wick_op *op = node->step.op;
  if (node->step.args.count != 2 || out->operand.kind != WICK_INT) return;
  wick_ir_value *a = wick_node_arg(graph, node, 0), *b = wick_node_arg(graph, node, 1);
  if (op == &wick_op_sym_size && b->is_constant)
    share(graph, out, 0, a, wick_wrap_dim(b->operand.integer, wick_ir_tensor(a)->rank));
  if (op == &wick_op_scalar_mul)
    *out->symbols[0] = symbol_product(symbol_of(a, 0), symbol_of(b, 0));
  if (op == &wick_op_scalar_add)
    *out->symbols[0] = constant_symbol((int64_t)symbol_of(a, 0) + symbol_of(b, 0));
}

// The sizes that no rule here gives stay unknowns.
wick_ir_value *wick_infer_symbols(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  wick_ir_value *out = wick_node_out(graph, node, 0);
  if (node->deferred || op->is_users || !give_unknowns(graph, out)) return NULL;
  if (op->gives_scalar) {
    infer_scalar(graph, node, out);
    return NULL;
  }
  wick_ir_value *in = wick_node_arg(graph, node, 0);
  int rank = wick_ir_tensor(out)->rank;
  if (op->run == wick_map_run || op == &wick_op_clamp) {
    infer_broadcast(graph, node, op->map.inputs, rank);
  } else if (op == &wick_op_softmax || op == &wick_op_layer_norm || op == &wick_op_rms_norm ||
             op == &wick_op_to || op == &wick_op_to_dim_order || op == &wick_op_full_like) {
    infer_broadcast(graph, node, 1, rank);
  } else if (op == &wick_op_bmm || op == &wick_op_matmul) {
    infer_product(graph, node, out);
  } else if (op == &wick_op_view || op == &wick_op_expand) {
    infer_listed(graph, node, in, out);
  } else if (op == &wick_op_permute || op == &wick_op_slice || op == &wick_op_select ||
             op == &wick_op_unsqueeze || op == &wick_op_squeeze || op == &wick_op_squeeze_dims) {
    infer_rearranged(graph, node, in, out);
  }
  return NULL;
}
