#include "ops/core/gemm_grid.h"

int64_t wick_gemm_column_blocks(const wick_gemm_grid *grid) {
  int64_t blocks = 0;
  for (int i = 0; i < WICK_GEMM_MATRICES; i++)
    blocks += wick_ceil_div(grid->columns[i], grid->block_columns);
  return grid->groups * blocks;
}

void wick_gemm_cut_rows(wick_gemm_grid *grid, const wick_gemm_blocking *blocking) {
  int64_t rows = wick_max(grid->rows, 1), blocks = wick_ceil_div(rows, blocking->most_rows);
  int64_t across = blocking->shares_columns ? wick_gemm_column_blocks(grid) : 1;
  // A few blocks of which the last is narrow are no equal shares.
  if (across > 1 && across < 4 * wick_workers(grid->call) &&
      grid->columns[0] % grid->block_columns != 0)
    across = 1;
  int64_t shares = grid->batch * across;
  while (blocks * shares < blocking->enough_shares &&
         (blocks + 1) * blocking->fewest_rows <= rows &&
         blocks * shares % wick_workers(grid->call) != 0)
    blocks++;
  grid->is_even = blocking->row_multiple == 0;
  grid->block_rows = wick_ceil_div(rows, blocks);
  if (!grid->is_even) {
    grid->block_rows = wick_min(wick_round_up(grid->block_rows, blocking->row_multiple), rows);
    blocks = wick_ceil_div(rows, grid->block_rows);
  }
  grid->row_blocks = wick_min(blocks, grid->rows);
  if (wick_sizes_may_shrink(grid->call)) {  // fewer rows may come in fewer and taller blocks
    grid->block_rows =
        wick_min(wick_round_up(blocking->most_rows, wick_max(blocking->row_multiple, 1)), rows);
  }
}

static int64_t first_row(const wick_gemm_grid *grid, int64_t row_block) {
  return grid->is_even ? grid->rows * row_block / grid->row_blocks
                       : wick_min(row_block * grid->block_rows, grid->rows);
}

// With `prepare_rows`, a worker's scratch follows the index of the block of rows that it holds.
static int64_t worker_bytes(const wick_gemm_grid *grid) {
  return (grid->prepare_rows ? WICK_ALIGNMENT : 0) + grid->scratch_bytes;
}

int64_t wick_gemm_scratch_size(const wick_gemm_grid *grid) {
  return wick_scratch_per_worker(grid->call, worker_bytes(grid));
}

typedef struct grid_job {
  const wick_gemm_grid *grid;
  const void *job;
  int64_t column_blocks, group_blocks;
} grid_job;

static void visit_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const grid_job *self = context;
  const wick_gemm_grid *grid = self->grid;
  int64_t width = grid->block_columns, *held = NULL;
  if (grid->scratch_bytes) held = wick_worker_scratch(grid->call, worker_bytes(grid), worker);
  wick_gemm_block block = {.scratch =
                               grid->prepare_rows ? (char *)held + WICK_ALIGNMENT : (char *)held};
  for (int64_t index = begin / self->column_blocks, i = begin; i < end; index++) {
    block.batch = index / grid->row_blocks;
    block.row = first_row(grid, index % grid->row_blocks);
    block.rows = first_row(grid, index % grid->row_blocks + 1) - block.row;
    if (held && grid->prepare_rows && *held != index) {
      grid->prepare_rows(self->job, &block);
      *held = index;
    }
    for (int64_t at = i % self->column_blocks; at < self->column_blocks && i < end; at++, i++) {
      block.group = at / self->group_blocks;
      block.column = at % self->group_blocks * width;
      for (block.matrix = 0; block.column >= grid->columns[block.matrix]; block.matrix++)
        block.column -= wick_round_up(grid->columns[block.matrix], width);
      block.columns = wick_min(grid->columns[block.matrix] - block.column, width);
      grid->visit(self->job, &block);
    }
  }
}

void wick_gemm_run(const wick_gemm_grid *grid, int64_t block_cycles, const void *job) {
  for (int64_t worker = 0; grid->prepare_rows && worker < wick_workers(grid->call); worker++)
    *(int64_t *)wick_worker_scratch(grid->call, worker_bytes(grid), (size_t)worker) = -1;
  int64_t across = wick_gemm_column_blocks(grid);
  wick_parallel(&grid->call->cpu->threads, grid->batch * grid->row_blocks * across, block_cycles,
                visit_blocks, &(grid_job){grid, job, across, across / grid->groups});
}

void wick_gemm_each_panel(const wick_call *call, int64_t groups, int64_t columns, int64_t width,
                          int64_t panel_cycles, wick_gemm_block_fn *visit, const void *job) {
  wick_gemm_grid grid = {call, 1, 1, groups, {columns}, width, .visit = visit, .row_blocks = 1};
  wick_gemm_run(&grid, panel_cycles, job);
}
