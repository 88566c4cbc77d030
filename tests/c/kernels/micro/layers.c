// Layers with a window.
#include <math.h>

#include "kernels/micro/table.h"

typedef struct layer_case {
  wick_micro_spec spec;
  int32_t out_height, depth;
} layer_case;

typedef struct axis {
  uint16_t input, output, filter, stride, dilation, pad;
} axis;

static axis draw_axis(wick_micro_job job, int32_t filter, int32_t most_outputs) {
  bool is_pool = job >= WICK_MICRO_MAX_POOL, is_usual = !micro_one_in(4);
  int32_t stride = filter == 1 && is_usual ? 1 : micro_between(1, is_usual ? 2 : 4);
  int32_t dilation = is_usual || is_pool ? 1 : micro_between(1, 3);
  int32_t reach = (filter - 1) * dilation + 1, most_pad = is_usual || is_pool ? filter / 2 : reach;
  int32_t before = micro_between(0, most_pad), after = micro_between(0, most_pad);
  int32_t input =
      micro_between(1, most_outputs * stride) + micro_max(reach - 1 - before - after, 0);
  int32_t output = (input + before + after - reach) / stride + 1;
  if (job == WICK_MICRO_TRANSPOSED_CONV) {
    input = micro_between(1, 4);
    output = micro_max((input - 1) * stride + reach - before - after, 1) + micro_between(0, 1);
  }
  return (axis){(uint16_t)input,  (uint16_t)output,   (uint16_t)filter,
                (uint16_t)stride, (uint16_t)dilation, (uint16_t)before};
}

// Many channels come with few pixels, so that every case is quick.
static layer_case draw_layer(wick_micro_job job) {
  bool is_deep = micro_one_in(3), is_row = job == WICK_MICRO_CONV && micro_one_in(5);
  int32_t side = micro_one_in(2) ? 3 : micro_one_in(2) ? 1 : 0;
  axis y = draw_axis(job, side ? side : micro_between(1, 5), is_deep ? 2 : 4);
  axis x = draw_axis(job, side ? side : micro_between(1, 5), is_deep ? 4 : 16);
  int32_t inputs = micro_between(1, is_deep ? 72 : 9), outputs = micro_between(1, is_deep ? 40 : 9);
  if (is_row) {
    y = x = (axis){1, 1, 1, 1, 1, 0};
    inputs = micro_between(1, is_deep ? 1100 : 40);
    outputs = micro_between(1, is_deep ? 40 : 110);
  }
  if (micro_one_in(2)) inputs = micro_round_up(inputs, 4);
  int32_t groups = job == WICK_MICRO_CONV && !is_deep && micro_one_in(6) ? micro_between(2, 3) : 1;
  if (job == WICK_MICRO_DEPTHWISE) outputs = inputs * (!is_deep && micro_one_in(5) ? 3 : 1);
  if (job >= WICK_MICRO_MAX_POOL) outputs = inputs;
  if (y.input == 1 && x.input == 1 && y.filter == 1 && y.pad == 0) y.output = 1;
  wick_micro_window window = {y.input,
                              x.input,
                              (uint16_t)(inputs * groups),
                              x.output,
                              (uint16_t)(outputs * groups),
                              y.filter,
                              x.filter,
                              y.stride,
                              x.stride,
                              y.dilation,
                              x.dilation,
                              y.pad,
                              x.pad,
                              (uint16_t)groups};
  return (layer_case){.spec = {.job = job, .window = window},
                      .out_height = y.output,
                      .depth = y.filter * x.filter * (job == WICK_MICRO_DEPTHWISE ? 1 : inputs)};
}

static size_t input_count(const layer_case *layer) {
  const wick_micro_window *window = &layer->spec.window;
  return (size_t)window->in_height * window->in_width * window->in_channels;
}

static int32_t output_count(const layer_case *layer) {
  return layer->out_height * layer->spec.window.out_width * layer->spec.window.out_channels;
}

// The input pixel that a tap reads for an output pixel, or -1.
static int32_t tapped_pixel(const wick_micro_spec *spec, int32_t pixel, int32_t tap) {
  const wick_micro_window *w = &spec->window;
  int32_t y = pixel / w->out_width, x = pixel % w->out_width;
  int32_t dy = tap / w->filter_width * w->dilation_y - w->pad_top;
  int32_t dx = tap % w->filter_width * w->dilation_x - w->pad_left;
  if (spec->job == WICK_MICRO_TRANSPOSED_CONV) {
    for (int32_t from = 0; from < w->in_height * w->in_width; from++) {
      if (from / w->in_width * w->stride_y + dy == y && from % w->in_width * w->stride_x + dx == x)
        return from;
    }
    return -1;
  }
  y = y * w->stride_y + dy;
  x = x * w->stride_x + dx;
  return y < 0 || y >= w->in_height || x < 0 || x >= w->in_width ? -1 : y * w->in_width + x;
}

