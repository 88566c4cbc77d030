// Words with AVX2 and AVX-VNNI. each_dot.h says what each function does.
//
// The products are in assembly, since compilers spill a tile's sums to keep several products at
// once.
#ifndef WICK_KERNELS_SIMD_WORDS_AVX2_H
#define WICK_KERNELS_SIMD_WORDS_AVX2_H

typedef __m256i vi;

WICK_INLINE vi vi_set(int32_t x) { return _mm256_set1_epi32(x); }
WICK_INLINE vi vi_load(const int32_t *p) { return _mm256_loadu_si256((const vi *)p); }
WICK_INLINE void vi_store(int32_t *p, vi x) { _mm256_storeu_si256((vi *)p, x); }
WICK_INLINE vi vi_add(vi a, vi b) { return _mm256_add_epi32(a, b); }
WICK_INLINE vi vi_mul(vi a, vi b) { return _mm256_mullo_epi32(a, b); }
WICK_INLINE vi vi_and(vi a, vi b) { return _mm256_and_si256(a, b); }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return _mm256_slli_epi32(x, bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return _mm256_srli_epi32(x, bits); }
WICK_INLINE vf vi_to_float(vi x) { return _mm256_cvtepi32_ps(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return _mm256_castsi256_ps(x); }

// A mask covers only whole words, so the last few bytes go one by one.
WICK_INLINE vi vi_load_byte_part(const uint8_t *p, int64_t count) {
  if (count == 32) return _mm256_loadu_si256((const vi *)p);
  vi words = vi_set((int32_t)(count >> 2)), lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  vi x = _mm256_maskload_epi32((const int *)p, _mm256_cmpgt_epi32(words, lanes));
  if (count % 4 == 0) return x;
  const uint8_t *rest = p + (count & ~3);
  int32_t last = rest[0] | rest[(count & 3) >> 1] << 8 | p[count - 1] << 16;
  return _mm256_blendv_epi8(x, vi_set(last), _mm256_cmpeq_epi32(words, lanes));
}
WICK_INLINE void vi_store_byte_part(uint8_t *p, vi x, int64_t count) {
  if (count == 32) {
    _mm256_storeu_si256((vi *)p, x);
    return;
  }
  vi words = vi_set((int32_t)(count >> 2)), lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  _mm256_maskstore_epi32((int *)p, _mm256_cmpgt_epi32(words, lanes), x);
  int32_t last = _mm_cvtsi128_si32(_mm256_castsi256_si128(_mm256_permutevar8x32_epi32(x, words)));
  for (int64_t i = 0; i < (count & 3); i++) p[(count & ~3) + i] = (uint8_t)(last >> 8 * i);
}
WICK_INLINE vi vi_deal_words(vi x) {
  return _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}
WICK_INLINE vi vi_collect_words(vi x) {
  return _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}
WICK_INLINE void vi_join_bytes(vi a, vi b, vi c, vi *words) {
  vi low = _mm256_unpacklo_epi8(a, b), low_c = _mm256_unpacklo_epi8(c, c);
  vi high = _mm256_unpackhi_epi8(a, b), high_c = _mm256_unpackhi_epi8(c, c);
  words[0] = _mm256_unpacklo_epi16(low, low_c), words[1] = _mm256_unpackhi_epi16(low, low_c);
  words[2] = _mm256_unpacklo_epi16(high, high_c), words[3] = _mm256_unpackhi_epi16(high, high_c);
}
WICK_INLINE vi vi_round_to_bytes(const vf *x, int32_t zero, int32_t least) {
  vi low = _mm256_packs_epi32(_mm256_cvtps_epi32(x[0]), _mm256_cvtps_epi32(x[1]));
  vi high = _mm256_packs_epi32(_mm256_cvtps_epi32(x[2]), _mm256_cvtps_epi32(x[3]));
  vi zeros = _mm256_set1_epi16((short)zero);
  vi bytes = _mm256_packus_epi16(_mm256_adds_epi16(low, zeros), _mm256_adds_epi16(high, zeros));
  return _mm256_max_epu8(bytes, _mm256_set1_epi8((char)least));
}

WICK_INLINE void vi_store_totals(int32_t *p, const int32_t *starts, const vi *x) {
  vi halves = _mm256_hadd_epi32(_mm256_hadd_epi32(x[0], x[1]), _mm256_hadd_epi32(x[2], x[3]));
  __m128i sums = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
  _mm_storeu_si128((void *)p, _mm_add_epi32(sums, _mm_loadu_si128((const void *)starts)));
}

// vpmaddubsw would saturate, and would be no faster.
WICK_INLINE vi wick_vi_dot_avx2(vi sum, vi left, vi right) {
  return vi_add(sum, _mm256_madd_epi16(left, right));
}

WICK_INLINE vi wick_vi_dot_avxvnni(vi sum, vi left, vi right) {
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(left), "x"(right));
  return sum;
}

// Two such sums. With both products first, Zen's adders take fewer turns from its multipliers.
#define WICK_DOT_TWO(multiply, add)                                      \
  __asm__(multiply " %2, %3, %%ymm15\n\t" multiply " %2, %4, %2\n\t" add \
                   " %%ymm15, %0, %0\n\t" add " %2, %1, %1"              \
          : "+x"(sums[0]), "+x"(sums[1]), "+&x"(x)                       \
          : "x"(weights[0]), "x"(weights[1])                             \
          : "xmm15")
WICK_INLINE void vi_dot_row(vi *sums, vi x, const vi *weights) {
  WICK_DOT_TWO("vpmaddwd", "vpaddd");
}

WICK_INLINE void vi_dot_nibbles(bool is_first, vi *sums, vi x, const vi *weights) {
  if (is_first) {
    sums[0] = _mm256_maddubs_epi16(weights[0], x);
    sums[1] = _mm256_maddubs_epi16(weights[1], x);
  } else {
    WICK_DOT_TWO("vpmaddubsw", "vpaddw");
  }
}
WICK_INLINE vi vi_add_halves(vi x) { return _mm256_madd_epi16(x, _mm256_set1_epi16(1)); }
WICK_INLINE vi vi_load_bytes(const void *p) { return _mm256_cvtepi8_epi16(_mm_loadu_si128(p)); }
WICK_INLINE vi vi_high_bytes(vi x) { return _mm256_srli_epi16(x, 8); }

#undef WICK_DOT_TWO

#endif
