// Requantization of int32 sums to uint8, a cache line of the result at a time. Layers of little
// depth spend as long here as in their GEMM, and four vectors can be narrowed and clamped as one.

// Saturates.
WICK_INLINE __m512i narrow_line(const __m512i *x, __m512i zero) {
  __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return _mm512_permutexvar_epi32(
      order, _mm512_packus_epi16(_mm512_adds_epi16(_mm512_packs_epi32(x[0], x[1]), zero),
                                 _mm512_adds_epi16(_mm512_packs_epi32(x[2], x[3]), zero)));
}

WICK_INLINE __m512i bound_line(vf bound, __m512i zero) {
  __m512i whole = _mm512_cvtps_epi32(bound);
  return narrow_line((const __m512i[]){whole, whole, whole, whole}, zero);
}

// The last lower bound is applied to bytes. What is NaN, or too low for an int32, is converted to
// the lowest int32, and so gets that bound too.
WICK_INLINE void requantize_lines(const wick_requantize *job, const CONSTANTS *k,
                                  requantize_form form, int64_t columns) {
  __m512i zero = _mm512_set1_epi16((short)k->y_zero), shift = _mm512_set1_epi32(k->sum_shift);
  __m512i highest = bound_line(k->sum_max, zero);
  __m512i lowest =
      bound_line(form == ROUNDED ? vf_min(k->min, k->max) : vf_min(k->sum_min, k->sum_max), zero);
  __m512i own = _mm512_set1_epi32(k->own_multiple), other = _mm512_set1_epi32(k->addend_multiple);
  __m512i offset = _mm512_sub_epi32(_mm512_set1_epi32((1 << k->sum_shift) >> 1),
                                    _mm512_mullo_epi32(_mm512_cvtps_epi32(k->addend_zero), other));
  int64_t x_stride = job->x.stride, y_stride = job->y.stride, addend_stride = job->addend.stride;
  for (int64_t column = 0; column < columns; column += 4 * LANES) {
    const int32_t *x = (const int32_t *)job->x.data + column;
    uint8_t *y = (uint8_t *)job->y.data + column;
    const uint8_t *addend = form == ROUNDED ? y : (const uint8_t *)job->addend.data + column;
    vf scales[4], biases[4];
    UNROLL for (int i = 0; i < 4; i++) {
      scales[i] = vf_load(job->scales + column + i * LANES);
      biases[i] = vf_load(job->biases + column + i * LANES);
    }
    for (int64_t row = 0, rows = job->rows; row < rows; row++) {
      __m512i q[4];
      UNROLL for (int i = 0; i < 4; i++) {
        vf v = vf_load_as(WICK_INT32, x + row * x_stride + i * LANES, 0);
        v = vf_add(vf_mul(v, scales[i]), biases[i]);
        v = form == ROUNDED ? vf_min(k->max, v) : vf_min(vf_max(v, k->min), k->max);
        q[i] = _mm512_cvtps_epi32(v);
        if (form == ROUNDED) continue;
        __m512i a = _mm512_cvtepu8_epi32(
            _mm_loadu_si128((const void *)(addend + row * addend_stride + i * LANES)));
        if (form == FIXED_POINT_SUM) {
          a = _mm512_add_epi32(_mm512_mullo_epi32(a, other), offset);
          q[i] = _mm512_srav_epi32(_mm512_add_epi32(_mm512_mullo_epi32(q[i], own), a), shift);
        } else {
          v = vf_add(vf_mul(vf_round(v), k->own_factor),
                     vf_mul(vf_sub(_mm512_cvtepi32_ps(a), k->addend_zero), k->addend_factor));
          q[i] = _mm512_cvtps_epi32(vf_min(k->sum_max, v));
        }
      }
      __m512i line = _mm512_max_epu8(narrow_line(q, zero), lowest);
      _mm512_storeu_si512(y + row * y_stride,
                          form == FIXED_POINT_SUM ? _mm512_min_epu8(line, highest) : line);
    }
  }
}
