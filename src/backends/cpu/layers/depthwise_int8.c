#include "backends/cpu/layers/depthwise_int8.h"

#include <string.h>

#include "backends/cpu/layers/depthwise.h"

static int64_t filter_rows(const wick_layer *layer) {
  return wick_numel(layer->weight) / layer->weight->sizes[0] / wick_size(layer->weight, -1);
}

static int64_t word_count(const wick_layer *layer) {
  return wick_ceil_div(filter_rows(layer), WICK_DEPTHWISE_WORD_ROWS);
}

// The kernel's, which the filter's columns may not fill.
static int64_t kernel_width(const wick_layer *layer) {
  return word_count(layer) == 1 && wick_size(layer->weight, -1) == 3 ? 3 : 5;
}

static int64_t tile_rows(const wick_layer *layer) {
  return WICK_DEPTHWISE_HEADER + word_count(layer) * kernel_width(layer);
}

static int64_t tile_channels(const wick_layer *layer) {
  return wick_int8_depthwise_kernels[layer->call->cpu->dot]->tile;
}

bool wick_int8_depthwise_suits(const wick_layer *layer) {
  const wick_int8_depthwise_kernel *kernel = wick_int8_depthwise_kernels[layer->call->cpu->dot];
  const wick_layer_params *params = layer->params;
  int64_t width = wick_size(layer->weight, -1), channels = layer->weight->sizes[0];
  return kernel->run && params->types.input == WICK_UINT8 && params->types.output == WICK_UINT8 &&
         params->weight_zero == 0 && !params->is_transposed && channels == layer->groups &&
         layer->weight->sizes[1] == 1 && 4 * channels >= kernel->tile && width >= 3 && width <= 5 &&
         params->axes[2].stride <= 2 && params->axes[2].dilation == 1;
}

int64_t wick_int8_depthwise_packed_size(const wick_layer *layer) {
  return tile_rows(layer) * wick_round_up(layer->weight->sizes[0], tile_channels(layer));
}

void wick_int8_depthwise_pack(const wick_layer *layer, int32_t *packed) {
  const wick_tensor *weight = layer->weight;
  wick_tensor filter = *weight;
  wick_tensor_remove_dim(&filter, 0);
  int64_t tile = tile_channels(layer), rows = tile_rows(layer), width = wick_size(weight, -1);
  int64_t channels = weight->sizes[0], taps = wick_numel(&filter), columns = kernel_width(layer);
  int64_t offsets[WICK_DEPTHWISE_MAX_ROWS * 5] = {0};
  for (int64_t tap = 0; tap < taps; tap++) offsets[tap] = wick_offset_of(&filter, tap);
  memset(packed, 0, (size_t)wick_int8_depthwise_packed_size(layer) * sizeof *packed);
  for (int64_t c = 0; c < channels; c++) {
    int64_t first = c - c % tile;
    int32_t *to =
        packed + first * rows + wick_int8_depthwise_slot(tile, channels - first, c - first);
    const int8_t *from = wick_at(weight, c * weight->strides[0]);
    to[WICK_DEPTHWISE_STARTS * tile] = wick_layer_start(layer, c);
    ((float *)to)[WICK_DEPTHWISE_SCALES * tile] = wick_layer_scale(layer, c);
    ((float *)to)[WICK_DEPTHWISE_BIASES * tile] = wick_layer_bias(layer, c);
    for (int64_t row = 0, tap = 0; tap < taps; row++) {
      int32_t *word =
          to + (WICK_DEPTHWISE_HEADER + row / WICK_DEPTHWISE_WORD_ROWS * columns) * tile;
      for (int64_t k = 0; k < width; k++, tap++) {
        ((int8_t *)(word + k * tile))[row % WICK_DEPTHWISE_WORD_ROWS] = from[offsets[tap]];
        to[WICK_DEPTHWISE_STARTS * tile] -= layer->params->input_zero * from[offsets[tap]];
      }
    }
  }
}

wick_int8_depthwise wick_int8_depthwise_begin(const wick_layer *layer, const void *packed,
                                              int64_t first) {
  const wick_layer_params *params = layer->params;
  return (wick_int8_depthwise){.words = word_count(layer),
                               .filter_width = kernel_width(layer),
                               .step = params->axes[2].stride,
                               .weights = (const int32_t *)packed + first * tile_rows(layer),
                               .input_zero = params->input_zero,
                               .output_zero = params->epilogue.y_zero,
                               .min = params->epilogue.min,
                               .max = params->epilogue.max};
}
