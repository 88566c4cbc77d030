#include "backends/cpu/layers/int8_gemm.h"

#include <string.h>

#include "kernels/gemm/int8.h"

enum { START_ROW, SCALE_ROW, BIAS_ROW, HEADER_ROWS };
enum { STRIP_SUMS = 1536 };  // go through the stack, between the product and its epilogue

typedef struct integer_pack_job {
  const wick_layer *layer;
  const wick_int8_kernel *kernel;
  wick_tensor weight;              // [outputs, inputs, height, width]
  int64_t per_word, segment_taps;  // a segment is that many taps, each of all the inputs
  int64_t columns, segment_words, rows, group_words;  // of one group
  int32_t weight_zero;
  float *packed;
} integer_pack_job;

static integer_pack_job describe(const wick_layer *layer) {
  integer_pack_job job = {.layer = layer,
                          .kernel = wick_int8_kernels[layer->call->cpu->dot],
                          .weight = *layer->weight,
                          .weight_zero = (int32_t)wick_layer_q8(layer, WICK_Q8_WEIGHT_ZERO)};
  while (job.weight.rank < 4) wick_tensor_insert_dim(&job.weight, job.weight.rank, 1, 0);
  const int64_t *sizes = job.weight.sizes;
  job.per_word = 4 / wick_dtypes[job.kernel->dtype].size;
  job.segment_taps = wick_gemm_joins_taps(layer) ? sizes[3] : 1;
  job.columns = sizes[0] / layer->groups;
  job.segment_words = wick_ceil_div(job.segment_taps * sizes[1], job.per_word);
  job.rows = HEADER_ROWS + sizes[2] * sizes[3] / job.segment_taps * job.segment_words;
  job.group_words = job.rows * wick_round_up(job.columns, job.kernel->lanes);
  return job;
}

int64_t wick_integer_packed_size(const wick_layer *layer) {
  return layer->groups * describe(layer).group_words;
}

// Writes one tap's weights from element `at` of a column's segment, and returns the sum of their
// quantized values. Only an int16 has room for a weight less its zero point.
static int32_t pack_tap(const integer_pack_job *job, const int8_t *from, int64_t at, int64_t width,
                        float *segment) {
  int64_t count = job->weight.sizes[1], stride = job->weight.strides[1];
  int32_t zero = job->weight_zero, sum = -zero * (int32_t)count;
  for (int64_t k = 0; k < count; k++) sum += from[k * stride];
  int64_t k = 0;  // whole words go first, where the tap starts at one
  if (job->per_word == 2) {
    for (; at % 2 == 0 && k + 2 <= count; k += 2, at += 2) {
      int16_t pair[] = {(int16_t)(from[k * stride] - zero),
                        (int16_t)(from[(k + 1) * stride] - zero)};
      memcpy(segment + (at >> 1) * width, pair, sizeof pair);
    }
    for (; k < count; k++, at++)
      ((int16_t *)segment)[(at & ~1) * width + (at & 1)] = (int16_t)(from[k * stride] - zero);
  } else {
    for (; stride == 1 && at % 4 == 0 && k + 4 <= count; k += 4, at += 4)
      memcpy(segment + (at >> 2) * width, from + k, 4);
    for (; k < count; k++, at++)
      ((int8_t *)segment)[(at & ~3) * width + (at & 3)] = from[k * stride];
  }
  return sum;
}

// Tap by tap, so that the rows being written stay in the cache. The sums' starts also cancel the
// input's zero point.
static void pack_panel(const integer_pack_job *job, int64_t channel, int64_t columns, int64_t width,
                       float *panel) {
  const wick_tensor *weight = &job->weight;
  int32_t *starts = (int32_t *)panel;
  int32_t zero = (int32_t)wick_layer_q8(job->layer, WICK_Q8_INPUT_ZERO);
  memset(panel, 0, (size_t)(job->rows * width) * sizeof(float));
  for (int64_t tap = 0; tap < weight->sizes[2] * weight->sizes[3]; tap++) {
    int64_t at =
        tap / weight->sizes[3] * weight->strides[2] + tap % weight->sizes[3] * weight->strides[3];
    float *segment = panel + (HEADER_ROWS + tap / job->segment_taps * job->segment_words) * width;
    for (int64_t i = 0; i < columns; i++) {
      starts[i] -= zero * pack_tap(job, wick_at(weight, (channel + i) * weight->strides[0] + at),
                                   tap % job->segment_taps * weight->sizes[1], width, segment + i);
    }
  }
  for (int64_t i = 0; i < columns; i++) {
    starts[i] += wick_layer_start(job->layer, channel + i);
    panel[SCALE_ROW * width + i] = wick_layer_scale(job->layer, channel + i);
    panel[BIAS_ROW * width + i] = wick_layer_bias(job->layer, channel + i);
  }
  if (!job->kernel->arrange) return;
  job->kernel->arrange(
      &(wick_int8_panel){.width = width,
                         .depth = job->segment_taps * weight->sizes[1],
                         .segments = weight->sizes[2] * weight->sizes[3] / job->segment_taps,
                         .b = starts + HEADER_ROWS * width,
                         .start = starts});
}

