// Its sums are those of the direct product, so the choice of method changes no byte.
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/kernels/winograd_int16.h"
#include "backends/cpu/layers/winograd.h"
#include "kernels/gemm/int8.h"

enum { START_ROW, SCALE_ROW, BIAS_ROW, HEADER_ROWS };
enum { LARGEST_Q8 = 255, PACK_DEPTH = 32, RUN_SUMS = 3 * 16 * 64 };

static const wick_winograd_int16_kernel *transforms(const wick_layer *layer) {
  return wick_winograd_int16(layer->call->cpu->dot);
}

bool wick_winograd_is_exact(const wick_layer *layer, int64_t size) {
  const wick_tensor *weight = layer->weight;
  int64_t taps = 9 * weight->sizes[1], limit = wick_winograd_int16_limit(size) / LARGEST_Q8;
  if (!transforms(layer) || weight->sizes[1] % WICK_WINOGRAD_INT16_LANES != 0) return false;
  if (wick_layer_q8(layer, WICK_Q8_WEIGHT_ZERO) != 0) return false;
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

static int64_t panel_width(const wick_winograd *job, int64_t column) {
  return wick_min(job->panel_width, wick_round_up(job->outputs - column, job->lanes));
}

// The nine taps go where the first nine points will be, and are transformed in place.
static void pack_integers(const wick_winograd *job, int64_t column) {
  const wick_tensor *weight = job->layer.weight;
  int64_t width = panel_width(job, column), columns = wick_min(job->outputs - column, width);
  int64_t matrix = job->inputs * width, step = weight->strides[1];
  float *panel = job->packed + wick_winograd_panel(job, column);
  for (int64_t i = 0; i < width; i++) {
    ((int32_t *)panel)[i] = i < columns ? wick_layer_start(&job->layer, column + i) : 0;
    panel[SCALE_ROW * width + i] = i < columns ? wick_layer_scale(&job->layer, column + i) : 0;
    panel[BIAS_ROW * width + i] = i < columns ? wick_layer_bias(&job->layer, column + i) : 0;
  }
  for (int64_t first = 0; first < job->inputs; first += PACK_DEPTH) {
    int16_t *rows = (int16_t *)(panel + HEADER_ROWS * width) + first * width;
    int64_t depth = wick_min(job->inputs - first, PACK_DEPTH);
    for (int64_t tap = 0; tap < 9; tap++) {
      int16_t *to = rows + tap * matrix;
      if (columns < width) memset(to, 0, (size_t)(depth * width) * sizeof *to);
      for (int64_t i = 0; i < columns; i++) {
        const int8_t *from =
            wick_at(weight, (column + i) * weight->strides[0] + first * step +
                                tap / 3 * weight->strides[2] + tap % 3 * weight->strides[3]);
        for (int64_t k = 0; k < depth; k += 2) {
          to[k * width + 2 * i] = (int16_t)from[k * step];
          to[k * width + 2 * i + 1] = (int16_t)from[(k + 1) * step];
        }
      }
    }
    transforms(&job->layer)->filters(job->size, depth * width, rows, matrix);
  }
}

static void transform_integers(const wick_winograd *job, const void *const *pixels, float *points) {
  transforms(&job->layer)
      ->input(job->size, job->inputs, pixels, (int16_t *)points, 2 * job->input_words);
}

static void multiply_integers(const wick_winograd *job, int64_t tiles, int64_t width,
                              const float *panel, const float *transformed, float *products) {
  int64_t matrix = job->depth * width;
  wick_int8_gemm dot = {.rows = tiles,
                        .width = width,
                        .a_stride = 4 * job->input_pitch,
                        .depth = 4 * job->depth,
                        .segments = 1,
                        .passes = 1,
                        .b = (const int32_t *)panel + HEADER_ROWS * width,
                        .c_stride = width,
                        .prefetch_bytes = 4 * matrix};
  for (int64_t point = 0; point < job->points; point++, dot.b += matrix) {
    dot.a = transformed + point * job->input_words;
    dot.c = (int32_t *)products + point * job->product_words;
    dot.prefetch = (uintptr_t)(dot.b + matrix);
    wick_int8_kernels[job->layer.call->cpu->dot]->run(&dot);
  }
}

// Tiles that lie side by side go through the epilogue together.
static void finish_integers(const wick_winograd *job, const wick_winograd_block *block,
                            int64_t column, const float *transformed, float *products) {
  int64_t first = block->first, tiles = block->tiles;
  _Alignas(WICK_ALIGNMENT) int32_t sums[RUN_SUMS];
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->layer.call, 0);
  const float *panel =
      (const float *)job->layer.call->step->packed + wick_winograd_panel(job, column);
  int64_t width = panel_width(job, column), size = job->size, stride = wick_pixel_stride(out);
  multiply_integers(job, tiles, width, panel, transformed, products);
  wick_requantize epilogue = wick_layer_epilogue(&job->layer);
  epilogue.columns = wick_min(job->outputs - column, width);
  epilogue.x.stride = width;
  epilogue.y.stride = epilogue.addend.stride = stride;
  epilogue.scales = panel + SCALE_ROW * width;
  epilogue.biases = panel + BIAS_ROW * width;
  for (int64_t t = 0, run = 0; t < tiles; t += run) {
    wick_tile_place at = wick_winograd_place(job, first + t);
    run = wick_min(wick_min(tiles - t, job->tile_columns - at.x / size),
                   RUN_SUMS / (size * size * width));
    transforms(&job->layer)
        ->output(size, run, width, (const int32_t *)products + t * width, job->product_words,
                 (const int32_t *)panel, sums);
    epilogue.rows = wick_min(x->output - at.x, run * size);
    for (int64_t line = 0; line < size && at.y + line < y->output; line++) {
      int64_t offset = ((at.image * y->output + at.y + line) * x->output + at.x) * stride + column;
      epilogue.x.data = sums + line * run * size * width;
      epilogue.y.data = wick_at(out, offset);
      if (job->layer.residual) epilogue.addend.data = wick_at(job->layer.residual, offset);
      wick_run_epilogue(job->isa, &epilogue, job->layer.activation.function);
    }
  }
}

const wick_winograd_method wick_winograd_integers = {HEADER_ROWS, 0, pack_integers,
                                                     transform_integers, finish_integers};
