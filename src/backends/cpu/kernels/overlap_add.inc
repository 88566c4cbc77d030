// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_ADD(name, type)                                                          \
  WICK_INLINE void PER_ISA(name)(int width, const type *restrict x, type *restrict y) { \
    KEEP_LOOP for (int i = 0; i < width; i++) y[i] += x[i];                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_ADD(overlap_add_floats, float)
DEFINE_ADD(overlap_add_words, uint32_t)
#undef DEFINE_ADD

// Adds strips of `width` columns from `column` while they fit, and returns where they end.
WICK_INLINE int64_t PER_ISA(overlap_add_strips)(const wick_overlap_add *job, bool is_float,
                                                int width, int64_t column) {
  int64_t rows = job->rows, x_stride = job->x_stride, y_stride = job->y_stride;
  for (; job->columns - column >= width; column += width) {
    const uint32_t *x = (const uint32_t *)job->x + column;
    uint32_t *y = (uint32_t *)job->y + column;
    for (int64_t row = 0; row < rows; row++) {
      KEEP_TURNS_APART(row);
      const void *from = x + row * x_stride;
      void *to = y + row * y_stride;
      if (is_float) PER_ISA(overlap_add_floats)(width, from, to);
      if (!is_float) PER_ISA(overlap_add_words)(width, from, to);
    }
  }
  return column;
}

// Ever narrower strips take the place of a masked tail, whose store would stall the next row's
// load.
WICK_INLINE void PER_ISA(overlap_add_as)(const wick_overlap_add *job, bool is_float) {
  int64_t column = PER_ISA(overlap_add_strips)(job, is_float, 64, 0);
  column = PER_ISA(overlap_add_strips)(job, is_float, 16, column);
  column = PER_ISA(overlap_add_strips)(job, is_float, 8, column);
  column = PER_ISA(overlap_add_strips)(job, is_float, 4, column);
  column = PER_ISA(overlap_add_strips)(job, is_float, 2, column);
  PER_ISA(overlap_add_strips)(job, is_float, 1, column);
}

static void PER_ISA(overlap_add_rows)(const wick_overlap_add *job) {
  if (job->dtype == WICK_FLOAT32) PER_ISA(overlap_add_as)(job, true);
  if (job->dtype != WICK_FLOAT32) PER_ISA(overlap_add_as)(job, false);
}
