// One word in portable C. each_dot.h says what each function does.
#ifndef WICK_KERNELS_SIMD_WORDS_SCALAR_H
#define WICK_KERNELS_SIMD_WORDS_SCALAR_H

typedef uint32_t vi;

WICK_INLINE vi vi_set(int32_t x) { return (vi)x; }
WICK_INLINE vi vi_load(const int32_t *p) { return (vi)*p; }
WICK_INLINE void vi_store(int32_t *p, vi x) { *p = (int32_t)x; }
WICK_INLINE vi vi_add(vi a, vi b) { return a + b; }
WICK_INLINE vi vi_mul(vi a, vi b) { return a * b; }
WICK_INLINE vi vi_and(vi a, vi b) { return a & b; }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return x << bits; }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return x >> bits; }
WICK_INLINE vf vi_to_float(vi x) { return (float)(int32_t)x; }
WICK_INLINE vf vi_bits_as_float(vi x) { return wick_bits_float(x); }
WICK_INLINE vi vi_dot(vi sum, vi left, vi right) {
  UNROLL for (int i = 0; i < 32; i += 8) sum += (vi)((uint8_t)(left >> i) * (int8_t)(right >> i));
  return sum;
}

#endif