// The products of one tap of one output: `count` inputs and weights from these indices.
typedef struct products {
  int32_t input, weight, count;
} products;

static products tap_products(const layer_case *layer, int32_t output, int32_t tap) {
  const wick_micro_window *w = &layer->spec.window;
  int32_t c = output % w->out_channels,
          pixel = tapped_pixel(&layer->spec, output / w->out_channels, tap);
  int32_t first = pixel * w->in_channels, inputs = w->in_channels / w->groups;
  if (pixel < 0) return (products){0, 0, 0};
  if (layer->spec.job == WICK_MICRO_DEPTHWISE)
    return (products){first + c / (w->out_channels / w->in_channels), tap * w->out_channels + c, 1};
  return (products){first + c / (w->out_channels / w->groups) * inputs,
                    c * layer->depth + tap * inputs, inputs};
}

static int32_t tap_count(const layer_case *layer) {
  return layer->spec.window.filter_height * layer->spec.window.filter_width;
}

// Most factors keep the sums in range. Some are powers of two, for many ties, and some are those
// of a dead channel or of no real model.
static void draw_factors(layer_case *layer, int32_t weight_bits) {
  wick_micro_spec *spec = &layer->spec;
  size_t channels = spec->window.out_channels;
  int32_t *biases = micro_new(channels * 4, 4), *multipliers = micro_new(channels * 4, 4);
  int32_t *shifts = micro_new(channels * 4, 4), bits = weight_bits;
  float *scales = micro_new(channels * 4, 4), *real_biases = micro_new(channels * 4, 4);
  bool has_ties = micro_one_in(2), is_wild = micro_one_in(8);
  for (int32_t depth = layer->depth; depth > 1; depth /= 4) bits++;
  for (size_t c = 0; c < channels; c++) {
    biases[c] = micro_between(-(32 << bits), 32 << bits);
    multipliers[c] = has_ties ? 1 << 30 : micro_between(1 << 30, INT32_MAX);
    shifts[c] = is_wild ? micro_between(-31, 31) : -micro_between(bits, bits + 2);
    if (micro_one_in(16)) biases[c] = micro_between(-(3 << 29), 3 << 29), shifts[c] = -28;
    scales[c] = ldexpf((float)multipliers[c], shifts[c] - 31);
    real_biases[c] = has_ties ? 0.5f : (float)micro_between(-999, 999) / 64;
  }
  bool is_per_channel = !micro_one_in(4);
  spec->biases = micro_one_in(4) ? NULL : biases;
  spec->real_biases = micro_one_in(2) ? NULL : real_biases;
  spec->multipliers = is_per_channel ? multipliers : NULL;
  spec->shifts = is_per_channel ? shifts : NULL;
  spec->scales = is_per_channel ? scales : NULL;
  spec->factor = (wick_fixed_factor){multipliers[0], shifts[0]};
  spec->scale = scales[0];
}

static int32_t wanted_int8(const wick_micro_spec *spec, int32_t sum, int32_t c) {
  sum += spec->biases ? spec->biases[c] : 0;
  if (spec->rule == WICK_MICRO_FIXED) {
    return micro_wanted_q8(
        sum,
        spec->shifts ? (wick_fixed_factor){spec->multipliers[c], spec->shifts[c]} : spec->factor,
        spec);
  }
  volatile float product = (float)sum * (spec->scales ? spec->scales[c] : spec->scale);
  float q = rintf(product + (spec->real_biases ? spec->real_biases[c] : 0));
  return (int32_t)fminf(fmaxf(q + (float)spec->output_zero, (float)spec->min), (float)spec->max);
}

