// Puts back together layer norm and RMS norm over one dimension, and then their weights and
// biases. Another dimension than the last, such as an image's channels, is permuted there and back.
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

enum { NORM_WEIGHT = 2, NORM_BIAS = 3 };

// The one dimension that a mean or a variance reduces to size 1, or -1.
static int reduced_dim(const wick_graph *graph, const wick_node *node) {
  if (!node || (node->step.op != &wick_op_mean && node->step.op != &wick_op_var) ||
      !wick_node_arg(graph, node, 1)->is_constant ||
      !wick_is_number(wick_node_arg(graph, node, node->step.op == &wick_op_mean ? 2 : 3), true))
    return -1;
  wick_call call = wick_node_call(graph, node);
  int rank = wick_arg_tensor(&call, 0)->rank;
  bool is_one = rank > 0 && wick_arg_length(&call, 1) == 1;
  return is_one ? wick_wrap_dim(wick_arg_int_at(&call, 1, 0), rank) : -1;
}

static wick_ir_value *row_mean_of(const wick_graph *graph, const wick_ir_value *value, int dim) {
  const wick_node *mean = wick_made_by(graph, value, &wick_op_mean);
  return reduced_dim(graph, mean) == dim && wick_is_float(value) ? wick_node_arg(graph, mean, 0)
                                                                 : NULL;
}

static wick_ir_value *square_of(const wick_graph *graph, const wick_ir_value *value) {
  if (wick_is_number(wick_arg_of(graph, value, &wick_op_pow, 1), 2))
    return wick_arg_of(graph, value, &wick_op_pow, 0);
  wick_ir_value *factor = wick_arg_of(graph, value, &wick_op_mul, 0);
  return factor == wick_arg_of(graph, value, &wick_op_mul, 1) ? factor : NULL;
}

// x, if `value` is x - mean(x).
static wick_ir_value *centered(const wick_graph *graph, const wick_ir_value *value, int dim) {
  wick_ir_value *x = wick_arg_of(graph, value, &wick_op_sub, 0);
  bool matches = x && wick_is_number(wick_arg_of(graph, value, &wick_op_sub, 2), 1) &&
                 row_mean_of(graph, wick_arg_of(graph, value, &wick_op_sub, 1), dim) == x;
  return matches ? x : NULL;
}

// The norm that `rows` over the square root of `spread` is, or NULL.
static wick_ir_value *make_norm(wick_graph *graph, wick_ir_value *rows,
                                const wick_ir_value *spread) {
  double epsilon = 0;
  const wick_ir_value *variance =
      spread ? wick_with_number(graph, spread->producer, &wick_op_add, &epsilon) : NULL;
  if (!variance || !wick_are_like_floats(rows, variance)) return NULL;
  int dim = reduced_dim(graph, variance->producer), order[WICK_MAX_RANK];
  if (dim < 0) return NULL;
  wick_ir_value *x = centered(graph, rows, dim);
  const wick_tensor *shape = wick_ir_tensor(rows);
  const wick_node *var = wick_made_by(graph, variance, &wick_op_var);
  bool is_variance =
      var && wick_node_arg(graph, var, 0) == x && wick_is_number(wick_node_arg(graph, var, 2), 0);
  if (!is_variance && square_of(graph, row_mean_of(graph, variance, dim)) != rows) return NULL;
  wick_ir_value *input = x && wick_are_like_floats(x, rows) ? x : rows,
                *none = wick_graph_none(graph);
  wick_ir_value *size = WICK_INTS(graph, wick_size(shape, dim));
  if (variance->is_dynamic) {
    wick_ir_value *args[] = {input, wick_graph_int(graph, dim)}, *length = NULL;
    wick_graph_call(graph, &wick_op_sym_size, args, 2, (const wick_dtype[]){WICK_SCALAR_OUTPUT}, 1,
                    &length);
    size = wick_graph_list(graph, &length, 1);
  }
  for (int d = 0; d < shape->rank; d++) order[d] = d == shape->rank - 1 ? dim : d + (d >= dim);
  wick_ir_value *args[] = {wick_graph_permute(graph, input, order), size, none, none,
                           wick_graph_real(graph, epsilon)};
  wick_ir_value *normal =
      wick_graph_add_with(graph, input == x ? &wick_op_layer_norm : &wick_op_rms_norm, NULL, args,
                          WICK_COUNT(args), shape->dtype);
  return wick_graph_unpermute(graph, normal, order);
}

static wick_ir_value *match_norm(wick_graph *graph, const wick_node *node, int side) {
  wick_ir_value *rows = wick_node_arg(graph, node, side);
  const wick_ir_value *other = wick_node_arg(graph, node, 1 - side);
  if (node->step.op == &wick_op_div)
    return side ? NULL : make_norm(graph, rows, wick_arg_of(graph, other, &wick_op_sqrt, 0));
  if (node->step.op != &wick_op_mul) return NULL;
  bool is_power = wick_is_number(wick_arg_of(graph, other, &wick_op_pow, 1), -0.5);
  return make_norm(graph, rows,
                   wick_arg_of(graph, other, is_power ? &wick_op_pow : &wick_op_rsqrt, 0));
}

static wick_ir_value *match_parameter(wick_graph *graph, const wick_node *node, int side) {
  wick_ir_value *normal = wick_node_arg(graph, node, side),
                *parameter = wick_node_arg(graph, node, 1 - side);
  if (node->step.op == &wick_op_div ||
      !wick_are_like_floats(normal, wick_node_out(graph, node, 0)) || !wick_is_weight(parameter))
    return NULL;
  int order[WICK_MAX_RANK], dim = 0;
  wick_ir_value *wide = wick_skip_narrowing(graph, normal);  // models cast before the weight
  const wick_ir_value *unpermuted = wick_skip_permute(graph, wide, order);
  wick_node *norm = wick_only_made_by(graph, unpermuted, &wick_op_layer_norm);
  if (!norm) norm = wick_only_made_by(graph, unpermuted, &wick_op_rms_norm);
  if (!norm || normal->uses != 1 || wide->uses != 1) return NULL;
  const wick_tensor *rows = wick_ir_tensor(normal), *given = wick_ir_tensor(parameter);
  int slot = node->step.op == &wick_op_mul ? NORM_WEIGHT : NORM_BIAS;
  for (int i = slot; i <= NORM_BIAS; i++) {
    if (wick_node_arg(graph, norm, i)->operand.kind != WICK_NONE) return NULL;
  }
  while (order[dim] != rows->rank - 1) dim++;
  if (wick_node_arg(graph, norm, 1)->operand.items.count != 1 || given->rank < rows->rank - dim ||
      wick_size(given, dim - rows->rank) != rows->sizes[dim] ||
      !wick_same_shape(rows, wick_ir_tensor(wick_node_out(graph, node, 0)))) {
    return NULL;
  }
  wick_ir_value *vector = wick_as_channel_vector(graph, parameter, rows, dim);
  wick_graph_set_arg(graph, norm, slot, vector);
  return vector ? normal : NULL;
}

wick_ir_value *wick_recognize_norms(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  if (op != &wick_op_mul && op != &wick_op_div && !wick_is_plain_sum(graph, node)) return NULL;
  wick_ir_value *whole = NULL;
  for (int side = 0; !whole && side < 2; side++) whole = match_norm(graph, node, side);
  for (int side = 0; !whole && side < 2; side++) whole = match_parameter(graph, node, side);
  return whole;
}
