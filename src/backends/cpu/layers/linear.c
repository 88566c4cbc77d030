// Linear layers with packed weights, over the last dimension: one, or several of one input, such
// as the projections to queries, keys and values, which then run as one product.
#include "backends/cpu/layers/gemm.h"

static int64_t row_count(const wick_call *call) {
  return wick_numel(wick_out(call, 0)) / wick_size(wick_out(call, 0), -1);
}

static int64_t linear_multiplies(const wick_call *call) {
  int64_t total = 0;
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    total += wick_layer_multiplies(&layer, row_count(call));
  }
  return total;
}

static int64_t linear_scratch(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  return wick_gemm_rows_scratch(&layer, row_count(call), false);
}

static wick_status linear_run(const wick_call *call) {
  wick_layer_gemm products[WICK_MOST_LAYERS];
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    products[i] =
        wick_linear_gemm(&layer, wick_packed_layer(call->step, i), row_count(call),
                         wick_arg_tensor(call, WICK_LAYER_INPUT)->data, wick_out(call, i)->data);
  }
  wick_layer_gemms_run(call, products, call->step->outs.count);
  return WICK_OK;
}

#define LINEAR                                                                               \
  .layouts = WICK_LINEAR_LAYOUTS, .shape = wick_layer_linear_shape, WICK_GEMM_PACKING,       \
  .packs_each_layer = true, .scratch_size = linear_scratch, .multiplies = linear_multiplies, \
  .run = linear_run

const wick_op wick_op_packed_linear = {
    .names = {"wick::linear"}, WICK_SINGLE_LAYER, .writes_early = wick_gemm_writes_early, LINEAR};

// Its layers have no residuals.
const wick_op wick_op_packed_linears = {.names = {"wick::linears"}, WICK_LAYER_GROUP, LINEAR};
