// Where a blockwise layer's input takes a scale for each row, one step chooses it and quantizes.
// That step also takes in a norm or a gate that nothing else reads.
#include "backends/cpu/layers/dynamic_quantize.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/quantize/blockwise.h"

enum { NORM_SHAPE = 1, NORM_WEIGHT, NORM_BIAS, NORM_EPSILON };
enum { CHOOSER_BLOCK = 2 };
enum { MOST_RESHAPES = 16 };

static bool holds_any_q8(wick_dtype dtype, wick_dtype stored) {
  return dtype == stored || dtype == WICK_INT32 || dtype == WICK_INT64 ||
         wick_dtype_is_float(dtype);
}

// What `value` is a reshape of, as long as that has rows of the same length at the sizes' bounds.
static wick_ir_value *same_rows(const wick_graph *graph, wick_ir_value *value, bool must_be_sole) {
  for (int i = 0;
       i < MOST_RESHAPES && wick_is_reshape(value->producer) && !(must_be_sole && value->uses > 1);
       i++) {
    wick_ir_value *source = wick_node_arg(graph, value->producer, 0);
    const wick_tensor *t = wick_ir_tensor(source);
    if (t->rank == 0 || wick_size(t, -1) != wick_size(wick_ir_tensor(value), -1)) break;
    value = source;
  }
  return value;
}

static bool read_choice(const wick_graph *graph, const wick_node *node, wick_token_params *params) {
  wick_ir_value *x = wick_node_arg(graph, node, 0);
  const wick_node *chooser = wick_node_arg(graph, node, WICK_ROWS_SCALES)->producer;
  if (!chooser ||
      (chooser->step.op != &wick_op_choose_for_blocks &&
       chooser->step.op != &wick_op_choose_for_tokens) ||
      wick_node_out(graph, chooser, 0) != wick_node_arg(graph, node, WICK_ROWS_SCALES) ||
      wick_node_out(graph, chooser, 1) != wick_node_arg(graph, node, WICK_ROWS_ZERO_POINTS) ||
      !wick_has_constant_options(graph, chooser))
    return false;
  wick_ir_value *measured = wick_skip_widening(graph, wick_node_arg(graph, chooser, 0));
  if (same_rows(graph, measured, false) != same_rows(graph, x, false)) return false;
  bool has_fixed_rows =
      !x->is_dynamic || (chooser->step.op == &wick_op_choose_for_blocks &&
                         wick_names_its_sizes(graph, wick_node_arg(graph, chooser, CHOOSER_BLOCK)));
  if (!has_fixed_rows && measured != x) return false;
  wick_call call = wick_node_call(graph, chooser);
  wick_quantization how;
  if (wick_choice_read(&call, &params->choice, &how) != WICK_OK) return false;
  const wick_tensor *input = wick_arg_tensor(&call, 0);
  for (int d = 0; d < input->rank; d++) {
    if (how.block[d] != (d == input->rank - 1 ? input->sizes[d] : 1)) return false;
  }
  return (!wick_is_half(how.scales.dtype) || how.scales.dtype == params->rule.rounding.half) &&
         holds_any_q8(how.zero_points.dtype, params->rule.stored) &&
         how.min >= params->rule.rounding.min && how.max <= params->rule.rounding.max;
}

static wick_ir_value *choose_while_quantizing(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_quantize_rows) return NULL;
  wick_token_params params = {.rule = *(const wick_row_rule *)node->step.attributes};
  if (!read_choice(graph, node, &params)) return NULL;
  wick_ir_value *none = wick_graph_none(graph),
                *args[] = {wick_node_arg(graph, node, WICK_ROWS_INPUT), none, none, none};
  return wick_graph_add_with(graph, &wick_op_dynamic_quantize, &params, args, WICK_TOKENS_ARGS,
                             WICK_INT8);
}

static bool is_row_norm(const wick_graph *graph, const wick_node *node) {
  if ((node->step.op != &wick_op_rms_norm && node->step.op != &wick_op_layer_norm) ||
      node->step.outs.count > 1 || wick_node_arg(graph, node, NORM_SHAPE)->operand.items.count != 1)
    return false;
  for (int i = NORM_WEIGHT; i <= NORM_BIAS; i++) {
    const wick_ir_value *parameter = wick_node_arg(graph, node, i);
    if (parameter->operand.kind != WICK_NONE && !wick_is_weight(parameter)) return false;
  }
  return wick_node_arg(graph, node, NORM_EPSILON)->is_constant;
}

static bool has_fixed_length(const wick_graph *graph, const wick_node *norm) {
  return wick_node_arg(graph, norm, NORM_SHAPE)->is_constant ||
         wick_node_arg(graph, norm, NORM_WEIGHT)->operand.kind != WICK_NONE;
}

// Whether a product's factors have one shape in every run.
static bool is_gate(const wick_graph *graph, const wick_node *node) {
  if (node->step.op != &wick_op_mul) return false;
  const wick_ir_value *a = wick_node_arg(graph, node, 0), *b = wick_node_arg(graph, node, 1);
  if (!wick_are_like_floats(a, b) || !wick_same_shape(wick_ir_tensor(a), wick_ir_tensor(b)))
    return false;
  return (!a->is_dynamic && !b->is_dynamic) ||
         (wick_is_cpu_linear(a->producer) && wick_is_cpu_linear(b->producer) &&
          wick_node_arg(graph, a->producer, 0) == wick_node_arg(graph, b->producer, 0));
}

// The step moves above any reshapes, which then apply to its operands.
static wick_ir_value *take_in_producer(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_dynamic_quantize) return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, WICK_TOKENS_INPUT);
  const wick_ir_value *rows = same_rows(graph, input, true);
  const wick_node *source = rows->producer;
  if (!source || rows->uses > 1) return NULL;
  bool is_norm = is_row_norm(graph, source) && (rows == input || has_fixed_length(graph, source));
  if (!is_norm && !is_gate(graph, source)) return NULL;
  wick_ir_value *args[WICK_TOKENS_ARGS];
  wick_list_args(graph, node, args);
  wick_token_params params = *(const wick_token_params *)node->step.attributes;
  args[WICK_TOKENS_INPUT] = wick_repeat_views(graph, input, rows, wick_node_arg(graph, source, 0));
  if (source->step.op == &wick_op_mul) {
    args[WICK_TOKENS_GLU] = wick_repeat_views(graph, input, rows, wick_node_arg(graph, source, 1));
  } else {
    params.normalizes = true;
    params.is_rms = source->step.op == &wick_op_rms_norm;
    params.epsilon = (float)wick_operand_real(&wick_node_arg(graph, source, NORM_EPSILON)->operand);
    args[WICK_TOKENS_WEIGHT] = wick_node_arg(graph, source, NORM_WEIGHT);
    args[WICK_TOKENS_BIAS] = wick_node_arg(graph, source, NORM_BIAS);
  }
  return wick_graph_add_with(graph, &wick_op_dynamic_quantize, &params, args, WICK_TOKENS_ARGS,
                             WICK_INT8);
}

// Layers of one input must first share its quantized rows.
wick_status wick_fuse_token_quantization(wick_graph *graph) {
  WICK_TRY(wick_graph_sweep(graph, wick_eliminate_common_subexpressions, true));
  WICK_TRY(wick_graph_sweep(graph, choose_while_quantizing, true));
  return wick_graph_sweep(graph, take_in_producer, true);
}
