// Linear lowbit layers over the last dimension: one, or several of one input. An input that is
// quantized comes from wick::quantize_rows.
#include "backends/cpu/layers/blockwise_gemm.h"
#include "ops/ops.h"

static wick_lowbit_product linear_product(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_lowbit_product product = {.call = call,
                                 .count = call->step->outs.count,
                                 .rows = wick_numel(input) / wick_max(wick_size(input, -1), 1),
                                 .a = input->data};
  for (int i = 0, first = 0; i < product.count; i++, first += WICK_LOWBIT_LINEAR_ARGS)
    product.layers[i] = wick_lowbit_layer_of(call, first, first + WICK_LAYER_LINEAR_ARGS);
  return product;
}

static wick_status lowbit_linear_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_lowbit_product product = linear_product(call);
  for (int i = 0; i < product.count; i++) {
    wick_lowbit_layer *layer = &product.layers[i];
    wick_tensor *out = wick_out(call, i), unpacked = {.sizes = {layer->columns, layer->depth}};
    *out = *input;
    out->dtype = WICK_FLOAT32;
    out->sizes[out->rank - 1] = layer->columns;
    wick_tensor_lay_out(out, NULL);
    layer->common.weight = &unpacked;
    WICK_TRY(wick_layer_check(&layer->common,
                              layer->level_size ? layer->depth : wick_size(input, -1), out));
  }
  return WICK_OK;
}

// Packs the layers if `packed` is not NULL, and gives their size.
static int64_t pack_layers(const wick_call *call, char *packed) {
  wick_lowbit_product product = linear_product(call);
  int64_t bytes = 0;
  for (int i = 0; i < product.count; i++) {
    if (packed) wick_lowbit_pack_layer(&product.layers[i], packed + bytes);
    bytes += wick_lowbit_packed_size(&product.layers[i]);
  }
  return bytes;
}

static int64_t lowbit_linear_packed_size(const wick_call *call) { return pack_layers(call, NULL); }
static void lowbit_linear_pack(const wick_call *call, void *packed) { pack_layers(call, packed); }

static int64_t lowbit_linear_scratch(const wick_call *call) {
  wick_lowbit_product product = linear_product(call);
  return wick_lowbit_scratch_size(&product);
}

static int64_t lowbit_linear_multiplies(const wick_call *call) {
  int64_t results = 0;
  for (int i = 0; i < call->step->outs.count; i++) results += wick_numel(wick_out(call, i));
  return wick_size_mul(results, linear_product(call).layers[0].depth);
}

static wick_status lowbit_linear_run(const wick_call *call) {
  wick_lowbit_product product = linear_product(call);
  wick_lowbit_run(&product);
  return WICK_OK;
}

#define LOWBIT_PACKED (WICK_LAYER_PACKED | 1u << (WICK_LAYER_LINEAR_ARGS + WICK_LOWBIT_SCALES))
#define LOWBIT_LINEAR                                                                         \
  .layouts = "C---C", .shape = lowbit_linear_shape, .packed_size = lowbit_linear_packed_size, \
  .pack = lowbit_linear_pack, .scratch_size = lowbit_linear_scratch,                          \
  .multiplies = lowbit_linear_multiplies, .run = lowbit_linear_run

const wick_op wick_op_lowbit_linear = {.names = {"wick::lowbit_linear"},
                                       .signature = WICK_LINEAR_SIGNATURE "TL",
                                       .packed_args = LOWBIT_PACKED,
                                       .overwrites = 1 << WICK_LAYER_RESIDUAL,
                                       LOWBIT_LINEAR};

// It has a set of arguments and an output for each layer, and no residuals.
const wick_op wick_op_lowbit_linears = {
    .names = {"wick::lowbit_linears"},
    .packed_args =
        LOWBIT_PACKED * (1u | 1u << WICK_LOWBIT_LINEAR_ARGS | 1u << 2 * WICK_LOWBIT_LINEAR_ARGS),
    LOWBIT_LINEAR};
