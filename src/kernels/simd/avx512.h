// AVX-512 F, DQ, BW and VL. names.h says what each function does.
#ifndef WICK_KERNELS_SIMD_AVX512_H
#define WICK_KERNELS_SIMD_AVX512_H

#define WICK_LANES_avx512 16
#define WICK_REGISTERS_avx512 32
#define WICK_HAS_FMA_avx512 1
#define WICK_HAS_BF16_DOT_avx512 1
typedef __m512 vf;

WICK_INLINE __mmask16 wick_first_lanes_avx512(int64_t count) {
  return (__mmask16)((1u << count) - 1);
}

WICK_INLINE vf vf_set(float x) { return _mm512_set1_ps(x); }
WICK_INLINE vf vf_load(const float *p) { return _mm512_loadu_ps(p); }
WICK_INLINE void vf_store(float *p, vf x) { _mm512_storeu_ps(p, x); }
WICK_INLINE vf vf_load_part(const float *p, int64_t count) {
  return _mm512_maskz_loadu_ps(wick_first_lanes_avx512(count), p);
}
WICK_INLINE void vf_store_part(float *p, vf x, int64_t count) {
  _mm512_mask_storeu_ps(p, wick_first_lanes_avx512(count), x);
}
WICK_INLINE vf vf_load_at(const float *p, const int32_t *offsets) {
  __m512i at = _mm512_loadu_si512(offsets);
  __mmask16 inside = _mm512_cmpge_epi32_mask(at, _mm512_setzero_si512());
  return _mm512_mask_i32gather_ps(vf_set(0), inside, at, p, 4);
}
WICK_INLINE vf vf_first(int64_t count, vf a, vf b) {
  return _mm512_mask_blend_ps(wick_first_lanes_avx512(count), b, a);
}
WICK_INLINE vf vf_add(vf a, vf b) { return _mm512_add_ps(a, b); }
WICK_INLINE vf vf_sub(vf a, vf b) { return _mm512_sub_ps(a, b); }
WICK_INLINE vf vf_mul(vf a, vf b) { return _mm512_mul_ps(a, b); }
WICK_INLINE vf vf_div(vf a, vf b) { return _mm512_div_ps(a, b); }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
WICK_INLINE vf vf_set_bits(uint32_t x) { return _mm512_castsi512_ps(_mm512_set1_epi32((int)x)); }
WICK_INLINE vf vf_dot_bf16(vf a, vf b, vf sum) {
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
WICK_INLINE vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
WICK_INLINE vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }
WICK_INLINE vf vf_max_or_nan(vf a, vf b) {
  return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}
WICK_INLINE vf vf_abs(vf x) { return _mm512_abs_ps(x); }
WICK_INLINE vf vf_round(vf x) {
  return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
WICK_INLINE vf vf_if_less(vf a, vf b, vf x, vf y) {
  return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x);
}
WICK_INLINE vf vf_scale(vf x, vf n) { return _mm512_scalef_ps(x, n); }
WICK_INLINE vf vf_sqrt(vf x) { return _mm512_sqrt_ps(x); }
WICK_INLINE vf vf_spread(vf x, int64_t size, int64_t member) {
  __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __m512i firsts = _mm512_and_si512(lanes, _mm512_set1_epi32((int)-size));
  return _mm512_permutexvar_ps(_mm512_add_epi32(firsts, _mm512_set1_epi32((int)member)), x);
}
// An element has the same lane in whichever of the three results it goes to.
WICK_INLINE void vf_store_triples(float *p, vf a, vf b, vf c) {
  a = _mm512_permutexvar_ps(_mm512_setr_epi32(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5),
                            a);
  b = _mm512_permutexvar_ps(_mm512_setr_epi32(5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10),
                            b);
  c = _mm512_permutexvar_ps(_mm512_setr_epi32(10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15),
                            c);
  vf_store(p, _mm512_mask_blend_ps(0x4924, _mm512_mask_blend_ps(0x2492, a, b), c));
  vf_store(p + 16, _mm512_mask_blend_ps(0x4924, _mm512_mask_blend_ps(0x2492, b, c), a));
  vf_store(p + 32, _mm512_mask_blend_ps(0x4924, _mm512_mask_blend_ps(0x2492, c, a), b));
}
WICK_INLINE vf vf_exponent(vf x) { return _mm512_getexp_ps(x); }
WICK_INLINE vf vf_scale_normal(vf x, vf n) { return vf_scale(x, n); }
WICK_INLINE vf vf_cut_scale(vf a, vf b, vf x, vf n) {
  return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ), x, n);
}
WICK_INLINE float vf_sum(vf x) { return _mm512_reduce_add_ps(x); }
WICK_INLINE float vf_largest(vf x) { return _mm512_reduce_max_ps(x); }

