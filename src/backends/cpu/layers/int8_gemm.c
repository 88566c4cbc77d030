// Layers with a quantized input, int8 weights and int32 sums.
#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "kernels/gemm/int8.h"

enum { STRIP_SUMS = 1536 };  // go through the stack, between the GEMM and its epilogue

// Widening weights as they are used costs a sixteenth more. The largest layers hold most of a
// model's bytes but meet few rows, and gain by fetching only half.
enum { FEWEST_NARROW_WEIGHTS = 1 << 20 };

// Writes one tap's weights from element `at` of a column's segment. Only an int16 has room for a
// weight less its zero point.
static void pack_tap(const wick_gemm_packing *job, const int8_t *from, int32_t zero, int64_t at,
                     int64_t width, char *segment) {
  int64_t count = job->weight.sizes[1], stride = job->weight.strides[1];
  int64_t k = 0;  // whole words go first, where the tap starts at one
  if (job->kernel.is_narrow) {
    for (; k < count; k++, at++)
      ((int8_t *)segment)[(at & ~1) * width + (at & 1)] = from[k * stride];
  } else if (job->kernel.a_size == 2) {
    for (; at % 2 == 0 && k + 2 <= count; k += 2, at += 2) {
      int16_t pair[] = {(int16_t)(from[k * stride] - zero),
                        (int16_t)(from[(k + 1) * stride] - zero)};
      memcpy(segment + 4 * (at >> 1) * width, pair, sizeof pair);
    }
    for (; k < count; k++, at++)
      ((int16_t *)segment)[(at & ~1) * width + (at & 1)] = (int16_t)(from[k * stride] - zero);
  } else {
    for (; stride == 1 && at % 4 == 0 && k + 4 <= count; k += 4, at += 4)
      memcpy(segment + 4 * (at >> 2) * width, from + k, 4);
    for (; k < count; k++, at++)
      ((int8_t *)segment)[(at & ~3) * width + (at & 3)] = from[k * stride];
  }
}

// Tap by tap, so that the rows being written stay in the cache. The sums' starts also cancel the
// input's zero point.
static void pack_int8(const wick_gemm_packing *job, int64_t channel, int64_t columns, int64_t width,
                      float *panel) {
  const wick_tensor *weight = &job->weight;
  int32_t *starts = (int32_t *)panel;
  int32_t input_zero = job->layer->params->input_zero;
  int32_t weight_zero = job->layer->params->weight_zero;
  memset(panel, 0, (size_t)(job->panel_rows * width) * sizeof(float));
  for (int64_t tap = 0; tap < wick_numel(&job->taps); tap++) {
    int64_t at = wick_offset_of(&job->taps, tap);
    int64_t word = job->kernel.is_narrow ? 2 : 4;
    char *segment = (char *)(panel + WICK_INT8_HEADER_ROWS * width) +
                    tap / job->segment_taps * job->segment_words * width * word;
    for (int64_t i = 0; i < columns; i++) {
      const int8_t *from = wick_at(weight, (channel + i) * weight->strides[0] + at);
      pack_tap(job, from, weight_zero, tap % job->segment_taps * weight->sizes[1], width,
               segment + i * word);
      if (input_zero == 0) continue;
      int32_t sum = -weight_zero * (int32_t)weight->sizes[1];
      for (int64_t k = 0; k < weight->sizes[1]; k++) sum += from[k * weight->strides[1]];
      starts[i] -= input_zero * sum;
    }
  }
  for (int64_t i = 0; i < columns; i++) {
    starts[i] += wick_layer_start(job->layer, channel + i);
    panel[WICK_INT8_SCALE_ROW * width + i] = wick_layer_scale(job->layer, channel + i);
    panel[WICK_INT8_BIAS_ROW * width + i] = wick_layer_bias(job->layer, channel + i);
  }
  const wick_int8_kernel *kernel = wick_int8_kernels[job->layer->call->cpu->dot];
  if (!kernel->arrange) return;
  kernel->arrange(&(wick_int8_panel){.width = width,
                                     .depth = job->segment_taps * weight->sizes[1],
                                     .segments = job->segments,
                                     .b = starts + WICK_INT8_HEADER_ROWS * width,
                                     .start = starts});
}

