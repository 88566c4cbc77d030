#include "backends/cpu/layers/depthwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/kernels/depthwise_square.h"
#include "backends/cpu/layers/gemm.h"
#include "kernels/vector/cast.h"

enum {
  EXACT_FLOATS = 1 << 24,
  LARGEST_TERM = 255 * 255,
  MOST_EXACT_TAPS = EXACT_FLOATS / LARGEST_TERM
};
enum { SCALE_ROW, BIAS_ROW, BULK_ROW, FLAG_ROW, INTEGER_ROWS };  // after the weights

// With more filters for each channel, a dense layer's vectors are full.
enum { LARGEST_MULTIPLIER = 15 };

bool wick_depthwise_suits(const wick_layer *layer) {
  const wick_layer_axis *x = &layer->params->axes[2];
  const int64_t *sizes = layer->weight->sizes;
  int64_t group_size = sizes[1], width = wick_size(layer->weight, -1);
  int64_t terms = wick_numel(layer->weight) / sizes[0], outputs = sizes[0] / layer->groups;
  if (layer->residual || (layer->is_integer && terms > MOST_EXACT_TAPS) ||
      terms / (group_size * width) > WICK_DEPTHWISE_MAX_ROWS)
    return false;
  if (layer->groups == 1) return group_size == 1 && outputs == 1 && !layer->params->is_transposed;
  if (group_size == 1) return outputs <= LARGEST_MULTIPLIER;
  if (layer->is_integer && wick_int8_takes_groups(layer, outputs, group_size)) return false;
  return wick_layer_is_depthwise(layer) && !layer->params->is_transposed &&
         wick_depthwise_has_groups(layer->call->cpu->isa, group_size, width, x->stride,
                                   x->dilation);
}

// With very few channels, the other kernel puts several pixels in a vector.
bool wick_depthwise_is_square(const wick_layer *layer) {
  const wick_layer_axis *y = &layer->params->axes[1], *x = &layer->params->axes[2];
  const wick_tensor *weight = layer->weight;
  int64_t size = wick_size(weight, -1);
  return !layer->params->is_transposed && weight->rank >= 4 && weight->sizes[1] == 1 &&
         wick_size(weight, -2) == size && (size == 3 || size == 5) &&
         wick_f32_square_depthwise[layer->call->cpu->isa]->run && y->stride == x->stride &&
         x->stride <= 2 && y->dilation == 1 && x->dilation == 1 &&
         (4 * weight->sizes[0] > WICK_DEPTHWISE_CHANNEL_TILE || x->stride > 1);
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
  for (int d = 0; d < taps.rank - 2; d++) wick_tensor_swap_dims(&taps, d, d + 1);
  int64_t stride = padded_channels(layer);
  int64_t rows = weight_rows(layer), channels = weight->sizes[0];
  memset(packed, 0, (size_t)wick_depthwise_packed_size(layer) * sizeof(float));
  if (layer->is_integer) pack_integer_rows(layer, packed);
  for (int64_t c = 0; !layer->is_integer && c < channels; c++)
    packed[c] = wick_layer_bias(layer, c);
  float zero = (float)layer->params->weight_zero;
  for (int64_t row = 0; row < rows; row++) {
    wick_row from = {wick_at(weight, wick_offset_of(&taps, row)),
                     weight->strides[0] * wick_item_size(weight),
                     layer->is_integer ? WICK_INT8 : weight->dtype};
    float *to = packed + (1 + row) * stride;
    wick_convert(wick_dense_row(to, WICK_FLOAT32), from, channels);
    for (int64_t c = 0; c < channels; c++)
      to[c] = layer->is_integer ? to[c] - zero : to[c] * wick_layer_scale(layer, c);
  }
  for (float *row = packed; row < packed + wick_depthwise_packed_size(layer); row += stride) {
    for (int64_t c = channels; c < stride; c++) row[c] = row[c - channels];
  }
}

