#include "ops/fused/layer.h"

#include <math.h>

wick_layer wick_linear_layer(const wick_call *call, int first_arg) {
  wick_layer layer = {.call = call,
                      .first_arg = first_arg,
                      .weight = wick_arg_tensor(call, first_arg + WICK_LAYER_WEIGHT),
                      .groups = 1};

  layer.bias = wick_arg_tensor_or_null(call, first_arg + WICK_LAYER_BIAS);
  layer.scale = wick_arg_tensor_or_null(call, first_arg + WICK_LAYER_SCALE);
  layer.residual = wick_arg_tensor_or_null(call, first_arg + WICK_LAYER_RESIDUAL);
  layer.activation =
      (wick_activation){(float)wick_arg_real(call, first_arg + WICK_LAYER_MIN),
                        (float)wick_arg_real(call, first_arg + WICK_LAYER_MAX),
                        (wick_unary)wick_arg_int(call, first_arg + WICK_LAYER_FUNCTION)};
  int quantized = wick_arg_length(call, first_arg + WICK_LAYER_Q8);
  layer.is_integer = quantized > WICK_Q8_INPUT_ZERO;
  layer.rounds = quantized > WICK_Q8_OUTPUT_ZERO;
  return layer;
}

wick_layer wick_conv_layer(const wick_call *call, int first_arg) {
  wick_layer layer = wick_linear_layer(call, first_arg);
  layer.groups = wick_arg_int_or(call, first_arg + WICK_LAYER_GROUPS, 1);
  return layer;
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

double wick_layer_q8(const wick_layer *layer, int item) {
  int arg = layer->first_arg + WICK_LAYER_Q8;
  return item < wick_arg_length(layer->call, arg)
             ? wick_operand_real(wick_arg_item(layer->call, arg, item))
             : 0;
}

wick_dtype wick_layer_input_dtype(const wick_layer *layer) {
  return layer->is_integer ? wick_arg_tensor(layer->call, 0)->dtype : WICK_FLOAT32;
}

wick_requantize wick_layer_epilogue(const wick_layer *layer) {
  wick_dtype dtype = wick_layer_output_dtype(layer);
  return (wick_requantize){
      .x.dtype = WICK_INT32,
      .y.dtype = dtype,
      .addend.dtype = dtype,
      .rounds = layer->rounds,
      .params = {.y_zero = (int32_t)wick_layer_q8(layer, WICK_Q8_OUTPUT_ZERO),
                 .min = layer->activation.min,
                 .max = layer->activation.max,
                 .addend_zero = (int32_t)wick_layer_q8(layer, WICK_Q8_ADDEND_ZERO),
                 .own_factor = (float)wick_layer_q8(layer, WICK_Q8_OWN_FACTOR),
                 .addend_factor = (float)wick_layer_q8(layer, WICK_Q8_ADDEND_FACTOR),
                 .sum_min = (float)wick_layer_q8(layer, WICK_Q8_SUM_MIN),
                 .sum_max = (float)wick_layer_q8(layer, WICK_Q8_SUM_MAX),
                 .sum_shift = (int32_t)wick_layer_q8(layer, WICK_Q8_SUM_SHIFT)}};
}

void wick_run_epilogue(wick_isa isa, const wick_requantize *epilogue, wick_unary function) {
  wick_requantize_rows[isa](epilogue);
  if (function == WICK_UNARY_NONE) return;
  wick_f32_activate[isa](&(wick_activation){-INFINITY, INFINITY, function}, epilogue->rows,
                         epilogue->columns, epilogue->y.stride, epilogue->y.data, epilogue->y.data);
}

wick_status wick_layer_check(const wick_layer *layer, int64_t channels, const wick_tensor *out) {
  int64_t wanted = layer->weight->sizes[1] * layer->groups;
  WICK_REQUIRE(layer->call, channels == wanted,
               "the input has %" PRId64 " channels, but the weight needs %" PRId64, channels,
               wanted);
  WICK_REQUIRE(layer->call, !layer->residual || wick_same_shape(layer->residual, out),
               "shapes %s and %s must be equal to be added", wick_shape(out).text,
               wick_shape(layer->residual).text);
  return WICK_OK;
}

wick_status wick_layer_read_window(const wick_layer *layer, const wick_tensor *input,
                                   wick_window *window) {
  int first = layer->first_arg;
  wick_window_args args = {-1, first + WICK_LAYER_STRIDE, first + WICK_LAYER_PADDING,
                           first + WICK_LAYER_DILATION};
  return wick_window_read(layer->call, args, 2, input, layer->weight, window);
}

wick_status wick_layer_convolve(const wick_layer *layer, wick_tensor *tensor, wick_window *window) {
  int64_t channels = tensor->sizes[1];
  WICK_TRY(wick_layer_read_window(layer, tensor, window));
  WICK_TRY(wick_window_fit(layer->call, false, window, tensor));
  tensor->sizes[1] = layer->weight->sizes[0];
  tensor->dtype = wick_layer_output_dtype(layer);
  wick_tensor_set_channels_last(tensor);
  return wick_layer_check(layer, channels, tensor);
}

wick_status wick_layer_conv_shape(const wick_call *call) {
  wick_layer layer = wick_conv_layer(call, 0);
  wick_window window;
  *wick_out(call, 0) = *wick_arg_tensor(call, WICK_LAYER_INPUT);
  return wick_layer_convolve(&layer, wick_out(call, 0), &window);
}

wick_window wick_layer_window(const wick_call *call) {
  wick_layer layer = wick_conv_layer(call, 0);
  wick_tensor tensor = *wick_arg_tensor(call, WICK_LAYER_INPUT);
  wick_window window = {0};
  wick_layer_convolve(&layer, &tensor, &window);
  return window;
}

int64_t wick_layer_conv_multiplies(const wick_call *call) {
  wick_layer layer = wick_conv_layer(call, 0);
  return wick_layer_multiplies(&layer, wick_numel(wick_out(call, 0)) / layer.weight->sizes[0]);
}

int64_t wick_pixel_stride(const wick_tensor *t) {
  for (int d = 3; d >= 0; d--) {
    if (d != 1 && t->sizes[d] > 1) return t->strides[d];
  }
  return t->sizes[1];
}

bool wick_layer_writes_part(const wick_call *call, const wick_tensor *part) {
  wick_tensor whole = *part;
  whole.sizes[1] = wick_pixel_stride(part);
  wick_tensor_set_channels_last(&whole);
  return !wick_arg_given(call, WICK_LAYER_RESIDUAL) && whole.sizes[1] >= part->sizes[1] &&
         wick_same_layout(part, &whole);
}
