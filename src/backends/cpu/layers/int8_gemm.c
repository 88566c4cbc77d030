// Layers with a quantized input, int8 weights and int32 sums.
#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/winograd.h"
#include "kernels/gemm/int8.h"

// A strip of sums goes through the stack, between the GEMM and its epilogue.
enum { STRIP_SUMS = 3456, STRIP_ROWS = 96, THIN_STRIP_ROWS = 512, FOLDED_ROWS = 16 };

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

static bool is_thin(const wick_layer_kernel *kernel, int64_t segment_elements) {
  return kernel->is_thin && segment_elements * kernel->a_size >= 4 * kernel->lanes;
}

// As pack_tap, for one of `columns` of a thin panel.
static void pack_thin_tap(const wick_gemm_packing *job, const int8_t *from, int64_t tap,
                          int64_t column, int64_t columns, void *panel) {
  int64_t count = job->weight.sizes[1], depth = job->segment_taps * count;
  int64_t step = 4 * job->kernel.lanes / job->kernel.a_size, steps = wick_ceil_div(depth, step);
  for (int64_t k = 0; k < count; k++) {
    int64_t at = tap % job->segment_taps * count + k;
    if (at >= (steps - 1) * step) at += steps * step - depth;
    at = ((tap / job->segment_taps * steps + at / step) * columns + column) * step + at % step;
    if (job->kernel.a_size == 1) ((int8_t *)panel)[at] = from[k * job->weight.strides[1]];
    if (job->kernel.a_size == 2) ((int16_t *)panel)[at] = (int16_t)from[k * job->weight.strides[1]];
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
  bool thin = is_thin(&job->kernel, job->segment_taps * weight->sizes[1]);
  memset(panel, 0, (size_t)(job->panel_rows * width) * sizeof(float));
  for (int64_t tap = 0; tap < wick_numel(&job->taps); tap++) {
    int64_t at = wick_offset_of(&job->taps, tap);
    int64_t word = job->kernel.is_narrow ? 2 : 4;
    char *segment = (char *)(panel + WICK_INT8_HEADER_ROWS * width) +
                    tap / job->segment_taps * job->segment_words * width * word;
    for (int64_t i = 0; i < columns; i++) {
      const int8_t *from = wick_at(weight, (channel + i) * weight->strides[0] + at);
      if (thin) {
        pack_thin_tap(job, from, tap, i, columns, panel + WICK_INT8_HEADER_ROWS * width);
      } else {
        pack_tap(job, from, weight_zero, tap % job->segment_taps * weight->sizes[1], width,
                 segment + i * word);
      }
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
  for (int64_t i = columns; thin && i < width; i++) starts[i] = starts[i - columns];
  const wick_int8_kernel *kernel = wick_int8_kernels[job->layer->call->cpu->dot];
  if (!kernel->arrange) return;
  kernel->arrange(&(wick_int8_panel){.width = width,
                                     .depth = job->segment_taps * weight->sizes[1],
                                     .segments = job->segments,
                                     .b = starts + WICK_INT8_HEADER_ROWS * width,
                                     .start = starts});
}

// Dense rows of very few columns go through the epilogue as rows of whole vectors.
static void run_folded_epilogue(const wick_layer_gemm *gemm, wick_requantize epilogue) {
  float scales[FOLDED_ROWS * WICK_INT8_THIN_COLUMNS], biases[FOLDED_ROWS * WICK_INT8_THIN_COLUMNS];
  int64_t columns = epilogue.columns, count = epilogue.rows * columns,
          width = FOLDED_ROWS * columns;
  for (int64_t i = 0; i < width; i++) {
    scales[i] = i < columns ? epilogue.scales[i] : scales[i - columns];
    biases[i] = i < columns ? epilogue.biases[i] : biases[i - columns];
  }
  epilogue.scales = scales, epilogue.biases = biases;
  epilogue.x.stride = epilogue.y.stride = epilogue.addend.stride = width;
  while (count > 0) {
    epilogue.columns = wick_min(count, width);
    epilogue.rows = count / epilogue.columns;
    wick_run_epilogue(gemm->cpu->isa, &epilogue, &gemm->activation, 0);
    int64_t done = epilogue.rows * epilogue.columns;
    count -= done;
    epilogue.x.data = (int32_t *)epilogue.x.data + done;
    epilogue.y.data = (char *)epilogue.y.data + done * gemm->c_size;
    if (gemm->addend) epilogue.addend.data = (char *)epilogue.addend.data + done * gemm->c_size;
  }
}

// Strips are whole tiles, and about equal: a last one of a few rows would wait on its weights.
static int64_t strip_rows(const wick_layer_kernel *kernel, int64_t rows, int64_t width) {
  int64_t tiles = wick_ceil_div(rows, kernel->tile_rows);
  int64_t most = wick_min(STRIP_SUMS / width, STRIP_ROWS) / kernel->tile_rows;
  return (tiles <= most ? tiles : wick_ceil_div(tiles, wick_ceil_div(tiles, most))) *
         kernel->tile_rows;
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
  const wick_int8_kernel *tiles = wick_int8_kernels[gemm->cpu->dot];
  bool thin = is_thin(kernel, whole->depth);
  void (*run)(const wick_int8_gemm *) = thin                   ? tiles->run_thin
                                        : kernel->joins_groups ? tiles->run_grouped
                                                               : tiles->run;
  const char *a =
      gemm->a + (kernel->joins_groups ? column / kernel->lanes * whole->depth * size : 0);
  wick_int8_gemm job = {.width = thin ? columns : width,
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
  epilogue.x = (wick_typed_matrix){sums, job.width, WICK_INT32};
  epilogue.y.stride = epilogue.addend.stride = whole->c_stride;
  epilogue.scales = panel + WICK_INT8_SCALE_ROW * width;
  epilogue.biases = panel + WICK_INT8_BIAS_ROW * width;
  int64_t strip = thin ? THIN_STRIP_ROWS : strip_rows(kernel, rows, width);
  for (int64_t done = 0; done < rows; done += strip) {
    epilogue.rows = job.rows = wick_min(rows - done, strip);
    job.a = a + wick_gemm_row(whole, row + done) * size;
    job.line_position = whole->line ? (row + done) % whole->line : 0;
    job.prefetch = (uintptr_t)(panel + panel_rows * width);
    job.prefetch_bytes = done == 0 ? 4 * panel_rows * width : 0;
    epilogue.y.data = (char *)c + done * whole->c_stride * gemm->c_size;
    if (is_bare) {
      job.c = epilogue.y.data;
    } else {
      wick_prefetch_result(gemm->cpu->isa, epilogue.y.data, job.rows, columns * gemm->c_size,
                           whole->c_stride * gemm->c_size);
    }
    run(&job);
    if (size == 1) wick_int8_remove_zero(&job, gemm->weight_zero);
    if (is_bare) continue;
    if (gemm->addend) {
      epilogue.addend.data =
          (char *)gemm->addend + ((row + done) * whole->c_stride + column) * gemm->c_size;
    }
    if (thin && whole->c_stride == columns && !gemm->activation.slopes) {
      run_folded_epilogue(gemm, epilogue);
    } else {
      wick_run_epilogue(gemm->cpu->isa, &epilogue, &gemm->activation, column);
    }
  }
}

bool wick_int8_takes_groups(const wick_layer *layer, int64_t outputs, int64_t inputs) {
  const wick_int8_kernel *kernel = wick_int8_kernels[layer->call->cpu->dot];
  return kernel->run_grouped && layer->params->weight_zero == 0 && outputs % kernel->lanes == 0 &&
         inputs * wick_dtypes[kernel->dtype].size % 4 == 0;
}

wick_layer_kernel wick_int8_layer_kernel(const wick_layer *layer) {
  const wick_op *op = layer->call->step->op;
  wick_dot dot = layer->call->cpu->dot;
  const wick_int8_kernel *kernel =
      op == &wick_op_winograd ? wick_int16_kernel(dot) : wick_int8_kernels[dot];
  int64_t size = wick_dtypes[kernel->dtype].size, outputs = layer->weight->sizes[0] / layer->groups;
  bool is_symmetric = layer->params->weight_zero == 0;
  bool is_direct = op->pack == wick_gemm_pack_layer && layer->weight->rank >= 4;
  bool thin = is_direct && is_symmetric && kernel->run_thin && outputs <= WICK_INT8_THIN_COLUMNS;
  bool joins_groups = is_direct && layer->groups > 1 && outputs == kernel->lanes &&
                      wick_int8_takes_groups(layer, outputs, layer->weight->sizes[1]);
  return (wick_layer_kernel){.pack = pack_int8,
                             .multiply = multiply_int8,
                             .header_rows = WICK_INT8_HEADER_ROWS,
                             .a_size = size,
                             .lanes = kernel->lanes,
                             .panel_width = kernel->panel_width,
                             .tile_rows = kernel->tile_rows,
                             .is_narrow = size == 2 && is_symmetric && !thin && !joins_groups &&
                                          wick_numel(layer->weight) >= FEWEST_NARROW_WEIGHTS,
                             .is_thin = thin,
                             .joins_groups = joins_groups};
}
