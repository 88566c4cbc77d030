// A panel is a row of biases and the transformed filters. Tiles that winograd_guard.h finds unsafe
// are summed directly.
#include "backends/cpu/layers/winograd.h"

static void transform_float_filters(const wick_winograd *job, int64_t width, float *panel) {
  wick_f32_winograd[job->isa]->filters(job->size, job->inputs * width, panel + width);
}

static void transform_floats(const wick_winograd *job, const void *const *pixels, float *points) {
  wick_f32_winograd[job->isa]->input(job->size, job->inputs, pixels, points, job->input_words);
}

static const float *packed_panel(const wick_winograd *job, int64_t column) {
  return (const float *)job->layer.call->step->packed + wick_winograd_panel(job, column);
}

static wick_winograd_tile describe_tile(const wick_winograd *job, int64_t index, int64_t column,
                                        const float *products) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->layer.call, 0);
  wick_tile_place at = wick_winograd_place(job, index);
  int64_t pixel_stride = wick_pixel_stride(out),
          offset = ((at.image * y->output + at.y) * x->output + at.x) * pixel_stride + column;
  return (wick_winograd_tile){
      .size = job->size,
      .channels = wick_min(job->outputs - column, job->panel_width),
      .products = products,
      .point_stride = job->product_words,
      .bias = packed_panel(job, column),
      .residual = job->layer.residual ? wick_at(job->layer.residual, offset) : NULL,
      .output = wick_at(out, offset),
      .rows = wick_min(y->output - at.y, job->size),
      .columns = wick_min(x->output - at.x, job->size),
      .row_stride = x->output * pixel_stride,
      .pixel_stride = pixel_stride,
      .min = job->layer.activation.min,
      .max = job->layer.activation.max};
}

// `pixels` and `sums` hold a pixel where a transformed tile holds a point.
static void convolve_directly(const wick_winograd *job, const wick_winograd_tile *tile,
                              const float *pixels, float *sums) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  int64_t width = wick_round_up(tile->channels, kernel->lanes), side = job->size + 2;
  wick_gemm gemm = {.rows = tile->rows * tile->columns,
                    .columns = tile->channels,
                    .a_stride = job->input_words,
                    .line = tile->columns,
                    .line_gap = (side - tile->columns) * job->input_words,
                    .depth = job->inputs,
                    .segments = 1,
                    .c = sums,
                    .c_stride = job->product_words,
                    WICK_GEMM_UNCLAMPED};
  for (int tap = 0; tap < 9; tap++, gemm.partial = sums) {
    gemm.a = pixels + (tap / 3 * side + tap % 3) * job->input_words;
    gemm.b = tile->bias + (1 + wick_winograd_tap_place((int)job->size, tap) * job->inputs) * width;
    gemm.bias = tap == 8 ? tile->bias : NULL;
    kernel->run(&gemm);
  }
  wick_activation clamp = {tile->min, tile->max, .function = WICK_UNARY_NONE};
  for (int64_t i = 0; i < tile->rows * tile->columns; i++, sums += job->product_words) {
    int64_t at = i / tile->columns * tile->row_stride + i % tile->columns * tile->pixel_stride;
    if (tile->residual)
      wick_f32_binary[job->isa](WICK_BINARY_ADD, tile->channels, sums, tile->residual + at, sums);
    wick_f32_activate[job->isa](&clamp, 1, tile->channels, 0, sums, tile->output + at);
  }
}

static void multiply_points(const wick_winograd *job, int64_t tiles, int64_t column,
                            const float *transformed, float *products) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  int64_t width = wick_panel_width(kernel, job->outputs, column), matrix = job->inputs * width;
  wick_gemm gemm = {.rows = tiles,
                    .columns = width,
                    .a_stride = job->input_pitch,
                    .depth = job->inputs,
                    .segments = 1,
                    .b = packed_panel(job, column) + job->header_rows * width,
                    .c_stride = kernel->panel_width,
                    WICK_GEMM_UNCLAMPED,
                    .prefetch_bytes = matrix * (int64_t)sizeof(float)};
  for (int64_t point = 0; point < job->points; point++, gemm.b += matrix) {
    gemm.a = transformed + point * job->input_words;
    gemm.c = products + point * job->product_words;
    gemm.prefetch = (uintptr_t)(gemm.b + matrix);
    if (point == job->points - 1)  // past the next panel's header
      gemm.prefetch += (uintptr_t)(job->header_rows * width) * sizeof(float);
    kernel->run(&gemm);
  }
}

static void store_floats(const wick_winograd *job, const wick_winograd_block *block, int64_t column,
                         const float *transformed, float *products) {
  const wick_activation *activation = &job->layer.activation;
  multiply_points(job, block->transformed_tiles, column, transformed, products);
  for (int64_t slot = 0; slot < block->tiles; slot++) {
    float *sums = products + slot * job->panel_width;
    wick_winograd_tile tile = describe_tile(job, block->first + block->order[slot], column, sums);
    if (slot < block->transformed_tiles) {
      wick_f32_winograd[job->isa]->output(&tile);
    } else {
      convolve_directly(job, &tile, transformed + slot * job->input_pitch, sums);
    }
    for (int64_t row = 0; activation->function != WICK_UNARY_NONE && row < tile.rows; row++) {
      wick_run_function(job->isa, activation, column, tile.columns, tile.channels,
                        tile.pixel_stride, tile.output + row * tile.row_stride);
    }
  }
}

const wick_winograd_method wick_winograd_floats = {WICK_WINOGRAD_KEPT_TAPS, transform_float_filters,
                                                   transform_floats, store_floats};
