// Convolutions and linear layers with constant weights, and the cortex_m operators.
#include <math.h>

#include "backends/mcu/lower.h"
#include "ops/cortex_m/family.h"
#include "ops/fused/layer.h"

_Static_assert(sizeof(wick_layer_params) == 224, "honour the new field, or embed_refuse it");

static void lower_cortex_m(embed_lowering *self, const wick_cortex_m_layer *layer) {
  const wick_op *op = self->call->step->op;
  for (int i = 1; i < self->call->step->args.count; i++) {
    if (i == layer->other || !wick_arg_tensor_or_null(self->call, i) || !embed_arg(self, i).buffer)
      continue;
    embed_refuse(self, EMBED_LACKS_OPERATOR,
                 embed_format(self->arena, "whose argument %d is no constant", i));
    return;
  }
  embed_tensor in = embed_arg(self, 0), second = embed_arg(self, layer->other);
  embed_tensor out = embed_result(self, 0, false);
  const embed_tensor *other = layer->other ? &second : NULL;
  if (layer->spec.job > WICK_MICRO_SOFTMAX) {
    embed_elementwise(self, &layer->spec, &out, &in, other);
  } else if (op == &wick_op_cortex_m_linear || op == &wick_op_cortex_m_batch_matmul ||
             op == &wick_op_cortex_m_softmax) {
    embed_by_rows(self, &layer->spec, &out, &in, other);
  } else {
    for (int d = 3; op->layouts[0] == 'C' && d > 1; d--) {  // its sizes are NHWC
      wick_tensor_swap_dims(&in.tensor, d, d - 1);
      wick_tensor_swap_dims(&out.tensor, d, d - 1);
    }
    embed_slide(self, &layer->spec, &out, &in);
  }
}

// A layer as an ordinary convolution. A linear one has no window.
typedef struct convolution {
  wick_layer layer;
  embed_tensor input;
  wick_tensor weight;  // [out, in / groups, y, x]
  wick_window window;
  bool is_linear;
} convolution;

// Zeros go between the pixels and around them, and the filter is turned over.
static bool spread_input(embed_lowering *self, convolution *conv) {
  wick_tensor like = conv->input.tensor;
  int64_t borders[2];
  for (int i = 0; i < 2; i++) {
    borders[i] = (conv->window.axes[1 + i].kernel - 1) * conv->window.axes[1 + i].dilation;
    like.sizes[2 + i] = wick_out(self->call, 0)->sizes[2 + i] + borders[i];
  }
  wick_tensor_set_channels_last(&like);
  embed_tensor spread = embed_new_tensor(self->firmware, &like), pixels = spread;
  for (int i = 0, d = 2; i < 2; i++, d++) {
    wick_axis *axis = &conv->window.axes[1 + i];
    int64_t size = wick_item_size(&like);
    if (wick_max(axis->pad_before, axis->pad_after) > borders[i]) return false;
    pixels.tensor.sizes[d] = conv->input.tensor.sizes[d];
    pixels.offset += (borders[i] - axis->pad_before) * like.strides[d] * size;
    pixels.tensor.strides[d] *= axis->stride;
    conv->weight.data = wick_at(&conv->weight, (axis->kernel - 1) * conv->weight.strides[d]);
    conv->weight.strides[d] *= -1;
    *axis = (wick_axis){
        like.sizes[d], like.sizes[d] - borders[i], axis->kernel, 1, axis->dilation, 0, 0};
  }
  double zero = conv->layer.params->input_zero;
  embed_tensor filling =
      embed_number(self, conv->layer.is_integer ? zero - EMBED_SHIFT : 0, like.dtype);
  embed_copy(self, &spread, &filling);
  embed_copy(self, &pixels, &conv->input);
  conv->input = spread;
  return true;
}

// In the order of the job, with any float factor multiplied in.
static const void *arrange_weights(embed_lowering *self, const convolution *conv, bool is_depthwise,
                                   wick_dtype dtype) {
  wick_tensor like = conv->weight;
  like.dtype = dtype;
  wick_tensor_lay_out(&like, is_depthwise ? (const int[]){2, 3, 1, 0} : (const int[]){0, 2, 3, 1});
  like.data = WICK_NEW(self->arena, char, (size_t)wick_tensor_bytes(&like));
  int64_t count = wick_numel(&like), per_channel = count / like.sizes[0];
  float zero = (float)conv->layer.params->weight_zero;
  for (int64_t i = 0; i < count; i++) {
    float weight = (float)wick_load_real(&conv->weight, wick_offset_of(&conv->weight, i));
    if (dtype == WICK_FLOAT32)
      weight = (weight - zero) * wick_layer_scale(&conv->layer, i / per_channel);
    wick_store_real(&like, wick_offset_of(&like, i), weight);
  }
  return like.data;
}

