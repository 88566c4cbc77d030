// Tensors that are quantized to 8 bits with constant parameters become uint8, whichever dtype the
// file gives them. Each quantize and dequantize gets a recode on its integer side; dequantizes and
// recodes sink through views and max pooling, and recodes that meet cancel.
#include <math.h>

#include "ops/quantized/quantization.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

typedef struct coding {
  wick_dtype file_dtype;
  double scale;
  int32_t file_zero, zero;  // the zero point in that dtype, and in uint8
} coding;

static bool read_coding(const wick_graph *graph, const wick_node *node,
                        const wick_ir_value *integers, const wick_ir_value *reals, coding *found) {
  wick_dtype dtype = wick_ir_tensor(integers)->dtype;
  if ((dtype != WICK_INT8 && dtype != WICK_UINT8) || !wick_is_f32(reals)) return false;
  if (!wick_has_constant_options(graph, node)) return false;
  double zero = 0;
  if (!wick_constant_number(wick_node_arg(graph, node, WICK_Q_SCALE), &found->scale) ||
      !wick_constant_number(wick_node_arg(graph, node, WICK_Q_ZERO_POINT), &zero))
    return false;
  int32_t lowest = dtype == WICK_INT8 ? INT8_MIN : 0;
  if (zero != rint(zero) || zero < lowest || zero > lowest + UINT8_MAX) return false;
  found->file_dtype = dtype;
  found->file_zero = (int32_t)zero;
  found->zero = found->file_zero - lowest;
  return true;
}

static wick_ir_value *add_recode(wick_graph *graph, wick_ir_value *x, const coding *coding,
                                 bool to_file) {
  const wick_node *inner = wick_made_by(graph, x, &wick_op_recode);
  if (inner && !to_file && wick_q8_of(inner)->params.y_zero == coding->file_zero)
    return wick_node_arg(graph, inner, WICK_Q8_X);
  wick_q8_attributes recode = {.params = {.x_zero = to_file ? coding->zero : coding->file_zero,
                                          .y_zero = to_file ? coding->file_zero : coding->zero,
                                          .scale = 1,
                                          .min = (float)-coding->zero,
                                          .max = (float)(UINT8_MAX - coding->zero)}};
  return wick_add_q8(graph, &wick_op_recode, x, NULL, &recode,
                     to_file ? coding->file_dtype : WICK_UINT8);
}

static wick_ir_value *lower_quantize(wick_graph *graph, const wick_node *node) {
  wick_ir_value *input = wick_node_arg(graph, node, WICK_Q_INPUT);
  wick_call call = wick_node_call(graph, node);
  wick_quantization how;
  coding coding;
  if (!read_coding(graph, node, wick_node_out(graph, node, 0), input, &coding) ||
      wick_quantization_read(&call, &how) != WICK_OK)
    return NULL;
  wick_q8_attributes quantize = {.params = {.y_zero = coding.zero,
                                            .scale = (float)(1 / coding.scale),
                                            .min = (float)(how.min - coding.file_zero),
                                            .max = (float)(how.max - coding.file_zero)},
                                 .y_file_zero = coding.file_zero};
  if (node->step.op == &wick_op_xnnpack_quantize) quantize.xnnpack_scale = (float)coding.scale;
  return add_recode(graph, wick_add_quantize(graph, input, quantize), &coding, true);
}

wick_ir_value *wick_q8_source(wick_graph *graph, const wick_ir_value *real,
                              wick_q8_attributes *dequantize) {
  const wick_node *node = wick_made_by(graph, real, &wick_op_q8_dequantize);
  if (node) {
    *dequantize = *wick_q8_of(node);
    return wick_node_arg(graph, node, WICK_Q8_X);
  }
  node = wick_made_by(graph, real, &wick_op_dequantize);
  wick_ir_value *input = node ? wick_node_arg(graph, node, WICK_Q_INPUT) : NULL;
  coding coding;
  if (!node || !read_coding(graph, node, input, real, &coding)) return NULL;
  *dequantize = (wick_q8_attributes){.params = {.x_zero = coding.zero,
                                                .scale = (float)coding.scale,
                                                .min = -INFINITY,
                                                .max = INFINITY},
                                     .x_file_zero = coding.file_zero};
  return add_recode(graph, input, &coding, false);
}

static wick_ir_value *lower_dequantize(wick_graph *graph, const wick_node *node) {
  wick_q8_attributes dequantize;
  wick_ir_value *quantized = wick_q8_source(graph, wick_node_out(graph, node, 0), &dequantize);
  if (!quantized) return NULL;
  return wick_add_q8(graph, &wick_op_q8_dequantize, quantized, NULL, &dequantize, WICK_FLOAT32);
}

// A recode to the file's dtype moves down, and so does a dequantize.
static wick_ir_value *sink(wick_graph *graph, const wick_node *selector) {
  const wick_op *op = wick_q8_selector(graph, selector);
  if (!op) return NULL;
  const wick_ir_value *input = wick_node_arg(graph, selector, 0);
  const wick_node *node = wick_made_by(graph, input, &wick_op_q8_dequantize);
  if (!node) node = wick_made_by(graph, input, &wick_op_recode);
  if (!node) return NULL;
  wick_ir_value *selected =
      wick_repeat_as(graph, selector, op, wick_node_arg(graph, node, WICK_Q8_X));
  return wick_add_q8(graph, node->step.op, selected, NULL, wick_q8_of(node),
                     wick_ir_tensor(input)->dtype);
}

wick_ir_value *wick_lower_quantization(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  bool quantizes = op == &wick_op_quantize || op == &wick_op_xnnpack_quantize;
  bool is_coding = quantizes || op == &wick_op_dequantize;
  if (is_coding && wick_node_arg(graph, node, WICK_Q_INPUT)->is_constant) return NULL;
  return quantizes                   ? lower_quantize(graph, node)
         : op == &wick_op_dequantize ? lower_dequantize(graph, node)
                                     : sink(graph, node);
}
