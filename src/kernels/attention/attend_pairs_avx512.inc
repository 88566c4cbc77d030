// A tile of many queries by AVX-512 BF16's dot product.

static void PER_ISA(pair_columns)(const wick_stored_rows *rows, float *y) {
  int64_t size = rows->size, words = (size + 1) / 2;
  for (int64_t row = 0; row < rows->count; row++, y += words) {
    const uint16_t *x = (const uint16_t *)rows->data + row * rows->stride;
    for (int64_t i = 0; i < size; i += 2 * LANES) {
      int64_t part = wick_min(size - i, 2 * LANES);
      __m512i pairs = _mm512_maskz_loadu_epi16((__mmask32)((1ull << part) - 1), x + i);
      vf_store_part(y + i / 2, _mm512_castsi512_ps(pairs), (part + 1) / 2);
    }
  }
}

static void PER_ISA(pair_rows)(const wick_stored_rows *rows, float *y) {
  int64_t size = rows->size;
  for (int64_t row = 0; row < rows->count; row += 2, y += size) {
    const uint16_t *x = (const uint16_t *)rows->data + row * rows->stride;
    bool has_next = row + 1 < rows->count;
    for (int64_t i = 0; i < size; i += LANES) {
      int64_t part = wick_min(size - i, LANES);
      __m512i low =
          _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(wick_first_lanes_avx512(part), x + i));
      vf high = has_next ? vf_load_half_part(WICK_BFLOAT16, x + rows->stride + i, part) : vf_set(0);
      vf_store_part(y + i, _mm512_or_ps(_mm512_castsi512_ps(low), high), part);
    }
  }
}

WICK_INLINE vf PER_ISA(round_to_pairs)(vf low, vf high) {
  const __m512i order = _mm512_setr_epi32(
      0x100000, 0x110001, 0x120002, 0x130003, 0x140004, 0x150005, 0x160006, 0x170007, 0x180008,
      0x190009, 0x1A000A, 0x1B000B, 0x1C000C, 0x1D000D, 0x1E000E, 0x1F000F);
  __m512i both;
  __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(low), "v"(high));
  return _mm512_castsi512_ps(_mm512_permutexvar_epi16(order, both));
}

// As weigh_scores, but row i gets the weights of keys 2i and 2i + 1. The total is of the rounded
// weights, so that equal values come out as they went in.
WICK_INLINE vf PER_ISA(weigh_pairs)(float *scores, int64_t count, int64_t stride, vf shift) {
  vf totals[2] = {vf_set(0), vf_set(0)}, ones = vf_set_bits(0x3F803F80);
  const float *from = scores;
  for (; count >= 4; count -= 4, from += 4 * stride, scores += 2 * stride) {
    vf x[4];
    UNROLL for (int j = 0; j < 4; j++) x[j] =
        PER_ISA(softmax_power)(vf_load(from + j * stride), shift);
    vf_coarse_exp2_each(x, 4);
    UNROLL for (int j = 0; j < 2; j++) {
      vf pairs = PER_ISA(round_to_pairs)(x[2 * j], x[2 * j + 1]);
      vf_store(scores + j * stride, pairs);
      totals[j] = vf_dot_bf16(pairs, ones, totals[j]);
    }
  }
  for (; count > 0; count -= 2, from += 2 * stride, scores += stride) {
    vf x[2] = {
        PER_ISA(softmax_power)(vf_load(from), shift),
        count > 1 ? PER_ISA(softmax_power)(vf_load(from + stride), shift) : vf_set(-INFINITY)};
    vf_coarse_exp2_each(x, 2);
    vf pairs = PER_ISA(round_to_pairs)(x[0], x[1]);
    vf_store(scores, pairs);
    totals[0] = vf_dot_bf16(pairs, ones, totals[0]);
  }
  return vf_add(totals[0], totals[1]);
}
