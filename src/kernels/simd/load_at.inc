// PER_ISA(load_at)(p, offsets) gives p[offsets[i]] in lane i, or 0 where the offset is negative.

#if LANES == 16 && !defined(WICK_HAS_LOAD_AT_16)
#define WICK_HAS_LOAD_AT_16
WICK_INLINE vf PER_ISA(load_at)(const float *p, const int32_t *offsets) {
  __m512i at = _mm512_loadu_si512(offsets);
  __mmask16 inside = _mm512_cmpge_epi32_mask(at, _mm512_setzero_si512());
  return _mm512_mask_i32gather_ps(vf_set(0), inside, at, p, 4);
}
#elif LANES == 8 && !defined(WICK_HAS_LOAD_AT_8)
#define WICK_HAS_LOAD_AT_8
WICK_INLINE vf PER_ISA(load_at)(const float *p, const int32_t *offsets) {
  __m256i at = _mm256_loadu_si256((const __m256i *)offsets);
  vf inside = _mm256_castsi256_ps(_mm256_cmpgt_epi32(at, _mm256_set1_epi32(-1)));
  return _mm256_mask_i32gather_ps(vf_set(0), p, at, inside, 4);
}
#elif LANES == 4 && !defined(WICK_HAS_LOAD_AT_4)
#define WICK_HAS_LOAD_AT_4
WICK_INLINE vf PER_ISA(load_at)(const float *p, const int32_t *offsets) {
  float lanes[LANES];
  UNROLL for (int i = 0; i < LANES; i++) lanes[i] = offsets[i] < 0 ? 0 : p[offsets[i]];
  return vf_load(lanes);
}
#elif LANES == 1 && !defined(WICK_HAS_LOAD_AT_1)
#define WICK_HAS_LOAD_AT_1
WICK_INLINE vf PER_ISA(load_at)(const float *p, const int32_t *offsets) {
  return *offsets < 0 ? 0 : p[*offsets];
}
#endif
