// A tile keeps its sums in registers, beside one row of the panel and one broadcast element.
#if LANES == 1
#define VECTORS 4
#define TILE_ROWS(vectors) 2
#elif HAS_FMA_LANE  // a register for each row holds several of its elements
#define VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 5 : (vectors) == 3 ? 6 : 8)
#elif !HAS_FMA  // products need registers too
#define VECTORS 4
#define TILE_ROWS(vectors) (8 / (vectors))
#elif REGISTERS == 32
#define VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#else
#define VECTORS 2
#define TILE_ROWS(vectors) ((vectors) == 2 ? 6 : 8)
#endif

// For each row of the panel, so that two tiles can fetch the whole of the next one.
#define PREFETCHES(vectors) (LANES == 1 ? 0 : (vectors) > 2 ? 2 : 1)

WICK_INLINE void PER_ISA(gemm_store)(const wick_gemm *gemm, int64_t offset, int rows, int vectors,
                                     bool is_whole, vf sums[8][VECTORS]) {
  int64_t stride = gemm->c_stride, last_lanes = gemm->columns - (vectors - 1) * LANES;
  float *c = gemm->c + offset;
  for (int turn = 0; turn < 3; turn++) {
    KEEP_TURNS_APART(turn);
    bool is_bias = turn == 1;
    const float *addend = turn == 0 ? gemm->partial : is_bias ? gemm->bias : gemm->addend;
    if (!addend) continue;
    int64_t step = is_bias ? 0 : stride;
    addend += is_bias ? 0 : offset;
    UNROLL for (int r = 0; r < rows; r++) {
      if (r > 0) addend += step;
      OPAQUE(addend);
      UNROLL for (int v = 0; v < vectors; v++) {
        bool is_part = !is_whole && v == vectors - 1;
        sums[r][v] = vf_add(sums[r][v], is_part ? vf_load_part(addend + v * LANES, last_lanes)
                                                : vf_load(addend + v * LANES));
      }
    }
  }
  if (gemm->min > -INFINITY || gemm->max < INFINITY) {
    vf min = vf_set(gemm->min), max = vf_set(gemm->max);
    UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] =
        vf_clamp(sums[i / vectors][i % vectors], min, max);
  }
  UNROLL for (int r = 0; r < rows; r++) {
    if (r > 0) c += stride;
    OPAQUE(c);
    UNROLL for (int v = 0; v < vectors; v++) {
      if (!is_whole && v == vectors - 1) {
        vf_store_part(c + v * LANES, sums[r][v], last_lanes);
      } else {
        vf_store(c + v * LANES, sums[r][v]);
      }
    }
  }
}

#if HAS_FMA_LANE
// LANES rows of the panel.
WICK_INLINE void PER_ISA(gemm_lanes)(const float *const *a, int64_t k, const float *b, int rows,
                                     int vectors, vf sums[8][VECTORS]) {
  vf x[8];
  UNROLL for (int r = 0; r < rows; r++) x[r] = vf_load(a[r] + k);
  vf next = vf_load(b);  // a turn ahead, for cores that run in order
  UNROLL for (int i = 0; i < LANES * vectors; i++) {
    vf weights = next;
    if (i + 1 < LANES * vectors) next = vf_load(b + (i + 1) * LANES);
    UNROLL for (int r = 0; r < rows; r++) sums[r][i % vectors] =
        vf_fma_lane(x[r], i / vectors, weights, sums[r][i % vectors]);
  }
}
#define STEP_DEPTH LANES
#else
#define STEP_DEPTH 1
#endif

