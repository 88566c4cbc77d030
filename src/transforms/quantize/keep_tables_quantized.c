// An embedding of a dequantized table dequantizes only the rows that it reads.
#include "ops/quantized/quantization.h"
#include "transforms/quantize/blockwise.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

// Scales or zero points as [rows, groups].
static wick_ir_value *per_row(wick_graph *graph, const wick_ir_value *given, int64_t rows,
                              int64_t groups) {
  if (given->operand.kind == WICK_NONE) return wick_graph_none(graph);
  wick_tensor t = wick_as_tensor(&given->operand);
  if (!wick_tensor_is_contiguous(&t)) return NULL;
  int64_t step = wick_numel(&t) > 1;
  wick_ir_value *value = wick_graph_tensor(graph, &(wick_tensor){.data = t.data,
                                                                 .dtype = t.dtype,
                                                                 .rank = 2,
                                                                 .sizes = {rows, groups},
                                                                 .strides = {groups * step, step}});
  if (value) value->is_temporary = given->is_temporary || given->operand.kind != WICK_TENSOR;
  return value;
}

wick_ir_value *wick_keep_tables_quantized(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_embedding) return NULL;
  const wick_node *dequantize = wick_node_arg(graph, node, 0)->producer;
  if (!wick_dequantizes_weight(graph, dequantize) || !wick_has_constants_from(graph, dequantize, 0))
    return NULL;
  wick_ir_value *table = wick_node_arg(graph, dequantize, WICK_Q_INPUT);
  const wick_tensor *t = wick_ir_tensor(table);
  wick_call call = wick_node_call(graph, dequantize);
  wick_quantization how;
  if (t->rank != 2 || wick_numel(t) == 0 || wick_quantization_read(&call, &how) != WICK_OK ||
      (how.block[0] != 1 && wick_numel(&how.scales) != 1))
    return NULL;
  wick_ir_value *parameters[2];
  for (int i = 0; i < 2; i++) {
    const wick_ir_value *given = wick_node_arg(graph, dequantize, wick_scale_arg(dequantize) + i);
    parameters[i] = per_row(graph, given, t->sizes[0], t->sizes[1] / how.block[1]);
  }
  return WICK_ADD(graph, &wick_op_embedding_byte_as, table, parameters[0], parameters[1],
                  wick_graph_int(graph, how.min), wick_graph_int(graph, how.max),
                  wick_node_arg(graph, node, 1), wick_graph_int(graph, how.real));
}
