// XNNPACK blobs that ExecuTorch's exporter has written wrongly, in ways that the file shows.
#include "import/xnnpack/delegate.h"

#include <math.h>
#include <string.h>

#include "formats/xnn.h"

// A half-precision model's scales are written as they are, but declared as float32.
static bool has_half_scales(const wick_import *import, const wick_xnn *xnn) {
  for (size_t i = 0; i < xnn->value_count; i++) {
    const wick_xnn_quantization *how = &xnn->values[i].quantization;
    if (how->scheme == WICK_XNN_PER_CHANNEL && how->scales.sizes[0] > 0 &&
        wick_import_bytes(import, how->scale_data).size == 2 * (uint64_t)how->scales.sizes[0])
      return true;
  }
  return false;
}

static bool is_stored_column(const wick_pte_method *method, int32_t index) {
  if (index < 0 || method->values[index].kind != WICK_PTE_TENSOR) return false;
  const wick_pte_tensor *declared = method->values[index].tensor;
  return (declared->tensor.data || declared->external_name) && declared->tensor.rank == 2 &&
         declared->tensor.sizes[1] == 1;
}

static bool ignores_a_column(const wick_pte_method *method, wick_pte_indices args,
                             const wick_xnn *xnn) {
  int64_t ignored = 0;
  for (size_t i = 0; i < args.count; i++) ignored += is_stored_column(method, args.at[i]);
  for (const wick_xnn_value *value = xnn->values; value < xnn->values + xnn->value_count; value++) {
    if (value->is_input && value->argument < args.count)
      ignored -= is_stored_column(method, args.at[value->argument]);
  }
  return ignored > 0;
}

// Symmetric quantization takes the largest weight to an end of int8's range.
static bool holds_int8_values(const wick_import *import, const wick_xnn_value *weight) {
  if (!weight->is_constant || weight->tensor.dtype != WICK_FLOAT32) return false;
  wick_bytes bytes = wick_import_bytes(import, weight->data);
  bool reaches_end = false;
  for (size_t at = 0; at + sizeof(float) <= bytes.size; at += sizeof(float)) {
    float value;
    memcpy(&value, bytes.data + at, sizeof value);
    if (value != truncf(value) || value < INT8_MIN || value > INT8_MAX) return false;
    reaches_end |= fabsf(value) >= INT8_MAX;
  }
  return reaches_end;
}

// Of torchao's `x @ weight.float().T * scales + bias` only the product is kept. The scales are
// still passed to the blob, which tells it from a layer whose weights are whole numbers.
static bool has_lost_scales(const wick_import *import, const wick_pte_method *method,
                            wick_pte_indices args, const wick_xnn *xnn) {
  if (!ignores_a_column(method, args, xnn)) return false;
  for (const wick_xnn_node *node = xnn->nodes; node < xnn->nodes + xnn->node_count; node++) {
    if (node->kind == WICK_XNN_FullyConnected && node->inputs[2] < 0 &&
        holds_int8_values(import, &xnn->values[node->inputs[1]]))
      return true;
  }
  return false;
}

const wick_exporter_fault *wick_xnnpack_find_fault(const wick_import *import,
                                                   const wick_pte_method *method,
                                                   const wick_blob *blob, wick_pte_indices args) {
  static const wick_exporter_fault half_scales = {
      "the exporter wrote its per-channel scales in half precision, where XNNPACK has float32",
      "quantize the model and export it in float32"};
  static const wick_exporter_fault lost_scales = {
      "the exporter dropped the scales of its Int8WeightOnlyConfig layers from the XNNPACK blob",
      "export it with no partitioner"};
  if (has_half_scales(import, blob->graph)) return &half_scales;
  return has_lost_scales(import, method, args, blob->graph) ? &lost_scales : NULL;
}
