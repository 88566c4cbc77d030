// AVX2 with FMA. names.h says what each function does.
#ifndef WICK_KERNELS_SIMD_AVX2_H
#define WICK_KERNELS_SIMD_AVX2_H

#define WICK_LANES_avx2 8
#define WICK_REGISTERS_avx2 16
#define WICK_HAS_FMA_avx2 1
typedef __m256 vf;

WICK_INLINE __m256i wick_first_lanes_avx2(int64_t count) {
  static const int32_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return _mm256_loadu_si256((const __m256i *)(window + 8 - count));
}

WICK_INLINE vf vf_set(float x) { return _mm256_set1_ps(x); }
WICK_INLINE vf vf_load(const float *p) { return _mm256_loadu_ps(p); }
WICK_INLINE void vf_store(float *p, vf x) { _mm256_storeu_ps(p, x); }
WICK_INLINE vf vf_load_part(const float *p, int64_t count) {
  return _mm256_maskload_ps(p, wick_first_lanes_avx2(count));
}
// In pieces, since a masked store takes dozens of cycles on AMD's cores.
WICK_INLINE void vf_store_part(float *p, vf x, int64_t count) {
  __m128 rest = _mm256_castps256_ps128(x);
  if (count & 8) _mm256_storeu_ps(p, x);
  if (count & 4) {
    _mm_storeu_ps(p, rest);
    rest = _mm256_extractf128_ps(x, 1);
    p += 4;
  }
  if (count & 2) {
    _mm_storeu_si64(p, _mm_castps_si128(rest));
    rest = _mm_movehl_ps(rest, rest);
    p += 2;
  }
  if (count & 1) _mm_store_ss(p, rest);
}
WICK_INLINE vf vf_load_at(const float *p, const int32_t *offsets) {
  __m256i at = _mm256_loadu_si256((const __m256i *)offsets);
  vf inside = _mm256_castsi256_ps(_mm256_cmpgt_epi32(at, _mm256_set1_epi32(-1)));
  return _mm256_mask_i32gather_ps(vf_set(0), p, at, inside, 4);
}
WICK_INLINE vf vf_first(int64_t count, vf a, vf b) {
  return _mm256_blendv_ps(b, a, _mm256_castsi256_ps(wick_first_lanes_avx2(count)));
}
WICK_INLINE vf vf_add(vf a, vf b) { return _mm256_add_ps(a, b); }
WICK_INLINE vf vf_sub(vf a, vf b) { return _mm256_sub_ps(a, b); }
WICK_INLINE vf vf_mul(vf a, vf b) { return _mm256_mul_ps(a, b); }
WICK_INLINE vf vf_div(vf a, vf b) { return _mm256_div_ps(a, b); }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
WICK_INLINE vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
WICK_INLINE vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }
WICK_INLINE vf vf_max_or_nan(vf a, vf b) {
  return _mm256_or_ps(_mm256_max_ps(a, b), _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}
WICK_INLINE vf vf_abs(vf x) { return _mm256_andnot_ps(_mm256_set1_ps(-0.0f), x); }
WICK_INLINE vf vf_round(vf x) {
  return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
WICK_INLINE vf vf_if_less(vf a, vf b, vf x, vf y) {
  return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

WICK_INLINE vf wick_power_of_two_avx2(__m256i n) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
}

// In two steps, since 2^n itself may be out of range.
WICK_INLINE vf vf_scale(vf x, vf n) {
  __m256i whole = _mm256_cvtps_epi32(n), half = _mm256_srai_epi32(whole, 1);
  return vf_mul(vf_mul(x, wick_power_of_two_avx2(half)),
                wick_power_of_two_avx2(_mm256_sub_epi32(whole, half)));
}
WICK_INLINE vf vf_sqrt(vf x) { return _mm256_sqrt_ps(x); }
WICK_INLINE vf vf_spread(vf x, int64_t size, int64_t member) {
  __m256i firsts =
      _mm256_and_si256(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)-size));
  return _mm256_permutevar8x32_ps(x, _mm256_add_epi32(firsts, _mm256_set1_epi32((int)member)));
}
// An element has the same lane in whichever of the three results it goes to.
WICK_INLINE void vf_store_triples(float *p, vf a, vf b, vf c) {
  a = _mm256_permutevar8x32_ps(a, _mm256_setr_epi32(0, 3, 6, 1, 4, 7, 2, 5));
  b = _mm256_permutevar8x32_ps(b, _mm256_setr_epi32(5, 0, 3, 6, 1, 4, 7, 2));
  c = _mm256_permutevar8x32_ps(c, _mm256_setr_epi32(2, 5, 0, 3, 6, 1, 4, 7));
  vf_store(p, _mm256_blend_ps(_mm256_blend_ps(a, b, 0x92), c, 0x24));
  vf_store(p + 8, _mm256_blend_ps(_mm256_blend_ps(c, a, 0x92), b, 0x24));
  vf_store(p + 16, _mm256_blend_ps(_mm256_blend_ps(b, c, 0x92), a, 0x24));
}
WICK_INLINE vf vf_exponent(vf x) {
  return vf_sub(_mm256_cvtepi32_ps(_mm256_srli_epi32(_mm256_castps_si256(x), 23)), vf_set(127));
}
WICK_INLINE vf vf_scale_normal(vf x, vf n) {
  return vf_mul(x, wick_power_of_two_avx2(_mm256_cvtps_epi32(n)));
}
WICK_INLINE float vf_sum(vf x) {
  __m128 half = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  half = _mm_add_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}
