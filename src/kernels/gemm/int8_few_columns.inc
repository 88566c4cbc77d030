// Tiles for products whose columns, or whose groups' columns, would not fill a panel.

// Beyond the last of the rows that are `left`, a tile repeats that one.
WICK_INLINE void PER_DOT(int8_next_rows)(const wick_int8_gemm *job, int8_cursor *cursor, int rows,
                                         int64_t left, const char **a) {
  UNROLL for (int r = 0; r < rows; r++) {
    a[r] = (const char *)job->a + cursor->a_offset;
    if (r + 1 < left) advance_row(job, cursor);
  }
}

WICK_INLINE void PER_DOT(int8_grouped_tiles)(const wick_int8_gemm *job, int vectors) {
  int8_cursor cursor = {.line_position = job->line_position, .c = job->c};
  int64_t depth = job->depth;
  for (int64_t left = job->rows; left > 0; left -= DOT_ROWS) {
    const char *a[DOT_ROWS];
    PER_DOT(int8_next_rows)(job, &cursor, DOT_ROWS, left, a);
    vi sums[DOT_ROWS][DOT_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
      UNROLL for (int r = 0; r < DOT_ROWS; r++) sums[r][v] = vi_load(job->start + v * LANES);
    }
    const int32_t *b = job->b;
    for (int64_t pass = 0; pass < job->passes; pass++) {
      for (int64_t segment = 0; segment < job->segments; segment++) {
        int64_t first = pass * job->pass_stride + segment * job->segment_stride,
                end = first + depth;
        do {
          int64_t at = first;
          UNROLL for (int v = 0; v < vectors; v++, at += depth, b += LANES) {
            OPAQUE(at);
            vi weights = vi_load(b);
            UNROLL for (int r = 0; r < DOT_ROWS; r++) {
              sums[r][v] = vi_dot(sums[r][v], vi_set(read_word(a[r] + at, 4)), weights);
            }
          }
        } while ((first += 4) < end);
      }
    }
    UNROLL for (int r = 0; r < DOT_ROWS; r++) {
      UNROLL for (int v = 0; v < vectors; v++, cursor.c += LANES) vi_store(cursor.c, sums[r][v]);
    }
  }
}

static void PER_DOT(int8_run_grouped)(const wick_int8_gemm *job) {
  if (job->width == LANES) PER_DOT(int8_run)(job);
  if (job->width == 2 * LANES) PER_DOT(int8_grouped_tiles)(job, 2);
#if DOT_VECTORS == 4
  if (job->width == 3 * LANES) PER_DOT(int8_grouped_tiles)(job, 3);
  if (job->width == 4 * LANES) PER_DOT(int8_grouped_tiles)(job, 4);
#endif
}

WICK_INLINE void PER_DOT(int8_thin_tiles)(const wick_int8_gemm *job, int rows, int columns) {
  int8_cursor cursor = {.line_position = job->line_position, .c = job->c};
  int64_t last = job->depth - 4 * LANES;
  for (int64_t left = job->rows; left > 0; left -= rows, cursor.c += rows * columns) {
    const char *a[4];
    PER_DOT(int8_next_rows)(job, &cursor, rows, left, a);
    vi sums[LANES];
    UNROLL for (int i = 0; i < LANES; i++) sums[i] = vi_set(0);
    const int32_t *b = job->b;
    for (int64_t pass = 0; pass < job->passes; pass++) {
      for (int64_t segment = 0; segment < job->segments; segment++) {
        int64_t first = pass * job->pass_stride + segment * job->segment_stride;
        for (int64_t k = 0; k < job->depth; k += 4 * LANES, b += columns * LANES) {
          int64_t at = first + wick_min(k, last);
          UNROLL for (int r = 0; r < rows; r++) {
            vi x = vi_load((const void *)(a[r] + at));
            UNROLL for (int i = 0; i < columns; i++) {
              sums[r * columns + i] = vi_dot(sums[r * columns + i], x, vi_load(b + i * LANES));
            }
          }
        }
      }
    }
    UNROLL for (int i = 0; i < rows * columns; i += 4) {
      vi_store_totals(cursor.c + i, job->start + i, sums + i);
    }
  }
}

static void PER_DOT(int8_run_thin)(const wick_int8_gemm *job) {
  if (job->width == 1) PER_DOT(int8_thin_tiles)(job, 4, 1);
  if (job->width == 2) PER_DOT(int8_thin_tiles)(job, 4, 2);
  if (job->width == 3) PER_DOT(int8_thin_tiles)(job, LANES / 4, 3);
  if (job->width == 4) PER_DOT(int8_thin_tiles)(job, LANES / 4, 4);
}
