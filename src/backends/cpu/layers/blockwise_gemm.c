#include "backends/cpu/layers/blockwise_gemm.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/gemm/f32.h"

// A block of rows stays in a core's L2 cache while the weights pass by.
enum { BLOCK_BYTES = 200 << 10, FEWEST_ROWS = 48, MOST_ROWS = 132, TILE_ROWS = 6 };
// Few rows take several panels at a time, which then share an epilogue.
enum { SPAN_SUMS = 1024, LONGEST_SPAN = 128 };
// More rows of floats than these pay for turning the weights into floats, a piece at a time.
enum { MOST_DIRECT_ROWS = 3, PIECE_DEPTH = 192 };
enum { PACKED_AT_ONCE = 512 };

wick_blockwise_layer wick_blockwise_layer_of(const wick_call *call, int first_arg, int own_arg) {
  int64_t facts[WICK_BLOCKWISE_FACT_COUNT];
  for (int i = 0; i < WICK_BLOCKWISE_FACT_COUNT; i++)
    facts[i] = wick_arg_int_at(call, own_arg + WICK_BLOCKWISE_FACTS, i);
  const wick_tensor *scales = wick_arg_tensor(call, own_arg + WICK_BLOCKWISE_SCALES);
  return (wick_blockwise_layer){
      .common = wick_linear_layer(call, first_arg),
      .format = {.bits = (int)facts[WICK_BLOCKWISE_BITS],
                 .groups = scales->sizes[1],
                 .group_size = facts[WICK_BLOCKWISE_DEPTH] / scales->sizes[1],
                 .has_short_scales = facts[WICK_BLOCKWISE_SHORT_SCALES],
                 .has_zeros = scales->sizes[2] == 2},
      .scales = scales,
      .columns = scales->sizes[0],
      .depth = facts[WICK_BLOCKWISE_DEPTH],
      .width = facts[WICK_BLOCKWISE_ITEM_SIZE] ? wick_blockwise_kernels[call->cpu->dot]->panel_width
                                               : wick_f32_gemm[call->cpu->isa]->panel_width,
      .is_paired = facts[WICK_BLOCKWISE_IS_PAIRED],
      .offset = (int)facts[WICK_BLOCKWISE_OFFSET],
      .item_size = (int)facts[WICK_BLOCKWISE_ITEM_SIZE]};
}

// Packed weights are the epilogue's scales and its biases, this many of each, and then the panels.
static int64_t padded_columns(const wick_blockwise_layer *layer) {
  return wick_round_up(layer->columns, wick_max(layer->width, 16));
}

static int64_t panel_offset(const wick_blockwise_layer *layer, int64_t column) {
  return 2 * padded_columns(layer) + wick_ceil_div(column, layer->width) *
                                         wick_blockwise_panel_words(&layer->format, layer->width);
}

int64_t wick_blockwise_packed_size(const wick_blockwise_layer *layer) {
  return wick_round_up(panel_offset(layer, layer->columns) * 4, WICK_ALIGNMENT);
}

static void read_weights(const wick_blockwise_layer *layer, int64_t column, int64_t first,
                         int64_t count, int8_t *restrict values) {
  const wick_tensor *weight = layer->common.weight;
  const uint8_t *bytes = wick_at(weight, column * weight->strides[0]);
  int offset = layer->offset;
  if (layer->is_paired) {
    for (int64_t k = first; k < first + count; k++)
      *values++ = (int8_t)((bytes[k >> 1] >> (k & 1) * 4 & 15) - offset);
    return;
  }
  for (int64_t run = 0, stride = weight->strides[1]; count > 0; first += run, count -= run) {
    int64_t tap = first / weight->sizes[1], channel = first % weight->sizes[1];
    const uint8_t *from = bytes + channel * stride;
    if (weight->rank == 4)
      from +=
          tap / weight->sizes[3] * weight->strides[2] + tap % weight->sizes[3] * weight->strides[3];
    run = wick_min(weight->sizes[1] - channel, count);
    for (int64_t i = 0; i < run; i++) *values++ = (int8_t)(from[i * stride] - offset);
  }
}

static void pack_column(const wick_blockwise_layer *layer, int64_t column, int32_t *panel) {
  int8_t values[PACKED_AT_ONCE];
  wick_blockwise_packer packer = {&layer->format, layer->item_size, layer->width,
                                  column % layer->width, panel};
  int64_t size = layer->format.group_size;
  for (int64_t group = 0; group < layer->format.groups; group++) {
    for (int64_t k = 0; k < size; k += PACKED_AT_ONCE) {
      int64_t count = wick_min(size - k, PACKED_AT_ONCE);
      read_weights(layer, column, group * size + k, count, values);
      wick_blockwise_pack_weights(&packer, group, k, count, values);
    }
    const float *scale = wick_at(
        layer->scales, column * layer->scales->strides[0] + group * layer->scales->strides[1]);
    wick_blockwise_end_group(&packer, group, scale[0], layer->format.has_zeros ? scale[1] : 0);
  }
}

