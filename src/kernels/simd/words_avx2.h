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
WICK_INLINE vi vi_or(vi a, vi b) { return _mm256_or_si256(a, b); }
WICK_INLINE vi vi_widen_bytes(const void *p) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(p)); }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return _mm256_slli_epi32(x, bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return _mm256_srli_epi32(x, bits); }
WICK_INLINE vf vi_to_float(vi x) { return _mm256_cvtepi32_ps(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return _mm256_castsi256_ps(x); }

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
