#include "kernels/micro/stages.h"

#include <string.h>

// `held` has the rows that are in this stage's window, and then those of the stages before it.
static void stage_make_rows(const wick_stage *stage, uint8_t *arena, wick_row_range *held,
                            wick_row_range made, uint8_t *output) {
  const wick_micro_window *window = &stage->layer.window;
  int32_t row_length = window->in_width * window->in_channels;
  int32_t row_bytes = row_length * stage->item_size;
  wick_row_range read = wick_rows_read(window, made), missing = read;
  uint8_t *input = arena + stage->input;
  if (stage->flags & WICK_STAGE_IS_FED) {
    int32_t first = read.first > held->first ? read.first : held->first;
    int32_t end = read.end < held->end ? read.end : held->end;
    if (first < end) {
      memmove(input + (first - read.first) * row_bytes, input + (first - held->first) * row_bytes,
              (size_t)(end - first) * (size_t)row_bytes);
      if (first == read.first) missing.first = end;
      if (first != read.first) missing.end = first;
    }
    *held = read;
    if (missing.first < missing.end)
      stage_make_rows(stage - 1, arena, held + 1, missing,
                      input + (missing.first - read.first) * row_bytes);
  } else {
    input += read.first * row_bytes;
  }
  wick_band band = {.input = input,
                    .output = output,
                    .scratch = arena + stage->scratch,
                    .first_row = made.first,
                    .row_count = made.end - made.first,
                    .input_row = read.first};
  if (stage->flags & WICK_STAGE_IS_ELEMENTWISE) band.row_count *= row_length;
  stage->kernel(&stage->layer, &band);
}

static void stage_run_bands(const wick_stage *stage, uint8_t *arena) {
  const wick_micro_window *window = &stage->layer.window;
  int32_t row_bytes = window->out_width * window->out_channels * stage->item_size;
  wick_row_range held[WICK_LONGEST_GROUP] = {{0, 0}};
  int32_t first = 0, step = stage->band_rows;
  if (stage->flags & WICK_STAGE_RUNS_BACKWARDS) {
    while (first + step < stage->rows) first += step;
    step = -step;
  }
  for (; first >= 0 && first < stage->rows; first += step) {
    int32_t end = first + stage->band_rows;
    stage_make_rows(stage, arena, held,
                    (wick_row_range){first, end < stage->rows ? end : stage->rows},
                    arena + stage->output + first * row_bytes);
  }
}

void wick_stages_run(const wick_stage *stages, int32_t count, uint8_t *arena) {
  for (const wick_stage *stage = stages; stage < stages + count; stage++) {
    if (stage->band_rows) {
      stage_run_bands(stage, arena);
    } else if (!(stage->flags & WICK_STAGE_FEEDS)) {
      stage->kernel(&stage->layer, &(wick_band){.input = arena + stage->input,
                                                .other = arena + stage->other,
                                                .output = arena + stage->output,
                                                .scratch = arena + stage->scratch,
                                                .row_count = stage->rows});
    }
  }
}
