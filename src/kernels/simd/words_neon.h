// Words with NEON. each_dot.h says what the vi_ functions do. There is no vi_dot: Arm multiplies by
// one lane of a vector or by a small matrix, and so has tiles of its own in kernels/arm.
#ifndef WICK_KERNELS_SIMD_WORDS_NEON_H
#define WICK_KERNELS_SIMD_WORDS_NEON_H

typedef int32x4_t vi;

WICK_INLINE vi vi_set(int32_t x) { return vdupq_n_s32(x); }
WICK_INLINE vi vi_load(const int32_t *p) { return vld1q_s32(p); }
WICK_INLINE void vi_store(int32_t *p, vi x) { vst1q_s32(p, x); }
WICK_INLINE vi vi_add(vi a, vi b) { return (vi)((uint32x4_t)a + (uint32x4_t)b); }
WICK_INLINE vi vi_mul(vi a, vi b) { return vmulq_s32(a, b); }
WICK_INLINE vi vi_and(vi a, vi b) { return vandq_s32(a, b); }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return (vi)((uint32x4_t)x << bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return (vi)((uint32x4_t)x >> bits); }
WICK_INLINE vf vi_to_float(vi x) { return vcvtq_f32_s32(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return vreinterpretq_f32_s32(x); }

// These read from any address.
WICK_INLINE vi wick_load_16_bytes(const void *p) { return (vi)vld1q_s8((const int8_t *)p); }
WICK_INLINE vi wick_load_8_bytes_each(const void *low, const void *high) {
  return (vi)vcombine_s8(vld1_s8((const int8_t *)low), vld1_s8((const int8_t *)high));
}

// The low halves of a and b, and then their high halves. Two rows of a matrix become two blocks of
// two rows by two columns, and back.
WICK_INLINE void wick_swap_halves(vi *a, vi *b) {
  int64x2_t first = (int64x2_t)*a, second = (int64x2_t)*b;
  *a = (vi)vzip1q_s64(first, second);
  *b = (vi)vzip2q_s64(first, second);
}

// sum + four int16 of `all`, its high four for an odd lane, times one int16.
WICK_INLINE vi wick_smlal_lane(vi sum, int16x8_t all, int16x8_t one, int lane) {
#define WICK_TWO_LANES(even, odd)                       \
  WICK_LANE_CASE(even, "smlal %0.4s, %1.4h, %2.h", "x") \
  WICK_LANE_CASE(odd, "smlal2 %0.4s, %1.8h, %2.h", "x")
  switch (lane) {
    WICK_TWO_LANES(0, 1) WICK_TWO_LANES(2, 3) WICK_TWO_LANES(4, 5) WICK_TWO_LANES(6, 7)
  }
#undef WICK_TWO_LANES
  return sum;
}

WICK_TARGET_BEGIN(WICK_DOTPROD_TARGET)
// sum + each word of `all` . one word, all int8.
WICK_INLINE vi wick_sdot_lane(vi sum, vi all, vi one, int lane) {
  switch (lane) { WICK_FOUR_LANES("sdot %0.4s, %1.16b, %2.4b", "w") }
  return sum;
}
WICK_TARGET_END

WICK_TARGET_BEGIN(WICK_I8MM_TARGET)
// The same where `all` is uint8.
WICK_INLINE vi wick_usdot_lane(vi sum, vi all, vi one, int lane) {
  switch (lane) { WICK_FOUR_LANES("usdot %0.4s, %1.16b, %2.4b", "w") }
  return sum;
}

// A block of sums + two rows of eight bytes . two columns of eight int8.
WICK_INLINE vi wick_mmla(vi block, vi rows, bool is_signed, vi columns) {
  if (is_signed) __asm__("smmla %0.4s, %1.16b, %2.16b" : "+w"(block) : "w"(rows), "w"(columns));
  if (!is_signed) __asm__("usmmla %0.4s, %1.16b, %2.16b" : "+w"(block) : "w"(rows), "w"(columns));
  return block;
}
WICK_TARGET_END

#endif
