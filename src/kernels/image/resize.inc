// Term k is lines[k], or without those x + k * length. There are no fused multiply-adds, so that
// every instruction set quantizes the result alike.
WICK_INLINE vf PER_ISA(weigh_terms)(int64_t count, const float *const *lines, const float *x,
                                    const float *weights, int64_t length, int64_t at,
                                    int64_t lanes) {
  vf sum = vf_set(-0.0f);  // which keeps any zero's sign
  for (int64_t k = 0; k < count; k++) {
    const float *term = (lines ? lines[k] : x + k * length) + at;
    vf value = lanes == LANES ? vf_load(term) : vf_load_part(term, lanes);
    sum = vf_add(sum, vf_mul(value, vf_set(weights[k])));
  }
  return sum;
}

WICK_INLINE void PER_ISA(sum_terms)(int64_t count, const float *const *lines, const float *x,
                                    const float *restrict weights, int64_t length,
                                    float *restrict y) {
  int64_t i = 0;
  for (; length - i >= LANES; i += LANES)
    vf_store(y + i, PER_ISA(weigh_terms)(count, lines, x, weights, length, i, LANES));
  int64_t tail = length - i;
  if (tail)
    vf_store_part(y + i, PER_ISA(weigh_terms)(count, lines, x, weights, length, i, tail), tail);
}

// Each product is exact in float32, but their sum may not be.
static void PER_ISA(sum_levels)(int64_t count, const float *const *lines, const float *x,
                                const float *weights, int64_t length, int shift, float *y) {
  for (int64_t i = 0; i < length; i += LANES) {
    int64_t lanes = wick_min(length - i, LANES);
    uint32_t sums[LANES];
    float values[LANES];
    KEEP_LOOP for (int j = 0; j < LANES; j++) sums[j] = 1u << (shift - 1);
    for (int64_t k = 0; k < count; k++) {
      KEEP_TURNS_APART(k);
      const float *term = (lines ? lines[k] : x + k * length) + i;
      vf_store(values, vf_mul(vf_load_part(term, lanes), vf_set(weights[k])));
      KEEP_LOOP for (int j = 0; j < LANES; j++) sums[j] += (uint32_t)(int32_t)values[j];
    }
    KEEP_LOOP for (int j = 0; j < LANES; j++) values[j] = (float)((int32_t)sums[j] >> shift);
    vf_store_part(y + i, vf_clamp(vf_load(values), vf_set(0), vf_set(255)), lanes);
  }
}

static void PER_ISA(wick_f32_blend)(int64_t count, const float *const *lines, const float *weights,
                                    int64_t length, int shift, float *y) {
  if (shift) {
    PER_ISA(sum_levels)(count, lines, NULL, weights, length, shift, y);
  } else if (count == 2) {
    const float *pair[] = {lines[0], lines[1]}, shares[] = {weights[0], weights[1]};
    PER_ISA(sum_terms)(2, pair, NULL, shares, length, y);
  } else {
    PER_ISA(sum_terms)(count, lines, NULL, weights, length, y);
  }
}

static void PER_ISA(wick_f32_resample)(const wick_filter_taps *taps, int64_t count,
                                       int64_t channels, int shift, const float *x, float *y) {
  for (const wick_filter_taps *end = taps + count; taps < end; taps++, y += channels) {
    const float *from = x + taps->first * channels;
    if (shift) {
      PER_ISA(sum_levels)(taps->count, NULL, from, taps->weights, channels, shift, y);
    } else if (taps->count == 2) {
      PER_ISA(sum_terms)(2, NULL, from, taps->weights, channels, y);
    } else {
      PER_ISA(sum_terms)(taps->count, NULL, from, taps->weights, channels, y);
    }
  }
}
