// Choosing and packing are one walk, which counts the bytes or also writes them.
#include "kernels/micro/tiles.h"
#include "kernels/micro_pack/pack.h"

// Above this many bytes for a patch or a row, a layer takes a kernel without scratch.
enum { LARGEST_PIECE = 1 << 20 };

typedef struct packing {
  wick_micro_layer_source layer;
  wick_micro_target target;
  wick_packed_bytes weights, constants;
  wick_micro_choice choice;
} packing;

#define USE(self, name) \
  ((self)->choice.kernel = "wick_" #name, wick_pack_##name(&(self)->layer, &(self)->weights))

static bool tune_linear(packing *self) {
  if (self->target == WICK_MICRO_HELIUM) {
    USE(self, s8_linear_helium);
    return true;
  }
  if (self->layer.depth % 4) return false;
  USE(self, s8_linear_dsp);
  return true;
}

static bool tune_conv(packing *self) {
  const wick_micro_window *window = &self->layer.window;
  int32_t depth = self->layer.depth;
  bool is_pointwise = micro_is_pointwise(window);
  if (window->groups != 1 || depth > LARGEST_PIECE) return false;
  if (is_pointwise && window->in_height == 1 && window->in_width == 1 && tune_linear(self))
    return true;
  self->choice.is_in_place = is_pointwise && window->out_channels <= window->in_channels;
  if (self->target == WICK_MICRO_HELIUM) {
    USE(self, s8_conv_helium);
    self->choice.scratch_bytes = (size_t)helium_conv_scratch(depth);
    self->choice.pixel_step = 3;
  } else {
    USE(self, s8_conv_dsp);
    self->choice.scratch_bytes = (size_t)dsp_conv_scratch(depth);
    self->choice.pixel_step = DSP_PIXELS;
  }
  return true;
}

static bool tune_depthwise(packing *self) {
  const wick_micro_window *window = &self->layer.window;
  int64_t columns = window->in_width + window->pad_left +
                    (int64_t)window->stride_x * (window->out_width + 2) +
                    (int64_t)window->dilation_x * window->filter_width;
  if (window->in_channels != window->out_channels || self->layer.depth > LARGEST_PIECE ||
      columns * window->in_channels > LARGEST_PIECE)
    return false;
  if (self->target == WICK_MICRO_HELIUM) {
    if (window->filter_height > 4 || window->filter_width > 4 ||
        window->in_width * window->in_channels < 16)
      return false;
    USE(self, s8_depthwise_helium);
    self->choice.scratch_bytes = (size_t)helium_depthwise_scratch(window);
    return true;
  }
  if (window->in_channels % 4) return false;
  USE(self, s8_depthwise_dsp);
  self->choice.scratch_bytes = (size_t)dsp_depthwise_scratch(window);
  self->choice.pixel_step = DSP_PIXELS;
  return true;
}

static void pack_int8_layer(packing *self, bool is_depthwise) {
  const wick_micro_spec *spec = self->layer.spec;
  bool is_tuned = self->target != WICK_MICRO_PORTABLE && spec->job != WICK_MICRO_TRANSPOSED_CONV &&
                  spec->weights && spec->weight_zero == 0 &&
                  (is_depthwise ? tune_depthwise(self) : tune_conv(self));
  if (!is_tuned && is_depthwise) {
    USE(self, s8_depthwise);
  } else if (!is_tuned) {
    if (spec->weights) wick_pack_s8_conv(&self->layer, &self->weights);
    self->choice.kernel =
        spec->job == WICK_MICRO_TRANSPOSED_CONV ? "wick_s8_transposed_conv" : "wick_s8_conv";
  }
  self->choice.epilogue =
      wick_pack_epilogue(&self->layer, self->target, is_tuned, &self->constants);
}

static void put_float(wick_packed_bytes *to, const float *values, ptrdiff_t index, bool exists) {
  float value = values && exists ? values[index] : 0;
  wick_put_words(to, &value, sizeof value);
}

// A depthwise layer is one tile of all its channels.
static void pack_float_layer(packing *self, bool is_depthwise) {
  const wick_micro_layer_source *layer = &self->layer;
  const wick_micro_spec *spec = layer->spec;
  bool is_helium = self->target == WICK_MICRO_HELIUM;
  int32_t channels = layer->channels / layer->window.groups;
  int32_t width = is_depthwise ? channels : is_helium ? F32_HELIUM_CHANNELS : F32_PLAIN_CHANNELS;
  put_float(&self->constants, &spec->real_min, 0, true);
  put_float(&self->constants, &spec->real_max, 0, true);
  for (int32_t end = channels; end <= layer->channels; end += channels) {
    for (int32_t first = end - channels; first < end; first += width) {
      for (int32_t c = first; c < first + width; c++)
        put_float(&self->constants, spec->real_biases, c, c < end);
      for (int32_t k = 0; k < layer->depth; k++) {
        for (int32_t c = first; c < first + width; c++)
          put_float(&self->weights, spec->weights, wick_weight_index(layer, c, k), c < end);
      }
    }
  }
  self->choice.layer.input_zero = 0;
  self->choice.kernel = is_depthwise ? "wick_f32_conv_depthwise"
                        : is_helium  ? "wick_f32_conv_helium"
                                     : "wick_f32_conv";
  if (is_depthwise) return;
  // One row of a linear layer is never gathered.
  bool is_row = micro_is_pointwise(&layer->window) && layer->window.groups == 1 &&
                layer->window.in_width == 1 && layer->window.in_height <= 1;
  self->choice.scratch_bytes = is_row ? 0 : F32_PIXELS * sizeof(float) * (size_t)layer->depth;
  self->choice.pixel_step = F32_PIXELS;
}

static void pack_q8(packing *self) {
  static const char *const kernels[] = {[WICK_MICRO_MAX_POOL] = "wick_s8_max_pool",
                                        [WICK_MICRO_AVERAGE_POOL] = "wick_s8_average_pool",
                                        [WICK_MICRO_SOFTMAX] = "wick_s8_softmax",
                                        [WICK_MICRO_ADD] = "wick_s8_add",
                                        [WICK_MICRO_MULTIPLY] = "wick_s8_multiply",
                                        [WICK_MICRO_DIVIDE] = "wick_int_divide",
                                        [WICK_MICRO_LOOKUP] = "wick_s8_lookup",
                                        [WICK_MICRO_QUANTIZE] = "wick_int_quantize",
                                        [WICK_MICRO_DEQUANTIZE] = "wick_int_dequantize"};
  const wick_micro_spec *spec = self->layer.spec;
  self->choice.kernel = kernels[spec->job];
  self->choice.is_in_place = spec->job == WICK_MICRO_SOFTMAX;
  if (spec->job == WICK_MICRO_ADD && self->target != WICK_MICRO_PORTABLE &&
      wick_pack_add_tables(spec, &self->weights, &self->constants)) {
    self->choice.kernel = "wick_s8_add_tables";
  } else if (spec->job == WICK_MICRO_LOOKUP) {
    for (int i = 0; i < 256; i++)
      wick_put_int(&self->weights, ((const int8_t *)spec->weights)[i], 1);
  } else if (spec->job != WICK_MICRO_AVERAGE_POOL) {
    wick_q8_constants constants = wick_micro_q8_constants(spec);
    wick_put_words(&self->constants, &constants, sizeof constants);
  }
}

static wick_micro_choice walk_layer(const wick_micro_spec *spec, wick_micro_target target,
                                    void *weights, void *constants) {
  packing self = {.target = target,
                  .weights = {weights, 0},
                  .constants = {constants, 0},
                  .choice = {.layer = wick_micro_bare_layer(spec), .pixel_step = 1}};
  const wick_micro_window *window = &self.choice.layer.window;
  self.layer = (wick_micro_layer_source){spec, *window, window->out_channels, 0};
  if (spec->job > WICK_MICRO_TRANSPOSED_CONV) {
    pack_q8(&self);
  } else {
    bool is_depthwise = spec->job == WICK_MICRO_DEPTHWISE && window->in_channels > 1;
    self.layer.depth = (int32_t)(micro_depth(window) / (is_depthwise ? window->in_channels : 1));
    (spec->rule == WICK_MICRO_FLOAT ? pack_float_layer : pack_int8_layer)(&self, is_depthwise);
  }
  while (self.weights.count % 4) wick_put_int(&self.weights, 0, 1);
  self.choice.weight_bytes = self.weights.count;
  self.choice.constant_bytes = self.constants.count;
  return self.choice;
}

wick_micro_choice wick_micro_choose(const wick_micro_spec *spec, wick_micro_target target) {
  return walk_layer(spec, target, NULL, NULL);
}

void wick_micro_pack(const wick_micro_spec *spec, wick_micro_target target, void *weights,
                     void *constants) {
  walk_layer(spec, target, weights, constants);
}
