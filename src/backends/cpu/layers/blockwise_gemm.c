#include "backends/cpu/layers/blockwise_gemm.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/gemm/f32.h"
#include "kernels/vector/cast.h"
#include "ops/core/gemm_grid.h"

// A block of rows stays in a core's L2 cache while the weights pass by.
enum { BLOCK_BYTES = 200 << 10, FEWEST_ROWS = 48, MOST_ROWS = 132, TILE_ROWS = 6 };
// Few rows take several panels at a time, which then share an epilogue.
enum { BLOCK_SUMS = 1024, MOST_COLUMNS = 128 };
// More rows of floats than these pay for turning the weights into floats, a piece at a time.
enum { MOST_DIRECT_ROWS = 3, PIECE_DEPTH = 192 };
enum { PACKED_AT_ONCE = 512 };

wick_blockwise_layer wick_blockwise_layer_of(const wick_call *call, int index) {
  wick_layer layer = wick_layer_of(call, index);
  const wick_blockwise_format *format = &layer.params->blocks.format;
  bool sums_integers = layer.params->types.sum == WICK_INT32;
  return (wick_blockwise_layer){
      .common = layer,
      .format = *format,
      .columns = layer.weight->sizes[0],
      .depth = wick_blockwise_depth(format),
      .width = sums_integers ? wick_blockwise_kernels[call->cpu->dot]->panel_width
                             : wick_f32_gemm[call->cpu->isa]->panel_width,
      .item_size = sums_integers ? wick_blockwise_item_size(call->cpu->dot, format->bits) : 0};
}

// Packed weights are the epilogue's scales and its biases, this many of each, and then the panels.
static int64_t padded_columns(const wick_blockwise_layer *layer) {
  return wick_round_up(layer->columns, wick_max(layer->width, 16));
}

static int64_t panel_offset(const wick_blockwise_layer *layer, int64_t column) {
  return 2 * padded_columns(layer) + wick_ceil_div(column, layer->width) *
                                         wick_blockwise_panel_words(&layer->format, layer->width);
}

int64_t wick_blockwise_layer_size(const wick_call *call) {
  wick_blockwise_layer layer = wick_blockwise_layer_of(call, 0);
  return panel_offset(&layer, layer.columns) * 4;
}

