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
WICK_INLINE vi vi_or(vi a, vi b) { return _mm512_or_si512(a, b); }
WICK_INLINE vi vi_widen_bytes(const void *p) { return _mm512_cvtepu8_epi32(_mm_loadu_si128(p)); }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return _mm512_slli_epi32(x, (unsigned)bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return _mm512_srli_epi32(x, (unsigned)bits); }
WICK_INLINE vf vi_to_float(vi x) { return _mm512_cvtepi32_ps(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return _mm512_castsi512_ps(x); }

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

WICK_INLINE vi wick_vi_dot_avx512vnni(vi sum, vi left, vi right) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(left), "v"(right));
  return sum;
}

#endif
