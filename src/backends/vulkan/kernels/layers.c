#include "backends/vulkan/kernels/layers.h"

#include "backends/cpu/layers/layers.h"
#include "backends/vulkan/kernels/product.h"
#include "kernels/vector/cast.h"
#include "ops/core/copy.h"

typedef struct packed_layer {
  wick_vk_range weights, channels;
} packed_layer;

// Weights lie as [groups][panels][taps][inputs][width], so that a workgroup reads one run. A
// depthwise layer's are one group of one panel.
typedef struct weight_layout {
  int64_t groups, columns, panels, depth, width;
} weight_layout;

static weight_layout layout_of(const wick_layer *layer) {
  const wick_tensor *weight = layer->weight;
  bool is_depthwise = wick_vk_is_depthwise(layer);
  weight_layout self = {.groups = is_depthwise ? 1 : layer->groups,
                        .depth = wick_numel(weight) / weight->sizes[0]};
  self.columns = weight->sizes[0] / self.groups;
  self.width = wick_round_up(self.columns, 4);
  if (!is_depthwise) self.width = wick_min(self.width, WICK_VK_PANEL);
  self.panels = wick_ceil_div(self.columns, self.width);
  return self;
}

int64_t wick_vk_weight_bytes(const wick_layer *layer, wick_dtype dtype) {
  weight_layout layout = layout_of(layer);
  return layout.groups * layout.panels * layout.depth * layout.width * wick_dtypes[dtype].size;
}

// Copies `count` panels of each group, from panel `first` on, which have this many columns.
static void copy_panels(const wick_layer *layer, void *packed, int64_t first, int64_t count,
                        int64_t columns) {
  weight_layout layout = layout_of(layer);
  const wick_tensor *weight = layer->weight;
  if (count * columns == 0) return;
  int64_t step = weight->strides[0];
  wick_tensor from = *weight;
  wick_tensor_remove_dim(&from, 0);
  wick_tensor_remove_dim(&from, 0);
  wick_tensor_insert_dim(&from, 0, layout.groups, layout.columns * step);
  wick_tensor_insert_dim(&from, 1, layout.panels, layout.width * step);
  wick_tensor_insert_dim(&from, from.rank, weight->sizes[1], weight->strides[1]);
  wick_tensor_insert_dim(&from, from.rank, layout.width, step);
  wick_tensor to = from;
  to.data = packed;
  wick_tensor_lay_out(&to, NULL);
  to.sizes[to.rank - 1] = from.sizes[from.rank - 1] = columns;
  to = wick_narrow(&to, 1, first, count);
  from = wick_narrow(&from, 1, first, count);
  wick_copy(layer->call->cpu, &to, &from);
}

// In the file's dtype.
static void *arrange_weights(const wick_layer *layer) {
  weight_layout layout = layout_of(layer);
  void *packed = wick_vk_begin_weights(layer->call->cpu->gpu,
                                       wick_vk_weight_bytes(layer, layer->weight->dtype));
  if (!packed) return NULL;
  int64_t whole = layout.columns / layout.width;
  copy_panels(layer, packed, 0, whole, layout.width);
  copy_panels(layer, packed, whole, 1, layout.columns % layout.width);
  return packed;
}

static void pack(const wick_call *call, void *packed) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_gpu_model *model = call->cpu->gpu;
  wick_dtype dtype = layer.params->types.weight;
  int64_t bytes = wick_vk_weight_bytes(&layer, dtype);
  void *weights = arrange_weights(&layer);
  if (weights && dtype != layer.weight->dtype) {
    void *wide = weights;
    weights = wick_vk_begin_weights(model, bytes);
    if (weights) {
      wick_cast_finite(call->cpu->isa, wick_dense_row(weights, dtype),
                       wick_dense_row(wide, layer.weight->dtype), bytes / wick_dtypes[dtype].size);
    }
    free(wide);
  }
  packed_layer *self = packed;
  self->weights = wick_vk_end_weights(model, weights, bytes);
  self->channels = wick_vk_pack_channels(&layer);
}

static int64_t packed_size(const wick_call *call) {
  (void)call;
  return sizeof(packed_layer);
}

static int64_t row_count(const wick_call *call) {
  return wick_numel(wick_out(call, 0)) / wick_arg_tensor(call, WICK_LAYER_WEIGHT)->sizes[0];
}

// That of a linear layer on dense rows.
static wick_vk_product product_of(const wick_layer *layer) {
  const packed_layer *packed = layer->call->step->packed;
  weight_layout layout = layout_of(layer);
  return (wick_vk_product){.parameters = {.batch = {1, 1, 1, 1},
                                          .a_row = (int32_t)layer->weight->sizes[1],
                                          .a_channel = 1,
                                          .b_depth = (int32_t)layout.width,
                                          .b_panel = (int32_t)(layout.depth * layout.width),
                                          .rows = (int32_t)row_count(layer->call),
                                          .channels = (int32_t)layer->weight->sizes[1],
                                          .columns = (int32_t)layout.columns},
                           .a = wick_arg_tensor(layer->call, WICK_LAYER_INPUT),
                           .weights = packed->weights,
                           .b_dtype = layer->params->types.weight,
                           .may_round = layer->params->may_round,
                           .result = wick_vk_layer_result(layer, packed->channels)};
}

