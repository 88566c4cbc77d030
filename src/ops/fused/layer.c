#include "ops/fused/layer.h"

#include <math.h>

#include "kernels/gemm/epilogue.h"
#include "kernels/vector/cast.h"

wick_layer wick_layer_of(const wick_call *call, int index) {
  const wick_layer_params *params = (const wick_layer_params *)call->step->attributes + index;
  int first = index * WICK_LAYER_ARGS;
  const wick_tensor *slopes = wick_operand_tensor(wick_arg(call, first + WICK_LAYER_SLOPES));
  return (wick_layer){
      .call = call,
      .params = params,
      .weight = wick_arg_tensor(call, first + WICK_LAYER_WEIGHT),
      .bias = wick_operand_tensor(wick_arg(call, first + WICK_LAYER_BIAS)),
      .scale = wick_operand_tensor(wick_arg(call, first + WICK_LAYER_SCALE)),
      .residual = wick_operand_tensor(wick_arg(call, first + WICK_LAYER_RESIDUAL)),
      .block_scales = wick_operand_tensor(wick_arg(call, first + WICK_LAYER_BLOCK_SCALES)),
      .activation = {params->epilogue.min, params->epilogue.max, params->function, params->slope,
                     slopes ? slopes->data : NULL},
      .groups = params->groups,
      .is_integer = wick_is_integer_layer(params),
      .rounds = !wick_dtype_is_float(params->types.output)};
}

static float channel_value(const wick_tensor *t, int64_t channel, float absent) {
  return t ? ((const float *)t->data)[channel * t->strides[0]] : absent;
}

static bool has_starts(const wick_layer *layer) {
  return layer->bias && layer->bias->dtype == WICK_INT32;
}

int32_t wick_layer_start(const wick_layer *layer, int64_t channel) {
  const wick_tensor *bias = layer->bias;
  return has_starts(layer) ? ((const int32_t *)bias->data)[channel * bias->strides[0]] : 0;
}

float wick_layer_bias(const wick_layer *layer, int64_t channel) {
  return has_starts(layer) ? 0 : channel_value(layer->bias, channel, 0);
}

float wick_layer_scale(const wick_layer *layer, int64_t channel) {
  return channel_value(layer->scale, channel, 1);
}

wick_requantize wick_layer_epilogue(const wick_layer *layer) {
  const wick_layer_params *params = layer->params;
  return (wick_requantize){.x.dtype = params->types.sum,
                           .y.dtype = params->types.output,
                           .addend.dtype = params->types.output,
                           .params = params->epilogue,
                           .rounds = layer->rounds};
}

void wick_run_function(wick_isa isa, const wick_activation *activation, int64_t channel,
                       int64_t rows, int64_t columns, int64_t stride, float *y) {
  if (activation->function == WICK_UNARY_NONE) return;
  wick_activation function = wick_activation_from(*activation, channel);
  function.min = -INFINITY;
  function.max = INFINITY;
  wick_f32_activate[isa](&function, rows, columns, stride, y, y);
}

// A function is applied to the sums where they lie, so that the result is rounded once.
void wick_run_function_on(wick_isa isa, const wick_activation *activation, int64_t channel,
                          int64_t rows, int64_t columns, wick_typed_matrix y) {
  if (y.dtype == WICK_FLOAT32) {
    wick_run_function(isa, activation, channel, rows, columns, y.stride, y.data);
    return;
  }
  _Alignas(WICK_ALIGNMENT) float floats[2048];
  wick_typed_matrix wide = {floats, columns, WICK_FLOAT32};
  for (int64_t count = 0; rows > 0; rows -= count, y.data = (uint16_t *)y.data + count * y.stride) {
    count = wick_min(rows, (int64_t)WICK_COUNT(floats) / columns);
    wick_cast_rows(isa, count, columns, wide, y);
    wick_run_function(isa, activation, channel, count, columns, columns, floats);
    wick_cast_rows(isa, count, columns, y, wide);
  }
}

void wick_run_float_epilogue(wick_isa isa, const wick_requantize *epilogue,
                             const wick_activation *activation, int64_t channel) {
  if (activation->function == WICK_UNARY_NONE) {
    wick_float_epilogue[isa](epilogue);
    return;
  }
  wick_requantize job = *epilogue;
  if (wick_is_half(job.y.dtype)) job.y = job.x;
  wick_float_epilogue[isa](&job);
  wick_run_function(isa, activation, channel, job.rows, job.columns, job.y.stride, job.y.data);
  if (!wick_is_half(epilogue->y.dtype)) return;
  wick_float_epilogue[isa](
      &(wick_requantize){job.rows, job.columns, job.x, epilogue->y,
                         .params = {.scale = 1, .bias = -0.0f, .min = -INFINITY, .max = INFINITY}});
}

