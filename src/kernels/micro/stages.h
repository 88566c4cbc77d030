// The step loop of an embedded model: a const table of kernels and their places in one arena.
#ifndef WICK_KERNELS_MICRO_STAGES_H
#define WICK_KERNELS_MICRO_STAGES_H

#include "kernels/micro/layer.h"

#define WICK_LONGEST_GROUP 5

enum {
  // The stage before does not run by itself. It makes this one's input rows as they are needed, in
  // a window at `input`.
  WICK_STAGE_IS_FED = 1,
  WICK_STAGE_FEEDS = 2,
  WICK_STAGE_RUNS_BACKWARDS = 4,
  WICK_STAGE_IS_ELEMENTWISE = 8,  // its window gives it rows, but its kernel counts elements
};

typedef struct wick_stage {
  wick_micro_fn *kernel;
  wick_micro_layer layer;
  uint32_t input, other, output, scratch;  // offsets in the arena
  int32_t rows;
  uint16_t band_rows;  // 0 for all at once
  uint8_t item_size, flags;
} wick_stage;

typedef struct wick_row_range {
  int32_t first, end;
} wick_row_range;

static inline int32_t wick_window_extent(const wick_micro_window *window) {
  return (window->filter_height - 1) * window->dilation_y + 1;
}

// The input rows that these output rows need.
static inline wick_row_range wick_rows_read(const wick_micro_window *window, wick_row_range made) {
  int32_t first = made.first * window->stride_y - window->pad_top;
  int32_t end = (made.end - 1) * window->stride_y - window->pad_top + wick_window_extent(window);
  first = first < 0 ? 0 : first > window->in_height ? window->in_height : first;
  end = end < first ? first : end > window->in_height ? window->in_height : end;
  return (wick_row_range){first, end};
}

WICK_MICRO void wick_stages_run(const wick_stage *stages, int32_t count, uint8_t *arena);

#endif