static void pack_panels(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const integer_pack_job *job = context;
  int64_t most = job->kernel->panel_width, panels = wick_ceil_div(job->columns, most);
  for (int64_t i = begin; i < end; i++) {
    int64_t group = i / panels, column = i % panels * most;
    int64_t columns = wick_min(job->columns - column, most);
    pack_panel(job, group * job->columns + column, columns,
               wick_round_up(columns, job->kernel->lanes),
               job->packed + group * job->group_words + column * job->rows);
  }
}

void wick_integer_pack(const wick_layer *layer, float *packed) {
  integer_pack_job job = describe(layer);
  int64_t width = job.kernel->panel_width;
  job.packed = packed;
  wick_parallel(&layer->call->cpu->threads, layer->groups * wick_ceil_div(job.columns, width),
                4 * job.rows * width, pack_panels, &job);
}

static void integer_block(const wick_layer_gemm *product, int64_t row, int64_t rows, int64_t column,
                          void *c) {
  _Alignas(WICK_ALIGNMENT) int32_t sums[STRIP_SUMS];
  const wick_gemm *whole = &product->whole;
  int64_t size = product->a_size, columns = wick_min(whole->columns - column, product->panel_width);
  int64_t width = wick_round_up(columns, product->lanes);
  int64_t words = product->passes * whole->segments * wick_ceil_div(whole->depth * size, 4);
  const float *panel = product->b + column * (HEADER_ROWS + words);
  wick_int8_gemm job = {.width = width,
                        .a_stride = whole->a_stride * size,
                        .line = whole->line,
                        .line_gap = whole->line_gap * size,
                        .depth = whole->depth * size,
                        .segments = whole->segments,
                        .segment_stride = whole->segment_stride * size,
                        .passes = product->passes,
                        .pass_stride = product->pass_stride * size,
                        .b = (const int32_t *)panel + HEADER_ROWS * width,
                        .start = (const int32_t *)panel,
                        .c = sums,
                        .c_stride = width};
  wick_requantize epilogue = product->epilogue;
  epilogue.columns = columns;
  epilogue.x = (wick_typed_matrix){sums, width, WICK_INT32};
  epilogue.y.stride = epilogue.addend.stride = whole->c_stride;
  epilogue.scales = panel + SCALE_ROW * width;
  epilogue.biases = panel + BIAS_ROW * width;
  int64_t strip = STRIP_SUMS / product->panel_width / product->tile_rows * product->tile_rows;
  for (int64_t done = 0; done < rows; done += strip) {
    epilogue.rows = job.rows = wick_min(rows - done, strip);
    job.a = product->a + wick_gemm_row(whole, row + done) * size;
    job.line_position = whole->line ? (row + done) % whole->line : 0;
    job.prefetch = (uintptr_t)(job.b + words * width);
    job.prefetch_bytes = done == 0 ? 4 * words * width : 0;
    wick_int8_kernels[product->cpu->dot]->run(&job);
    wick_int8_remove_zero(&job, product->weight_zero);
    epilogue.y.data = (char *)c + done * whole->c_stride * product->c_size;
    if (product->addend) {
      epilogue.addend.data =
          (char *)product->addend + ((row + done) * whole->c_stride + column) * product->c_size;
    }
    wick_run_epilogue(product->cpu->isa, &epilogue, product->function);
  }
}

void wick_make_int8_gemm(const wick_layer *layer, wick_layer_gemm *product) {
  const wick_int8_kernel *kernel = wick_int8_kernels[product->cpu->dot];
  product->block = integer_block;
  product->a_size = wick_dtypes[kernel->dtype].size;
  product->c_size = wick_dtypes[wick_layer_output_dtype(layer)].size;
  product->lanes = kernel->lanes;
  product->panel_width = kernel->panel_width;
  product->tile_rows = kernel->tile_rows;
  product->epilogue = wick_layer_epilogue(layer);
  if (kernel->dtype != WICK_INT16)
    product->weight_zero = (int32_t)wick_layer_q8(layer, WICK_Q8_WEIGHT_ZERO);
}
