// NEON, which every 64-bit Arm has. names.h says what each function does.
#ifndef WICK_KERNELS_SIMD_NEON_H
#define WICK_KERNELS_SIMD_NEON_H

#include <string.h>

#define WICK_LANES_neon 4
#define WICK_REGISTERS_neon 32
#define WICK_HAS_FMA_neon 1
#define WICK_HAS_BOUNDS_neon 1
#define WICK_HAS_FMA_LANE_neon 1
typedef float32x4_t vf;

// A case of a switch over the lane, which an instruction needs as a literal. Products by one lane
// are in assembly, since compilers would first copy the lane into a register of its own.
#define WICK_LANE_CASE(lane, text, register_class)                           \
  case lane:                                                                 \
    __asm__(text "[" #lane "]" : "+w"(sum) : "w"(all), register_class(one)); \
    break;
#define WICK_FOUR_LANES(text, register_class) \
  WICK_LANE_CASE(0, text, register_class)     \
  WICK_LANE_CASE(1, text, register_class)     \
  WICK_LANE_CASE(2, text, register_class)     \
  WICK_LANE_CASE(3, text, register_class)
// A product by one of eight halves takes it from the first 16 registers.
#define WICK_EIGHT_LANES(text) \
  WICK_FOUR_LANES(text, "x")   \
  WICK_LANE_CASE(4, text, "x") \
  WICK_LANE_CASE(5, text, "x") WICK_LANE_CASE(6, text, "x") WICK_LANE_CASE(7, text, "x")

// The assembler wants Armv8.2 for these, and inlining wants all that the build's own flags allow.
#if defined(__clang__)
#define WICK_DOTPROD_TARGET "dotprod"
#define WICK_I8MM_TARGET "dotprod,i8mm"
#define WICK_FP16_TARGET "fullfp16"
#define WICK_HALF_PRODUCTS_TARGET "fp16fml,bf16"
#elif defined(__ARM_FEATURE_DOTPROD)
#define WICK_DOTPROD_TARGET "+dotprod"
#define WICK_I8MM_TARGET "+i8mm"
#define WICK_FP16_TARGET "+fp16"
#define WICK_HALF_PRODUCTS_TARGET "+fp16fml+bf16"
#else
#define WICK_DOTPROD_TARGET "arch=armv8.2-a+crypto+fp16+dotprod"
#define WICK_I8MM_TARGET "arch=armv8.2-a+crypto+fp16+dotprod+i8mm"
#define WICK_FP16_TARGET WICK_DOTPROD_TARGET
#define WICK_HALF_PRODUCTS_TARGET "arch=armv8.2-a+crypto+fp16+dotprod+fp16fml+bf16"
#endif

WICK_INLINE vf vf_set(float x) { return vdupq_n_f32(x); }
WICK_INLINE vf vf_load(const float *p) { return vld1q_f32(p); }
WICK_INLINE void vf_store(float *p, vf x) { vst1q_f32(p, x); }
WICK_INLINE vf vf_add(vf a, vf b) { return vaddq_f32(a, b); }
WICK_INLINE vf vf_sub(vf a, vf b) { return vsubq_f32(a, b); }
WICK_INLINE vf vf_mul(vf a, vf b) { return vmulq_f32(a, b); }
WICK_INLINE vf vf_div(vf a, vf b) { return vdivq_f32(a, b); }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
WICK_INLINE vf vf_fma_lane(vf one, int lane, vf all, vf sum) {
  switch (lane) { WICK_FOUR_LANES("fmla %0.4s, %1.4s, %2.s", "w") }
  return sum;
}
WICK_INLINE vf vf_if_less(vf a, vf b, vf x, vf y) { return vbslq_f32(vcltq_f32(a, b), x, y); }

// No one instruction gives the second operand for a NaN: fmax gives the NaN, and fmaxnm the number.
WICK_INLINE vf vf_min(vf a, vf b) { return vf_if_less(a, b, a, b); }
WICK_INLINE vf vf_max(vf a, vf b) { return vf_if_less(b, a, a, b); }
WICK_INLINE vf vf_max_or_nan(vf a, vf b) { return vmaxq_f32(a, b); }
WICK_INLINE vf vf_clamp(vf x, vf min, vf max) { return vminq_f32(vmaxq_f32(x, min), max); }
WICK_INLINE vf vf_limit(vf x, vf min, vf max) { return vminnmq_f32(vmaxnmq_f32(x, min), max); }

WICK_INLINE vf vf_abs(vf x) { return vabsq_f32(x); }
WICK_INLINE vf vf_round(vf x) { return vrndnq_f32(x); }
WICK_INLINE vf vf_sqrt(vf x) { return vsqrtq_f32(x); }
#include "kernels/simd/parts_of_four.inc"

WICK_INLINE vf wick_power_of_two_neon(int32x4_t n) {
  return vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(n, vdupq_n_s32(127)), 23));
}