void wick_blockwise_read_weights(const wick_blockwise_layer *layer, int64_t column, int64_t first,
                                 int64_t count, int8_t *restrict values) {
  const wick_tensor *weight = layer->common.weight;
  const uint8_t *bytes = wick_at(weight, column * weight->strides[0]);
  int offset = layer->common.params->blocks.offset;
  if (layer->common.params->blocks.is_paired) {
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
  const wick_tensor *scales = layer->common.block_scales;
  int64_t size = layer->format.group_size;
  for (int64_t group = 0; group < layer->format.groups; group++) {
    for (int64_t k = 0; k < size; k += PACKED_AT_ONCE) {
      int64_t count = wick_min(size - k, PACKED_AT_ONCE);
      wick_blockwise_read_weights(layer, column, group * size + k, count, values);
      wick_blockwise_pack_weights(&packer, group, k, count, values);
    }
    const float *scale = wick_at(scales, column * scales->strides[0] + group * scales->strides[1]);
    wick_blockwise_end_group(&packer, group, scale[0], layer->format.has_zeros ? scale[1] : 0);
  }
}

typedef struct pack_job {
  const wick_blockwise_layer *layer;
  void *packed;
} pack_job;

static void pack_panel(const void *context, const wick_gemm_block *block) {
  const pack_job *job = context;
  const wick_blockwise_layer *layer = job->layer;
  int32_t *panel = (int32_t *)job->packed + panel_offset(layer, block->column);
  memset(panel, 0, (size_t)wick_blockwise_panel_words(&layer->format, layer->width) * 4);
  for (int64_t i = 0; i < block->columns; i++) pack_column(layer, block->column + i, panel);
}

void wick_blockwise_pack_layer(const wick_call *call, void *packed) {
  wick_blockwise_layer layer = wick_blockwise_layer_of(call, 0);
  float *scales = packed, *biases = scales + padded_columns(&layer);
  for (int64_t c = 0; c < padded_columns(&layer); c++) {
    scales[c] = c < layer.columns ? wick_layer_scale(&layer.common, c) : 0;
    biases[c] = c < layer.columns ? wick_layer_bias(&layer.common, c) : 0;
  }
  wick_gemm_each_panel(call, 1, layer.columns, layer.width, 2 * layer.depth * layer.width,
                       pack_panel, &(pack_job){&layer, packed});
}

// A worker's scratch holds a block's sums, and then at these offsets: room for expanded weights or
// a row, the sums of a panel's weights, and the rows that it made.
typedef struct blockwise_job {
  const wick_blockwise_gemm *gemm;
  wick_gemm_grid grid;
  int64_t row_bytes, room_offset, weight_sums_offset, rows_offset;
  bool keeps_halves;
} blockwise_job;

static bool are_finite(const float *x, int64_t count) {
  int found = 0;
  for (int64_t i = 0; i < count; i++) found |= !(fabsf(x[i]) <= FLT_MAX);
  return !found;
}

static void multiply_expanded(const blockwise_job *job, const wick_blockwise_layer *layer,
                              const wick_blockwise_job *task, float *expanded) {
  wick_isa isa = job->grid.call->cpu->isa;
  const float *a = (const float *)task->a;
  int64_t panel_bytes = wick_blockwise_panel_words(task->format, layer->width) * 4;
  wick_gemm piece = {.rows = task->rows,
                     .columns = layer->width,
                     .a_stride = layer->depth,
                     .segments = 1,
                     .b = expanded,
                     .c = task->c,
                     .c_stride = job->grid.block_columns,
                     WICK_GEMM_UNCLAMPED,
                     .prefetch = (uintptr_t)task->panel + (uintptr_t)panel_bytes,
                     .prefetch_bytes = panel_bytes / wick_ceil_div(layer->depth, PIECE_DEPTH)};
  for (int64_t k = 0; k < layer->depth; k += PIECE_DEPTH) {
    piece.a = a + k;
    piece.depth = wick_min(layer->depth - k, PIECE_DEPTH);
    wick_blockwise_expand[isa](task->format, task->panel, k, piece.depth, expanded);
    wick_f32_gemm[isa]->run(&piece);
    piece.partial = task->c;
    piece.prefetch += (uintptr_t)piece.prefetch_bytes;
  }
}

static void multiply_floats(const blockwise_job *job, const wick_blockwise_layer *layer,
                            const wick_blockwise_job *task, float *expanded) {
  const wick_call *call = job->grid.call;
  if (wick_deciding_rows(call, job->gemm->rows) > MOST_DIRECT_ROWS) {
    multiply_expanded(job, layer, task, expanded);
    return;
  }
  wick_blockwise_job row = *task;
  row.rows = 1;
  for (int64_t r = 0; r < task->rows; r++, row.a += row.a_stride, row.c += row.c_stride) {
    wick_blockwise_row[call->cpu->isa](row.format, (const float *)row.a, row.panel, row.c);
    // Sums that take their scales last may overflow where the real ones do not.
    if (!are_finite(row.c, layer->width)) multiply_expanded(job, layer, &row, expanded);
  }
}

static void make_rows(const void *context, const wick_gemm_block *block) {
  const blockwise_job *job = context;
  char *scratch = block->scratch;
  job->gemm->make_rows(job->gemm, block->row, block->rows, (void *)(scratch + job->room_offset),
                       scratch + job->rows_offset, job->row_bytes);
}

// Runs an epilogue whose residual and result are of a half type, a row at a time. `room` holds one.
static void finish_halves(wick_isa isa, const wick_layer *layer, wick_requantize epilogue,
                          int64_t column, float *room) {
  wick_dtype half = layer->params->types.output;
  int64_t rows = epilogue.rows, stride = epilogue.y.stride;
  const uint16_t *residual = epilogue.addend.data;
  uint16_t *out = epilogue.y.data;
  float *sums = (float *)epilogue.x.data;
  epilogue.rows = 1;
  epilogue.addend.data = residual ? room : NULL;
  for (int64_t r = 0; r < rows; r++, sums += epilogue.x.stride) {
    if (residual) wick_halves[isa]->widen(half, epilogue.columns, residual + r * stride, room);
    epilogue.x.data = epilogue.y.data = sums;
    wick_run_epilogue(isa, &epilogue, &layer->activation, column);
    wick_halves[isa]->narrow(half, epilogue.columns, sums, out + r * stride);
  }
}

static void multiply_block(const void *context, const wick_gemm_block *block) {
  const blockwise_job *job = context;
  const wick_blockwise_gemm *gemm = job->gemm;
  const wick_call *call = gemm->call;
  const wick_blockwise_layer *layer = &gemm->layers[block->matrix];
  const float *packed = wick_packed_layer(call->step, (int)block->matrix);
  char *scratch = block->scratch;
  float *sums = block->scratch;
  void *room = scratch + job->room_offset;
  wick_blockwise_job task = {
      .format = &layer->format,
      .rows = block->rows,
      .a = gemm->make_rows ? scratch + job->rows_offset : gemm->a + block->row * job->row_bytes,
      .a_stride = job->row_bytes,
      .panel = (const int32_t *)packed + panel_offset(layer, block->column),
      .c_stride = job->grid.block_columns,
      .room = job->keeps_halves ? room : NULL,
      .weight_sums = (void *)(scratch + job->weight_sums_offset)};
  for (task.c = sums; task.c < sums + block->columns; task.c += layer->width) {
    if (layer->item_size) wick_blockwise_kernels[call->cpu->dot]->run(&task);
    if (!layer->item_size) multiply_floats(job, layer, &task, room);
    task.panel += wick_blockwise_panel_words(&layer->format, layer->width);
  }

  int64_t at = block->row * layer->columns + block->column;
  const wick_tensor *residual = layer->common.residual;
  wick_requantize epilogue = {
      .rows = block->rows,
      .columns = block->columns,
      .x = {sums, job->grid.block_columns, WICK_FLOAT32},
      .y = {wick_at(wick_out(call, (int)block->matrix), at), layer->columns, WICK_FLOAT32},
      .addend = {residual ? wick_at(residual, at) : NULL, layer->columns, WICK_FLOAT32},
      .scales = packed + block->column,
      .biases = packed + padded_columns(layer) + block->column,
      .params = {.min = layer->common.activation.min, .max = layer->common.activation.max}};
  if (wick_is_half(layer->common.params->types.output)) {
    finish_halves(call->cpu->isa, &layer->common, epilogue, block->column, room);
  } else {
    wick_run_epilogue(call->cpu->isa, &epilogue, &layer->common.activation, block->column);
  }
}

static int64_t block_columns(const wick_blockwise_layer *layer, int64_t rows) {
  return wick_round_up(wick_clamp(BLOCK_SUMS / rows, 16, MOST_COLUMNS), wick_max(layer->width, 16));
}

static blockwise_job plan_blocks(const wick_blockwise_gemm *gemm) {
  const wick_blockwise_layer *layer = gemm->layers;
  blockwise_job job = {
      .gemm = gemm,
      .grid = {gemm->call, .batch = 1, .rows = gemm->rows, .groups = 1,
               .prepare_rows = gemm->make_rows ? make_rows : NULL, .visit = multiply_block},
      .row_bytes = layer->item_size ? wick_blockwise_row_bytes(&layer->format, layer->item_size)
                                    : layer->depth * (int64_t)sizeof(float)};
  wick_gemm_grid *grid = &job.grid;
  wick_gemm_blocking blocking = {MOST_ROWS, .row_multiple = TILE_ROWS};
  if (layer->item_size)
    blocking.most_rows = wick_clamp(BLOCK_BYTES / job.row_bytes, FEWEST_ROWS, MOST_ROWS);
  if (grid->rows >= FEWEST_ROWS * wick_workers(grid->call)) blocking.enough_shares = WICK_HUGE;
  wick_gemm_cut_rows(grid, &blocking);
  int64_t rows = grid->block_rows, room_words = 0;
  grid->block_columns = block_columns(layer, rows);
  for (int i = 0; i < gemm->count; i++) {
    grid->columns[i] = layer[i].columns;
    room_words =
        wick_max(room_words, 2 * wick_blockwise_panel_words(&layer[i].format, layer->width));
  }
  job.keeps_halves = rows > TILE_ROWS && room_words * 4 <= BLOCK_BYTES;
  int64_t floats = !layer->item_size ? PIECE_DEPTH * layer->width
                                     : wick_max(job.keeps_halves ? room_words : 0,
                                                gemm->make_rows ? layer->depth : 0);
  floats = wick_max(floats, block_columns(layer, 1));  // for a residual of halves
  for (int64_t r = wick_sizes_may_shrink(grid->call) ? 1 : rows; r <= rows; r++)
    job.room_offset = wick_max(job.room_offset, r * block_columns(layer, r) * 4);
  int64_t sum_words = layer->item_size ? wick_blockwise_sum_words(&layer->format, layer->width) : 0;
  job.weight_sums_offset = job.room_offset + wick_round_up(floats * 4, WICK_ALIGNMENT);
  job.rows_offset = job.weight_sums_offset + wick_round_up(sum_words * 4, WICK_ALIGNMENT);
  grid->scratch_bytes = job.rows_offset + (gemm->make_rows ? rows * job.row_bytes : 0);
  return job;
}

int64_t wick_blockwise_scratch_size(const wick_blockwise_gemm *gemm) {
  blockwise_job job = plan_blocks(gemm);
  return wick_gemm_scratch_size(&job.grid);
}

void wick_blockwise_run(const wick_blockwise_gemm *gemm) {
  blockwise_job job = plan_blocks(gemm);
  int64_t sums = (job.grid.block_rows + 3) * job.grid.block_columns;
  wick_gemm_run(&job.grid, sums * (gemm->layers->depth + 16) / 32, &job);
}
