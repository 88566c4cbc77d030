// Tensors that are quantized to 8 bits with constant parameters move to the dtype that the
// machine's integer product reads. Each quantize and dequantize gets a recode on its integer side;
// both sink through views and max pooling, and recodes that meet cancel.
#include <math.h>

#include "ops/quantized/quantization.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

typedef struct coding {
  wick_dtype dtype;
  double scale, zero;  // the file's
  double own_zero;
  double lowest, highest;  // the levels that the dtype holds
} coding;

static bool read_coding(const wick_graph *graph, const wick_node *node, const wick_edge *integers,
                        const wick_edge *reals, coding *found) {
  wick_dtype dtype = wick_edge_tensor(integers)->dtype;
  if ((dtype != WICK_INT8 && dtype != WICK_UINT8) || !wick_is_f32(reals)) return false;
  for (int i = WICK_Q_SCALE; i < node->step.args.count; i++) {
    if (!wick_node_arg(graph, node, i)->is_constant) return false;
  }
  if (!wick_constant_number(wick_node_arg(graph, node, WICK_Q_SCALE), &found->scale) ||
      !wick_constant_number(wick_node_arg(graph, node, WICK_Q_ZERO_POINT), &found->zero))
    return false;
  found->dtype = dtype;
  found->lowest = (dtype == WICK_INT8 ? INT8_MIN : 0) - found->zero;
  found->highest = found->lowest + UINT8_MAX;
  found->own_zero = wick_level_dtype(graph) == WICK_INT16 ? 0 : -found->lowest;
  return found->lowest <= 0 && found->highest >= 0;
}

static wick_edge *add_recode(wick_graph *graph, wick_edge *x, const coding *coding, bool to_file) {
  wick_level_step step = {.x_zero = to_file ? coding->own_zero : coding->zero,
                          .scale = 1,
                          .min = coding->lowest,
                          .max = coding->highest,
                          .y_zero = to_file ? coding->zero : coding->own_zero};
  wick_dtype dtype = to_file ? coding->dtype : wick_level_dtype(graph);
  const wick_node *inner = wick_made_by(graph, x, &wick_op_recode);
  if (inner && !to_file) {
    wick_level_step first = wick_node_level_step(graph, inner);
    wick_edge *source = wick_node_arg(graph, inner, WICK_STEP_X);
    if (wick_edge_tensor(source)->dtype == dtype && first.x_zero == step.y_zero &&
        first.y_zero == step.x_zero)
      return source;
  }
  return wick_add_level_step(graph, &wick_op_recode, x, NULL, &step, dtype);
}

static wick_edge *lower_quantize(wick_graph *graph, const wick_node *node) {
  wick_edge *input = wick_node_arg(graph, node, WICK_Q_INPUT);
  wick_call call = wick_node_call(graph, node);
  wick_quantization how;
  coding coding;
  if (!read_coding(graph, node, wick_node_out(graph, node, 0), input, &coding) ||
      wick_quantization_read(&call, &how) != WICK_OK)
    return NULL;
  wick_level_step step = {.scale = (float)(1 / coding.scale),
                          .min = (double)how.min - coding.zero,
                          .max = (double)how.max - coding.zero,
                          .y_zero = coding.own_zero,
                          .y_file_zero = coding.zero};
  if (node->step.op == &wick_op_xnnpack_quantize) step.xnnpack_scale = coding.scale;
  return add_recode(graph, wick_add_quantize(graph, input, step), &coding, true);
}

wick_edge *wick_levels_of(wick_graph *graph, const wick_edge *real, wick_level_step *dequantize) {
  const wick_node *node = wick_made_by(graph, real, &wick_op_from_levels);
  if (node) {
    *dequantize = wick_node_level_step(graph, node);
    return wick_node_arg(graph, node, WICK_STEP_X);
  }
  node = wick_made_by(graph, real, &wick_op_dequantize);
  wick_edge *input = node ? wick_node_arg(graph, node, WICK_Q_INPUT) : NULL;
  coding coding;
  if (!node || !read_coding(graph, node, input, real, &coding)) return NULL;
  *dequantize = (wick_level_step){.x_zero = coding.own_zero,
                                  .scale = (float)coding.scale,
                                  .min = -INFINITY,
                                  .max = INFINITY,
                                  .lowest = coding.lowest,
                                  .highest = coding.highest,
                                  .x_file_zero = coding.zero};
  return add_recode(graph, input, &coding, false);
}

static wick_edge *lower_dequantize(wick_graph *graph, const wick_node *node) {
  wick_level_step step;
  wick_edge *levels = wick_levels_of(graph, wick_node_out(graph, node, 0), &step);
  if (!levels) return NULL;
  return wick_add_level_step(graph, &wick_op_from_levels, levels, NULL, &step, WICK_FLOAT32);
}

// A recode to the file's dtype moves down, and so does a dequantize.
static wick_edge *sink(wick_graph *graph, const wick_node *selector) {
  const wick_op *op = wick_level_selector(graph, selector);
  if (!op) return NULL;
  const wick_edge *input = wick_node_arg(graph, selector, 0);
  const wick_node *node = wick_made_by(graph, input, &wick_op_from_levels);
  if (!node) node = wick_made_by(graph, input, &wick_op_recode);
  if (!node) return NULL;
  wick_level_step step = wick_node_level_step(graph, node);
  wick_edge *selected =
      wick_repeat_as(graph, selector, op, wick_node_arg(graph, node, WICK_STEP_X));
  return wick_add_level_step(graph, node->step.op, selected, NULL, &step,
                             wick_edge_tensor(input)->dtype);
}

void wick_lower_quantization(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  const wick_op *op = node->step.op;
  bool quantizes = op == &wick_op_quantize || op == &wick_op_xnnpack_quantize;
  bool is_coding = quantizes || op == &wick_op_dequantize;
  if (is_coding && wick_node_arg(graph, node, WICK_Q_INPUT)->is_constant) return;
  wick_edge *lowered = quantizes                   ? lower_quantize(graph, node)
                       : op == &wick_op_dequantize ? lower_dequantize(graph, node)
                                                   : sink(graph, node);
  wick_graph_replace(graph, wick_node_out(graph, node, 0), lowered);
}
