// Takes the zero point off a shifted group's sums, as blockwise.h explains. Both kinds of tile
// include this.

// Adds up the bytes of `words` rows of a panel, or their nibbles, whatever their order within a
// word. No field overflows in four words.
WICK_INLINE void PER_DOT(blockwise_add_up)(const int32_t *b, int64_t words, int bits, vi *sums) {
  vi bytes = vi_set(0x00FF00FF), mask = bits == 4 ? vi_set(0x0F0F0F0F) : bytes;
  for (; words > 0; words -= 4, b += 4 * VECTORS * LANES) {
    UNROLL for (int v = 0; v < VECTORS; v++) {
      vi fields = vi_set(0);
      UNROLL for (int i = 0; i < 4; i++) {
        vi word = vi_load(b + (i * VECTORS + v) * LANES);
        fields =
            vi_add(fields, vi_add(vi_and(word, mask), vi_and(vi_shift_right(word, bits), mask)));
      }
      if (bits == 4)
        fields = vi_add(vi_and(fields, bytes), vi_and(vi_shift_right(fields, 8), bytes));
      sums[v] = vi_add(sums[v], vi_shift_right(vi_add(fields, vi_shift_left(fields, 16)), 16));
    }
  }
}

WICK_INLINE void PER_DOT(blockwise_sum_weights)(const wick_blockwise_format *format,
                                                const int32_t *b, int32_t *to) {
  int64_t runs = wick_ceil_div(format->group_size, WICK_BLOCKWISE_RUN);
  vi sums[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; v++) sums[v] = vi_set(-blockwise_offsets(format));
  if (format->bits == 4) PER_DOT(blockwise_add_up)(b, 4 * runs, 4, sums);
  if (format->bits == 8) PER_DOT(blockwise_add_up)(b, 8 * runs, 8, sums);
  UNROLL for (int v = 0; v < VECTORS; v++) vi_store(to + v * LANES, sums[v]);
}

// Writes a panel's width of starts for each of `rows` rows, whose group begins at `a` + `at`. Its
// weights are at `b`, and a job sums them when it first needs that. `start_mask` is 0 for a tile
// that multiplies signed weights.
WICK_NOINLINE static void PER_DOT(blockwise_shifted_starts)(const wick_blockwise_job *job,
                                                            const char *a, int rows, int64_t group,
                                                            int64_t at, const int32_t *b,
                                                            int32_t start_mask, int32_t *starts) {
  int32_t *weight_sums = job->weight_sums + group * VECTORS * LANES;
  char *is_known = blockwise_known_groups(job, VECTORS * LANES) + group;
  if (!*is_known) {
    PER_DOT(blockwise_sum_weights)(job->format, b, weight_sums);
    *is_known = true;
  }
  vi sums[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; v++) sums[v] = vi_load(weight_sums + v * LANES);
  for (int64_t stride = job->a_stride; rows > 0; rows--, a += stride, starts += VECTORS * LANES) {
    int32_t word = blockwise_word(a + at);
    vi start = vi_set(word & start_mask & ~WICK_BLOCKWISE_SHIFTED);
    vi minus_zero = vi_set(blockwise_word(a + 4) & -(word & WICK_BLOCKWISE_SHIFTED));
    UNROLL for (int v = 0; v < VECTORS; v++)
        vi_store(starts + v * LANES, vi_add(start, vi_mul(sums[v], minus_zero)));
  }
}
