// Linear layers with packed weights, over the last dimension: one, or several of one input, such
// as the projections to queries, keys and values, which then run as one product.
#include "backends/cpu/layers/gemm.h"
#include "ops/ops.h"

static wick_layer layer_at(const wick_call *call, int index) {
  return wick_linear_layer(call, index * WICK_LAYER_LINEAR_ARGS);
}

static wick_status linear_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = layer_at(call, i);
    wick_tensor *out = wick_out(call, i);
    *out = *input;
    out->dtype = wick_layer_output_dtype(&layer);
    out->sizes[out->rank - 1] = layer.weight->sizes[0];
    wick_tensor_lay_out(out, NULL);
    WICK_TRY(wick_layer_check(&layer, wick_size(input, -1), out));
  }
  return WICK_OK;
}

// In words, for the layers before `index`.
static int64_t packed_offset(const wick_call *call, int index) {
  int64_t floats = 0;
  for (int i = 0; i < index; i++) {
    wick_layer layer = layer_at(call, i);
    floats += wick_gemm_packed_size(&layer);
  }
  return floats;
}

static int64_t linear_packed_size(const wick_call *call) {
  return packed_offset(call, call->step->outs.count) * (int64_t)sizeof(float);
}

static void linear_pack(const wick_call *call, void *packed) {
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = layer_at(call, i);
    wick_gemm_pack(&layer, (float *)packed + packed_offset(call, i));
  }
}

static int64_t row_count(const wick_call *call) {
  return wick_numel(wick_out(call, 0)) / wick_size(wick_out(call, 0), -1);
}

static int64_t linear_multiplies(const wick_call *call) {
  int64_t total = 0;
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = layer_at(call, i);
    total += wick_layer_multiplies(&layer, row_count(call));
  }
  return total;
}

static wick_status linear_run(const wick_call *call) {
  wick_layer_gemm products[WICK_MOST_LINEARS];
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = layer_at(call, i);
    products[i] = wick_linear_gemm(
        &layer, (const float *)call->step->packed + packed_offset(call, i), row_count(call),
        wick_arg_tensor(call, WICK_LAYER_INPUT)->data, wick_out(call, i)->data);
  }
  wick_layer_gemms_run(call, products, call->step->outs.count);
  return WICK_OK;
}

#define LINEAR                                                                  \
  .layouts = "C---C", .shape = linear_shape, .packed_size = linear_packed_size, \
  .pack = linear_pack, .multiplies = linear_multiplies, .run = linear_run

const wick_op wick_op_packed_linear = {.names = {"wick::linear"},
                                       .signature = WICK_LINEAR_SIGNATURE,
                                       WICK_LAYER_FIELDS,
                                       .writes_early = wick_gemm_writes_early,
                                       LINEAR};

// It has a set of arguments and an output for each layer, and no residuals.
const wick_op wick_op_packed_linears = {
    .names = {"wick::linears"},
    .packed_args =
        WICK_LAYER_PACKED * (1u | 1u << WICK_LAYER_LINEAR_ARGS | 1u << 2 * WICK_LAYER_LINEAR_ARGS),
    LINEAR};
