#define VECTORS (LANES == 8 ? 2 : 4)
#define WIDTH (VECTORS * LANES)

// A product with 0 shows a NaN or an infinity in one step, and only then is it looked for.
static void PER_ISA(range)(int64_t count, const float *x, float *low, float *high) {
  vf lows[2] = {vf_set(*low), vf_set(*low)}, highs[2] = {vf_set(*high), vf_set(*high)};
  vf odd[2] = {vf_set(0), vf_set(0)};
  int64_t at = 0;
  for (; at + 2 * LANES <= count; at += 2 * LANES) {
    UNROLL for (int i = 0; i < 2; i++) {
      vf v = vf_load(x + at + i * LANES);
      lows[i] = vf_min(v, lows[i]);
      highs[i] = vf_max(v, highs[i]);
      odd[i] = vf_fma(v, vf_set(0), odd[i]);
    }
  }
  *low = -vf_largest(vf_sub(vf_set(0), vf_min(lows[0], lows[1])));
  *high = vf_largest(vf_max(highs[0], highs[1]));
  for (at = isnan(vf_sum(vf_add(odd[0], odd[1]))) ? 0 : at; at < count; at++) {
    *low = x[at] < *low ? x[at] : *low;
    *high = x[at] > *high || isnan(x[at]) ? x[at] : *high;
  }
}

// Stores each group's quantized values less the zero point. If one then lies at an end of int8,
// where it may have been cut off, the group is stored again with the zero point left in.
WICK_INLINE void PER_ISA(blockwise_quantize_as)(const wick_blockwise_format *format,
                                                wick_dtype dtype,
                                                const wick_blockwise_rounding *rounding,
                                                const float *x, char *row) {
  int64_t size = format->group_size, padded = wick_round_up(size, WICK_BLOCKWISE_RUN);
  int item_size = dtype == WICK_INT16 ? 2 : 1, flip = dtype == WICK_INT16 ? 0 : 128;
  float zero = rounding->zero;
  const float bounds[2][3] = {{rounding->after - zero, blockwise_in_int8(rounding->min - zero),
                               blockwise_in_int8(rounding->max - zero)},
                              {rounding->after, rounding->min, rounding->max}};
  vf inverse = vf_set(rounding->inverse), before = vf_set(rounding->before);
  bool starts_shifted = format->groups == 1 && zero != 0, is_shifted = starts_shifted;
  for (int64_t group = 0; group < format->groups;) {
    vf after = vf_set(bounds[is_shifted][0]), min = vf_set(bounds[is_shifted][1]),
       max = vf_set(bounds[is_shifted][2]);
    vf sum = vf_set(0), largest = vf_set(0);  // the sum is exact, since it stays within 2^23
    for (int64_t k = 0; k < padded; k += 2 * LANES) {
      vf quantized[2];
      UNROLL for (int i = 0; i < 2; i++) {
        int64_t at = wick_min(k + i * LANES, size), count = size - at;
        vf v = count >= LANES ? vf_load(x + at) : vf_load_part(x + at, count);
        v = vf_add(vf_round(vf_add(vf_mul(v, inverse), before)), after);
        v = vf_limit(v, min, max);
        quantized[i] = count >= LANES ? v : vf_first(count, v, vf_set(0));
      }
      sum = vf_add(sum, vf_add(quantized[0], quantized[1]));
      largest = vf_max(largest, vf_max(vf_abs(quantized[0]), vf_abs(quantized[1])));
      vf_store_pair_as(dtype, row + 4 + k * item_size, quantized[0], quantized[1], flip, flip);
    }
    // One sum across the lanes answers both questions.
    vf limit = vf_set(is_shifted || zero == 0 ? INFINITY : INT8_MAX);
    float total = vf_sum(vf_if_less(largest, limit, sum, vf_set(INFINITY)));
    if (total == INFINITY) {
      is_shifted = true;
      continue;
    }
    int32_t start =
        (int32_t)total * -(1 << (format->bits - 1)) + is_shifted * WICK_BLOCKWISE_SHIFTED;
    memcpy(row, &start, sizeof start);
    group++, x += size, row += 4 + padded * item_size;
    is_shifted = starts_shifted;
  }
}

static void PER_ISA(blockwise_quantize)(const wick_blockwise_format *format, int item_size,
                                        const wick_blockwise_rounding *rounding, const float *x,
                                        char *row) {
  int32_t minus_zero = -(int32_t)rounding->zero;
  memcpy(row, &rounding->scale, 4);
  memcpy(row + 4, &minus_zero, 4);
  if (item_size == 2) PER_ISA(blockwise_quantize_as)(format, WICK_INT16, rounding, x, row + 8);
  if (item_size == 1) PER_ISA(blockwise_quantize_as)(format, WICK_UINT8, rounding, x, row + 8);
}

