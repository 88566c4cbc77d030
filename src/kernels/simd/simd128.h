// WebAssembly's SIMD128. names.h says what each function does.
#ifndef WICK_KERNELS_SIMD_SIMD128_H
#define WICK_KERNELS_SIMD_SIMD128_H

#define WICK_LANES_simd128 4
#define WICK_REGISTERS_simd128 16  // as under an engine on x86
#define WICK_HAS_FMA_simd128 0
typedef float vf __attribute__((vector_size(16)));

WICK_INLINE vf vf_set(float x) { return (vf){x, x, x, x}; }
WICK_INLINE vf vf_load(const float *p) { return (vf)wasm_v128_load(p); }
WICK_INLINE void vf_store(float *p, vf x) { wasm_v128_store(p, (v128_t)x); }
WICK_INLINE vf vf_add(vf a, vf b) { return a + b; }
WICK_INLINE vf vf_sub(vf a, vf b) { return a - b; }
WICK_INLINE vf vf_mul(vf a, vf b) { return a * b; }
WICK_INLINE vf vf_div(vf a, vf b) { return a / b; }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
WICK_INLINE vf vf_min(vf a, vf b) { return (vf)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
WICK_INLINE vf vf_max(vf a, vf b) { return (vf)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
WICK_INLINE vf vf_max_or_nan(vf a, vf b) { return (vf)((v128_t)vf_max(a, b) | (a != a)); }
WICK_INLINE vf vf_abs(vf x) { return (vf)wasm_f32x4_abs((v128_t)x); }
WICK_INLINE vf vf_round(vf x) { return (vf)wasm_f32x4_nearest((v128_t)x); }
WICK_INLINE vf vf_sqrt(vf x) { return (vf)wasm_f32x4_sqrt((v128_t)x); }
WICK_INLINE vf vf_if_less(vf a, vf b, vf x, vf y) {
  return (vf)wasm_v128_bitselect((v128_t)x, (v128_t)y, a < b);
}
#include "kernels/simd/parts_of_four.inc"

// The nearest integer, below 2^22 in size: the sum has no bits left for a fraction. The instruction
// that converts must saturate, which takes x86 many.
WICK_INLINE v128_t wick_to_integer_simd128(vf x) {
  return wasm_i32x4_sub((v128_t)(x + vf_set(0x1.8p23f)), (v128_t)vf_set(0x1.8p23f));
}
WICK_INLINE vf wick_to_float_simd128(v128_t x) { return (vf)wasm_f32x4_convert_i32x4(x); }
WICK_INLINE vf wick_power_of_two_simd128(v128_t n) {
  return (vf)wasm_i32x4_shl(wasm_i32x4_add(n, wasm_i32x4_splat(127)), 23);
}

// In two steps, since 2^n itself may be out of range.
WICK_INLINE vf vf_scale(vf x, vf n) {
  v128_t whole = wick_to_integer_simd128(n), half = whole >> 1;
  return x * wick_power_of_two_simd128(half) * wick_power_of_two_simd128(whole - half);
}
WICK_INLINE vf vf_scale_normal(vf x, vf n) {
  return x * wick_power_of_two_simd128(wick_to_integer_simd128(n));
}
WICK_INLINE vf vf_exponent(vf x) {
  return wick_to_float_simd128(wasm_u32x4_shr((v128_t)x, 23)) - vf_set(127);
}
WICK_INLINE vf vf_spread(vf x, int64_t size, int64_t member) {
  v128_t lanes = ((v128_t){0, 1, 2, 3} & (int32_t)-size) + (int32_t)member;
  return (vf)wasm_i8x16_swizzle((v128_t)x, lanes * 0x04040404 + 0x03020100);
}
WICK_INLINE void vf_store_triples(float *p, vf a, vf b, vf c) {
  vf_store(p, (vf){a[0], b[0], c[0], a[1]});
  vf_store(p + 4, (vf){b[1], c[1], a[2], b[2]});
  vf_store(p + 8, (vf){c[2], a[3], b[3], c[3]});
}
WICK_INLINE float vf_sum(vf x) { return (x[0] + x[2]) + (x[1] + x[3]); }
WICK_INLINE float vf_largest(vf x) {
  vf half = vf_max(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  return half[0] > half[1] ? half[0] : half[1];
}

// Interleaving rows two apart, twice over.
WICK_INLINE void vf_transpose(vf *rows) {
  UNROLL for (int turn = 0; turn < 2; turn++) {
    vf a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    rows[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
    rows[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
    rows[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
    rows[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
  }
}

// Multiplying moves the exponent, and makes subnormals normal.
WICK_INLINE vf vf_load_half(wick_dtype dtype, const void *p) {
  v128_t bits = wasm_i32x4_shl(wasm_u32x4_load16x4(p), 16), size = bits & INT32_MAX;
  if (dtype == WICK_BFLOAT16) return (vf)bits;
  v128_t finite = (v128_t)((vf)(size >> 3) * vf_set(0x1p112f));
  return (vf)(finite | ((size >= 0x7C000000) & 0x7F800000) | (bits ^ size));
}
// Adding a power of two whose last place is float16's rounds, and leaves that mantissa in the low
// bits. The first product overflows where float16 does.
WICK_INLINE void vf_store_half(wick_dtype dtype, void *p, vf x) {
  v128_t bits = (v128_t)x, is_nan = x != x, halves;
  if (dtype == WICK_BFLOAT16) {
    halves = wasm_u32x4_shr(wasm_i32x4_add(bits, (bits >> 16 & 1) + 0x7FFF), 16);
  } else {
    v128_t power = wasm_i32x4_max(bits & 0x7F800000, wasm_i32x4_splat(0x38800000));
    vf size = vf_abs(x) * vf_set(0x1p112f) * vf_set(0x1p-110f);
    v128_t sum = (v128_t)(size + (vf)wasm_i32x4_add(power, wasm_i32x4_splat(0x07800000)));
    halves = ((sum >> 13 & 0x7C00) + (sum & 0xFFF)) | (bits >> 16 & 0x8000);
  }
  halves = wasm_v128_bitselect(wasm_i32x4_splat(0x7FC0), halves, is_nan);
  wasm_v128_store64_lane(p, wasm_u16x8_narrow_i32x4(halves, halves), 0);
}
#include "kernels/simd/half_parts.inc"

WICK_INLINE vf vf_load_as(wick_dtype dtype, const void *p, int flip) {
  if (wick_is_half(dtype)) return vf_load_half(dtype, p);
  if (dtype == WICK_FLOAT32) return vf_load(p);
  if (dtype == WICK_INT32) return wick_to_float_simd128(wasm_v128_load(p));
  if (dtype == WICK_INT16) return wick_to_float_simd128(wasm_i32x4_load16x4(p));
  v128_t shorts = wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(p));
  return wick_to_float_simd128(wasm_u32x4_extend_low_u16x8(shorts) ^ flip);
}
WICK_INLINE v128_t wick_narrow_pair_simd128(wick_dtype dtype, vf x, vf y, int zero, int flip) {
  v128_t shorts = wasm_i16x8_add(
      wasm_i16x8_narrow_i32x4(wick_to_integer_simd128(x), wick_to_integer_simd128(y)),
      wasm_i16x8_splat((int16_t)zero));
  if (dtype == WICK_INT16) return shorts;
  return wasm_u8x16_narrow_i16x8(shorts, shorts) ^ wasm_u8x16_splat((uint8_t)flip);
}
WICK_INLINE void vf_store_as(wick_dtype dtype, void *p, vf x, int zero, int flip) {
  v128_t narrow = wick_narrow_pair_simd128(dtype, x, x, zero, flip);
  if (dtype == WICK_FLOAT32) vf_store(p, x);
  if (wick_is_half(dtype)) vf_store_half(dtype, p, x);
  if (dtype == WICK_INT16) wasm_v128_store64_lane(p, narrow, 0);
  if (dtype == WICK_UINT8) wasm_v128_store32_lane(p, narrow, 0);
}
WICK_INLINE void vf_store_pair_as(wick_dtype dtype, void *p, vf x, vf y, int zero, int flip) {
  v128_t narrow = wick_narrow_pair_simd128(dtype, x, y, zero, flip);
  if (dtype == WICK_FLOAT32) vf_store(p, x), vf_store((float *)p + LANES, y);
  if (wick_is_half(dtype))
    vf_store_half(dtype, p, x), vf_store_half(dtype, (uint16_t *)p + LANES, y);
  if (dtype == WICK_INT16) wasm_v128_store(p, narrow);
  if (dtype == WICK_UINT8) wasm_v128_store64_lane(p, narrow, 0);
}

WICK_INLINE vf vf_load_field(const int32_t *p, int first, int bits) {
  v128_t top = wasm_i32x4_shl(wasm_v128_load(p), (uint32_t)(32 - bits - first));
  return wick_to_float_simd128(wasm_i32x4_shr(top, (uint32_t)(32 - bits)));
}

WICK_INLINE vf vf_fixed_sum(vf a, int32_t a_factor, vf b, int32_t b_factor, int shift) {
  v128_t sum = wick_to_integer_simd128(a) * a_factor + wick_to_integer_simd128(b) * b_factor;
  return wick_to_float_simd128(wasm_i32x4_shr(sum + (1 << (shift - 1)), (uint32_t)shift));
}

#include "kernels/simd/math.inc"

#endif
