// The part of a pooling window that lies inside the image. It is never empty, nor dilated.
#ifndef WICK_KERNELS_MICRO_POOL_AREA_H
#define WICK_KERNELS_MICRO_POOL_AREA_H

#include "kernels/micro/layers.h"

typedef struct pool_area {
  const int8_t *corner;
  int32_t rows, columns, channels;
  ptrdiff_t row_stride;
} pool_area;

typedef void pool_pixel_fn(const wick_q8_constants *constants, pool_area area, int8_t *output);

MICRO_INLINE void pool_each_area(const wick_micro_layer *layer, const wick_band *band,
                                 pool_pixel_fn *pool_pixel) {
  const wick_micro_window *window = &layer->window;
  int8_t *output = band->output;
  pool_area area = {.channels = window->in_channels,
                    .row_stride = (ptrdiff_t)window->in_width * window->in_channels};
  for (int32_t y = band->first_row; y < band->first_row + band->row_count; y++) {
    int32_t top = y * window->stride_y - window->pad_top;
    area.rows = micro_min(top + window->filter_height, window->in_height) - micro_max(top, 0);
    for (int32_t x = 0; x < window->out_width; x++, output += area.channels) {
      int32_t left = x * window->stride_x - window->pad_left;
      area.columns = micro_min(left + window->filter_width, window->in_width) - micro_max(left, 0);
      area.corner = (const int8_t *)band->input +
                    micro_offset(window, band, micro_max(top, 0), micro_max(left, 0));
      pool_pixel(layer->constants, area, output);
    }
  }
}

#endif
