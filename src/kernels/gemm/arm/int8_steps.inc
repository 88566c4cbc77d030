// The steps of int8.inc's tiles on Arm. Each row gives several words in one load, and a product
// picks its part of that vector. `int8_arrange` readies a panel for them.
#if DOT_STEP_BYTES == 16

// sdot has no form for uint8 by int8. The left side is taken less 128, which the starts put back.
static void PER_DOT(int8_arrange)(const wick_int8_panel *panel) {
  int64_t words = panel->segments * wick_ceil_div(panel->depth, 4);
  for (int64_t column = 0; column < panel->width; column += LANES) {
    vi sums = vi_set(0), ones = vi_set(0x01010101);
    for (int64_t i = 0; i < words; i++)
      sums = wick_sdot_lane(sums, vi_load(panel->b + i * panel->width + column), ones, 0);
    vi_store(panel->start + column, vmlaq_n_s32(vi_load(panel->start + column), sums, 128));
  }
}

WICK_INLINE void PER_DOT(int8_words)(const vi *x, int words, const int32_t *b, int rows,
                                     int vectors, vi sums[DOT_ROWS][DOT_VECTORS]) {
  vi left[DOT_ROWS];
  UNROLL for (int r = 0; r < rows; r++) left[r] = (vi)((uint8x16_t)x[r] ^ 128);
  vi next = vi_load(b);  // a turn ahead, for cores that run in order
  UNROLL for (int i = 0; i < words * vectors; i++) {
    vi weights = next;
    if (i + 1 < words * vectors) next = vi_load(b + (i + 1) * LANES);
    UNROLL for (int r = 0; r < rows; r++) {
      sums[r][i % vectors] = wick_sdot_lane(sums[r][i % vectors], weights, left[r], i / vectors);
    }
  }
}

#elif DOT_BLOCKS

// In each whole step, a column's two words come to lie side by side.
static void PER_DOT(int8_arrange)(const wick_int8_panel *panel) {
  int64_t width = panel->width, words = wick_ceil_div(panel->depth, 4);
  for (int64_t segment = 0; segment < panel->segments; segment++) {
    int32_t *b = panel->b + segment * words * width;
    for (int64_t steps = panel->depth / DOT_STEP_BYTES; steps > 0; steps--, b += 2 * width) {
      for (int64_t column = 0; column < width; column += LANES) {
        int32x4x2_t pairs = vzipq_s32(vi_load(b + column), vi_load(b + width + column));
        vi_store(b + column, pairs.val[0]);
        vi_store(b + width + column, pairs.val[1]);
      }
    }
  }
}

// x[r] holds rows r and r + 1, for even r. A lone word meets zeros in their other halves.
WICK_INLINE void PER_DOT(int8_words)(const vi *x, int words, const int32_t *b, int rows,
                                     int vectors, vi sums[DOT_ROWS][DOT_VECTORS]) {
  UNROLL for (int i = 0; i < 2 * vectors; i++) {
    int half = i / vectors, v = i % vectors;
    vi weights = vi_load(b + (words == 2 ? i : v) * LANES);
    if (words == 1) weights = vzipq_s32(weights, weights).val[half];
    UNROLL for (int r = 0; r < rows; r += 2) sums[r + half][v] =
        wick_mmla(sums[r + half][v], x[r], false, weights);
  }
}

// Between rows of sums and the blocks that the products fill.
WICK_INLINE void PER_DOT(dot_swap_blocks)(int rows, int vectors, vi sums[DOT_ROWS][DOT_VECTORS]) {
  UNROLL for (int r = 0; r < rows; r += 2) {
    UNROLL for (int v = 0; v < vectors; v++) wick_swap_halves(&sums[r][v], &sums[r + 1][v]);
  }
}

#else

// Each vector is transposed, so that its four columns lie side by side for each depth.
static void PER_DOT(int8_arrange)(const wick_int8_panel *panel) {
  const uint8x16_t order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  int64_t count = panel->segments * wick_ceil_div(panel->depth, 4) * panel->width;
  for (int32_t *b = panel->b; b < panel->b + count; b += LANES)
    vi_store(b, (vi)vqtbl1q_u8((uint8x16_t)vi_load(b), order));
}

// Both sides widen to int16, since two products of bytes could overflow one.
WICK_INLINE void PER_DOT(int8_words)(const vi *x, int words, const int32_t *b, int rows,
                                     int vectors, vi sums[DOT_ROWS][DOT_VECTORS]) {
  int16x8_t left[DOT_ROWS], weights[DOT_VECTORS];
  UNROLL for (int r = 0; r < rows; r++) left[r] =
      (int16x8_t)vmovl_u8(vget_low_u8((uint8x16_t)x[r]));
  UNROLL for (int k = 0; k < 4 * words; k++) {
    UNROLL for (int v = 0; v < vectors; v++) {
      const int32_t *two_depths = b + (k / 4 * vectors + v) * LANES + (k & 2);
      if (k % 2 == 0) weights[v] = vmovl_s8(vld1_s8((const int8_t *)two_depths));
      UNROLL for (int r = 0; r < rows; r++) sums[r][v] =
          wick_smlal_lane(sums[r][v], weights[v], left[r], k);
    }
  }
}

#endif

WICK_INLINE void PER_DOT(dot_wide_step)(const char *const *a, int64_t at, const int32_t *b,
                                        int rows, int vectors, vi sums[DOT_ROWS][DOT_VECTORS]) {
  vi x[DOT_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    const char *next = a[DOT_BLOCKS && r + 1 < rows ? r + 1 : r];
    x[r] = DOT_STEP_BYTES == 16 ? wick_load_16_bytes(a[r] + at)
                                : wick_load_8_bytes_each(a[r] + at, next + at);
  }
  PER_DOT(int8_words)(x, DOT_STEP_BYTES / 4, b, rows, vectors, sums);
}

WICK_INLINE void PER_DOT(int8_step)(const char *const *a, int64_t at, int64_t bytes,
                                    const int32_t *b, int rows, int vectors,
                                    vi sums[DOT_ROWS][DOT_VECTORS]) {
  vi x[DOT_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    int32_t next = DOT_BLOCKS && r + 1 < rows ? read_word(a[r + 1] + at, bytes) : 0;
    x[r] = (vi){read_word(a[r] + at, bytes), 0, next, 0};
  }
  PER_DOT(int8_words)(x, 1, b, rows, vectors, sums);
}
