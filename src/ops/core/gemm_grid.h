// The one driver of all GEMMs. It cuts the result into a grid of blocks that suit the caches, and
// shares them among the workers. What a block computes, and in which types, is the caller's.
//
// Blocks come in this order: batch, rows, group, matrix, columns. So a block of rows stays in a
// core's cache while the weights pass by. The depth is never cut, so the grid changes no sum.
#ifndef WICK_OPS_CORE_GEMM_GRID_H
#define WICK_OPS_CORE_GEMM_GRID_H

#include "ops/core/op.h"

#define WICK_GEMM_MATRICES 3  // the most that one left side is multiplied by

typedef struct wick_gemm_block {
  int64_t batch, row, rows;
  int64_t group, matrix, column, columns;  // the column counts within that group and matrix
  void *scratch;                           // the worker's
} wick_gemm_block;

typedef void wick_gemm_block_fn(const void *job, const wick_gemm_block *block);

typedef struct wick_gemm_grid {
  const wick_call *call;
  int64_t batch, rows, groups, columns[WICK_GEMM_MATRICES];
  int64_t block_columns;
  int64_t scratch_bytes;  // for each worker
  // NULL, or makes a block's rows in the scratch. A worker calls it when it comes to other rows.
  wick_gemm_block_fn *prepare_rows;
  wick_gemm_block_fn *visit;

  // Set by wick_gemm_cut_rows. No block has more than `block_rows`.
  int64_t row_blocks, block_rows;
  bool is_even;
} wick_gemm_grid;

typedef struct wick_gemm_blocking {
  int64_t most_rows;     // that suit the cache
  int64_t row_multiple;  // of every block but the last, or 0 to spread the rows evenly
  // Rows are cut finer, but not below `fewest_rows`, until the workers get equal shares or there
  // are `enough_shares` for the difference to be small.
  int64_t fewest_rows, enough_shares;
  bool shares_columns;  // otherwise a share is whole rows, which stay with the core that made them
} wick_gemm_blocking;

void wick_gemm_cut_rows(wick_gemm_grid *grid, const wick_gemm_blocking *blocking);

// The blocks beside each other in one block of rows.
int64_t wick_gemm_column_blocks(const wick_gemm_grid *grid);

// For all workers, at the start of the call's scratch.
int64_t wick_gemm_scratch_size(const wick_gemm_grid *grid);

// Visits every block, unless the run is cancelled. `block_cycles` is a rough cost of one.
void wick_gemm_run(const wick_gemm_grid *grid, int64_t block_cycles, const void *job);

// Visits each panel of `width` columns once, to pack it.
void wick_gemm_each_panel(const wick_call *call, int64_t groups, int64_t columns, int64_t width,
                          int64_t panel_cycles, wick_gemm_block_fn *visit, const void *job);

#endif