wick_depthwise wick_depthwise_begin(const wick_layer *layer, const float *packed,
                                    const wick_axis *x, int64_t first, int64_t channels) {
  return (wick_depthwise){.channels = channels,
                          .group_size = layer->weight->sizes[1],
                          .filter_width = x->kernel,
                          .step = x->stride,
                          .dilation = x->dilation,
                          .weights = packed + first + padded_channels(layer),
                          .weight_stride = padded_channels(layer),
                          .bias = packed + first,
                          .min = layer->is_integer ? -INFINITY : layer->activation.min,
                          .max = layer->is_integer ? INFINITY : layer->activation.max};
}

static const float *integer_row(const wick_layer *layer, const wick_depthwise *row, int index) {
  return row->weights + (weight_rows(layer) + index) * row->weight_stride;
}

static void add_bulk(const wick_layer *layer, const wick_depthwise *row) {
  for (int64_t x = 0; x < row->output_width; x++) {
    float *sums = row->output + x * row->output_stride;
    wick_f32_binary[layer->call->cpu->isa](WICK_BINARY_ADD, row->channels, sums,
                                           integer_row(layer, row, BULK_ROW), sums);
  }
}

// Outputs that stand a stride apart meet the same taps, and are an ordinary convolution with those
// in reverse.
static void run_phases(wick_isa isa, const wick_axis *x, int64_t column, int64_t input_column,
                       const wick_depthwise *row) {
  wick_filter_gaps gaps = wick_gaps_of(x->stride, x->dilation);
  wick_depthwise phase = *row;
  phase.step = 1;
  phase.dilation = gaps.outputs;
  phase.weight_stride *= -gaps.taps;
  phase.output_stride *= x->stride;
  for (int64_t i = 0; i < wick_min(x->stride, row->output_width); i++) {
    int64_t at = column + i + x->pad_before, tap = x->kernel - 1;
    while (tap >= 0 && (at - tap * x->dilation) % x->stride != 0) tap--;
    phase.filter_width = tap < 0 ? 0 : tap / gaps.taps + 1;
    phase.row_count = tap < 0 ? 0 : row->row_count;
    phase.weights = row->weights + tap * row->weight_stride;
    phase.pad_left = input_column - (at - tap * x->dilation) / x->stride;
    phase.output = row->output + i * row->output_stride;
    phase.output_width = wick_ceil_div(row->output_width - i, x->stride);
    wick_f32_depthwise[isa](&phase);
  }
}

void wick_depthwise_run(const wick_layer *layer, const wick_axis *x, int64_t column,
                        int64_t input_column, wick_depthwise *row) {
  wick_isa isa = layer->call->cpu->isa;
  if (layer->params->is_transposed) {
    run_phases(isa, x, column, input_column, row);
  } else {
    row->pad_left = x->pad_before + input_column - column * x->stride;
    wick_f32_depthwise[isa](row);
  }
}

void wick_depthwise_finish(const wick_layer *layer, const wick_depthwise *row, int64_t first,
                           void *y, int64_t y_stride) {
  wick_isa isa = layer->call->cpu->isa;
  if (!layer->is_integer) {
    wick_run_function(isa, &layer->activation, first, row->output_width, row->channels,
                      row->output_stride, row->output);
    if (y != row->output) {
      wick_cast_rows(isa, row->output_width, row->channels,
                     (wick_typed_matrix){y, y_stride, layer->params->types.output},
                     (wick_typed_matrix){row->output, row->output_stride, WICK_FLOAT32});
    }
    return;
  }
  if (*integer_row(layer, row, FLAG_ROW) != 0) add_bulk(layer, row);
  wick_requantize epilogue = wick_layer_epilogue(layer);
  epilogue.rows = row->output_width;
  epilogue.columns = row->channels;
  epilogue.x = (wick_typed_matrix){row->output, row->output_stride, WICK_FLOAT32};
  epilogue.y.data = y;
  epilogue.y.stride = y_stride;
  epilogue.scales = integer_row(layer, row, SCALE_ROW);
  epilogue.biases = integer_row(layer, row, BIAS_ROW);
  wick_run_epilogue(isa, &epilogue, &layer->activation, first);
}
