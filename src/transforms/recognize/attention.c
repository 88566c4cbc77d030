// softmax(q k * scale) v becomes one node, from the form that scaled_dot_product_attention is
// exported in or from one written by hand. Biases, masks and the like on the scores are its terms.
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
  if (!value->is_constant || !wick_is_float(value)) return false;
  const wick_tensor *t = wick_ir_tensor(value);
  for (int64_t i = 0, count = wick_tensor_span(t) / wick_item_size(t); i < count; i++) {
    if (wick_load_real(t, i) != 0) return false;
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

typedef struct term {
  wick_attention_term what;
  wick_ir_value *operand;       // or NULL
  const wick_ir_value *result;  // whose shape the operand broadcasts to
} term;

typedef struct attention {
  wick_ir_value *operands[3];
  term terms[WICK_ATTENTION_TERMS];  // from the softmax back
  int term_count;
  const wick_ir_value *batch;  // whose leading dimensions the fused node's are to be
  double scale;
} attention;

static bool match_product(const wick_graph *graph, wick_ir_value *scores, attention *found) {
  found->scale = 1;
  const wick_node *product =
      skip_batch_views(graph, skip_scaling(graph, scores, &found->scale))->producer;
  if (!is_product(product) || !wick_is_float(scores)) return false;
  for (int i = 0; i < 2; i++)
    found->operands[i] = skip_scaling(graph, wick_node_arg(graph, product, i), &found->scale);
  return isnormal((float)found->scale);
}

static bool read_fill(const wick_ir_value *value, wick_ir_value *condition, bool is_negated,
                      term *found) {
  double fill = 0;
  if (!wick_constant_number(value, &fill) || wick_ir_tensor(condition)->dtype != WICK_BOOL)
    return false;
  found->what =
      (wick_attention_term){is_negated ? WICK_SCORE_FILL_UNLESS : WICK_SCORE_FILL_IF, (float)fill};
  found->operand = condition;
  return true;
}

// Whether `node` is a term for scores that are its argument number `side`.
static bool read_term(const wick_graph *graph, const wick_node *node, int side, term *found) {
  const wick_op *op = node->step.op;
  if (op == &wick_op_where)
    return side > 0 && read_fill(wick_node_arg(graph, node, 3 - side),
                                 wick_node_arg(graph, node, 0), side == 1, found);
  if (op == &wick_op_masked_fill)
    return side == 0 &&
           read_fill(wick_node_arg(graph, node, 2), wick_node_arg(graph, node, 1), false, found);
  found->what.operation = WICK_SCORE_TANH;
  if (wick_constant_function(graph, node) == WICK_UNARY_TANH) return side == 0;
  if (side > 1 || !op->map.inputs ||
      (node->step.args.count == 3 && !wick_is_number(wick_node_arg(graph, node, 2), 1)))
    return false;
  wick_call call = wick_node_call(graph, node);
  switch (wick_binary_operation(&call)) {
    case WICK_BINARY_ADD: found->what.operation = WICK_SCORE_ADD; break;
    case WICK_BINARY_MUL: found->what.operation = WICK_SCORE_MUL; break;
    case WICK_BINARY_MAX: found->what.operation = WICK_SCORE_MAX; break;
    case WICK_BINARY_SUB: found->what.operation = WICK_SCORE_SUB; break;
    case WICK_BINARY_DIV: found->what.operation = WICK_SCORE_DIV; break;
    default: return false;
  }
  if (side == 1 &&
      (found->what.operation == WICK_SCORE_SUB || found->what.operation == WICK_SCORE_DIV))
    return false;
  wick_ir_value *other = wick_node_arg(graph, node, 1 - side);
  double number = 0;
  if (!wick_constant_number(other, &number)) found->operand = other;
  found->what.number = (float)number;
  return !found->operand || wick_is_float(other);
}

static bool match_scores(const wick_graph *graph, wick_ir_value *scores, attention *found) {
  scores = skip_batch_views(graph, wick_skip_widening(graph, skip_batch_views(graph, scores)));
  if (match_product(graph, scores, found)) return true;
  const wick_node *node = scores->producer;
  if (!node || !wick_is_float(scores) || found->term_count == WICK_ATTENTION_TERMS) return false;
  for (int side = 0; side < wick_min(node->step.args.count, 3); side++) {
    wick_ir_value *before = wick_node_arg(graph, node, side);
    term next = {.result = scores};
    if (!wick_is_float(before) ||
        !wick_same_shape(wick_ir_tensor(before), wick_ir_tensor(scores)) ||
        !read_term(graph, node, side, &next))
      continue;
    found->terms[found->term_count++] = next;
    if (match_scores(graph, before, found)) return true;
    found->term_count--;
  }
  return false;
}

// A softmax takes each row's largest score off anyway.
static wick_ir_value *skip_stabilizing(const wick_graph *graph, wick_ir_value *scores) {
  const wick_node *difference = wick_made_by(graph, scores, &wick_op_sub);
  if (!difference || !wick_is_number(wick_node_arg(graph, difference, 2), 1)) return scores;
  wick_ir_value *source = wick_node_arg(graph, difference, 0),
                *largest = wick_node_arg(graph, difference, 1);
  const wick_node *amax = wick_made_by(graph, largest, &wick_op_amax);
  if (!amax || wick_node_arg(graph, amax, 0) != source || !wick_has_constant_options(graph, amax))
    return scores;
  wick_call call = wick_node_call(graph, amax);
  int rank = wick_ir_tensor(source)->rank;
  bool is_by_rows = wick_arg_length(&call, 1) == 1 && wick_arg_int(&call, 2) &&
                    wick_wrap_dim(wick_arg_int_at(&call, 1, 0), rank) == rank - 1;
  return is_by_rows ? source : scores;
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
    if (source == inner) source = wick_skip_widening(graph, inner);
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

static bool is_grouped_as(const wick_ir_value *a, const wick_ir_value *b) {
  wick_tensor first = with_batch_of(a, b), second = wick_symbolic_shape(b);
  return wick_same_shape(&first, &second);
}

// The queries' grouping keeps the heads apart. Only static operands can have another than the node.
static bool choose_batch(const wick_graph *graph, bool is_dynamic, attention *found) {
  const wick_ir_value *queries = skip_batch_views(graph, found->operands[0]);
  bool has_operands = false;
  for (const term *each = found->terms; each < found->terms + found->term_count; each++) {
    if (!each->operand) continue;
    if (has_operands && is_dynamic && !is_grouped_as(found->batch, each->result)) return false;
    found->batch = each->result;
    has_operands = true;
  }
  bool is_free = !has_operands || (!is_dynamic && wick_ir_tensor(queries)->rank > 3);
  if (is_free && matrix_count(queries) == matrix_count(found->batch)) found->batch = queries;
  return true;
}

// Models mask with float16's least number, which swallows the scores that it is added to. In
// float32 it takes the same place in that type's range to do so.
static wick_ir_value *deepen_mask(wick_graph *graph, wick_ir_value *mask) {
  wick_ir_value *args[] = {WICK_ADD(graph, &wick_op_le, mask, wick_graph_real(graph, -0x1p15)),
                           WICK_ADD(graph, &wick_op_mul, mask, wick_graph_real(graph, 0x1p112)),
                           mask};
  return wick_graph_add_with(graph, &wick_op_where, NULL, args, WICK_COUNT(args), WICK_FLOAT32);
}

// Many queries lie along the lanes, so an operand that is constant, or read more than once, is
// transposed beforehand. A cache's mask stays in rows, which are scanned for the keys in use.
static wick_ir_value *add_term_operand(wick_graph *graph, const attention *found, const term *self,
                                       bool reads_cache) {
  wick_ir_value *value = self->operand;
  if (!value) return wick_graph_none(graph);
  if (!self->result->is_dynamic && wick_made_by(graph, value, &wick_op_expand))
    value = wick_node_arg(graph, value->producer, 0);
  const wick_tensor *t = wick_ir_tensor(value), *scores = wick_ir_tensor(self->result);
  bool transposes = !reads_cache && !self->result->is_dynamic && t->rank >= 2 &&
                    wick_size(t, -2) > WICK_FEW_QUERIES && wick_size(t, -1) > 1 &&
                    wick_tensor_span(t) >= wick_tensor_bytes(t) &&
                    (value->is_constant || value->uses > 1 || wick_numel(t) < wick_numel(scores));
  value = wick_graph_cast(graph, value, WICK_FLOAT32);
  if (self->what.operation == WICK_SCORE_ADD && scores->dtype == WICK_FLOAT16)
    value = deepen_mask(graph, value);
  int order[WICK_MAX_RANK];
  transposing_order(t->rank, order);
  if (transposes) value = wick_graph_layout(graph, value, order);
  if (is_grouped_as(found->batch, self->result)) return value;
  return WICK_ADD(graph, &wick_op_expand, value,
                  wick_graph_ints(graph, scores->sizes, (size_t)scores->rank),
                  wick_graph_literal(graph, (wick_operand){.kind = WICK_BOOLEAN}));
}

static wick_ir_value *add_attention(wick_graph *graph, const attention *found,
                                    const operand *operands, bool is_guarded, wick_dtype dtype) {
  wick_attention_attributes attributes = {.scale = (float)found->scale,
                                          .zeroes_masked_rows = is_guarded,
                                          .may_round_weights = is_guarded || wick_is_half(dtype),
                                          .skips_hidden_keys = is_cache(graph, operands[1].value) &&
                                                               is_cache(graph, operands[2].value)};
  wick_ir_value *args[3 + WICK_ATTENTION_TERMS];
  for (int i = 0; i < (int)WICK_COUNT(args); i++)
    args[i] = i < 3 ? add_operand(graph, &operands[i]) : wick_graph_none(graph);
  // The result has the queries' dtype.
  if (args[0] && wick_ir_tensor(args[0])->dtype != dtype)
    args[0] = wick_graph_cast(graph, args[0], WICK_FLOAT32);
  for (int i = found->term_count - 1; i >= 0; i--) {
    const term *each = &found->terms[i];
    if (each->what.operation == WICK_SCORE_ADD &&
        (each->operand ? is_zeros(graph, each->operand) : each->what.number == 0))
      continue;
    args[3 + attributes.term_count] =
        add_term_operand(graph, found, each, attributes.skips_hidden_keys);
    attributes.terms[attributes.term_count++] = each->what;
  }
  return wick_graph_cast(
      graph,
      wick_graph_add_with(graph, &wick_op_attention, &attributes, args, WICK_COUNT(args), dtype),
      dtype);
}

// Exporters cast a half cache for ExecuTorch's operator, which can read it as it is.
static void skip_cache_casts(wick_graph *graph, wick_node *node) {
  for (int i = 1; i <= 2; i++)
    wick_graph_set_arg(graph, node, i, wick_skip_widening(graph, wick_node_arg(graph, node, i)));
}

wick_ir_value *wick_recognize_attention(wick_graph *graph, wick_node *node) {
  if (node->step.op == &wick_op_custom_sdpa) skip_cache_casts(graph, node);
  if (!is_product(node)) return NULL;
  wick_ir_value *out = wick_node_out(graph, node, 0),
                *weights = skip_batch_views(graph, wick_node_arg(graph, node, 0));
  if (weights->uses == 1) weights = skip_batch_views(graph, wick_skip_narrowing(graph, weights));
  wick_ir_value *guarded = skip_guard(graph, weights);
  const wick_node *softmax = wick_made_by(graph, guarded ? guarded : weights, &wick_op_softmax);
  if (weights->uses > 1 || !wick_is_float(out) || !softmax || !is_last_dim(graph, softmax))
    return NULL;
  wick_ir_value *scores = skip_batch_views(graph, wick_node_arg(graph, softmax, 0));
  attention found = {.batch = scores};
  if (!match_scores(graph, guarded ? scores : skip_stabilizing(graph, scores), &found) ||
      wick_numel(wick_ir_tensor(scores)) == 0 ||
      !choose_batch(graph, out->is_dynamic || scores->is_dynamic, &found))
    return NULL;
  found.operands[2] = wick_node_arg(graph, node, 1);

  operand operands[3];
  if (matrix_count(found.batch) != matrix_count(out) ||
      !(fit_operands(graph, &found, true, out->is_dynamic, operands) ||
        fit_operands(graph, &found, false, out->is_dynamic, operands)))
    return NULL;
  wick_tensor result = with_batch_of(found.batch, out), wanted = wick_symbolic_shape(out);
  bool flattens = !wick_same_shape(&result, &wanted);
  if (flattens && out->is_dynamic && wick_ir_tensor(out)->rank != 3) return NULL;

  wick_ir_value *fused =
      add_attention(graph, &found, operands, guarded != NULL, wick_ir_tensor(out)->dtype);
  if (flattens) {
    fused = out->is_dynamic ? WICK_ADD(graph, &wick_op_flatten_batch, fused)
                            : wick_graph_reshape(graph, fused, wick_ir_tensor(out));
  }
  return fused;
}
