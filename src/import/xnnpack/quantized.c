#include "import/xnnpack/quantized.h"

#include "ir/build.h"
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

static wick_ir_value *refuse_value(wick_graph *graph, const wick_xnn_value *value,
                                   const char *cause) {
  wick_graph_note(graph, WICK_FAIL_DAMAGED(wick_graph_error(graph),
                                           "instruction %d (%s): a quantized value "
                                           "of shape %s %s",
                                           (int)graph->instruction, graph->name,
                                           wick_shape(&value->tensor).text, cause));
  return NULL;
}

static wick_ir_value *read_data(const wick_import *import, wick_graph *graph,
                                const wick_tensor *layout, wick_stored data) {
  if (!data.key) return wick_import_constant(graph, layout, data.bytes);
  const wick_named_entry *entry = wick_import_named(import, graph, data.key);
  return entry ? wick_import_constant(graph, layout, entry->bytes) : NULL;
}

wick_ir_value *wick_import_xnn_constant(const wick_import *import, wick_graph *graph,
                                        const wick_xnn_value *value) {
  const wick_tensor *whole = &value->tensor;
  if (!value->quantization.is_4bit) return read_data(import, graph, whole, value->data);
  if (whole->rank != 2) return refuse_value(graph, value, "has 4 bits, but is no matrix");
  wick_tensor packed = {
      .dtype = WICK_UINT8, .rank = 2, .sizes = {whole->sizes[0], (whole->sizes[1] + 1) / 2}};
  wick_tensor_lay_out(&packed, NULL);
  return WICK_ADD(graph, &wick_op_unpack_int4, read_data(import, graph, &packed, value->data),
                  wick_graph_int(graph, whole->sizes[1]));
}

// The arguments that name the integers: their least, their greatest and their dtype.
typedef struct integer_args {
  wick_ir_value *min, *max, *dtype;
} integer_args;

static integer_args integers_of(wick_graph *graph, wick_dtype dtype, bool is_4bit) {
  int64_t max = is_4bit ? 7 : (int64_t)wick_dtypes[dtype].largest;
  return (integer_args){wick_graph_int(graph, wick_dtypes[dtype].is_unsigned ? 0 : -max - 1),
                        wick_graph_int(graph, max), wick_graph_int(graph, dtype)};
}

// Quantizes slices over the last `dims` dimensions by their own ranges, as torchao does, and back.
// XNNPACK gives a scale no floor, and torchao only the least normal number.
static wick_ir_value *through_dynamic_int8(wick_graph *graph, wick_ir_value *ir_value,
                                           int32_t dims) {
  int64_t sizes[WICK_MAX_RANK];
  ir_value = wick_graph_cast(graph, ir_value, WICK_FLOAT32);
  if (!ir_value) return NULL;
  const wick_tensor *real = wick_ir_tensor(ir_value);
  for (int d = 0; d < real->rank; d++) sizes[d] = real->rank - d > dims ? 1 : WICK_WHOLE_DIM;
  wick_ir_value *block = wick_graph_ints(graph, sizes, (size_t)real->rank), *chosen[2] = {NULL};
  integer_args q = integers_of(graph, WICK_INT8, false);
  wick_ir_value *args[] = {
      ir_value,
      wick_graph_literal(graph, (wick_operand){.kind = WICK_STRING, .string = "ASYMMETRIC"}),
      block,
      q.dtype,
      q.min,
      q.max,
      wick_graph_none(graph),
      wick_graph_int(graph, WICK_FLOAT32),
      q.dtype,
      wick_graph_int(graph, false)};
  wick_graph_call(graph, &wick_op_choose_for_blocks, args, WICK_COUNT(args),
                  (const wick_dtype[]){WICK_FLOAT32, WICK_INT8}, 2, chosen);
  ir_value = WICK_ADD(graph, &wick_op_quantize_blocks, ir_value, block, chosen[0], chosen[1],
                      q.dtype, q.min, q.max);
  return WICK_ADD(graph, &wick_op_dequantize_blocks, ir_value, block, chosen[0], chosen[1], q.dtype,
                  q.min, q.max, wick_graph_int(graph, WICK_FLOAT32));
}

wick_ir_value *wick_import_dequantize(const wick_import *import, wick_graph *graph,
                                      const wick_xnn_value *value, wick_ir_value *ir_value) {
  const wick_xnn_quantization *how = &value->quantization;
  if (!ir_value || how->scheme == WICK_XNN_UNQUANTIZED) return ir_value;
  if (how->scheme == WICK_XNN_DYNAMIC)
    return through_dynamic_int8(graph, ir_value, how->dynamic_dims);
  integer_args q = integers_of(graph, value->tensor.dtype, how->is_4bit);
  wick_ir_value *none = wick_graph_none(graph);
  if (how->scheme == WICK_XNN_PER_TENSOR) {
    return WICK_ADD(graph, &wick_op_dequantize, ir_value, wick_graph_real(graph, how->scale),
                    wick_graph_int(graph, how->zero_point), q.min, q.max, q.dtype, none);
  }
  wick_ir_value *scales = read_data(import, graph, &how->scales, how->scale_data);
  if (how->scheme == WICK_XNN_PER_CHANNEL) {
    return WICK_ADD(graph, &wick_op_dequantize_channels, ir_value, scales, none,
                    wick_graph_int(graph, how->channel_dim), q.min, q.max, q.dtype, none);
  }
  if (how->channel_dim != 0) return refuse_value(graph, value, "has groups, but not in its rows");
  return WICK_ADD(graph, &wick_op_dequantize_blocks, ir_value, WICK_INTS(graph, 1, how->group_size),
                  scales, none, q.dtype, q.min, q.max, wick_graph_int(graph, WICK_FLOAT32));
}

// The other nodes copy integers or go through floats, and so round as PyTorch does.
static bool has_own_rounding(const wick_xnn *xnn, const wick_xnn_node *node) {
  switch (node->kind) {
    case WICK_XNN_Add:
    case WICK_XNN_BatchMatrixMultiply:
    case WICK_XNN_Conv2d:
    case WICK_XNN_ConvTranspose2d:
    case WICK_XNN_DepthwiseConv2d:
    case WICK_XNN_FullyConnected:
    case WICK_XNN_GlobalAvgPooling2d:
    case WICK_XNN_Multiply:
    case WICK_XNN_Subtract:
      return node->inputs[0] >= 0 &&
             xnn->values[node->inputs[0]].quantization.scheme == WICK_XNN_PER_TENSOR;
    default: return false;
  }
}

wick_ir_value *wick_import_quantize(wick_graph *graph, const wick_xnn *xnn,
                                    const wick_xnn_node *node, wick_ir_value *ir_value) {
  const wick_xnn_value *value = &xnn->values[node->outputs[0]];
  const wick_xnn_quantization *how = &value->quantization;
  if (how->scheme == WICK_XNN_UNQUANTIZED || how->scheme == WICK_XNN_DYNAMIC)
    return wick_graph_cast(graph, ir_value, value->tensor.dtype);
  if (how->scheme != WICK_XNN_PER_TENSOR)
    return refuse_value(graph, value, "is computed, but has more than one scale");
  integer_args q = integers_of(graph, value->tensor.dtype, false);
  const wick_op *op = has_own_rounding(xnn, node) ? &wick_op_xnnpack_quantize : &wick_op_quantize;
  return WICK_ADD(graph, op, ir_value, wick_graph_real(graph, how->scale),
                  wick_graph_int(graph, how->zero_point), q.min, q.max, q.dtype);
}
