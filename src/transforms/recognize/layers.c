#include "transforms/recognize/layers.h"

#include <math.h>

#include "ops/core/copy.h"
#include "ops/nn/batch_norm.h"
#include "transforms/rewrites.h"

bool wick_is_weight(const wick_ir_value *value) {
  return value->is_constant && wick_is_float(value) && wick_numel(wick_ir_tensor(value)) > 0;
}

static bool are_finite(const wick_tensor *t, int dim, int64_t at) {
  if (dim == t->rank) return isfinite(wick_load_real(t, at));
  for (int64_t i = 0; i < t->sizes[dim]; i++) {
    if (!are_finite(t, dim + 1, at + i * t->strides[dim])) return false;
  }
  return true;
}

bool wick_has_finite_elements(const wick_ir_value *constant) {
  const wick_tensor *t = wick_ir_tensor(constant);
  return !wick_is_float(constant) || are_finite(t, 0, 0);
}

bool wick_is_layer(const wick_node *node) {
  return node && (node->step.op == &wick_op_conv_layer || node->step.op == &wick_op_linear_layer);
}

wick_layer_parts wick_layer_begin(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                                  wick_ir_value *bias) {
  wick_ir_value *none = wick_graph_none(graph);
  wick_dtype dtype = weight && wick_is_float(weight) ? wick_ir_tensor(weight)->dtype : WICK_FLOAT32;
  if (bias && wick_is_float(bias)) bias = wick_graph_cast(graph, bias, WICK_FLOAT32);
  wick_layer_parts layer = {.args = {input, weight, bias ? bias : none},
                            .params = {.types = {dtype, dtype, WICK_FLOAT32, dtype},
                                       .groups = 1,
                                       .epilogue = {.min = -INFINITY, .max = INFINITY},
                                       .function = WICK_UNARY_NONE}};
  for (int i = WICK_LAYER_BIAS + 1; i < WICK_LAYER_ARGS; i++) layer.args[i] = none;
  return layer;
}

wick_layer_parts wick_layer_parts_of(const wick_graph *graph, const wick_node *layer) {
  wick_layer_parts parts = {.params = *(const wick_layer_params *)layer->step.attributes};
  for (int i = 0; i < WICK_LAYER_ARGS; i++) parts.args[i] = wick_node_arg(graph, layer, i);
  return parts;
}

wick_ir_value *wick_add_layer(wick_graph *graph, const wick_op *op, const wick_layer_parts *layer) {
  return wick_graph_add_with(graph, op, &layer->params, layer->args, WICK_LAYER_ARGS,
                             layer->params.types.output);
}

wick_ir_value *wick_as_channel_vector(wick_graph *graph, wick_ir_value *value,
                                      const wick_tensor *like, int dim) {
  if (!value || !value->is_constant) return NULL;
  wick_tensor given = wick_as_tensor(&value->operand), spread = wick_tensor_expand(&given, like);
  for (int d = 0; d < like->rank; d++) {
    if (d != dim && spread.strides[d] != 0) return NULL;
  }
  wick_tensor source = {.data = given.data,
                        .dtype = given.dtype,
                        .rank = 1,
                        .sizes = {like->sizes[dim]},
                        .strides = {spread.strides[dim]}};
  wick_ir_value *vector = wick_graph_vector(graph, like->sizes[dim], 1);
  if (vector) wick_copy(graph->cpu, wick_ir_tensor(vector), &source);
  return vector;
}

bool wick_is_constant_batch_norm(const wick_graph *graph, const wick_node *node) {
  return node->step.op == &wick_op_batch_norm && node->step.outs.count == 1 &&
         wick_has_constant_options(graph, node) && wick_is_float(wick_node_arg(graph, node, 0));
}

bool wick_batch_norm_constants(wick_graph *graph, const wick_node *node, int rank,
                               wick_ir_value **scale, wick_ir_value **shift) {
  int64_t channels = wick_ir_tensor(wick_node_arg(graph, node, 0))->sizes[1];
  *scale = wick_graph_vector(graph, channels, rank);
  *shift = wick_graph_vector(graph, channels, rank);
  if (!*scale || !*shift) return false;
  wick_call call = wick_node_call(graph, node);
  wick_batch_norm_terms(&call, wick_ir_tensor(*scale), wick_ir_tensor(*shift));
  return true;
}
