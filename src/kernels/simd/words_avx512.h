// Words with AVX-512, with and without VNNI. each_dot.h says what each function does.
#ifndef WICK_KERNELS_SIMD_WORDS_AVX512_H
#define WICK_KERNELS_SIMD_WORDS_AVX512_H

typedef __m512i vi;

WICK_INLINE vi vi_set(int32_t x) { return _mm512_set1_epi32(x); }
WICK_INLINE vi vi_load(const int32_t *p) { return _mm512_loadu_si512(p); }
WICK_INLINE void vi_store(int32_t *p, vi x) { _mm512_storeu_si512(p, x); }
WICK_INLINE vi vi_add(vi a, vi b) { return _mm512_add_epi32(a, b); }
WICK_INLINE vi vi_mul(vi a, vi b) { return _mm512_mullo_epi32(a, b); }
WICK_INLINE vi vi_and(vi a, vi b) { return _mm512_and_si512(a, b); }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return _mm512_slli_epi32(x, (unsigned)bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return _mm512_srli_epi32(x, (unsigned)bits); }
WICK_INLINE vf vi_to_float(vi x) { return _mm512_cvtepi32_ps(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return _mm512_castsi512_ps(x); }

WICK_INLINE vi vi_load_byte_part(const uint8_t *p, int64_t count) {
  return _mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - count), p);
}
WICK_INLINE void vi_store_byte_part(uint8_t *p, vi x, int64_t count) {
  _mm512_mask_storeu_epi8(p, UINT64_MAX >> (64 - count), x);
}
WICK_INLINE vi vi_deal_words(vi x) {
  return _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), x);
}
WICK_INLINE vi vi_collect_words(vi x) { return vi_deal_words(x); }
WICK_INLINE void vi_join_bytes(vi a, vi b, vi c, vi *words) {
  vi low = _mm512_unpacklo_epi8(a, b), low_c = _mm512_unpacklo_epi8(c, c);
  vi high = _mm512_unpackhi_epi8(a, b), high_c = _mm512_unpackhi_epi8(c, c);
  words[0] = _mm512_unpacklo_epi16(low, low_c), words[1] = _mm512_unpackhi_epi16(low, low_c);
  words[2] = _mm512_unpacklo_epi16(high, high_c), words[3] = _mm512_unpackhi_epi16(high, high_c);
}
WICK_INLINE vi vi_round_to_bytes(const vf *x, int32_t zero, int32_t least) {
  vi low = _mm512_packs_epi32(_mm512_cvtps_epi32(x[0]), _mm512_cvtps_epi32(x[1]));
  vi high = _mm512_packs_epi32(_mm512_cvtps_epi32(x[2]), _mm512_cvtps_epi32(x[3]));
  vi zeros = _mm512_set1_epi16((short)zero);
  vi bytes = _mm512_packus_epi16(_mm512_adds_epi16(low, zeros), _mm512_adds_epi16(high, zeros));
  return _mm512_max_epu8(bytes, _mm512_set1_epi8((char)least));
}

WICK_INLINE void vi_store_totals(int32_t *p, const int32_t *starts, const vi *x) {
  vi low = vi_add(_mm512_unpacklo_epi32(x[0], x[1]), _mm512_unpackhi_epi32(x[0], x[1]));
  vi high = vi_add(_mm512_unpacklo_epi32(x[2], x[3]), _mm512_unpackhi_epi32(x[2], x[3]));
  vi all = vi_add(_mm512_unpacklo_epi64(low, high), _mm512_unpackhi_epi64(low, high));
  __m256i halves = _mm256_add_epi32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64(all, 1));
  __m128i sums = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
  _mm_storeu_si128((void *)p, _mm_add_epi32(sums, _mm_loadu_si128((const void *)starts)));
}

// In assembly, since compilers spill a tile's sums to keep several products at once.
#define WICK_ADD_PRODUCT(multiply, add, sum, left, right)        \
  __asm__(multiply " %2, %1, %%zmm15\n\t" add " %%zmm15, %0, %0" \
          : "+v"(sum)                                            \
          : "v"(left), "v"(right)                                \
          : "xmm15")

WICK_INLINE vi wick_vi_dot_avx512(vi sum, vi left, vi right) {
  WICK_ADD_PRODUCT("vpmaddwd", "vpaddd", sum, left, right);
  return sum;
}

WICK_INLINE void vi_dot_row(vi *sums, vi x, const vi *weights) {
  UNROLL for (int v = 0; v < DOT_VECTORS; v++) sums[v] = wick_vi_dot_avx512(sums[v], x, weights[v]);
}

WICK_INLINE void vi_dot_nibbles(bool is_first, vi *sums, vi x, const vi *weights) {
  UNROLL for (int v = 0; v < DOT_VECTORS; v++) {
    if (is_first) sums[v] = _mm512_maddubs_epi16(weights[v], x);
    if (!is_first) WICK_ADD_PRODUCT("vpmaddubsw", "vpaddw", sums[v], weights[v], x);
  }
}
WICK_INLINE vi vi_add_halves(vi x) { return _mm512_madd_epi16(x, _mm512_set1_epi16(1)); }
WICK_INLINE vi vi_load_bytes(const void *p) { return _mm512_cvtepi8_epi16(_mm256_loadu_si256(p)); }
WICK_INLINE vi vi_high_bytes(vi x) { return _mm512_srli_epi16(x, 8); }

#undef WICK_ADD_PRODUCT

WICK_INLINE vi wick_vi_dot_pairs_avx512vnni(vi sum, vi left, vi right) {
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  return sum;
}

WICK_INLINE vi wick_vi_dot_avx512vnni(vi sum, vi left, vi right) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  return sum;
}

#endif
