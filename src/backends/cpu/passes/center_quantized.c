// Where the CPU's int8 GEMM reads int16, as on AVX2 without VNNI, each quantized tensor is
// centered: it becomes int16, less its zero point. No node is added, and no real number changes.
//
// The nodes that compute know the zero points of what they read. Views, pads and concatenations do
// not, so the pass goes backwards and hands each zero point from a reader to the producer.
#include "backends/cpu/passes/passes.h"
#include "kernels/gemm/int8.h"
#include "transforms/quantize/q8.h"

typedef struct centering {
  bool is_centered;
  uint8_t zero;  // that it had
} centering;

// `found` has an item for each value. A constant is copied.
static wick_ir_value *center(wick_graph *graph, centering *found, wick_ir_value *value,
                             int32_t zero) {
  if (value->operand.kind == WICK_LIST) {
    wick_ids items = value->operand.items;
    wick_ir_value **parts = wick_graph_new(graph, (size_t)items.count, sizeof(wick_ir_value *));
    for (int i = 0; parts && i < items.count; i++)
      parts[i] = center(graph, found, wick_graph_value(graph, items.at[i]), zero);
    return wick_graph_list(graph, parts, (size_t)items.count);
  }
  if (value->operand.kind != WICK_TENSOR) return value;
  if (value->is_constant) return wick_add_centered(graph, value, zero);
  found[value->id] = (centering){true, (uint8_t)zero};
  value->operand.tensor->dtype = WICK_INT16;
  return value;
}

static void center_arg(wick_graph *graph, centering *found, wick_node *node, int arg,
                       int32_t zero) {
  wick_graph_set_arg(graph, node, arg, center(graph, found, wick_node_arg(graph, node, arg), zero));
}

static void center_layer(wick_graph *graph, centering *found, wick_node *node) {
  wick_layer_params *params = wick_node_attributes(node);
  if (!wick_is_integer_layer(params)) return;
  center_arg(graph, found, node, WICK_LAYER_INPUT, params->input_zero);
  params->types.input = WICK_INT16;
  params->input_zero = 0;
  if (params->types.output == WICK_FLOAT32) return;
  center_arg(graph, found, node, WICK_LAYER_RESIDUAL, params->epilogue.addend_zero);
  params->types.output = WICK_INT16;
  params->epilogue.y_zero = params->epilogue.addend_zero = 0;
}

static void center_node(wick_graph *graph, centering *found, wick_node *node) {
  const wick_op *op = node->step.op;
  centering out = found[wick_node_out(graph, node, 0)->id];
  bool reads_two = op == &wick_op_q8_add || op == &wick_op_q8_mul || op == &wick_op_q8_matmul;
  if (op == &wick_op_q8_quantize || (op == &wick_op_recode && out.is_centered)) {
    ((wick_q8_attributes *)wick_node_attributes(node))->params.y_zero = 0;
  } else if (reads_two || op == &wick_op_q8_dequantize || op == &wick_op_recode ||
             op == &wick_op_rescale || op == &wick_op_rescale_channels ||
             op == &wick_op_q8_avg_pool || op == &wick_op_q8_adaptive_avg_pool ||
             op == &wick_op_q8_upsample_bilinear) {
    wick_requantization *params = &((wick_q8_attributes *)wick_node_attributes(node))->params;
    center_arg(graph, found, node, WICK_Q8_X, params->x_zero);
    if (reads_two) center_arg(graph, found, node, WICK_Q8_ADDEND, params->addend_zero);
    params->x_zero = params->addend_zero = 0;
    if (out.is_centered) params->y_zero = 0;
  } else if (op == &wick_op_lookup) {
    const wick_lookup_attributes *table = node->step.attributes;
    center_arg(graph, found, node, WICK_Q8_X, table->x_zero);
  } else if (wick_is_layer(node)) {
    center_layer(graph, found, node);
  } else if (out.is_centered) {
    center_arg(graph, found, node, 0, out.zero);
    if (op != &wick_op_pad) return;
    int64_t fill = wick_node_arg(graph, node, 2)->operand.integer;
    wick_graph_set_arg(graph, node, 2, wick_graph_int(graph, fill - out.zero));
  }
}

wick_status wick_center_quantized(wick_graph *graph) {
  if (wick_int8_kernels[graph->cpu->dot]->dtype != WICK_INT16) return WICK_OK;
  WICK_TRY(wick_graph_sweep(graph, NULL, true));  // so that each node has a reader
  centering *found = wick_graph_new(graph, (size_t)graph->value_count, sizeof *found);
  for (wick_node *node = graph->last, *previous = NULL; node && graph->status == WICK_OK;
       node = previous) {
    previous = node->previous;
    graph->cursor = node;
    center_node(graph, found, node);
  }
  graph->cursor = NULL;
  return graph->status;
}
