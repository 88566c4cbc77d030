#if DOT_STEP_BYTES
#include "kernels/gemm/arm/int8_steps.inc"
#define STEP_BYTES DOT_STEP_BYTES
#define ARRANGE PER_DOT(int8_arrange)
#define STEP(a, at, bytes, b, is_narrow, rows, vectors, sums) \
  PER_DOT(int8_step)(a, at, bytes, b, rows, vectors, sums)
#else
#define STEP_BYTES 4
#define ARRANGE NULL
#define STEP PER_DOT(int8_step)
// A tile keeps its sums in registers, beside one row of the panel and one broadcast word.
WICK_INLINE void PER_DOT(int8_step)(const char *const *a, int64_t at, int64_t bytes,
                                    const int32_t *b, bool is_narrow, int rows, int vectors,
                                    vi sums[DOT_ROWS][DOT_VECTORS]) {
  vi weights[DOT_VECTORS];
  (void)is_narrow;
  UNROLL for (int v = 0; v < vectors; v++) {
#if DOT_PAIRS
    if (is_narrow) {
      weights[v] = vi_load_bytes(b + v * LANES / 2);
      continue;
    }
#endif
    weights[v] = vi_load(b + v * LANES);
  }
  UNROLL for (int r = 0; r < rows; r++) {
    vi x = vi_set(read_word(a[r] + at, bytes));
#if DOT_PAIRS
    if (vectors == DOT_VECTORS) {
      vi_dot_row(sums[r], x, weights);
      continue;
    }
#endif
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vi_dot(sums[r][v], x, weights[v]);
  }
}
#endif

WICK_INLINE void PER_DOT(int8_sums)(const wick_int8_gemm *job, int8_cursor *cursor,
                                    const char *const *a, bool is_narrow, int rows, int vectors,
                                    vi sums[DOT_ROWS][DOT_VECTORS]) {
  const int32_t *b = job->b;
  int row_words = vectors * LANES / (is_narrow ? 2 : 1);
  uintptr_t prefetch = cursor->prefetch;
  int64_t rest = DOT_PAIRS ? job->depth & 2 : job->depth & 3;
  for (int64_t pass = 0; pass < job->passes; pass++) {
    for (int64_t segment = 0; segment < job->segments; segment++) {
      int64_t at = pass * job->pass_stride + segment * job->segment_stride;
      int64_t end = at + job->depth - rest;
#if DOT_STEP_BYTES
      for (; at <= end - STEP_BYTES; at += STEP_BYTES, b += STEP_BYTES / 4 * vectors * LANES) {
        PREFETCH(prefetch += cursor->prefetch_step);
        PER_DOT(dot_wide_step)(a, at, b, rows, vectors, sums);
      }
#endif
      for (; at < end; at += 4, b += row_words) {
        if (LANES == 1) OPAQUE(b);  // or compilers vectorise each tile, at five times the size
        if (LANES > 1 && STEP_BYTES == 4) PREFETCH(prefetch += cursor->prefetch_step);
        STEP(a, at, 4, b, is_narrow, rows, vectors, sums);
      }
      if (rest == 0) continue;
      STEP(a, at, rest, b, is_narrow, rows, vectors, sums);
      b += row_words;
    }
  }
  cursor->prefetch = prefetch;
}