// Interleaving row i with row i + 8 rotates the bits of an element's index by one; four times over,
// row and column have changed places.
WICK_INLINE void vf_transpose(vf *rows) {
  const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
  UNROLL for (int pass = 0; pass < 4; pass++) {
    vf mixed[16];
    UNROLL for (int i = 0; i < 8; i++) {
      mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + 8]);
      mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + 8]);
    }
    UNROLL for (int i = 0; i < 16; i++) rows[i] = mixed[i];
  }
}

WICK_INLINE vf wick_widen_halves_avx512(wick_dtype dtype, __m256i x) {
  if (dtype == WICK_FLOAT16) return _mm512_cvtph_ps(x);
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(x), 16));
}
// AVX-512 BF16's own conversion would flush subnormals.
WICK_INLINE __m256i wick_narrow_to_halves_avx512(wick_dtype dtype, vf x) {
  if (dtype == WICK_FLOAT16) return _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
  __m512i bits = _mm512_castps_si512(x), nan = _mm512_set1_epi32(0x7FC00000);
  __mmask16 is_odd = _mm512_test_epi32_mask(bits, _mm512_set1_epi32(0x10000));
  __m512i half =
      _mm512_mask_blend_epi32(is_odd, _mm512_set1_epi32(0x7FFF), _mm512_set1_epi32(0x8000));
  bits = _mm512_mask_add_epi32(nan, _mm512_cmp_ps_mask(x, x, _CMP_ORD_Q), bits, half);
  __m512i tops = _mm512_castsi256_si512(
      _mm256_setr_epi16(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31));
  return _mm512_castsi512_si256(_mm512_permutexvar_epi16(tops, bits));
}
WICK_INLINE vf vf_load_half(wick_dtype dtype, const void *p) {
  return wick_widen_halves_avx512(dtype, _mm256_loadu_si256(p));
}
WICK_INLINE void vf_store_half(wick_dtype dtype, void *p, vf x) {
  _mm256_storeu_si256(p, wick_narrow_to_halves_avx512(dtype, x));
}
WICK_INLINE vf vf_load_half_part(wick_dtype dtype, const void *p, int64_t count) {
  return wick_widen_halves_avx512(dtype,
                                  _mm256_maskz_loadu_epi16(wick_first_lanes_avx512(count), p));
}
WICK_INLINE void vf_store_half_part(wick_dtype dtype, void *p, vf x, int64_t count) {
  _mm256_mask_storeu_epi16(p, wick_first_lanes_avx512(count),
                           wick_narrow_to_halves_avx512(dtype, x));
}

WICK_INLINE vf vf_load_as(wick_dtype dtype, const void *p, int flip) {
  if (wick_is_half(dtype)) return vf_load_half(dtype, p);
  if (dtype == WICK_FLOAT32) return vf_load(p);
  if (dtype == WICK_INT32) return _mm512_cvtepi32_ps(_mm512_loadu_si512(p));
  if (dtype == WICK_INT16) return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256(p)));
  return _mm512_cvtepi32_ps(
      _mm512_cvtepu8_epi32(_mm_xor_si128(_mm_loadu_si128(p), _mm_set1_epi8((char)flip))));
}
WICK_INLINE void vf_store_as(wick_dtype dtype, void *p, vf x, int zero, int flip) {
  __m512i whole = _mm512_add_epi32(_mm512_cvtps_epi32(x), _mm512_set1_epi32(zero));
  if (dtype == WICK_FLOAT32) vf_store(p, x);
  if (wick_is_half(dtype)) vf_store_half(dtype, p, x);
  if (dtype == WICK_INT16) _mm256_storeu_si256(p, _mm512_cvtepi32_epi16(whole));
  if (dtype == WICK_UINT8)
    _mm_storeu_si128(p, _mm_xor_si128(_mm512_cvtepi32_epi8(whole), _mm_set1_epi8((char)flip)));
}
#include "kernels/simd/store_pair.inc"

WICK_INLINE vf vf_load_field(const int32_t *p, int first, int bits) {
  __m512i top = _mm512_slli_epi32(_mm512_loadu_si512(p), (unsigned)(32 - bits - first));
  return _mm512_cvtepi32_ps(_mm512_srai_epi32(top, (unsigned)(32 - bits)));
}

WICK_INLINE vf vf_fixed_sum(vf a, int32_t a_factor, vf b, int32_t b_factor, int shift) {
  __m512i sum =
      _mm512_add_epi32(_mm512_mullo_epi32(_mm512_cvtps_epi32(a), _mm512_set1_epi32(a_factor)),
                       _mm512_mullo_epi32(_mm512_cvtps_epi32(b), _mm512_set1_epi32(b_factor)));
  sum = _mm512_add_epi32(sum, _mm512_set1_epi32(1 << (shift - 1)));
  return _mm512_cvtepi32_ps(_mm512_srav_epi32(sum, _mm512_set1_epi32(shift)));
}

#include "kernels/simd/math.inc"

#endif
