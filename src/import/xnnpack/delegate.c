#include "import/xnnpack/delegate.h"

#include "import/xnnpack/xnnpack.h"
#include "ir/build.h"

static bool is_stored(wick_stored stored) { return stored.bytes.size > 0 || stored.key; }

// `readers` has an entry for each of the blob's values.
static wick_status list_values(wick_reader *reader, const wick_xnn *xnn, const char *const *readers,
                               wick_blob *blob) {
  size_t weights = 0;
  for (const wick_xnn_value *value = xnn->values; value < xnn->values + xnn->value_count; value++)
    weights += is_stored(value->data) + is_stored(value->quantization.scale_data);
  WICK_READER_NEW(reader, blob->weights, wick_blob_weight, weights);
  WICK_READER_NEW(reader, blob->ports, wick_blob_port, xnn->value_count);
  for (size_t i = 0; i < xnn->value_count; i++) {
    const wick_xnn_value *value = &xnn->values[i];
    const wick_xnn_quantization *how = &value->quantization;
    if (value->is_input || value->is_output)
      blob->ports[blob->port_count++] =
          (wick_blob_port){value->argument, value->is_input, value->is_output};
    if (is_stored(value->data))
      blob->weights[blob->weight_count++] =
          (wick_blob_weight){value->data, &value->tensor, NULL, readers[i], how->is_4bit};
    if (is_stored(how->scale_data))
      blob->weights[blob->weight_count++] =
          (wick_blob_weight){how->scale_data, &how->scales, "scales", readers[i], false};
  }
  return WICK_OK;
}

wick_status wick_xnnpack_read(wick_reader *reader, wick_pte_delegate *source, wick_blob *blob) {
  wick_xnn *xnn = NULL;
  const char **readers = NULL;
  size_t counts[WICK_XNN_KIND_COUNT] = {0};
  WICK_READER_NEW(reader, xnn, wick_xnn, 1);
  WICK_TRY(wick_xnn_read(source->blob, reader->arena, xnn, reader->error));
  source->item_count = xnn->item_count;
  blob->graph = xnn;
  WICK_READER_NEW(reader, readers, const char *, xnn->value_count);
  for (size_t n = xnn->node_count; n-- > 0;) {
    const wick_xnn_node *node = &xnn->nodes[n];
    blob->operator_count += counts[node->kind]++ == 0;
    for (size_t i = 0; i < node->input_count; i++) {
      if (node->inputs[i] >= 0) readers[node->inputs[i]] = wick_xnn_name(node->kind);
    }
  }
  WICK_READER_NEW(reader, blob->operators, wick_blob_operator, blob->operator_count);
  wick_blob_operator *next = blob->operators;
  for (wick_xnn_kind kind = 0; kind < WICK_XNN_KIND_COUNT; kind++) {
    if (counts[kind])
      *next++ = (wick_blob_operator){wick_xnn_name(kind), counts[kind], wick_import_xnn_has(kind)};
  }
  return list_values(reader, xnn, readers, blob);
}

static wick_tensor in_memory_order(const wick_pte_tensor *declared) {
  wick_tensor permuted = declared->tensor;
  for (int d = 0; d < permuted.rank; d++)
    permuted.sizes[d] = declared->tensor.sizes[declared->order[d]];
  return permuted;
}

// A blob sees each tensor with its dimensions in memory order, and a 0-dim one with shape [1].
wick_status wick_xnnpack_import(wick_importer *self, const wick_blob *blob, wick_pte_indices args) {
  wick_graph *graph = self->graph;
  const wick_xnn *xnn = blob->graph;
  wick_ir_value **ir_values = wick_graph_new(graph, xnn->value_count, sizeof(wick_ir_value *));
  if (!ir_values) return graph->status;
  for (size_t i = 0; i < xnn->value_count; i++) {
    const wick_xnn_value *value = &xnn->values[i];
    if (!value->is_input) continue;
    int32_t index = args.at[value->argument];
    const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
    ir_values[i] = wick_graph_permute(graph, wick_import_read(self, index), declared->order);
    if (!declared->is_dynamic && wick_numel(&declared->tensor) == wick_numel(&value->tensor))
      ir_values[i] = wick_graph_reshape(graph, ir_values[i], &value->tensor);
  }
  WICK_TRY(graph->status);
  WICK_TRY(wick_import_xnn(self->flow->import, xnn, graph, ir_values));
  for (size_t i = 0; i < xnn->value_count; i++) {
    if (!xnn->values[i].is_output) continue;
    if (!ir_values[i])
      return WICK_FAIL_DAMAGED(graph->error, "instruction %d leaves an output unwritten",
                               (int)graph->instruction);
    int32_t index = args.at[xnn->values[i].argument];
    const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
    wick_tensor shape = in_memory_order(declared);
    bool keeps_shape = declared->is_dynamic && wick_ir_tensor(ir_values[i])->rank == shape.rank;
    wick_ir_value *out =
        keeps_shape ? ir_values[i] : wick_graph_reshape(graph, ir_values[i], &shape);
    WICK_TRY(wick_import_write(self, index, wick_graph_unpermute(graph, out, declared->order)));
  }
  return WICK_OK;
}