// Reads a group's scales and zero points, and gives its weights.
WICK_INLINE const int32_t *PER_ISA(blockwise_head)(const wick_blockwise_format *format,
                                                   const int32_t *head, vf *scales, vf *zeros) {
  const int32_t *words = head + wick_blockwise_head_words(format, WIDTH);
  float room[2 * WIDTH];
  if (format->has_short_scales) {
    for (int i = 0; i < WIDTH / 2; i++) {
      room[i] = wick_bits_float((uint32_t)head[i] << 16);
      room[i + WIDTH / 2] = wick_bits_float((uint32_t)head[i] & 0xFFFF0000);
    }
  } else {
    memcpy(room, head, WIDTH * sizeof(float));
  }
  if (format->has_zeros) memcpy(room + WIDTH, words - WIDTH, WIDTH * sizeof(float));
  UNROLL for (int v = 0; v < VECTORS; v++) {
    scales[v] = vf_load(room + v * LANES);
    zeros[v] = format->has_zeros ? vf_load(room + WIDTH + v * LANES) : vf_set(0);
  }
  return words;
}

WICK_INLINE void PER_ISA(blockwise_add_field)(const int32_t *words, int field, int bits,
                                              const vf *zeros, float x, vf *sums) {
  UNROLL for (int v = 0; v < VECTORS; v++) {
    vf weights = vf_load_field(words + v * LANES, field * bits, bits);
    sums[v] = vf_fma(vf_set(x), zeros ? vf_sub(weights, zeros[v]) : weights, sums[v]);
  }
}

// Even and odd weights have sums of their own, so that neither waits for the other.
WICK_INLINE void PER_ISA(blockwise_row_as)(const wick_blockwise_format *format, int bits,
                                           bool has_zeros, const float *x, const int32_t *panel,
                                           float *c) {
  int64_t size = format->group_size, group_words = wick_blockwise_group_words(format, WIDTH);
  int per_word = 32 / bits;
  vf totals[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; v++) totals[v] = vf_set(0);
  for (int64_t group = 0; group < format->groups; group++, x += size) {
    vf scales[VECTORS], zeros[VECTORS], sums[2][VECTORS];
    const int32_t *words =
        PER_ISA(blockwise_head)(format, panel + WIDTH + group * group_words, scales, zeros);
    UNROLL for (int v = 0; v < VECTORS; v++) sums[0][v] = sums[1][v] = vf_set(0);
    int64_t k = 0;
    for (; k + per_word <= size; k += per_word, words += WIDTH) {
      UNROLL for (int line = 0; line < WIDTH / 16; line++) {
        PREFETCH((uintptr_t)(words + 16 * line) + BLOCKWISE_PREFETCH_BYTES);
      }
      UNROLL for (int i = 0; i < per_word; i++) {
        PER_ISA(blockwise_add_field)
        (words, i, bits, has_zeros ? zeros : NULL, x[k + i], sums[i % 2]);
      }
    }
    for (int i = 0; k + i < size; i++)
      PER_ISA(blockwise_add_field)(words, i, bits, zeros, x[k + i], sums[0]);
    UNROLL for (int v = 0; v < VECTORS; v++) {
      totals[v] = vf_fma(vf_add(sums[0][v], sums[1][v]), scales[v], totals[v]);
    }
  }
  UNROLL for (int v = 0; v < VECTORS; v++) vf_store(c + v * LANES, totals[v]);
}

static void PER_ISA(blockwise_row)(const wick_blockwise_format *format, const float *x,
                                   const int32_t *panel, float *c) {
  bool is_four = format->bits == 4;
  if (is_four && format->has_zeros) PER_ISA(blockwise_row_as)(format, 4, true, x, panel, c);
  if (is_four && !format->has_zeros) PER_ISA(blockwise_row_as)(format, 4, false, x, panel, c);
  if (!is_four && format->has_zeros) PER_ISA(blockwise_row_as)(format, 8, true, x, panel, c);
  if (!is_four && !format->has_zeros) PER_ISA(blockwise_row_as)(format, 8, false, x, panel, c);
}

static void PER_ISA(blockwise_expand)(const wick_blockwise_format *format, const int32_t *panel,
                                      int64_t first, int64_t count, float *floats) {
  int64_t size = format->group_size, group_words = wick_blockwise_group_words(format, WIDTH);
  int64_t bits = format->bits, k = first % size;
  for (const int32_t *head = panel + WIDTH + first / size * group_words; count > 0;
       head += group_words, k = 0) {
    vf scales[VECTORS], zeros[VECTORS];
    const int32_t *words = PER_ISA(blockwise_head)(format, head, scales, zeros);
    for (; k < size && count > 0; k++, count--, floats += WIDTH) {
      UNROLL for (int v = 0; v < VECTORS; v++) {
        vf weights = vf_load_field(words + (k * bits >> 5) * WIDTH + v * LANES,
                                   (int)(k * bits & 31), (int)bits);
        vf_store(floats + v * LANES, vf_mul(vf_sub(weights, zeros[v]), scales[v]));
      }
    }
  }
}

#undef VECTORS
#undef WIDTH
