// softmax(q k * scale + mask) v becomes one node, from the form that scaled_dot_product_attention
// is exported in or from one written by hand.
#include <math.h>
#include <string.h>

#include "ops/core/rules.h"
#include "ops/fused/attend.h"
#include "transforms/rewrites.h"
#include "transforms/symbols.h"

static bool is_product(const wick_node *node) {
  return node && (node->step.op == &wick_op_bmm || node->step.op == &wick_op_matmul);
}

// Looks through the views that only regroup batch dimensions, or expand none. It stops early at the
// symbolic shape `wanted`, unless that is NULL.
static wick_ir_value *skip_views_to(const wick_graph *graph, wick_ir_value *value,
                                    const wick_tensor *wanted) {
  while (wick_is_reshape(value->producer) || wick_made_by(graph, value, &wick_op_expand)) {
    wick_ir_value *source = wick_node_arg(graph, value->producer, 0);
    wick_tensor from = wick_symbolic_shape(source), to = wick_symbolic_shape(value);
    if (wanted && wick_same_shape(&to, wanted)) break;
    if (from.rank < 2 || to.rank < 2 || wick_size(&from, -1) != wick_size(&to, -1) ||
        wick_size(&from, -2) != wick_size(&to, -2) ||
        wick_numel(wick_ir_tensor(source)) != wick_numel(wick_ir_tensor(value)))
      break;
    value = source;
  }
  return value;
}

static wick_ir_value *skip_batch_views(const wick_graph *graph, wick_ir_value *value) {
  return skip_views_to(graph, value, NULL);
}

// Looks through products with numbers, which it gathers in `scale`, and the views between them.
static wick_ir_value *skip_scaling(const wick_graph *graph, wick_ir_value *value, double *scale) {
  for (;;) {
    const wick_node *node = skip_batch_views(graph, value)->producer;
    double factor = 1, divisor = 1;
    wick_ir_value *source = wick_with_number(graph, node, &wick_op_mul, &factor);
    if (!source) source = wick_with_number(graph, node, &wick_op_div, &divisor);
    if (!source) return value;
    *scale *= factor / divisor;
    value = source;
  }
}

static bool is_last_dim(const wick_graph *graph, const wick_node *node) {
  const wick_ir_value *dim = wick_node_arg(graph, node, 1);
  return wick_is_number(dim, -1) ||
         wick_is_number(dim, wick_ir_tensor(wick_node_arg(graph, node, 0))->rank - 1);
}

static bool is_zeros(const wick_graph *graph, const wick_ir_value *value) {
  if (!value) return false;
  if (wick_is_number(wick_arg_of(graph, value, &wick_op_full_like, 1), 0)) return true;
  if (!value->is_constant || !wick_is_f32(value)) return false;
  const wick_tensor *t = wick_ir_tensor(value);
  for (int64_t i = 0, count = wick_tensor_span(t) / 4; i < count; i++) {
    if (((const float *)t->data)[i] != 0) return false;
  }
  return true;
}

// PyTorch's guard for rows that are wholly masked: where(all(s == -inf), 0, softmax(s)). Gives the
// softmax, if `weights` is that.
static wick_ir_value *skip_guard(const wick_graph *graph, const wick_ir_value *weights) {
  wick_ir_value *softmax = wick_arg_of(graph, weights, &wick_op_where, 2);
  const wick_ir_value *some =
      wick_arg_of(graph, wick_arg_of(graph, weights, &wick_op_where, 0), &wick_op_logical_not, 0);
  const wick_ir_value *masked =
      wick_arg_of(graph, wick_arg_of(graph, some, &wick_op_any, 0), &wick_op_logical_not, 0);
  const wick_ir_value *scores = wick_arg_of(graph, masked, &wick_op_eq, 0);
  bool matches = scores && scores == wick_arg_of(graph, softmax, &wick_op_softmax, 0) &&
                 wick_is_number(wick_arg_of(graph, masked, &wick_op_eq, 1), -INFINITY) &&
                 is_last_dim(graph, some->producer) &&
                 wick_is_number(wick_node_arg(graph, some->producer, 2), true) &&
                 is_zeros(graph, wick_arg_of(graph, weights, &wick_op_where, 1)) &&
                 wick_same_shape(wick_ir_tensor(weights), wick_ir_tensor(scores));
  return matches ? softmax : NULL;
}

typedef struct attention {
  wick_ir_value *operands[3], *mask;
  const wick_ir_value *batch;  // whose leading dimensions the fused node's are to be
  double scale;
} attention;

static bool match_product(const wick_graph *graph, wick_ir_value *scores, attention *found) {
  found->scale = 1;
  const wick_node *product =
      skip_batch_views(graph, skip_scaling(graph, scores, &found->scale))->producer;
  if (!is_product(product) || !wick_is_f32(scores)) return false;
  for (int i = 0; i < 2; i++)
    found->operands[i] = skip_scaling(graph, wick_node_arg(graph, product, i), &found->scale);
  return isnormal((float)found->scale);
}