typedef struct pack_job {
  const wick_blockwise_layer *layer;
  void *packed;
} pack_job;

static void pack_panels(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const pack_job *job = context;
  const wick_blockwise_layer *layer = job->layer;
  for (int64_t first = begin * layer->width; first < end * layer->width; first += layer->width) {
    int32_t *panel = (int32_t *)job->packed + panel_offset(layer, first);
    memset(panel, 0, (size_t)wick_blockwise_panel_words(&layer->format, layer->width) * 4);
    for (int64_t c = first; c < wick_min(first + layer->width, layer->columns); c++)
      pack_column(layer, c, panel);
  }
}

void wick_blockwise_pack_layer(const wick_blockwise_layer *layer, void *packed) {
  float *scales = packed, *biases = scales + padded_columns(layer);
  for (int64_t c = 0; c < padded_columns(layer); c++) {
    scales[c] = c < layer->columns ? wick_layer_scale(&layer->common, c) : 0;
    biases[c] = c < layer->columns ? wick_layer_bias(&layer->common, c) : 0;
  }
  wick_parallel(&layer->common.call->cpu->threads, wick_ceil_div(layer->columns, layer->width),
                2 * layer->depth * layer->width, pack_panels, &(pack_job){layer, packed});
}

// A task is a block of rows by a span of one layer's columns.
typedef struct blockwise_job {
  const wick_blockwise_gemm *product;
  int64_t row_bytes, block_rows, span, spans;
  int64_t room_offset, weight_sums_offset, rows_offset, worker_bytes;
  bool keeps_halves;
} blockwise_job;

// A worker's scratch: a task's sums, room for expanded weights or a row, the sums of a panel's
// weights, and the rows that it made.
typedef struct blockwise_scratch {
  int64_t made_block;
  _Alignas(WICK_ALIGNMENT) float sums[];
} blockwise_scratch;

static blockwise_job divide_product(const wick_blockwise_gemm *product) {
  const wick_blockwise_layer *layer = product->layers;
  int64_t rows = wick_max(product->rows, 1), workers = wick_workers(product->call);
  blockwise_job job = {.product = product,
                       .row_bytes = layer->item_size
                                        ? wick_blockwise_row_bytes(&layer->format, layer->item_size)
                                        : layer->depth * (int64_t)sizeof(float)};
  int64_t blocks = wick_ceil_div(
      rows, layer->item_size ? wick_clamp(BLOCK_BYTES / job.row_bytes, FEWEST_ROWS, MOST_ROWS)
                             : MOST_ROWS);
  // Rows then stay with the core that made them.
  if (rows >= FEWEST_ROWS * workers) blocks = wick_round_up(blocks, workers);
  job.block_rows = wick_min(wick_round_up(wick_ceil_div(rows, blocks), TILE_ROWS), rows);
  job.span = wick_round_up(wick_clamp(SPAN_SUMS / job.block_rows, 16, LONGEST_SPAN),
                           wick_max(layer->width, 16));
  for (int i = 0; i < product->count; i++) job.spans += wick_ceil_div(layer[i].columns, job.span);
  int64_t room_words = 0;
  for (int i = 0; i < product->count; i++)
    room_words =
        wick_max(room_words, 2 * wick_blockwise_panel_words(&layer[i].format, layer->width));
  job.keeps_halves = job.block_rows > TILE_ROWS && room_words * 4 <= BLOCK_BYTES;
  int64_t floats = !layer->item_size ? PIECE_DEPTH * layer->width
                                     : wick_max(job.keeps_halves ? room_words : 0,
                                                product->make_rows ? layer->depth : 0);
  job.room_offset = (int64_t)sizeof(blockwise_scratch) + job.block_rows * job.span * 4;
  int64_t sum_words = layer->item_size ? wick_blockwise_sum_words(&layer->format, layer->width) : 0;
  job.weight_sums_offset = job.room_offset + wick_round_up(floats * 4, WICK_ALIGNMENT);
  job.rows_offset = job.weight_sums_offset + wick_round_up(sum_words * 4, WICK_ALIGNMENT);
  job.worker_bytes = job.rows_offset + (product->make_rows ? job.block_rows * job.row_bytes : 0);
  return job;
}

int64_t wick_blockwise_scratch_size(const wick_blockwise_gemm *product) {
  return wick_scratch_per_worker(product->call, divide_product(product).worker_bytes);
}

static bool are_finite(const float *x, int64_t count) {
  int found = 0;
  for (int64_t i = 0; i < count; i++) found |= !(fabsf(x[i]) <= FLT_MAX);
  return !found;
}

