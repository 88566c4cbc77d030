#include "kernels/micro/f32_lanes.h"
#include "kernels/micro/patches.h"

// One output pixel's taps that lie inside the input. Steps are in elements.
typedef struct f32_area {
  const float *input, *weights;
  int32_t rows, columns;
  ptrdiff_t input_line, input_step, weight_line, weight_step;
} f32_area;

static void f32_filter_eight(f32_area area, int32_t c, const float *range, float *output) {
  f32_lanes low = f32_zeros(), high = low;
  for (int32_t ky = 0; ky < area.rows; ky++) {
    const float *x = area.input + ky * area.input_line + c;
    const float *w = area.weights + ky * area.weight_line + c;
    for (int32_t kx = 0; kx < area.columns; kx++) {
      const float *tap = x + kx * area.input_step, *weights = w + kx * area.weight_step;
      low = f32_add_product(low, f32_load(tap), f32_load(weights));
      high = f32_add_product(high, f32_load(tap + 4), f32_load(weights + 4));
    }
  }
  f32_epilogue(output + c, low, range + 2 + c, range, 4);
  f32_epilogue(output + c + 4, high, range + 6 + c, range, 4);
}

static void f32_filter_one(f32_area area, int32_t from, int32_t c, const float *range,
                           float *output) {
  float sum = 0;
  for (int32_t ky = 0; ky < area.rows; ky++) {
    for (int32_t kx = 0; kx < area.columns; kx++) {
      sum += area.input[ky * area.input_line + kx * area.input_step + from] *
             area.weights[ky * area.weight_line + kx * area.weight_step + c];
    }
  }
  sum += range[2 + c];
  output[c] = sum < range[0] ? range[0] : sum > range[1] ? range[1] : sum;
}

WICK_MICRO void wick_f32_conv_depthwise(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_micro_window *window = &layer->window;
  int32_t channels = window->out_channels, copies = channels / window->in_channels;
  f32_area area = {
      .input_line = (ptrdiff_t)window->dilation_y * window->in_width * window->in_channels,
      .input_step = (ptrdiff_t)window->dilation_x * window->in_channels,
      .weight_line = (ptrdiff_t)window->filter_width * channels,
      .weight_step = channels};
  float *output = band->output;
  for (int32_t y = band->first_row; y < band->first_row + band->row_count; y++) {
    int32_t top = y * window->stride_y - window->pad_top;
    patch_taps ys = patch_clip(top, window->filter_height, window->dilation_y, window->in_height);
    for (int32_t x = 0; x < window->out_width; x++, output += channels) {
      int32_t left = x * window->stride_x - window->pad_left, c = 0;
      patch_taps xs = patch_clip(left, window->filter_width, window->dilation_x, window->in_width);
      area.columns = xs.end - xs.first;
      area.rows = area.columns > 0 ? ys.end - ys.first : 0;
      if (area.rows > 0) {
        area.input = (const float *)band->input +
                     micro_offset(window, band, top + ys.first * window->dilation_y,
                                  left + xs.first * window->dilation_x);
        area.weights = (const float *)layer->weights + ys.first * area.weight_line +
                       xs.first * area.weight_step;
      }
      for (; copies == 1 && c + 8 <= channels; c += 8)
        f32_filter_eight(area, c, layer->constants, output);
      for (; c < channels; c++) f32_filter_one(area, c / copies, c, layer->constants, output);
    }
  }
}
