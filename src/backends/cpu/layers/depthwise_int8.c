#include "backends/cpu/layers/depthwise_int8.h"

#include <string.h>

#include "backends/cpu/layers/depthwise.h"

enum { STARTS, SCALES, BIASES, HEADER_ROWS };

static int64_t filter_rows(const wick_layer *layer) {
  return wick_numel(layer->weight) / layer->weight->sizes[0] / wick_size(layer->weight, -1);
}

static int64_t word_count(const wick_layer *layer) {
  return wick_ceil_div(filter_rows(layer), WICK_DEPTHWISE_WORD_ROWS);
}

static int64_t row_words(const wick_layer *layer) {
  return wick_round_up(layer->weight->sizes[0], WICK_DEPTHWISE_CHANNEL_TILE);
}

bool wick_int8_depthwise_suits(const wick_layer *layer) {
  const wick_int8_depthwise_kernel *kernel = wick_int8_depthwise_kernels[layer->call->cpu->dot];
  const wick_layer_params *params = layer->params;
  int64_t width = wick_size(layer->weight, -1), channels = layer->weight->sizes[0];
  return kernel->run && params->types.input == WICK_UINT8 && params->types.output == WICK_UINT8 &&
         params->weight_zero == 0 && !params->is_transposed && channels == layer->groups &&
         layer->weight->sizes[1] == 1 && channels >= kernel->lanes && (width == 3 || width == 5) &&
         params->axes[2].stride <= 2 && params->axes[2].dilation == 1;
}

int64_t wick_int8_depthwise_packed_size(const wick_layer *layer) {
  return (HEADER_ROWS + word_count(layer) * wick_size(layer->weight, -1)) * row_words(layer);
}

void wick_int8_depthwise_pack(const wick_layer *layer, int32_t *packed) {
  const wick_tensor *weight = layer->weight;
  wick_tensor filter = *weight;
  wick_tensor_remove_dim(&filter, 0);
  int64_t stride = row_words(layer), width = wick_size(weight, -1), channels = weight->sizes[0];
  memset(packed, 0, (size_t)wick_int8_depthwise_packed_size(layer) * sizeof *packed);
  for (int64_t c = 0; c < channels; c++) {
    packed[STARTS * stride + c] = wick_layer_start(layer, c);
    ((float *)packed)[SCALES * stride + c] = wick_layer_scale(layer, c);
    ((float *)packed)[BIASES * stride + c] = wick_layer_bias(layer, c);
  }
  for (int64_t tap = 0; tap < wick_numel(&filter); tap++) {
    const int8_t *from = wick_at(weight, wick_offset_of(&filter, tap));
    int64_t row = tap / width, word = row / WICK_DEPTHWISE_WORD_ROWS * width + tap % width;
    int8_t *to =
        (int8_t *)(packed + (HEADER_ROWS + word) * stride) + row % WICK_DEPTHWISE_WORD_ROWS;
    for (int64_t c = 0; c < channels; c++) {
      to[4 * c] = from[c * weight->strides[0]];
      packed[STARTS * stride + c] -= layer->params->input_zero * to[4 * c];
    }
  }
}

wick_int8_depthwise wick_int8_depthwise_begin(const wick_layer *layer, const void *packed,
                                              int64_t first) {
  const wick_layer_params *params = layer->params;
  int64_t stride = row_words(layer);
  return (wick_int8_depthwise){.words = word_count(layer),
                               .filter_width = wick_size(layer->weight, -1),
                               .step = params->axes[2].stride,
                               .weights = (const int32_t *)packed + HEADER_ROWS * stride + first,
                               .weight_stride = stride,
                               .starts = (const int32_t *)packed + STARTS * stride + first,
                               .scales = (const float *)packed + SCALES * stride + first,
                               .biases = (const float *)packed + BIASES * stride + first,
                               .input_zero = params->input_zero,
                               .output_zero = params->epilogue.y_zero,
                               .min = params->epilogue.min,
                               .max = params->epilogue.max};
}
