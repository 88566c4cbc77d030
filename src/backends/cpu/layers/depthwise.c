#include "backends/cpu/layers/depthwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  EXACT_FLOATS = 1 << 24,
  LARGEST_TERM = 255 * 255,
  MOST_EXACT_TAPS = EXACT_FLOATS / LARGEST_TERM
};
enum { SCALE_ROW, BIAS_ROW, BULK_ROW, FLAG_ROW, INTEGER_ROWS };  // after the weights

bool wick_depthwise_suits(const wick_layer *layer) {
  const wick_layer_axis *x = &layer->params->axes[2];
  const int64_t *sizes = layer->weight->sizes;
  int64_t group_size = sizes[1], height = sizes[2], width = sizes[3];
  bool is_exact = !layer->is_integer || group_size * height * width <= MOST_EXACT_TAPS;
  return is_exact && layer->weight->rank == 4 && wick_layer_is_depthwise(layer) &&
         height <= WICK_DEPTHWISE_MAX_HEIGHT &&
         wick_depthwise_has_groups(layer->call->cpu->isa, group_size, width, x->stride,
                                   x->dilation);
}

static int64_t padded_channels(const wick_layer *layer) {
  return wick_round_up(layer->weight->sizes[0], WICK_DEPTHWISE_CHANNEL_TILE);
}

static int64_t weight_rows(const wick_layer *layer) {
  return wick_numel(layer->weight) / layer->weight->sizes[0];
}

int64_t wick_depthwise_packed_size(const wick_layer *layer) {
  return (1 + weight_rows(layer) + (layer->is_integer ? INTEGER_ROWS : 0)) * padded_channels(layer);
}

// The flag is a whole row, so that it is found from any first channel.
static void pack_integer_rows(const wick_layer *layer, float *packed) {
  int64_t stride = padded_channels(layer), taps = weight_rows(layer);
  float *rows = packed + (1 + taps) * stride;
  for (int64_t c = 0; c < layer->weight->sizes[0]; c++) {
    int64_t start = wick_layer_start(layer, c);
    float bulk = llabs(start) + taps * LARGEST_TERM > EXACT_FLOATS ? (float)start : 0;
    packed[c] = (float)(start - (int64_t)bulk);
    rows[SCALE_ROW * stride + c] = wick_layer_scale(layer, c);
    rows[BIAS_ROW * stride + c] = wick_layer_bias(layer, c);
    rows[BULK_ROW * stride + c] = bulk;
    if (bulk != 0) rows[FLAG_ROW * stride] = 1;
  }
  for (int64_t c = 1; c < stride; c++) rows[FLAG_ROW * stride + c] = rows[FLAG_ROW * stride];
}

void wick_depthwise_pack(const wick_layer *layer, float *packed) {
  const wick_tensor *weight = layer->weight;
  wick_tensor taps = *weight;  // [filter row][member][filter column]
  wick_tensor_remove_dim(&taps, 0);
  wick_tensor_swap_dims(&taps, 0, 1);
  int64_t stride = padded_channels(layer);
  int64_t rows = weight_rows(layer), channels = weight->sizes[0];
  memset(packed, 0, (size_t)wick_depthwise_packed_size(layer) * sizeof(float));
  if (layer->is_integer) pack_integer_rows(layer, packed);
  for (int64_t c = 0; !layer->is_integer && c < channels; c++)
    packed[c] = wick_layer_bias(layer, c);
  float zero = (float)layer->params->weight_zero;
  for (int64_t row = 0; row < rows; row++) {
    const void *from = wick_at(weight, wick_offset_of(&taps, row));
    float *to = packed + (1 + row) * stride;
    for (int64_t c = 0, at = 0; c < channels; c++, at += weight->strides[0]) {
      to[c] = layer->is_integer ? (float)((const int8_t *)from)[at] - zero
                                : ((const float *)from)[at] * wick_layer_scale(layer, c);
    }
  }
}

void wick_depthwise_begin(const wick_layer *layer, const float *packed, const wick_axis *x,
                          int64_t first, int64_t channels, wick_depthwise *row) {
  row->input_width = x->input;
  row->channels = channels;
  row->group_size = layer->weight->sizes[1];
  row->filter_width = x->kernel;
  row->step = x->stride;
  row->dilation = x->dilation;
  row->pad_left = x->pad_before;
  row->weight_stride = padded_channels(layer);
  row->bias = packed + first;
  row->output_width = x->output;
  row->min = layer->is_integer ? -INFINITY : layer->activation.min;
  row->max = layer->is_integer ? INFINITY : layer->activation.max;
}

static const float *integer_row(const wick_layer *layer, const wick_depthwise *row, int index) {
  int64_t taps = row->group_size * layer->weight->sizes[2] * row->filter_width;
  return row->bias + (1 + taps + index) * row->weight_stride;
}

static void add_bulk(const wick_layer *layer, const wick_depthwise *row) {
  for (int64_t x = 0; x < row->output_width; x++) {
    float *sums = row->output + x * row->output_stride;
    wick_f32_binary[layer->call->cpu->isa](WICK_BINARY_ADD, row->channels, sums,
                                           integer_row(layer, row, BULK_ROW), sums);
  }
}

void wick_depthwise_run(const wick_layer *layer, wick_taps taps, int64_t first,
                        wick_depthwise *row) {
  wick_isa isa = layer->call->cpu->isa;
  row->row_count = taps.end - taps.first;
  row->weights =
      row->bias + (1 + taps.first * row->group_size * row->filter_width) * row->weight_stride;
  wick_f32_depthwise[isa](row);
  if (layer->is_integer && *integer_row(layer, row, FLAG_ROW) != 0) add_bulk(layer, row);
  if (layer->is_integer) return;
  wick_run_function(isa, &layer->activation, first, row->output_width, row->channels,
                    row->output_stride, row->output);
}

wick_requantize wick_depthwise_epilogue(const wick_layer *layer, const wick_depthwise *row) {
  wick_requantize epilogue = wick_layer_epilogue(layer);
  epilogue.rows = row->output_width;
  epilogue.columns = row->channels;
  epilogue.x = (wick_typed_matrix){row->output, row->output_stride, WICK_FLOAT32};
  epilogue.scales = integer_row(layer, row, SCALE_ROW);
  epilogue.biases = integer_row(layer, row, BIAS_ROW);
  return epilogue;
}