static bool encode_linear(wick_vk_encoder *encoder, const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_vk_product product = product_of(&layer);
  return wick_vk_multiply(encoder, &product);
}

// The least number of dilations that make whole strides.
static int64_t tap_step(const wick_axis *axis) {
  int64_t divisor = axis->stride;
  for (int64_t rest = axis->dilation % divisor; rest > 0;) {
    int64_t next = divisor % rest;
    divisor = rest, rest = next;
  }
  return axis->stride / divisor;
}

static void set_window(wick_vk_product *self, const wick_window *window) {
  wick_vk_product_parameters *p = &self->parameters;
  int64_t rows = self->a->sizes[0];
  self->axes = window->rank;
  p->a_row = (int32_t)(rows > 1 ? self->a->strides[0] : 0);
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &window->axes[2 - i];
    int64_t phases = self->is_transposed ? wick_clamp(axis->output, 1, axis->stride) : 1;
    p->batch[1 + i] = (int32_t)phases;
    p->inputs[i] = (int32_t)axis->input;
    p->outputs[i] = (int32_t)axis->output;
    p->places[i] = (int32_t)wick_ceil_div(axis->output, phases);
    p->a_strides[i] = (int32_t)(axis->input > 1 ? wick_stride(self->a, -1 - i) : 0);
    p->kernel[i] = (int32_t)axis->kernel;
    p->stride[i] = (int32_t)axis->stride;
    p->dilation[i] = (int32_t)axis->dilation;
    p->padding[i] = (int32_t)axis->pad_before;
    p->tap_step[i] = (int32_t)(self->is_transposed ? tap_step(axis) : 1);
    rows *= p->places[i];
  }
  p->rows = (int32_t)rows;
}

// Whether each output reads just its own pixel, and those are evenly spaced.
static bool has_plain_rows(const wick_tensor *input, const wick_window *window) {
  for (const wick_axis *axis = window->axes; axis < window->axes + 3; axis++) {
    if (axis->kernel != 1 || axis->stride != 1 || axis->pad_before || axis->input != axis->output)
      return false;
  }
  wick_tensor pixels = *input, even = *input;
  even.sizes[1] = wick_pixel_stride(input);
  wick_tensor_set_channels_last(&even);
  pixels.sizes[1] = even.sizes[1] = 1;
  return wick_same_layout(&pixels, &even);
}

static bool encode_conv(wick_vk_encoder *encoder, const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_window window = wick_layer_window(call);
  wick_vk_product product = product_of(&layer);
  wick_vk_product_parameters *p = &product.parameters;
  const wick_input_activation *activation = &layer.params->input_activation;
  product.result.y_row = wick_pixel_stride(product.result.y);
  product.activates = activation->is_given;
  p->input_min = activation->min, p->input_max = activation->max;
  p->input_slope = activation->function == WICK_UNARY_LEAKY_RELU ? activation->slope : 1;
  p->a_row = (int32_t)wick_pixel_stride(product.a);
  p->a_channel = (int32_t)product.a->strides[1];
  if (wick_vk_is_depthwise(&layer) || !has_plain_rows(product.a, &window)) {
    product.is_transposed = layer.params->is_transposed;
    product.pad_mode = layer.params->pad_mode;
    set_window(&product, &window);
  }
  if (wick_vk_is_depthwise(&layer)) {
    p->multiplier = (int32_t)(p->columns / layer.groups);
    return wick_vk_filter(encoder, &product);
  }
  if (layer.groups > 1) {
    p->batch[0] = (int32_t)layer.groups;
    p->a_batch[0] = (int32_t)(p->channels * product.a->strides[1]);
    p->b_batch[0] = (int32_t)(layout_of(&layer).panels * p->b_panel);
    p->y_batch[0] = p->residual_batch[0] = p->batch_channels = p->columns;
  }
  return wick_vk_multiply(encoder, &product);
}

static int64_t multiplies(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  return wick_layer_multiplies(
      &layer, layer.params->is_transposed ? wick_numel(input) / input->sizes[1] : row_count(call));
}

#define LAYER WICK_VK_LAYER, .packed_size = packed_size, .pack = pack, .multiplies = multiplies

const wick_op wick_vk_op_conv = {.names = {"vulkan::conv"},
                                 .layouts = WICK_BAND_LAYOUTS,
                                 .shape = wick_layer_conv_shape,
                                 .writes_part = wick_layer_writes_part,
                                 LAYER};

const wick_op wick_vk_op_linear = {.names = {"vulkan::linear"},
                                   .layouts = WICK_LINEAR_LAYOUTS,
                                   .shape = wick_layer_linear_shape,
                                   LAYER};

const wick_vk_kernel wick_vk_layers_kernels[] = {
    {.op = &wick_vk_op_conv, .encode = encode_conv, .is_heavy = true},
    {.op = &wick_vk_op_linear, .encode = encode_linear, .is_heavy = true},
    {0}};