// In two steps, since 2^n itself may be out of range.
WICK_INLINE vf vf_scale(vf x, vf n) {
  int32x4_t whole = vcvtnq_s32_f32(n), half = vshrq_n_s32(whole, 1);
  return vf_mul(vf_mul(x, wick_power_of_two_neon(half)),
                wick_power_of_two_neon(vsubq_s32(whole, half)));
}
WICK_INLINE vf vf_scale_normal(vf x, vf n) {
  return vf_mul(x, wick_power_of_two_neon(vcvtnq_s32_f32(n)));
}
WICK_INLINE vf vf_exponent(vf x) {
  return vf_sub(vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(x), 23)), vf_set(127));
}
WICK_INLINE vf vf_spread(vf x, int64_t size, int64_t member) {
  uint32x4_t lanes = ((uint32x4_t){0, 1, 2, 3} & (uint32_t)-size) + (uint32_t)member;
  uint8x16_t bytes = vreinterpretq_u8_u32(lanes * 0x04040404 + 0x03020100);
  return vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(x), bytes));
}
WICK_INLINE void vf_store_triples(float *p, vf a, vf b, vf c) {
  vst3q_f32(p, ((float32x4x3_t){{a, b, c}}));
}
WICK_INLINE float vf_sum(vf x) { return vaddvq_f32(x); }
WICK_INLINE float vf_largest(vf x) { return vmaxvq_f32(x); }

WICK_INLINE void vf_transpose(vf *rows) {
  float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
  UNROLL for (int i = 0; i < 2; i++) {
    rows[2 * i] = vzip1q_f32(even.val[i], odd.val[i]);
    rows[2 * i + 1] = vzip2q_f32(even.val[i], odd.val[i]);
  }
}

WICK_INLINE vf vf_load_half(wick_dtype dtype, const void *p) {
  uint16x4_t x = vld1_u16(p);
  if (dtype == WICK_FLOAT16) return vcvt_f32_f16(vreinterpret_f16_u16(x));
  return vreinterpretq_f32_u32(vshll_n_u16(x, 16));
}
WICK_INLINE void vf_store_half(wick_dtype dtype, void *p, vf x) {
  uint32x4_t bits = vreinterpretq_u32_f32(vbslq_f32(vceqq_f32(x, x), x, vf_set(NAN)));
  vst1_u16(p, dtype == WICK_FLOAT16 ? vreinterpret_u16_f16(vcvt_f16_f32(x))
                                    : vaddhn_u32(bits, (bits >> 16 & 1) + 0x7FFF));
}
#include "kernels/simd/half_parts.inc"

WICK_INLINE vf vf_load_as(wick_dtype dtype, const void *p, int flip) {
  if (wick_is_half(dtype)) return vf_load_half(dtype, p);
  if (dtype == WICK_FLOAT32) return vf_load(p);
  if (dtype == WICK_INT32) return vcvtq_f32_s32(vld1q_s32(p));
  if (dtype == WICK_INT16)
    return vcvtq_f32_s32(vmovl_s16(vreinterpret_s16_u8(vld1_u8((const uint8_t *)p))));
  uint32_t word = 0;
  memcpy(&word, p, sizeof word);
  uint8x16_t bytes = vreinterpretq_u8_u32(vdupq_n_u32(word)) ^ (uint8_t)flip;
  uint32x4_t widen = {0xFFFFFF00, 0xFFFFFF01, 0xFFFFFF02, 0xFFFFFF03};  // index 255 gives zero
  return vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(bytes, vreinterpretq_u8_u32(widen))));
}
WICK_INLINE int16x8_t wick_narrow_pair_neon(vf x, vf y, int zero) {
  int16x8_t low_halves = vuzp1q_s16(vreinterpretq_s16_s32(vcvtnq_s32_f32(x)),
                                    vreinterpretq_s16_s32(vcvtnq_s32_f32(y)));
  return vaddq_s16(low_halves, vdupq_n_s16((int16_t)zero));
}
// In a byte, flipping the top bit is adding 128.
WICK_INLINE void wick_store_narrow_neon(wick_dtype dtype, void *p, vf x, vf y, int zero, int flip,
                                        size_t count) {
  int16x8_t shorts = wick_narrow_pair_neon(x, y, dtype == WICK_UINT8 ? zero + flip : zero);
  int8x8_t bytes = vmovn_s16(shorts);
  if (dtype == WICK_INT16) memcpy(p, &shorts, 2 * count);
  if (dtype == WICK_UINT8) memcpy(p, &bytes, count);
}
WICK_INLINE void vf_store_as(wick_dtype dtype, void *p, vf x, int zero, int flip) {
  if (dtype == WICK_FLOAT32) vf_store(p, x);
  if (wick_is_half(dtype)) vf_store_half(dtype, p, x);
  wick_store_narrow_neon(dtype, p, x, x, zero, flip, LANES);
}
WICK_INLINE void vf_store_pair_as(wick_dtype dtype, void *p, vf x, vf y, int zero, int flip) {
  if (dtype == WICK_FLOAT32) vf_store(p, x), vf_store((float *)p + LANES, y);
  if (wick_is_half(dtype))
    vf_store_half(dtype, p, x), vf_store_half(dtype, (uint16_t *)p + LANES, y);
  wick_store_narrow_neon(dtype, p, x, y, zero, flip, 2 * LANES);
}

WICK_INLINE vf vf_load_field(const int32_t *p, int first, int bits) {
  uint32x4_t top = vreinterpretq_u32_s32(vld1q_s32(p)) << (32 - bits - first);
  return vcvtq_f32_s32(vreinterpretq_s32_u32(top) >> (32 - bits));
}

WICK_INLINE vf vf_fixed_sum(vf a, int32_t a_factor, vf b, int32_t b_factor, int shift) {
  int32x4_t sum =
      vmlaq_n_s32(vmulq_n_s32(vcvtnq_s32_f32(a), a_factor), vcvtnq_s32_f32(b), b_factor);
  return vcvtq_f32_s32(vrshlq_s32(sum, vdupq_n_s32(-shift)));
}

#include "kernels/simd/math.inc"

#endif