int int8_layers_are_exact(wick_micro_target target) {
  layer_case layer = draw_layer(micro_one_in(12)  ? WICK_MICRO_TRANSPOSED_CONV
                                : micro_one_in(3) ? WICK_MICRO_DEPTHWISE
                                                  : WICK_MICRO_CONV);
  wick_micro_spec *spec = &layer.spec;
  int32_t channels = spec->window.out_channels, bits = micro_one_in(3) ? 1 : 7;
  int8_t *weights = micro_new((size_t)channels * (size_t)layer.depth, 1);
  int8_t *input = micro_new(input_count(&layer), 1);
  // At times every product is as large as can be, and all have one sign.
  bool is_extreme = micro_one_in(10), has_least = micro_one_in(6);
  for (int32_t i = 0; i < channels * layer.depth; i++) {
    int32_t most = (1 << bits) - 1;
    weights[i] = (int8_t)(is_extreme ? -most - has_least : micro_between(-most - has_least, most));
  }
  for (size_t i = 0; is_extreme && i < input_count(&layer); i++) input[i] = INT8_MIN;
  micro_draw_q8(spec);
  draw_factors(&layer, is_extreme ? bits + 5 : bits);
  spec->rule = micro_one_in(3) ? WICK_MICRO_SCALED : WICK_MICRO_FIXED;
  spec->weight_zero = micro_one_in(12) ? micro_between(INT8_MIN, INT8_MAX) : 0;
  spec->weights = spec->job == WICK_MICRO_CONV && micro_one_in(16) ? NULL : weights;
  micro_ready ready = micro_prepare(spec, target);
  int8_t *output = micro_new((size_t)output_count(&layer), 1);
  micro_run_bands(&ready, layer.out_height, 1, input, weights, output);
  for (int32_t i = 0; i < output_count(&layer); i++) {
    int32_t sum = 0;
    for (int32_t tap = 0; tap < tap_count(&layer); tap++) {
      products p = tap_products(&layer, i, tap);
      for (int32_t k = 0; k < p.count; k++)
        sum +=
            (input[p.input + k] - spec->input_zero) * (weights[p.weight + k] - spec->weight_zero);
    }
    MICRO_CHECK(output[i] == wanted_int8(spec, sum, i % channels));
  }
  return 0;
}

// Small multiples of 1/8, whose sums are exact in any order.
static float *draw_floats(size_t count) {
  float *values = micro_new(count * sizeof(float), sizeof(float));
  for (size_t i = 0; i < count; i++) values[i] = (float)micro_between(-16, 16) / 8;
  return values;
}

int float_layers_are_exact(wick_micro_target target) {
  layer_case layer = draw_layer(micro_one_in(3) ? WICK_MICRO_DEPTHWISE : WICK_MICRO_CONV);
  wick_micro_spec *spec = &layer.spec;
  int32_t channels = spec->window.out_channels;
  const float *weights = draw_floats((size_t)channels * (size_t)layer.depth);
  float *input = draw_floats(input_count(&layer)),
        *output = draw_floats((size_t)output_count(&layer));
  if (micro_one_in(3)) input[micro_between(0, (int32_t)input_count(&layer) - 1)] = NAN;
  spec->rule = WICK_MICRO_FLOAT;
  spec->weights = weights;
  spec->real_biases = micro_one_in(4) ? NULL : draw_floats((size_t)channels);
  spec->real_min = micro_one_in(2) ? 0 : -INFINITY;
  spec->real_max = micro_one_in(2) ? 6 : INFINITY;
  micro_ready ready = micro_prepare(spec, target);
  micro_run_bands(&ready, layer.out_height, sizeof(float), input, NULL, output);
  for (int32_t i = 0; i < output_count(&layer); i++) {
    float sum = spec->real_biases ? spec->real_biases[i % channels] : 0;
    for (int32_t tap = 0; tap < tap_count(&layer); tap++) {
      products p = tap_products(&layer, i, tap);
      for (int32_t k = 0; k < p.count; k++) sum += input[p.input + k] * weights[p.weight + k];
    }
    MICRO_CHECK(isnan(sum) ? isnan(output[i])
                           : output[i] == fminf(fmaxf(sum, spec->real_min), spec->real_max));
  }
  return 0;
}

int pools_are_exact(wick_micro_target target) {
  layer_case layer = draw_layer(micro_one_in(2) ? WICK_MICRO_MAX_POOL : WICK_MICRO_AVERAGE_POOL);
  wick_micro_spec *spec = &layer.spec;
  int32_t channels = spec->window.out_channels;
  const int8_t *input = micro_new(input_count(&layer), 1);
  int8_t *output = micro_new((size_t)output_count(&layer), 1);
  micro_draw_q8(spec);
  micro_ready ready = micro_prepare(spec, target);
  micro_run_bands(&ready, layer.out_height, 1, input, NULL, output);
  for (int32_t i = 0; i < output_count(&layer); i++) {
    int32_t largest = INT8_MIN, sum = 0, count = 0;
    for (int32_t tap = 0; tap < tap_count(&layer); tap++) {
      int32_t pixel = tapped_pixel(spec, i / channels, tap);
      if (pixel < 0) continue;
      largest = micro_max(largest, input[pixel * channels + i % channels]);
      sum += input[pixel * channels + i % channels];
      count++;
    }
    MICRO_CHECK(output[i] == (spec->job == WICK_MICRO_MAX_POOL
                                  ? micro_clamp(largest, spec->min, spec->max)
                                  : (int32_t)roundf((float)sum / (float)count)));
  }
  return 0;
}