WICK_INLINE void PER_ISA(gemm_tile)(const wick_gemm *gemm, gemm_cursor *cursor, int rows,
                                    int vectors) {
  const float *a[8];
  if (gemm->line == 0 || cursor->line_position + rows < gemm->line) {
    UNROLL for (int r = 0; r < rows; r++) a[r] = gemm->a + cursor->a_offset + r * gemm->a_stride;
    cursor->a_offset += rows * gemm->a_stride;
    cursor->line_position += rows;
  } else {
    UNROLL for (int r = 0; r < rows; r++) {
      a[r] = gemm->a + cursor->a_offset;
      bool ends_line = ++cursor->line_position == gemm->line;
      cursor->a_offset += gemm->a_stride + (ends_line ? gemm->line_gap : 0);
      if (ends_line) cursor->line_position = 0;
    }
  }
  vf sums[8][VECTORS];
  UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = vf_set(0);

  const float *b = cursor->b;
  uintptr_t prefetch = cursor->prefetch;
  for (int64_t segment = 0; segment < gemm->segments; segment++) {
    int64_t k = segment * gemm->segment_stride, end = k + gemm->depth;
#if HAS_FMA_LANE
    for (; k <= end - LANES; k += LANES, b += LANES * vectors * LANES) {
      for (int i = 0; i < PREFETCHES(vectors); i++) PREFETCH(prefetch += cursor->prefetch_step);
      PER_ISA(gemm_lanes)(a, k, b, rows, vectors, sums);
    }
#endif
    for (; k < end; k++) {
      vf weights[VECTORS];
      UNROLL for (int v = 0; v < vectors; v++) weights[v] = vf_load(b + v * LANES);
      b += vectors * LANES;
      for (int i = 0; STEP_DEPTH == 1 && i < PREFETCHES(vectors); i++)
        PREFETCH(prefetch += cursor->prefetch_step);
      UNROLL for (int r = 0; r < rows; r++) {
        vf x = vf_set(a[r][k]);
        UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vf_fma(x, weights[v], sums[r][v]);
      }
    }
  }
  cursor->prefetch = prefetch;

  if (gemm->columns == vectors * LANES) {
    PER_ISA(gemm_store)(gemm, cursor->c_offset, rows, vectors, true, sums);
  } else {
    PER_ISA(gemm_store)(gemm, cursor->c_offset, rows, vectors, false, sums);
  }
  cursor->c_offset += rows * gemm->c_stride;
}

// A function for each shape of tile, so that a call sets up only what its own loop needs.
#define TILES(rows, vectors) PER_ISA(gemm_##rows##x##vectors)
#define DEFINE_TILES(rows, vectors)                                                            \
  static void TILES(rows, vectors)(const wick_gemm *gemm, gemm_cursor *start, int64_t count) { \
    if ((vectors) > VECTORS || (rows) > TILE_ROWS(vectors)) return;                            \
    gemm_cursor cursor = *start;                                                               \
    for (; count > 0; count--) PER_ISA(gemm_tile)(gemm, &cursor, rows, vectors);               \
    *start = cursor;                                                                           \
  }
#define LIST_TILES(rows, vectors) TILES(rows, vectors),
#define EACH_HEIGHT(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v) X(7, v) X(8, v)
#define EACH_TILE(X) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)

EACH_TILE(DEFINE_TILES)

// Rows are spread evenly over the tiles, since a tile of one or two rows would wait on its loads.
static void PER_ISA(gemm_run)(const wick_gemm *gemm) {
  static void (*const shapes[])(const wick_gemm *, gemm_cursor *,
                                int64_t) = {EACH_TILE(LIST_TILES)};
  if (gemm->rows == 0 || gemm->columns == 0) return;
  int64_t vectors = wick_ceil_div(gemm->columns, LANES), height = TILE_ROWS(vectors);
  int64_t tiles = wick_ceil_div(gemm->rows, height), depth = gemm->segments * gemm->depth;
  gemm_cursor cursor = {.b = gemm->b, .prefetch = (uintptr_t)gemm->b};
  if (gemm->prefetch_bytes && LANES > 1) {
    int64_t prefetches =
        wick_max((1 + gemm->repeats) * tiles * depth / STEP_DEPTH * PREFETCHES(vectors), 1);
    cursor.prefetch = gemm->prefetch;
    cursor.prefetch_step = (uintptr_t)wick_min(wick_ceil_div(gemm->prefetch_bytes, prefetches), 64);
  }
  while (height > 1 && tiles * (height - 1) >= gemm->rows) height--;
  int64_t short_tiles = tiles * height - gemm->rows, shape = (vectors - 1) * 8 + height - 1;
  for (int64_t i = 0; i <= gemm->repeats; i++, cursor.b += depth * vectors * LANES + gemm->b_gap) {
    cursor.a_offset = i * gemm->a_step;
    cursor.c_offset = i * gemm->c_step;
    cursor.line_position = gemm->line_position;
    shapes[shape](gemm, &cursor, tiles - short_tiles);
    if (short_tiles) shapes[shape - 1](gemm, &cursor, short_tiles);
  }
}

static const wick_gemm_kernel PER_ISA(gemm_kernel) = {.run = PER_ISA(gemm_run),
                                                      .lanes = LANES,
                                                      .panel_width = VECTORS * LANES,
                                                      .tile_rows = TILE_ROWS(VECTORS),
                                                      .block_depth = 768};

#undef PREFETCHES
#undef STEP_DEPTH
#undef TILES
#undef DEFINE_TILES
#undef LIST_TILES
#undef EACH_HEIGHT
#undef EACH_TILE
#undef VECTORS
#undef TILE_ROWS