static bool match_scores(const wick_graph *graph, wick_ir_value *scores, attention *found) {
  scores = skip_batch_views(graph, scores);
  found->batch = scores;
  const wick_node *sum = wick_made_by(graph, scores, &wick_op_add);
  if (!sum) return match_product(graph, scores, found);
  for (int side = 0; wick_is_number(wick_node_arg(graph, sum, 2), 1) && side < 2; side++) {
    wick_ir_value *product = wick_node_arg(graph, sum, side);
    found->mask = wick_node_arg(graph, sum, 1 - side);
    if (wick_is_f32(product) && wick_is_f32(found->mask) &&
        wick_same_shape(wick_ir_tensor(product), wick_ir_tensor(scores)) &&
        match_product(graph, product, found)) {
      return true;
    }
  }
  return false;
}

// A symbolic shape.
static wick_tensor with_batch_of(const wick_ir_value *batch, const wick_ir_value *matrices) {
  wick_tensor shape = wick_symbolic_shape(batch);
  for (int d = -2; d < 0; d++) shape.sizes[shape.rank + d] = wick_symbolic_size(matrices, d);
  return shape;
}

// At the bounds.
static int64_t matrix_count(const wick_ir_value *value) {
  wick_tensor batch = *wick_ir_tensor(value);
  batch.rank -= 2;
  return wick_numel(&batch);
}

// The half tensor that `value` is a cast of, or else `value`.
static wick_ir_value *skip_widening(const wick_graph *graph, wick_ir_value *value) {
  wick_ir_value *source = wick_arg_of(graph, value, &wick_op_to, 0);
  if (!source) source = wick_arg_of(graph, value, &wick_op_to_dim_order, 0);
  wick_dtype dtype = source ? wick_ir_tensor(source)->dtype : WICK_FLOAT32;
  return wick_is_f32(value) && (dtype == WICK_FLOAT16 || dtype == WICK_BFLOAT16) ? source : value;
}

static void transposing_order(int rank, int *order) {
  for (int d = 0; d < rank; d++) order[d] = d < rank - 2 ? d : 2 * rank - 3 - d;
}

// The matrices that `value` is the transpose of, or else `value`.
static wick_ir_value *skip_transpose(const wick_graph *graph, wick_ir_value *value) {
  int order[WICK_MAX_RANK], wanted[WICK_MAX_RANK], rank = wick_ir_tensor(value)->rank;
  wick_ir_value *source = wick_skip_permute(graph, value, order);
  transposing_order(rank, wanted);
  return memcmp(order, wanted, (size_t)rank * sizeof *order) == 0 ? source : value;
}

// The matrices that `value` repeats, each several times in a row, or else `value`.
static wick_ir_value *skip_repeat(const wick_graph *graph, wick_ir_value *value) {
  wick_ir_value *source = wick_arg_of(graph, value, &wick_op_expand, 0);
  wick_tensor once = *wick_ir_tensor(value);
  if (!source || once.rank < 3) return value;
  once.sizes[once.rank - 3] = 1;
  return wick_same_shape(wick_ir_tensor(source), &once) ? source : value;
}

typedef struct operand {
  wick_ir_value *value;
  bool is_transposed;
  wick_tensor shape;  // the symbolic one that `value` is to take
} operand;

// Goes back past what would copy a whole cache: a cast to float32, and the repeating of its heads.
static void find_source(const wick_graph *graph, operand *self) {
  for (;;) {
    wick_ir_value *inner = skip_batch_views(graph, self->value),
                  *source = skip_transpose(graph, inner);
    self->is_transposed ^= source != inner;
    if (source == inner) source = skip_widening(graph, inner);
    if (source == inner) source = skip_repeat(graph, inner);
    if (source == inner) return;
    self->value = source;
  }
}

// Nothing may broadcast, but for heads that are repeated. Only static shapes can be regrouped.
static bool fit_operand(const wick_graph *graph, const wick_ir_value *batch, int64_t repeats,
                        bool is_dynamic, operand *self) {
  self->shape = with_batch_of(batch, self->value);
  if (repeats > 1) {
    int heads = self->shape.rank - 3;
    if (heads < 0 || !wick_size_is_fixed(batch, heads) || self->shape.sizes[heads] % repeats != 0)
      return false;
    self->shape.sizes[heads] /= repeats;
  }
  self->value = skip_views_to(graph, self->value, is_dynamic ? &self->shape : NULL);
  wick_tensor shape = wick_symbolic_shape(self->value);
  return wick_numel(wick_ir_tensor(self->value)) > 0 &&
         (is_dynamic ? wick_same_shape(&shape, &self->shape)
                     : wick_numel(&shape) == wick_numel(&self->shape));
}

