// Linear blockwise layers over the last dimension: one, or several of one input. An input that is
// quantized comes from wick::quantize_rows.
#include "backends/cpu/layers/blockwise_gemm.h"
#include "ops/ops.h"

static wick_blockwise_gemm linear_product(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_blockwise_gemm product = {.call = call,
                                 .count = call->step->outs.count,
                                 .rows = wick_numel(input) / wick_max(wick_size(input, -1), 1),
                                 .a = input->data};
  for (int i = 0, first = 0; i < product.count; i++, first += WICK_BLOCKWISE_LINEAR_ARGS)
    product.layers[i] = wick_blockwise_layer_of(call, first, first + WICK_LAYER_LINEAR_ARGS);
  return product;
}

static wick_status blockwise_linear_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_blockwise_gemm product = linear_product(call);
  for (int i = 0; i < product.count; i++) {
    wick_blockwise_layer *layer = &product.layers[i];
    wick_tensor *out = wick_out(call, i), unpacked = {.sizes = {layer->columns, layer->depth}};
    *out = *input;
    out->dtype = WICK_FLOAT32;
    out->sizes[out->rank - 1] = layer->columns;
    wick_tensor_lay_out(out, NULL);
    layer->common.weight = &unpacked;
    WICK_TRY(wick_layer_check(&layer->common,
                              layer->item_size ? layer->depth : wick_size(input, -1), out));
  }
  return WICK_OK;
}

// Packs the layers if `packed` is not NULL, and gives their size.
static int64_t pack_layers(const wick_call *call, char *packed) {
  wick_blockwise_gemm product = linear_product(call);
  int64_t bytes = 0;
  for (int i = 0; i < product.count; i++) {
    if (packed) wick_blockwise_pack_layer(&product.layers[i], packed + bytes);
    bytes += wick_blockwise_packed_size(&product.layers[i]);
  }
  return bytes;
}

static int64_t blockwise_linear_packed_size(const wick_call *call) {
  return pack_layers(call, NULL);
}
static void blockwise_linear_pack(const wick_call *call, void *packed) {
  pack_layers(call, packed);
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

#define BLOCKWISE_PACKED \
  (WICK_LAYER_PACKED | 1u << (WICK_LAYER_LINEAR_ARGS + WICK_BLOCKWISE_SCALES))
#define BLOCKWISE_LINEAR                                                               \
  .layouts = "C---C", .shape = blockwise_linear_shape,                                 \
  .packed_size = blockwise_linear_packed_size, .pack = blockwise_linear_pack,          \
  .scratch_size = blockwise_linear_scratch, .multiplies = blockwise_linear_multiplies, \
  .run = blockwise_linear_run

const wick_op wick_op_blockwise_linear = {.names = {"wick::blockwise_linear"},
                                          .signature = WICK_LINEAR_SIGNATURE "TL",
                                          .packed_args = BLOCKWISE_PACKED,
                                          .overwrites = 1 << WICK_LAYER_RESIDUAL,
                                          BLOCKWISE_LINEAR};

// It has a set of arguments and an output for each layer, and no residuals.
const wick_op wick_op_blockwise_linears = {
    .names = {"wick::blockwise_linears"},
    .packed_args = BLOCKWISE_PACKED *
                   (1u | 1u << WICK_BLOCKWISE_LINEAR_ARGS | 1u << 2 * WICK_BLOCKWISE_LINEAR_ARGS),
    BLOCKWISE_LINEAR};
