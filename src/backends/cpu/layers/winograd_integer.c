// Its sums are those of the direct int8 GEMM, so the choice of method changes no byte.
#include <stdlib.h>

#include "backends/cpu/kernels/winograd_int16.h"
#include "backends/cpu/layers/winograd.h"
#include "kernels/gemm/int8.h"

enum { LARGEST_Q8 = 255, RUN_SUMS = 3 * 16 * 64 };

static const wick_winograd_int16_kernel *transforms(const wick_layer *layer) {
  return wick_winograd_int16(layer->call->cpu->dot);
}

bool wick_winograd_is_exact(const wick_layer *layer, int64_t size) {
  const wick_tensor *weight = layer->weight;
  int64_t taps = 9 * weight->sizes[1], limit = wick_winograd_int16_limit(size) / LARGEST_Q8;
  const wick_winograd_int16_kernel *kernel = transforms(layer);
  if (!kernel || size < kernel->smallest_size || weight->sizes[1] % kernel->input_multiple != 0)
    return false;
  if (layer->params->weight_zero != 0) return false;
  if (taps * 128 < limit) return true;
  wick_tensor dense = *weight;
  wick_tensor_make_dense(&dense);
  if (!wick_same_layout(&dense, weight) || weight->strides[0] != taps) return false;
  for (const int8_t *w = weight->data, *end = w + wick_numel(weight); w < end; w += taps) {
    int32_t magnitude = 0;
    for (int64_t i = 0; i < taps; i++) magnitude += abs(w[i]);
    if (magnitude >= limit) return false;
  }
  return true;
}

static void transform_integer_filters(const wick_winograd *job, int64_t width, float *panel) {
  int64_t matrix = job->inputs * width;
  transforms(&job->layer)
      ->filters(job->size, matrix, (int16_t *)(panel + WICK_INT8_HEADER_ROWS * width), matrix);
}

static void transform_integers(const wick_winograd *job, const wick_winograd_patch *patch,
                               float *points) {
  transforms(&job->layer)
      ->input(job->size, job->inputs, patch->pixels, (int16_t *)points, 2 * job->input_words);
}

// Where one of a tile's lines begins in the result, in elements.
static int64_t line_offset(const wick_winograd *job, const wick_tile_place *at, int64_t line) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  return ((at->image * y->output + at->y + line * y->dilation) * x->output + at->x) *
         wick_pixel_stride(wick_out(job->layer.call, 0));
}

static void prefetch_tile(const wick_winograd *job, const wick_tile_place *at, int64_t column) {
  const wick_tensor *out = wick_out(job->layer.call, 0);
  int64_t size = wick_item_size(out),
          bytes = wick_min(job->outputs - column, job->panel_width) * size;
  int64_t stride = job->window.axes[2].dilation * wick_pixel_stride(out) * size;
  for (int64_t line = 0; line < at->rows; line++) {
    wick_prefetch_result(job->isa, wick_at(out, line_offset(job, at, line) + column), at->columns,
                         bytes, stride);
  }
}

static void multiply_integers(const wick_winograd *job, const wick_winograd_block *block,
                              int64_t column, int64_t width, const float *panel,
                              const float *transformed, float *products) {
  const wick_int8_kernel *kernel = wick_int16_kernel(job->layer.call->cpu->dot);
  int64_t matrix = job->depth * width, tiles = block->tiles;
  wick_int8_gemm gemm = {.rows = tiles,
                         .width = width,
                         .a_stride = 4 * job->input_pitch,
                         .depth = 4 * job->depth,
                         .segments = 1,
                         .passes = 1,
                         .b = (const int32_t *)panel + WICK_INT8_HEADER_ROWS * width,
                         .c_stride = width,
                         .prefetch_bytes = 4 * matrix};
  for (int64_t point = 0; point < job->points; point++, gemm.b += matrix) {
    gemm.a = transformed + point * job->input_words;
    gemm.c = (int32_t *)products + point * job->product_words;
    gemm.prefetch = (uintptr_t)(gemm.b + matrix);
    if (point >= job->points - tiles)
      prefetch_tile(job, &block->places[job->points - 1 - point], column);
    kernel->run(&gemm);
  }
}

// Tiles that lie side by side go through the epilogue together.
static void store_integers(const wick_winograd *job, const wick_winograd_block *block,
                           int64_t column, const float *transformed, float *products) {
  int64_t tiles = block->tiles;
  _Alignas(WICK_ALIGNMENT) int32_t sums[RUN_SUMS];
  const wick_axis *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->layer.call, 0);
  const float *panel =
      (const float *)job->layer.call->step->packed + wick_winograd_panel(job, 0, column);
  int64_t columns = wick_min(job->outputs - column, job->panel_width);
  int64_t width = wick_round_up(columns, job->lanes), size = job->size,
          stride = wick_pixel_stride(out);
  multiply_integers(job, block, column, width, panel, transformed, products);
  wick_requantize epilogue = wick_layer_epilogue(&job->layer);
  epilogue.columns = columns;
  epilogue.x.stride = width;
  epilogue.y.stride = epilogue.addend.stride = x->dilation * stride;
  epilogue.scales = panel + WICK_INT8_SCALE_ROW * width;
  epilogue.biases = panel + WICK_INT8_BIAS_ROW * width;
  for (int64_t t = 0, run = 0; t < tiles; t += run) {
    wick_tile_place at = block->places[t];
    run = x->dilation > 1 ? 1
                          : wick_min(wick_min(tiles - t, job->tile_columns - at.x / size),
                                     RUN_SUMS / (size * size * width));
    transforms(&job->layer)
        ->output(size, run, width, (const int32_t *)products + t * width, job->product_words,
                 (const int32_t *)panel, sums);
    epilogue.rows = (run - 1) * size + block->places[t + run - 1].columns;
    for (int64_t line = 0; line < at.rows; line++) {
      int64_t offset = line_offset(job, &at, line) + column;
      epilogue.x.data = sums + line * run * size * width;
      epilogue.y.data = wick_at(out, offset);
      if (job->layer.residual) epilogue.addend.data = wick_at(job->layer.residual, offset);
      wick_run_epilogue(job->isa, &epilogue, &job->layer.activation, column);
    }
  }
}

const wick_winograd_method wick_winograd_integers = {0, transform_integer_filters,
                                                     transform_integers, store_integers};