static bool fit_operands(const wick_graph *graph, const attention *found, bool goes_back,
                         bool is_dynamic, operand *operands) {
  int64_t repeats[3] = {1, 1, 1};
  for (int i = 0; i < 3; i++) {
    operands[i] = (operand){.value = found->operands[i], .is_transposed = i == 1};
    int64_t count = wick_numel(wick_ir_tensor(operands[i].value));
    if (goes_back && i > 0 && count > 0) {
      find_source(graph, &operands[i]);
      repeats[i] = count / wick_numel(wick_ir_tensor(operands[i].value));
    }
    if (!fit_operand(graph, found->batch, repeats[i], is_dynamic, &operands[i])) return false;
  }
  return repeats[1] == repeats[2];
}

static wick_ir_value *add_operand(wick_graph *graph, const operand *self) {
  int order[WICK_MAX_RANK];
  transposing_order(self->shape.rank, order);
  wick_ir_value *value =
      self->value->is_dynamic ? self->value : wick_graph_reshape(graph, self->value, &self->shape);
  return self->is_transposed ? wick_graph_permute(graph, value, order) : value;
}

// Whether a tensor is kept from run to run, and changed in part. What a mask hides of it is left
// over, and no part of this run's input.
static bool is_cache(const wick_graph *graph, const wick_ir_value *value) {
  bool is_updated = false;
  for (const wick_node *node = value->producer; node; node = value->producer) {
    const wick_op *op = node->deferred ? node->deferred : node->step.op;
    if (!op->view && !op->updates_part) return false;
    is_updated |= op->updates_part;
    value = wick_node_arg(graph, node, op->updates_part ? wick_updated_arg(op) : 0);
  }
  return is_updated && !value->is_constant;
}

// Exporters cast a half cache for ExecuTorch's operator, which can read it as it is.
static void skip_cache_casts(wick_graph *graph, wick_node *node) {
  for (int i = 1; i <= 2; i++)
    wick_graph_set_arg(graph, node, i, skip_widening(graph, wick_node_arg(graph, node, i)));
}

wick_ir_value *wick_recognize_attention(wick_graph *graph, wick_node *node) {
  if (node->step.op == &wick_op_custom_sdpa) skip_cache_casts(graph, node);
  if (!is_product(node)) return NULL;
  wick_ir_value *out = wick_node_out(graph, node, 0),
                *weights = skip_batch_views(graph, wick_node_arg(graph, node, 0));
  wick_ir_value *guarded = skip_guard(graph, weights);
  const wick_node *softmax = wick_made_by(graph, guarded ? guarded : weights, &wick_op_softmax);
  attention found = {.mask = NULL};
  if (weights->uses > 1 || !wick_is_f32(out) || !softmax || !is_last_dim(graph, softmax) ||
      !match_scores(graph, wick_node_arg(graph, softmax, 0), &found) ||
      wick_numel(wick_ir_tensor(found.batch)) == 0) {
    return NULL;
  }
  found.operands[2] = wick_node_arg(graph, node, 1);

  // Without a mask the batch may be grouped as the queries' is, which keeps the heads apart.
  const wick_ir_value *queries = skip_batch_views(graph, found.operands[0]);
  if (!found.mask && matrix_count(queries) == matrix_count(found.batch)) found.batch = queries;

  operand operands[3];
  if (matrix_count(found.batch) != matrix_count(out) ||
      !(fit_operands(graph, &found, true, out->is_dynamic, operands) ||
        fit_operands(graph, &found, false, out->is_dynamic, operands)))
    return NULL;
  wick_tensor result = with_batch_of(found.batch, out), wanted = wick_symbolic_shape(out);
  bool flattens = !wick_same_shape(&result, &wanted);
  if (flattens && out->is_dynamic && wick_ir_tensor(out)->rank != 3) return NULL;

  wick_attention_attributes attributes = {.scale = (float)found.scale,
                                          .zeroes_masked_rows = guarded != NULL,
                                          .skips_hidden_keys = is_cache(graph, operands[1].value) &&
                                                               is_cache(graph, operands[2].value)};
  wick_ir_value *args[4];
  for (int i = 0; i < 3; i++) args[i] = add_operand(graph, &operands[i]);
  args[3] = !found.mask || is_zeros(graph, found.mask) ? wick_graph_none(graph) : found.mask;
  wick_ir_value *fused =
      wick_graph_add_with(graph, &wick_op_attention, &attributes, args, 4, WICK_FLOAT32);
  if (flattens) {
    fused = out->is_dynamic ? WICK_ADD(graph, &wick_op_flatten_batch, fused)
                            : wick_graph_reshape(graph, fused, wick_ir_tensor(out));
  }
  return fused;
}