WICK_INLINE void PER_DOT(int8_tile)(const wick_int8_gemm *job, int8_cursor *cursor, int rows,
                                    int vectors) {
  const char *a[DOT_ROWS], *first = job->a;
  if (job->line == 0 || cursor->line_position + rows < job->line) {
    UNROLL for (int r = 0; r < rows; r++) a[r] = first + cursor->a_offset + r * job->a_stride;
    cursor->a_offset += rows * job->a_stride;
    cursor->line_position += rows;
  } else {
    UNROLL for (int r = 0; r < rows; r++) {
      a[r] = first + cursor->a_offset;
      advance_row(job, cursor);
    }
  }
  vi sums[DOT_ROWS][DOT_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) {
    vi start = job->start ? vi_load(job->start + v * LANES) : vi_set(0);
    UNROLL for (int r = 0; r < DOT_ROWS; r++) sums[r][v] = start;
  }
#if DOT_BLOCKS
  PER_DOT(dot_swap_blocks)(rows, vectors, sums);
#endif

  if (DOT_PAIRS && job->is_narrow) {
    PER_DOT(int8_sums)(job, cursor, a, true, rows, vectors, sums);
  } else {
    PER_DOT(int8_sums)(job, cursor, a, false, rows, vectors, sums);
  }

#if DOT_BLOCKS
  PER_DOT(dot_swap_blocks)(rows, vectors, sums);
#endif
  int64_t stride = job->c_stride;
  UNROLL for (int r = 0; r < rows; r++, cursor->c += stride) {
    UNROLL for (int v = 0; v < vectors; v++) vi_store(cursor->c + v * LANES, sums[r][v]);
  }
}

#define TILES(rows, vectors) PER_DOT(int8_##rows##x##vectors)
#define DEFINE_TILES(rows, vectors)                                                                \
  static void TILES(rows, vectors)(const wick_int8_gemm *job, int8_cursor *start, int64_t count) { \
    if ((vectors) > DOT_VECTORS || (rows) > DOT_ROWS) return;                                      \
    int8_cursor cursor = *start;                                                                   \
    for (; count > 0; count--) PER_DOT(int8_tile)(job, &cursor, rows, vectors);                    \
    *start = cursor;                                                                               \
  }
#define LIST_TILES(rows, vectors) TILES(rows, vectors),
#define EACH_HEIGHT(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v)
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)

EACH_TILE(DEFINE_TILES)

// Rows are spread evenly over the tiles, since a tile of one or two rows would wait on its loads.
static void PER_DOT(int8_run)(const wick_int8_gemm *job) {
  static void (*const shapes[])(const wick_int8_gemm *, int8_cursor *,
                                int64_t) = {EACH_TILE(LIST_TILES)};
  if (job->rows == 0 || job->width == 0) return;
  int64_t height = DOT_ROWS, tiles = wick_ceil_div(job->rows, DOT_ROWS);
  int8_cursor cursor =
      begin_cursor(job, tiles * job->passes * job->segments * (job->depth / STEP_BYTES));
#if DOT_BLOCKS  // an odd row costs as much as two
  int64_t first_shape = (job->width / LANES - 1) * 6 - 1;
  if (job->rows >= height) shapes[first_shape + height](job, &cursor, job->rows / height);
  if (job->rows % height) shapes[first_shape + job->rows % height](job, &cursor, 1);
#else
  while (height > 1 && tiles * (height - 1) >= job->rows) height--;
  int64_t short_tiles = tiles * height - job->rows;
  int64_t shape = (job->width / LANES - 1) * 6 + height - 1;
  shapes[shape](job, &cursor, tiles - short_tiles);
  if (short_tiles) shapes[shape - 1](job, &cursor, short_tiles);
#endif
}

#if LANES >= 8
#include "kernels/gemm/int8_few_columns.inc"
#endif

static const wick_int8_kernel PER_DOT(int8_kernel) = {.run = PER_DOT(int8_run),
#if LANES >= 8
                                                      .run_grouped = PER_DOT(int8_run_grouped),
                                                      .run_thin = PER_DOT(int8_run_thin),
#endif
                                                      .arrange = ARRANGE,
                                                      .dtype = DOT_PAIRS ? WICK_INT16 : WICK_UINT8,
                                                      .lanes = LANES,
                                                      .panel_width = DOT_VECTORS * LANES,
                                                      .tile_rows = DOT_ROWS};

#if LANES == 16 && !DOT_PAIRS
#include "kernels/gemm/int8_pairs.inc"
#endif

#undef STEP
#undef STEP_BYTES
#undef ARRANGE
#undef TILES
#undef DEFINE_TILES
#undef LIST_TILES
#undef EACH_HEIGHT
#undef EACH_TILE