WICK_INLINE float vf_largest(vf x) {
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

// Transposes each 4x4 quarter, and then exchanges the two off the diagonal.
WICK_INLINE void vf_transpose(vf *rows) {
  vf quarters[8];
  UNROLL for (int i = 0; i < 8; i += 4) {
    vf low01 = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
    vf high01 = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    vf low23 = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
    vf high23 = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
    quarters[i] = _mm256_shuffle_ps(low01, low23, 0x44);
    quarters[i + 1] = _mm256_shuffle_ps(low01, low23, 0xEE);
    quarters[i + 2] = _mm256_shuffle_ps(high01, high23, 0x44);
    quarters[i + 3] = _mm256_shuffle_ps(high01, high23, 0xEE);
  }
  UNROLL for (int i = 0; i < 4; i++) {
    rows[i] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x20);
    rows[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
  }
}

WICK_INLINE vf vf_load_half(wick_dtype dtype, const void *p) {
  __m128i x = _mm_loadu_si128(p);
  if (dtype == WICK_FLOAT16) return _mm256_cvtph_ps(x);
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(x), 16));
}
WICK_INLINE void vf_store_half(wick_dtype dtype, void *p, vf x) {
  if (dtype == WICK_FLOAT16) {
    _mm_storeu_si128(p, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
    return;
  }
  __m256i bits =
      _mm256_castps_si256(_mm256_blendv_ps(x, vf_set(NAN), _mm256_cmp_ps(x, x, _CMP_UNORD_Q)));
  __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
  bits = _mm256_srli_epi32(_mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7FFF)), odd),
                           16);
  _mm_storeu_si128(
      p, _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1)));
}
#include "kernels/simd/half_parts.inc"

WICK_INLINE vf vf_load_as(wick_dtype dtype, const void *p, int flip) {
  if (wick_is_half(dtype)) return vf_load_half(dtype, p);
  if (dtype == WICK_FLOAT32) return vf_load(p);
  if (dtype == WICK_INT32) return _mm256_cvtepi32_ps(_mm256_loadu_si256(p));
  if (dtype == WICK_INT16) return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(p)));
  return _mm256_cvtepi32_ps(
      _mm256_cvtepu8_epi32(_mm_xor_si128(_mm_loadu_si64(p), _mm_set1_epi8((char)flip))));
}
WICK_INLINE __m256i wick_narrow_pair_avx2(vf x, vf y, int zero) {
  __m256i mixed = _mm256_packs_epi32(_mm256_cvtps_epi32(x), _mm256_cvtps_epi32(y));
  return _mm256_add_epi16(_mm256_permute4x64_epi64(mixed, 0xD8), _mm256_set1_epi16((short)zero));
}
WICK_INLINE __m128i wick_narrow_to_bytes_avx2(__m256i x, int flip) {
  __m128i bytes = _mm_packus_epi16(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
  return _mm_xor_si128(bytes, _mm_set1_epi8((char)flip));
}
WICK_INLINE void vf_store_as(wick_dtype dtype, void *p, vf x, int zero, int flip) {
  __m256i narrow = wick_narrow_pair_avx2(x, x, zero);
  if (dtype == WICK_FLOAT32) vf_store(p, x);
  if (wick_is_half(dtype)) vf_store_half(dtype, p, x);
  if (dtype == WICK_INT16) _mm_storeu_si128(p, _mm256_castsi256_si128(narrow));
  if (dtype == WICK_UINT8) _mm_storeu_si64(p, wick_narrow_to_bytes_avx2(narrow, flip));
}
WICK_INLINE void vf_store_pair_as(wick_dtype dtype, void *p, vf x, vf y, int zero, int flip) {
  __m256i narrow = wick_narrow_pair_avx2(x, y, zero);
  if (dtype == WICK_FLOAT32) vf_store(p, x), vf_store((float *)p + LANES, y);
  if (wick_is_half(dtype))
    vf_store_half(dtype, p, x), vf_store_half(dtype, (uint16_t *)p + LANES, y);
  if (dtype == WICK_INT16) _mm256_storeu_si256(p, narrow);
  if (dtype == WICK_UINT8) _mm_storeu_si128(p, wick_narrow_to_bytes_avx2(narrow, flip));
}

WICK_INLINE vf vf_load_field(const int32_t *p, int first, int bits) {
  __m256i top = _mm256_slli_epi32(_mm256_loadu_si256((const __m256i *)p), 32 - bits - first);
  return _mm256_cvtepi32_ps(_mm256_srai_epi32(top, 32 - bits));
}

WICK_INLINE vf vf_fixed_sum(vf a, int32_t a_factor, vf b, int32_t b_factor, int shift) {
  __m256i sum =
      _mm256_add_epi32(_mm256_mullo_epi32(_mm256_cvtps_epi32(a), _mm256_set1_epi32(a_factor)),
                       _mm256_mullo_epi32(_mm256_cvtps_epi32(b), _mm256_set1_epi32(b_factor)));
  sum = _mm256_add_epi32(sum, _mm256_set1_epi32(1 << (shift - 1)));
  return _mm256_cvtepi32_ps(_mm256_srav_epi32(sum, _mm256_set1_epi32(shift)));
}

#include "kernels/simd/math.inc"

#endif
