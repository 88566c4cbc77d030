// The tile of half.h for Arm's float16 multiply-add, on a full panel. Each piece of a row is scaled
// by a power of two and rounded, and short runs of products are summed in float16.
enum { FMA_RUN = 32, FMA_PIECE = 256 };

WICK_INLINE vf fmla_halves_lane(vf sum, vf all, vf one, int lane) {
  switch (lane) { WICK_EIGHT_LANES("fmla %0.8h, %1.8h, %2.h") }
  return sum;
}

// Makes the largest element 32 to 64, so that no run overflows. Returns the inverse of the scale.
static float round_piece(const float *x, int64_t count, uint16_t *y) {
  int64_t whole = count - count % LANES;
  vf last = vf_load_part(x + whole, count - whole), largest = vf_abs(last);
  for (int64_t i = 0; i < whole; i += LANES) largest = vmaxnmq_f32(largest, vf_abs(vf_load(x + i)));
  int exponent = (int)(wick_float_bits(vmaxnmvq_f32(largest)) >> 23 & 0xFF) - 127;
  exponent = (int)wick_clamp(exponent, -120, 127) - 5;
  vf scale = vf_set(wick_power_of_two(-exponent));
  for (int64_t i = 0; i < whole; i += LANES)
    vf_store_half(WICK_FLOAT16, y + i, vf_mul(vf_load(x + i), scale));
  if (whole < count) vf_store_half(WICK_FLOAT16, y + whole, vf_mul(last, scale));
  return wick_power_of_two(exponent);
}

// `depth` rows of the panel, by as many lanes of each of x.
WICK_INLINE void add_fma_products(const vf *x, int depth, const uint16_t *b, int rows,
                                  vf sums[8][2]) {
  UNROLL for (int i = 0; i < 2 * depth; i++) {
    vf weights = (vf)vld1q_u16(b + 8 * i);
    UNROLL for (int r = 0; r < rows; r++) sums[r][i % 2] =
        fmla_halves_lane(sums[r][i % 2], weights, x[r], i / 2);
  }
}

WICK_INLINE void add_fma_run(half_tile *tile, const uint16_t *a, const float *unscales,
                             const uint16_t *b, int64_t depth, int rows) {
  vf sums[8][2], x[8];
  uintptr_t prefetch = tile->prefetch, prefetch_step = 8 * tile->prefetch_step;
  UNROLL for (int i = 0; i < 2 * rows; i++) sums[i / 2][i % 2] = vf_set(0);
  for (; depth >= 8; depth -= 8, a += 8, b += 8 * 16) {
    KEEP_TURNS_APART(depth);
    UNROLL for (int i = 0; i < 2; i++) PREFETCH(prefetch += prefetch_step);
    UNROLL for (int r = 0; r < rows; r++) x[r] = (vf)vld1q_u16(a + r * FMA_PIECE);
    add_fma_products(x, 8, b, rows, sums);
  }
  for (; depth > 0; depth--, a++, b += 16) {
    KEEP_TURNS_APART(depth);
    UNROLL for (int r = 0; r < rows; r++) x[r] = (vf)vld1q_dup_u16(a + r * FMA_PIECE);
    add_fma_products(x, 1, b, rows, sums);
  }
  tile->prefetch = prefetch;
  const float *start = tile->start;
  float *c = tile->c;
  UNROLL for (int i = 0; i < 4 * rows; i++) {
    float16x8_t run = (float16x8_t)sums[i / 4][i / 2 % 2];
    vf wide = i % 2 ? vcvt_high_f32_f16(run) : vcvt_f32_f16(vget_low_f16(run));
    vf_store(c + i * LANES, vf_fma(wide, vf_set(unscales[i / 4]), vf_load(start + i * LANES)));
  }
  tile->start = c;
}

WICK_INLINE void fma_tile_sums(half_tile *tile, int rows) {
  _Alignas(WICK_ALIGNMENT) uint16_t a[8 * FMA_PIECE];
  float unscales[8];
  const uint16_t *b = (const uint16_t *)tile->b;
  for (int64_t segment = 0; segment < tile->segments; segment++) {
    for (int64_t k = 0; k < tile->depth; k += FMA_PIECE) {
      int64_t count = wick_min(tile->depth - k, FMA_PIECE), at = segment * tile->segment_stride + k;
      for (int r = 0; r < rows; r++)
        unscales[r] = round_piece((const float *)tile->a[r] + at, count, a + r * FMA_PIECE);
      for (int64_t i = 0; i < count; i += FMA_RUN)
        add_fma_run(tile, a + i, unscales, b + i * 16, wick_min(count - i, FMA_RUN), rows);
      b += count * 16;
    }
  }
}
