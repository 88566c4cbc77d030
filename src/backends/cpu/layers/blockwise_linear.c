// Linear blockwise layers over the last dimension: one, or several of one input. An input that is
// quantized comes from wick::quantize_rows.
#include "backends/cpu/layers/blockwise_gemm.h"
#include "backends/cpu/layers/quantize_rows.h"

static void widen_rows(const wick_blockwise_gemm *gemm, int64_t row, int64_t rows, float *room,
                       char *to, int64_t stride) {
  (void)room;
  const wick_tensor *input = wick_arg_tensor(gemm->call, WICK_LAYER_INPUT);
  for (int64_t r = 0; r < rows; r++)
    wick_row_of_floats(gemm->call->cpu->isa, input, row + r, (void *)(to + r * stride));
}

static wick_blockwise_gemm linear_product(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_blockwise_gemm product = {.call = call,
                                 .count = call->step->outs.count,
                                 .rows = wick_numel(input) / wick_max(wick_size(input, -1), 1),
                                 .a = input->data};
  if (wick_is_half(input->dtype)) product.a = NULL, product.make_rows = widen_rows;
  for (int i = 0; i < product.count; i++) product.layers[i] = wick_blockwise_layer_of(call, i);
  return product;
}

static wick_status blockwise_linear_shape(const wick_call *call) {
  wick_blockwise_layer layer = wick_blockwise_layer_of(call, 0);
  return layer.item_size ? wick_layer_linear_shape_of(call, layer.depth)
                         : wick_layer_linear_shape(call);
}

static int64_t blockwise_linear_scratch(const wick_call *call) {
  wick_blockwise_gemm product = linear_product(call);
  return wick_blockwise_scratch_size(&product);
}

static int64_t blockwise_linear_multiplies(const wick_call *call) {
  int64_t results = 0;
  for (int i = 0; i < call->step->outs.count; i++) results += wick_numel(wick_out(call, i));
  return wick_size_mul(results, linear_product(call).layers[0].depth);
}

static wick_status blockwise_linear_run(const wick_call *call) {
  wick_blockwise_gemm product = linear_product(call);
  wick_blockwise_run(&product);
  return WICK_OK;
}

#define BLOCKWISE_LINEAR                                                                   \
  .layouts = WICK_LINEAR_LAYOUTS, .shape = blockwise_linear_shape, WICK_BLOCKWISE_PACKING, \
  .scratch_size = blockwise_linear_scratch, .multiplies = blockwise_linear_multiplies,     \
  .run = blockwise_linear_run

const wick_op wick_op_blockwise_linear = {
    .names = {"wick::blockwise_linear"}, WICK_SINGLE_LAYER, BLOCKWISE_LINEAR};

// Its layers have no residuals.
const wick_op wick_op_blockwise_linears = {
    .names = {"wick::blockwise_linears"}, WICK_LAYER_GROUP, BLOCKWISE_LINEAR};