void wick_run_epilogue(wick_isa isa, const wick_requantize *epilogue,
                       const wick_activation *activation, int64_t channel) {
  if (wick_is_half(epilogue->y.dtype)) {
    wick_run_float_epilogue(isa, epilogue, activation, channel);
    return;
  }
  wick_requantize_rows[isa](epilogue);
  wick_run_function(isa, activation, channel, epilogue->rows, epilogue->columns, epilogue->y.stride,
                    epilogue->y.data);
}

// Checks what may change with dynamic shapes.
static wick_status check_sizes(const wick_layer *layer, int64_t channels, const wick_tensor *out) {
  const wick_layer_blocks *blocks = &layer->params->blocks;
  int64_t wanted = blocks->is_paired ? wick_blockwise_depth(&blocks->format)
                                     : layer->weight->sizes[1] * layer->groups;
  WICK_REQUIRE(layer->call, channels == wanted,
               "the input has %" PRId64 " channels, but the weight needs %" PRId64, channels,
               wanted);
  WICK_REQUIRE(layer->call, !layer->residual || wick_same_shape(layer->residual, out),
               "shapes %s and %s must be equal to be added", wick_shape(out).text,
               wick_shape(layer->residual).text);
  return WICK_OK;
}

wick_status wick_layer_convolve(const wick_layer *layer, wick_tensor *tensor, wick_window *window) {
  int64_t channels = tensor->sizes[1], extra[3];
  window->rank = tensor->rank - 2;
  for (int i = 0; i < 3; i++) {
    const wick_layer_axis *axis = &layer->params->axes[i];
    bool exists = i >= 3 - window->rank;
    window->axes[i] = (wick_axis){.input = exists ? wick_size(tensor, i - 3) : 1,
                                  .output = 1,
                                  .kernel = exists ? wick_size(layer->weight, i - 3) : 1,
                                  .stride = axis->stride,
                                  .dilation = axis->dilation,
                                  .pad_before = axis->pad_before,
                                  .pad_after = axis->pad_after};
    extra[i] = axis->output_padding;
    int64_t size = window->axes[i].input, padding = wick_max(axis->pad_before, axis->pad_after);
    WICK_REQUIRE(layer->call, !padding || padding <= wick_pad_limit(layer->params->pad_mode, size),
                 "padding of %" PRId64 " does not fit a size of %" PRId64, padding, size);
  }
  WICK_TRY(layer->params->is_transposed
               ? wick_window_fit_transposed(layer->call, extra, window, tensor)
               : wick_window_fit(layer->call, false, window, tensor));
  tensor->sizes[1] = layer->weight->sizes[0];
  tensor->dtype = layer->params->types.output;
  wick_tensor_set_channels_last(tensor);
  return check_sizes(layer, channels, tensor);
}

wick_status wick_layer_conv_shape(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_window window;
  *wick_out(call, 0) = *wick_arg_tensor(call, WICK_LAYER_INPUT);
  return wick_layer_convolve(&layer, wick_out(call, 0), &window);
}

wick_window wick_layer_window(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_tensor tensor = *wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_window window = {0};
  wick_layer_convolve(&layer, &tensor, &window);
  return window;
}

int64_t wick_layer_conv_multiplies(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  return wick_layer_multiplies(&layer, wick_numel(wick_out(call, 0)) / layer.weight->sizes[0]);
}

wick_status wick_layer_linear_shape_of(const wick_call *call, int64_t channels) {
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    wick_tensor *out = wick_out(call, i);
    *out = *wick_arg_tensor(call, WICK_LAYER_INPUT);
    out->dtype = layer.params->types.output;
    out->sizes[out->rank - 1] = layer.weight->sizes[0];
    wick_tensor_lay_out(out, NULL);
    WICK_TRY(check_sizes(&layer, channels, out));
  }
  return WICK_OK;
}

wick_status wick_layer_linear_shape(const wick_call *call) {
  return wick_layer_linear_shape_of(call, wick_size(wick_arg_tensor(call, WICK_LAYER_INPUT), -1));
}

const wick_op wick_op_conv_layer = {.names = {"wick::conv_layer"},
                                    .signature = WICK_LAYER_SIGNATURE,
                                    .attribute_size = sizeof(wick_layer_params),
                                    .layouts = WICK_CONV_LAYOUTS,
                                    .shape = wick_layer_conv_shape};

const wick_op wick_op_linear_layer = {.names = {"wick::linear_layer"},
                                      .signature = WICK_LAYER_SIGNATURE,
                                      .attribute_size = sizeof(wick_layer_params),
                                      .layouts = WICK_LINEAR_LAYOUTS,
                                      .shape = wick_layer_linear_shape};
