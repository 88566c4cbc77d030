// The tiles of half.h for Arm's products of two halves. With bfmmla, sums lie in blocks of two rows
// by two columns. It adds as two bfdot do, so both give the same bits.
#define IS_BLOCKS(product) ((product) == WICK_PRODUCT_BF16_MATRIX)
#define STEP_OF(product) (IS_BLOCKS(product) ? 4 : (product) == WICK_PRODUCT_BF16_DOT ? 2 : 1)

// sum + four float16 of `all`, its low or its high ones, times one float16.
WICK_INLINE vf fmlal_lane(vf sum, vf all, bool is_high, vf one, int lane) {
  if (is_high) {
    switch (lane) { WICK_EIGHT_LANES("fmlal2 %0.4s, %1.4h, %2.h") }
  } else {
    switch (lane) { WICK_EIGHT_LANES("fmlal %0.4s, %1.4h, %2.h") }
  }
  return sum;
}

// sum + each pair of `all` . one pair, all bfloat16.
WICK_INLINE vf bfdot_lane(vf sum, vf all, vf one, int lane) {
  switch (lane) { WICK_FOUR_LANES("bfdot %0.4s, %1.8h, %2.2h", "w") }
  return sum;
}

// A block of sums + two rows of four bfloat16 . two columns of four.
WICK_INLINE vf bfmmla(vf block, vf rows, vf columns) {
  __asm__("bfmmla %0.4s, %1.8h, %2.8h" : "+w"(block) : "w"(rows), "w"(columns));
  return block;
}

// From one to four halves, and then zeros.
WICK_INLINE uint16x4_t load_some_halves(const uint16_t *p, int64_t count) {
  if (count == 4) return vld1_u16(p);
  uint16x4_t x = vld1_lane_u16(p, vdup_n_u16(0), 0);
  if (count > 1) x = vld1_lane_u16(p + 1, x, 1);
  return count > 2 ? vld1_lane_u16(p + 2, x, 2) : x;
}

// `count` elements of each row from `k`. For blocks, x[r] holds rows r and r + 1, for even r.
WICK_INLINE void load_half_rows(wick_product product, const uint16_t *const *a, int64_t k,
                                int64_t count, int rows, vf *x) {
  UNROLL for (int r = 0; r < rows; r += 1 + IS_BLOCKS(product)) {
    if (!IS_BLOCKS(product) && count == 8) {
      x[r] = (vf)vld1q_u16(a[r] + k);
    } else {
      bool has_pair = IS_BLOCKS(product) && r + 1 < rows;
      x[r] = (vf)vcombine_u16(load_some_halves(a[r] + k, count),
                              has_pair ? load_some_halves(a[r + 1] + k, count) : vdup_n_u16(0));
    }
  }
}

// `depth` rows of the panel, which are whole steps. Each load is made one turn ahead.
WICK_INLINE void add_half_products(wick_product product, const vf *x, int depth, const uint16_t *b,
                                   int rows, int vectors, vf sums[8][4]) {
  int halves = depth * vectors * LANES;
  vf next = (vf)(halves < 8 ? vcombine_u16(vld1_u16(b), vdup_n_u16(0)) : vld1q_u16(b));
  UNROLL for (int i = 0; 8 * i < halves; i++) {
    vf weights = next;
    int left = halves - 8 * (i + 1), end = 2 * i + (left < 0 ? 1 : 2);
    if (left >= 8) next = (vf)vld1q_u16(b + 8 * (i + 1));
    if (left == 4) next = (vf)vcombine_u16(vld1_u16(b + 8 * (i + 1)), vdup_n_u16(0));
    UNROLL for (int r = 0; r < rows; r += 1 + IS_BLOCKS(product)) {
      if (IS_BLOCKS(product)) {
        sums[r + i % 2][i / 2] = bfmmla(sums[r + i % 2][i / 2], x[r], weights);
      } else if (product == WICK_PRODUCT_BF16_DOT) {
        sums[r][i % vectors] = bfdot_lane(sums[r][i % vectors], weights, x[r], i / vectors);
      } else {
        UNROLL for (int j = 2 * i; j < end; j++) sums[r][j % vectors] =
            fmlal_lane(sums[r][j % vectors], weights, j % 2, x[r], j / vectors);
      }
    }
  }
}

// Between rows of sums and blocks.
WICK_INLINE void swap_half_blocks(int rows, int vectors, vf sums[8][4]) {
  UNROLL for (int i = 0; i < (rows + 1) / 2 * vectors; i++) {
    vf *upper = &sums[i / vectors * 2][i % vectors],
       *lower = &sums[i / vectors * 2 + 1][i % vectors];
    float64x2_t first = (float64x2_t)*upper, second = (float64x2_t)*lower;
    *upper = (vf)vzip1q_f64(first, second);
    *lower = (vf)vzip2q_f64(first, second);
  }
}

WICK_INLINE void narrow_tile_sums(half_tile *tile, wick_product product, int rows, int vectors) {
  int step = STEP_OF(product), stride = IS_BLOCKS(product) ? 4 : 8, width = vectors * LANES;
  const uint16_t *a[8], *b = (const uint16_t *)tile->b;
  vf sums[8][4], x[8];
  UNROLL for (int r = 0; r < rows; r++) a[r] = (const uint16_t *)tile->a[r];
  UNROLL for (int i = 0; i < (rows + rows % 2) * vectors; i++) sums[i / vectors][i % vectors] =
      i < rows * vectors ? vf_load(tile->start + i * LANES) : vf_set(0);
  if (IS_BLOCKS(product)) swap_half_blocks(rows, vectors, sums);
  uintptr_t prefetch = tile->prefetch, prefetch_step = 4 * tile->prefetch_step;
  for (int64_t segment = 0; segment < tile->segments; segment++) {
    int64_t k = segment * tile->segment_stride, end = k + tile->depth;
    for (; k <= end - stride; k += stride, b += stride * width) {
      UNROLL for (int i = 0; i < stride / 4; i++) PREFETCH(prefetch += prefetch_step);
      load_half_rows(product, a, k, stride, rows, x);
      add_half_products(product, x, stride, b, rows, vectors, sums);
    }
    for (; k < end; k += step, b += step * width) {
      load_half_rows(product, a, k, wick_min(end - k, step), rows, x);
      add_half_products(product, x, step, b, rows, vectors, sums);
    }
  }
  tile->prefetch = prefetch;
  if (IS_BLOCKS(product)) swap_half_blocks(rows, vectors, sums);
  float *c = tile->c;
  UNROLL for (int i = 0; i < rows * vectors; i++)
      vf_store(c + i * LANES, sums[i / vectors][i % vectors]);
}

#undef IS_BLOCKS
#undef STEP_OF