static void multiply_int8(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                          void *c) {
  _Alignas(WICK_ALIGNMENT) int32_t sums[STRIP_SUMS];
  const wick_gemm *whole = &gemm->whole;
  const wick_layer_kernel *kernel = &gemm->kernel;
  int64_t size = kernel->a_size, columns = wick_min(whole->columns - column, kernel->panel_width);
  int64_t width = wick_round_up(columns, kernel->lanes);
  int64_t words = gemm->passes * whole->segments * wick_ceil_div(whole->depth * size, 4);
  int64_t panel_rows = wick_panel_rows(kernel, words);
  const float *panel = gemm->b + column * panel_rows;
  wick_int8_gemm job = {.width = width,
                        .a_stride = whole->a_stride * size,
                        .line = whole->line,
                        .line_gap = whole->line_gap * size,
                        .depth = whole->depth * size,
                        .segments = whole->segments,
                        .segment_stride = whole->segment_stride * size,
                        .passes = gemm->passes,
                        .pass_stride = gemm->pass_stride * size,
                        .b = (const int32_t *)panel + WICK_INT8_HEADER_ROWS * width,
                        .is_narrow = kernel->is_narrow,
                        .start = (const int32_t *)panel,
                        .c = sums,
                        .c_stride = width};
  wick_requantize epilogue = gemm->epilogue;
  bool is_bare = epilogue.y.dtype == WICK_INT32;  // c then gets the sums, in whole vectors
  if (is_bare) job.c_stride = whole->c_stride;
  epilogue.columns = columns;
  epilogue.x = (wick_typed_matrix){sums, width, WICK_INT32};
  epilogue.y.stride = epilogue.addend.stride = whole->c_stride;
  epilogue.scales = panel + WICK_INT8_SCALE_ROW * width;
  epilogue.biases = panel + WICK_INT8_BIAS_ROW * width;
  int64_t strip = STRIP_SUMS / kernel->panel_width / kernel->tile_rows * kernel->tile_rows;
  for (int64_t done = 0; done < rows; done += strip) {
    epilogue.rows = job.rows = wick_min(rows - done, strip);
    job.a = gemm->a + wick_gemm_row(whole, row + done) * size;
    job.line_position = whole->line ? (row + done) % whole->line : 0;
    job.prefetch = (uintptr_t)(panel + panel_rows * width);
    job.prefetch_bytes = done == 0 ? 4 * panel_rows * width : 0;
    if (is_bare) job.c = (int32_t *)c + done * whole->c_stride;
    wick_int8_kernels[gemm->cpu->dot]->run(&job);
    if (size == 1) wick_int8_remove_zero(&job, gemm->weight_zero);
    if (is_bare) continue;
    epilogue.y.data = (char *)c + done * whole->c_stride * gemm->c_size;
    if (gemm->addend) {
      epilogue.addend.data =
          (char *)gemm->addend + ((row + done) * whole->c_stride + column) * gemm->c_size;
    }
    wick_run_epilogue(gemm->cpu->isa, &epilogue, &gemm->activation, column);
  }
}

wick_layer_kernel wick_int8_layer_kernel(const wick_layer *layer) {
  const wick_int8_kernel *kernel = wick_int8_kernels[layer->call->cpu->dot];
  int64_t size = wick_dtypes[kernel->dtype].size;
  bool is_narrow = size == 2 && layer->params->weight_zero == 0 &&
                   wick_numel(layer->weight) >= FEWEST_NARROW_WEIGHTS;
  return (wick_layer_kernel){
      pack_int8,     multiply_int8,       WICK_INT8_HEADER_ROWS, size,
      kernel->lanes, kernel->panel_width, kernel->tile_rows,     .is_narrow = is_narrow};
}