static void run_layer(embed_lowering *self, const convolution *conv, wick_micro_spec spec,
                      const embed_tensor *out) {
  const wick_layer *layer = &conv->layer;
  int64_t channels = conv->weight.sizes[0];
  if (!embed_window(self, &conv->window, conv->weight.sizes[1] * layer->groups, channels,
                    layer->groups, &spec.window))
    return;
  bool is_depthwise = layer->groups > 1 && conv->weight.sizes[1] == 1;
  int32_t *starts = WICK_NEW(self->arena, int32_t, (size_t)channels);
  float *scales = WICK_NEW(self->arena, float, (size_t)channels);
  float *biases = WICK_NEW(self->arena, float, (size_t)channels);
  for (int64_t c = 0; c < channels; c++) {
    starts[c] = wick_layer_start(layer, c);
    scales[c] = wick_layer_scale(layer, c);
    biases[c] = wick_layer_bias(layer, c) + (layer->rounds ? 0 : (float)starts[c] * scales[c]);
  }
  spec.job = is_depthwise ? WICK_MICRO_DEPTHWISE : WICK_MICRO_CONV;
  spec.weights = arrange_weights(self, conv, is_depthwise, out->tensor.dtype);
  spec.real_biases = biases;
  if (layer->rounds) {
    spec.biases = starts;
    spec.scales = scales;
  }
  if (conv->is_linear) embed_by_rows(self, &spec, out, &conv->input, NULL);
  if (!conv->is_linear) embed_slide(self, &spec, out, &conv->input);
}

// A residual is added in a step of its own, to quantized values that start at the lowest int8.
static void lower_integer_layer(embed_lowering *self, const convolution *conv) {
  const wick_layer *layer = &conv->layer;
  wick_requantize formula = wick_layer_epilogue(layer);
  embed_tensor out = embed_result(self, 0, true);
  formula.params.x_zero = layer->residual ? -(int32_t)formula.params.min : formula.params.y_zero;
  int32_t zero = formula.params.x_zero - EMBED_SHIFT;
  embed_tensor own = layer->residual ? embed_new_tensor(self->firmware, &out.tensor) : out;
  run_layer(self, conv,
            (wick_micro_spec){.rule = WICK_MICRO_SCALED,
                              .input_zero = layer->params->input_zero - EMBED_SHIFT,
                              .weight_zero = layer->params->weight_zero,
                              .output_zero = zero,
                              .min = (int32_t)formula.params.min + zero,
                              .max = (int32_t)formula.params.max + zero},
            &own);
  if (!layer->residual) return;
  embed_tensor residual = embed_q8_arg(self, WICK_LAYER_RESIDUAL);
  embed_add_q8(self, &formula.params, &out, &own, &residual);
}

// An integer layer whose result is not quantized runs in float32.
static void lower_float_layer(embed_lowering *self, convolution *conv) {
  const wick_layer *layer = &conv->layer;
  wick_activation activation = layer->activation;
  if (layer->is_integer) {
    embed_tensor quantized = conv->input;
    conv->input.tensor.dtype = WICK_FLOAT32;
    conv->input = embed_new_tensor(self->firmware, &conv->input.tensor);
    double zero = layer->params->input_zero - EMBED_SHIFT;
    EMBED_FLOAT_MAP(self, &conv->input, "a - b", quantized, embed_number(self, zero, WICK_FLOAT32));
  }
  embed_tensor out = embed_result(self, 0, false);
  bool has_function = activation.function != WICK_UNARY_NONE;
  embed_tensor own =
      layer->residual || has_function ? embed_new_tensor(self->firmware, &out.tensor) : out;
  run_layer(self, conv,
            (wick_micro_spec){.rule = WICK_MICRO_FLOAT,
                              .real_min = layer->residual ? -INFINITY : activation.min,
                              .real_max = layer->residual ? INFINITY : activation.max},
            &own);
  if (own.buffer == out.buffer) return;
  const char *clamped = EMBED_FORMULA(self, &wick_op_clamp, WICK_FLOAT32, "a", "c", "d");
  const char *value = layer->residual ? embed_format(self->arena, "(a += b, %s)", clamped) : "a";
  embed_tensor terms[] = {own, layer->residual ? embed_arg(self, WICK_LAYER_RESIDUAL) : own,
                          embed_number(self, activation.min, WICK_FLOAT32),
                          embed_number(self, activation.max, WICK_FLOAT32)};
  embed_map(self, &out, WICK_FLOAT32,
            has_function ? embed_function(self, (int)activation.function, value) : value, terms,
            layer->residual ? 4 : 1);
}

bool embed_lower_layer(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  wick_cortex_m_layer described;
  if (wick_cortex_m_describe(call, &described)) {
    lower_cortex_m(self, &described);
    return true;
  }
  convolution conv = {.is_linear = op == &wick_op_linear_layer};
  if (!conv.is_linear && op != &wick_op_conv_layer) return false;
  conv.layer = wick_layer_of(call, 0);
  if (conv.layer.weight->rank > 4) return false;
  conv.input = conv.layer.is_integer ? embed_q8_arg(self, 0) : embed_arg(self, 0);
  conv.weight = *conv.layer.weight;
  if (conv.is_linear) {
    conv.window.axes[1] = conv.window.axes[2] = (wick_axis){1, 1, 1, 1, 1, 0, 0};
    while (conv.weight.rank < 4) wick_tensor_insert_dim(&conv.weight, 2, 1, 0);
  } else {
    conv.window = wick_layer_window(call);
  }
  if (conv.layer.params->is_transposed && !(conv.input.buffer && spread_input(self, &conv)))
    return false;
  if (conv.layer.rounds) lower_integer_layer(self, &conv);
  if (!conv.layer.rounds) lower_float_layer(self, &conv);
  return true;
}