static void multiply_floats(const blockwise_job *job, const wick_blockwise_layer *layer,
                            const wick_blockwise_job *task, float *expanded) {
  wick_isa isa = job->product->call->cpu->isa;
  const float *a = (const float *)task->a;
  // Sums that take their scales last may overflow where the real ones do not.
  bool is_done = job->product->rows <= MOST_DIRECT_ROWS;
  for (int64_t r = 0; is_done && r < task->rows; r++) {
    float *c = task->c + r * job->span;
    wick_blockwise_row[isa](task->format, a + r * layer->depth, task->panel, c);
    is_done = are_finite(c, layer->width);
  }
  if (is_done) return;
  int64_t panel_bytes = wick_blockwise_panel_words(task->format, layer->width) * 4;
  wick_gemm gemm = {.rows = task->rows,
                    .columns = layer->width,
                    .a_stride = layer->depth,
                    .segments = 1,
                    .b = expanded,
                    .c = task->c,
                    .c_stride = job->span,
                    .min = -INFINITY,
                    .max = INFINITY,
                    .prefetch = (uintptr_t)task->panel + (uintptr_t)panel_bytes,
                    .prefetch_bytes = panel_bytes / wick_ceil_div(layer->depth, PIECE_DEPTH)};
  for (int64_t k = 0; k < layer->depth; k += PIECE_DEPTH) {
    gemm.a = a + k;
    gemm.depth = wick_min(layer->depth - k, PIECE_DEPTH);
    wick_blockwise_expand[isa](task->format, task->panel, k, gemm.depth, expanded);
    wick_f32_gemm[isa]->run(&gemm);
    gemm.partial = task->c;
    gemm.prefetch += (uintptr_t)gemm.prefetch_bytes;
  }
}

static void run_task(const blockwise_job *job, int64_t block, int64_t span,
                     blockwise_scratch *scratch) {
  const wick_blockwise_gemm *product = job->product;
  const wick_call *call = product->call;
  const wick_blockwise_layer *layer = product->layers;
  const float *packed = call->step->packed;
  for (; span * job->span >= layer->columns; layer++) {
    span -= wick_ceil_div(layer->columns, job->span);
    packed += wick_blockwise_packed_size(layer) / 4;
  }
  int64_t row = block * job->block_rows, rows = wick_min(product->rows - row, job->block_rows);
  int64_t column = span * job->span, columns = wick_min(layer->columns - column, job->span);
  void *room = (char *)scratch + job->room_offset;
  char *made = (char *)scratch + job->rows_offset;
  if (product->make_rows && scratch->made_block != block)
    product->make_rows(product, row, rows, room, made, job->row_bytes);
  scratch->made_block = block;

  wick_blockwise_job task = {.format = &layer->format,
                             .rows = rows,
                             .a = product->make_rows ? made : product->a + row * job->row_bytes,
                             .a_stride = job->row_bytes,
                             .panel = (const int32_t *)packed + panel_offset(layer, column),
                             .c_stride = job->span,
                             .room = job->keeps_halves ? room : NULL,
                             .weight_sums = (void *)((char *)scratch + job->weight_sums_offset)};
  for (task.c = scratch->sums; task.c < scratch->sums + columns; task.c += layer->width) {
    if (layer->item_size) wick_blockwise_kernels[call->cpu->dot]->run(&task);
    if (!layer->item_size) multiply_floats(job, layer, &task, room);
    task.panel += wick_blockwise_panel_words(&layer->format, layer->width);
  }

  int64_t at = row * layer->columns + column;
  const wick_tensor *residual = layer->common.residual;
  wick_requantize epilogue = {
      .rows = rows,
      .columns = columns,
      .x = {scratch->sums, job->span, WICK_FLOAT32},
      .y = {wick_at(wick_out(call, (int)(layer - product->layers)), at), layer->columns,
            WICK_FLOAT32},
      .addend = {residual ? wick_at(residual, at) : NULL, layer->columns, WICK_FLOAT32},
      .scales = packed + column,
      .biases = packed + padded_columns(layer) + column,
      .params = {.min = layer->common.activation.min, .max = layer->common.activation.max}};
  wick_run_epilogue(call->cpu->isa, &epilogue, layer->common.activation.function);
}

static void run_tasks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const blockwise_job *job = context;
  blockwise_scratch *scratch = wick_worker_scratch(job->product->call, job->worker_bytes, worker);
  for (int64_t i = begin; i < end; i++) run_task(job, i / job->spans, i % job->spans, scratch);
}

void wick_blockwise_run(const wick_blockwise_gemm *product) {
  const wick_call *call = product->call;
  blockwise_job job = divide_product(product);
  for (int64_t worker = 0; product->make_rows && worker < wick_workers(call); worker++) {
    ((blockwise_scratch *)wick_worker_scratch(call, job.worker_bytes, (size_t)worker))->made_block =
        -1;
  }
  wick_parallel(&call->cpu->threads, wick_ceil_div(product->rows, job.block_rows) * job.spans,
                (job.block_rows + 3) * job.span * (product->layers->depth + 16) / 32, run_tasks,
                &job);
}
