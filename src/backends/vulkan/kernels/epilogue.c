#include "backends/vulkan/kernels/epilogue.h"

enum { OUTPUT_DTYPE = 44, FUNCTION, HAS_CHANNELS, STORES_QUADS };

typedef struct channel_quad {
  float scales[4], biases[4], slopes[4];
} channel_quad;

wick_vk_range wick_vk_pack_channels(const wick_layer *layer) {
  wick_gpu_model *model = layer->call->cpu->gpu;
  const wick_activation *activation = &layer->activation;
  int64_t count = layer->weight->sizes[0];
  int64_t bytes = wick_ceil_div(count, 4) * (int64_t)sizeof(channel_quad);
  channel_quad *quads = wick_vk_begin_weights(model, bytes);
  for (int64_t i = 0; quads && i < count; i++) {
    quads[i / 4].scales[i % 4] = wick_layer_scale(layer, i);
    quads[i / 4].biases[i % 4] = wick_layer_bias(layer, i);
    quads[i / 4].slopes[i % 4] = activation->slopes ? activation->slopes[i] : activation->slope;
  }
  return wick_vk_end_weights(model, quads, bytes);
}

wick_vk_result wick_vk_layer_result(const wick_layer *layer, wick_vk_range channels) {
  int64_t columns = layer->weight->sizes[0];
  return (wick_vk_result){.y = wick_out(layer->call, 0),
                          .residual = layer->residual,
                          .columns = columns,
                          .y_row = columns,
                          .residual_row = columns,
                          .residual_column = 1,
                          .channels = channels,
                          .min = layer->activation.min,
                          .max = layer->activation.max,
                          .scale = 1,
                          .residual_scale = 1,
                          .function = layer->activation.function};
}

wick_vk_epilogue wick_vk_bind_epilogue(wick_vk_encoder *encoder, wick_vk_dispatch *dispatch,
                                       const wick_vk_result *result) {
  wick_vk_epilogue self = {.y = wick_vk_write(encoder, dispatch, 0, result->y),
                           .y_row = (int32_t)result->y_row,
                           .columns = (int32_t)result->columns,
                           .min = result->min,
                           .max = result->max,
                           .scale = result->scale,
                           .residual_scale = result->residual_scale};
  if (result->residual) {
    self.has_residual = true;
    self.residual = wick_vk_read(encoder, dispatch, 1, result->residual);
    self.residual_row = (int32_t)result->residual_row;
    self.residual_column = (int32_t)result->residual_column;
  }
  if (result->channels.bytes) wick_vk_bind(encoder, dispatch, 2, result->channels, false);
  uint32_t *constants = dispatch->pipeline.constants;
  constants[OUTPUT_DTYPE] = (uint32_t)result->y->dtype;
  constants[FUNCTION] = result->function;
  constants[HAS_CHANNELS] = result->channels.bytes > 0;
  constants[STORES_QUADS] =
      !result->has_odd_offsets && (!result->residual || self.residual_column == 1) &&
      (self.y | self.y_row | self.columns | self.residual | self.residual_row) % 4 == 0;
  return self;
}

wick_status wick_vk_layer_run(const wick_call *call) {
  return WICK_FAIL(call->error, WICK_UNSUPPORTED,
                   "the input of shape %s or the result of shape %s lies in a buffer past the "
                   "driver's limit; use smaller inputs, or the CPU",
                   wick_shape(wick_arg_tensor(call, WICK_LAYER_INPUT)).text,
                   wick_shape(wick_out(call, 0)).text);
}
