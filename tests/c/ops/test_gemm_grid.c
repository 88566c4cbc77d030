#include <string.h>

#include "ops/core/gemm_grid.h"
#include "support/test.h"

enum { BATCH = 2, MOST_ROWS = 70, GROUPS = 2, MOST_COLUMNS = 20, MOST_WORKERS = 8 };

static uint8_t visits[BATCH][MOST_ROWS][GROUPS][WICK_GEMM_MATRICES][MOST_COLUMNS];

// Backwards and in turns, so that a worker meets rows that it has left before.
static void run_in_turns(void *context, wick_task *task, void *job, size_t task_count) {
  for (size_t i = task_count; i-- > 0;) task(job, i, i % *(const size_t *)context);
}

static void note_rows(const void *job, const wick_gemm_block *block) {
  (void)job;
  *(wick_gemm_block *)block->scratch = *block;
}

static void count_visits(const void *job, const wick_gemm_block *block) {
  const wick_gemm_grid *grid = job;
  const wick_gemm_block *prepared = block->scratch;
  assert_true(prepared->batch == block->batch && prepared->row == block->row);
  assert_in_range(block->rows, 1, grid->block_rows);
  assert_in_range(block->columns, 1, grid->block_columns);
  for (int64_t row = block->row; row < block->row + block->rows; row++) {
    for (int64_t i = 0; i < block->columns; i++)
      visits[block->batch][row][block->group][block->matrix][block->column + i]++;
  }
}

static void check_grid(size_t workers, int64_t rows, const wick_gemm_blocking *blocking) {
  _Alignas(WICK_ALIGNMENT) char scratch[MOST_WORKERS * 4 * WICK_ALIGNMENT] = {0};
  wick_cpu_context cpu = {
      .threads.hook = {.context = &workers, .workers = workers, .run = run_in_turns}};
  wick_call call = {.cpu = &cpu, .scratch = scratch};
  wick_gemm_grid grid = {.call = &call,
                         .batch = BATCH,
                         .rows = rows,
                         .groups = GROUPS,
                         .columns = {MOST_COLUMNS, 0, 3},
                         .block_columns = 8,
                         .scratch_bytes = sizeof(wick_gemm_block),
                         .prepare_rows = note_rows,
                         .visit = count_visits};
  assert_true(wick_gemm_scratch_size(&grid) <= (int64_t)sizeof scratch);
  wick_gemm_cut_rows(&grid, blocking);
  memset(visits, 0, sizeof visits);
  wick_gemm_run(&grid, 100000, &grid);
  for (int64_t i = 0; i < (int64_t)sizeof visits; i++) {
    int64_t matrix = i / MOST_COLUMNS % WICK_GEMM_MATRICES;
    int64_t row = i / (int64_t)sizeof visits[0][0] % MOST_ROWS;
    assert_int_equal(((const uint8_t *)visits)[i],
                     row < rows && i % MOST_COLUMNS < grid.columns[matrix]);
  }
}

static void every_result_is_visited_once_after_its_rows_are_prepared(void **state) {
  (void)state;
  const wick_gemm_blocking blockings[] = {
      {.most_rows = 16, .row_multiple = 16},
      {.most_rows = 20, .row_multiple = 6, .enough_shares = 1000},
      {.most_rows = 32, .fewest_rows = 4, .enough_shares = 64},
      {.most_rows = 32, .fewest_rows = 1, .enough_shares = 64, .shares_columns = true}};
  for (size_t i = 0; i < WICK_COUNT(blockings); i++) {
    for (size_t workers = 1; workers <= MOST_WORKERS; workers += 2) {
      for (int64_t rows = 0; rows <= MOST_ROWS; rows++) check_grid(workers, rows, &blockings[i]);
    }
  }
}

static int64_t row_blocks(int64_t rows, wick_gemm_blocking blocking) {
  wick_cpu_context cpu = {.threads.hook.workers = 8};
  wick_call call = {.cpu = &cpu};
  wick_gemm_grid grid = {
      .call = &call, .batch = 1, .rows = rows, .groups = 1, .columns = {64}, .block_columns = 16};
  blocking.most_rows = 100;
  wick_gemm_cut_rows(&grid, &blocking);
  return grid.row_blocks;
}

static void rows_are_cut_finer_only_for_equal_shares(void **state) {
  (void)state;
  assert_int_equal(row_blocks(300, (wick_gemm_blocking){.enough_shares = 0}), 3);
  assert_int_equal(row_blocks(300, (wick_gemm_blocking){.enough_shares = 99}), 8);
  assert_int_equal(row_blocks(300, (wick_gemm_blocking){.enough_shares = 5}), 5);
  assert_int_equal(row_blocks(300, (wick_gemm_blocking){.enough_shares = 99, .fewest_rows = 50}),
                   6);
  assert_int_equal(
      row_blocks(300, (wick_gemm_blocking){.enough_shares = 99, .shares_columns = true}), 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_result_is_visited_once_after_its_rows_are_prepared),
      cmocka_unit_test(rows_are_cut_finer_only_for_equal_shares),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
