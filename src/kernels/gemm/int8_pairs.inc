// The product of int16 by AVX-512 VNNI. Only whole panels of plain rows have tiles of their own.

WICK_INLINE void int16_vnni_tile(const wick_int8_gemm *job, int64_t row, int rows,
                                 int8_cursor *cursor) {
  const char *a = (const char *)job->a + row * job->a_stride;
  const int32_t *b = job->b;
  int64_t a_stride = job->a_stride, c_stride = job->c_stride;
  vi sums[DOT_ROWS][DOT_VECTORS], weights[DOT_VECTORS];
  UNROLL for (int v = 0; v < DOT_VECTORS; v++) {
    UNROLL for (int r = 0; r < rows; r++) sums[r][v] = vi_set(0);
  }
  const char *end = a + job->depth;
  do {
    PREFETCH(cursor->prefetch += cursor->prefetch_step);
    UNROLL for (int v = 0; v < DOT_VECTORS; v++, b += LANES) weights[v] = vi_load(b);
    UNROLL for (int r = 0; r < rows; r++) {
      vi x = vi_set(read_word(a + r * a_stride, 4));
      UNROLL for (int v = 0; v < DOT_VECTORS; v++) {
        sums[r][v] = wick_vi_dot_pairs_avx512vnni(sums[r][v], x, weights[v]);
      }
    }
  } while ((a += 4) < end);
  int32_t *c = job->c + row * c_stride;
  UNROLL for (int r = 0; r < rows; r++, c += c_stride) {
    UNROLL for (int v = 0; v < DOT_VECTORS; v++) vi_store(c + v * LANES, sums[r][v]);
  }
}

static void int16_vnni_run(const wick_int8_gemm *job) {
  if (job->width < DOT_VECTORS * LANES || job->rows < 3 || job->line || job->start ||
      job->is_narrow || job->passes * job->segments != 1 || job->depth == 0 || job->depth % 4) {
    int8_run_avx512(job);
    return;
  }
  int64_t tiles = wick_ceil_div(job->rows, DOT_ROWS);
  int8_cursor cursor = begin_cursor(job, tiles * (job->depth / 4));
  for (int64_t row = 0, rows = DOT_ROWS; tiles > 0; tiles--, row += rows) {
    while (tiles * (rows - 1) >= job->rows - row) rows--;
    if (rows == 3) int16_vnni_tile(job, row, 3, &cursor);
    if (rows == 4) int16_vnni_tile(job, row, 4, &cursor);
    if (rows == 5) int16_vnni_tile(job, row, 5, &cursor);
    if (rows == 6) int16_vnni_tile(job, row, 6, &cursor);
  }
}

static const wick_int8_kernel int16_vnni_kernel = {.run = int16_vnni_run,
                                                   .dtype = WICK_INT16,
                                                   .lanes = LANES,
                                                   .panel_width = DOT_VECTORS * LANES,
                                                   .tile_rows = DOT_ROWS};
