// Words with SIMD128. each_dot.h says what each function does.
#ifndef WICK_KERNELS_SIMD_WORDS_SIMD128_H
#define WICK_KERNELS_SIMD_WORDS_SIMD128_H

typedef v128_t vi;

WICK_INLINE vi vi_set(int32_t x) { return wasm_i32x4_splat(x); }
WICK_INLINE vi vi_load(const int32_t *p) { return wasm_v128_load(p); }
WICK_INLINE void vi_store(int32_t *p, vi x) { wasm_v128_store(p, x); }
WICK_INLINE vi vi_add(vi a, vi b) { return wasm_i32x4_add(a, b); }
WICK_INLINE vi vi_mul(vi a, vi b) { return wasm_i32x4_mul(a, b); }
WICK_INLINE vi vi_and(vi a, vi b) { return a & b; }
WICK_INLINE vi vi_shift_left(vi x, int bits) { return wasm_i32x4_shl(x, (uint32_t)bits); }
WICK_INLINE vi vi_shift_right(vi x, int bits) { return wasm_u32x4_shr(x, (uint32_t)bits); }
WICK_INLINE vf vi_to_float(vi x) { return wick_to_float_simd128(x); }
WICK_INLINE vf vi_bits_as_float(vi x) { return (vf)x; }

// The even bytes and the odd ones as int16. A tile widens each operand once for all its products.
WICK_INLINE vi vi_dot(vi sum, vi left, vi right) {
  vi even = wasm_i32x4_dot_i16x8(left & 0x00FF00FF, wasm_i16x8_shr(wasm_i16x8_shl(right, 8), 8));
  vi odd = wasm_i32x4_dot_i16x8(wasm_u16x8_shr(left, 8), wasm_i16x8_shr(right, 8));
  return vi_add(sum, vi_add(even, odd));
}

#endif
