// The short names that kernels use, each of which stands for the function of the instruction set
// being compiled. All instruction sets can so share one translation unit.
#ifndef WICK_KERNELS_SIMD_NAMES_H
#define WICK_KERNELS_SIMD_NAMES_H

#include <math.h>

#include "base/cpu.h"
#include "base/dtype.h"

#if WICK_X86
#include <immintrin.h>
#elif WICK_ARM
#include <arm_neon.h>
#elif WICK_WASM
#include <wasm_simd128.h>
#endif

#define WICK_JOIN_EXPANDED(a, b) a##_##b
#define WICK_JOIN(a, b) WICK_JOIN_EXPANDED(a, b)
#define PER_ISA(name) WICK_JOIN(name, WICK_ISA)

// A kernel list's entries, in the order of wick_isa.
#if WICK_X86
#define WICK_EACH_ISA(prefix) prefix##_scalar, prefix##_avx2, prefix##_avx512
#elif WICK_ARM
#define WICK_EACH_ISA(prefix) prefix##_scalar, prefix##_neon
#elif WICK_WASM
#define WICK_EACH_ISA(prefix) prefix##_scalar, prefix##_simd128
#else
#define WICK_EACH_ISA(prefix) prefix##_scalar
#endif

// These switch instructions on for the code between them alone, so the build needs no flags.
#define WICK_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define WICK_TARGET_BEGIN(features) \
  WICK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define WICK_TARGET_END WICK_PRAGMA(clang attribute pop)
#else
#define WICK_TARGET_BEGIN(features) WICK_PRAGMA(GCC push_options) WICK_PRAGMA(GCC target(features))
#define WICK_TARGET_END WICK_PRAGMA(GCC pop_options)
#endif
#define WICK_AVX2_TARGET "avx2,fma,f16c"
#define WICK_AVX512_TARGET "avx2,fma,f16c,avx512f,avx512dq,avx512bw,avx512vl"

#if defined(__GNUC__)
#ifdef WICK_POISONS  // with the sanitizers' checks, unrolled kernels take minutes to compile
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
// For a short loop that is vectorised only if it has not been unrolled first.
#define KEEP_LOOP _Pragma("GCC unroll 4")
// In an outer loop: keeps its turns from being merged into its inner loop, which stops vectorising.
#define KEEP_TURNS_APART(index) __asm__ volatile("" : "+r"(index))
#define PREFETCH(address) __builtin_prefetch((const void *)(address), 0, 2)
// Keeps the compiler from working out, and spilling, every address that a pointer will take.
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))
#else
#define OPAQUE(pointer) ((void)0)
#define UNROLL
#define KEEP_LOOP
#define KEEP_TURNS_APART(index) ((void)0)
#define PREFETCH(address) ((void)(address))
#endif

#define LANES PER_ISA(WICK_LANES)
#define REGISTERS PER_ISA(WICK_REGISTERS)
#define HAS_FMA PER_ISA(WICK_HAS_FMA)  // vf_fma rounds once
#define vf PER_ISA(wick_vf)
#define vf_set PER_ISA(wick_vf_set)
#define vf_load PER_ISA(wick_vf_load)
#define vf_store PER_ISA(wick_vf_store)
// These touch only the first `count` elements, from 0 to LANES. A load fills up with zeros.
#define vf_load_part PER_ISA(wick_vf_load_part)
#define vf_store_part PER_ISA(wick_vf_store_part)
// Gives p[offsets[i]] in lane i, or 0 where the offset is negative.
#define vf_load_at PER_ISA(wick_vf_load_at)
// The first `count` lanes of a, and the others of b.
#define vf_first PER_ISA(wick_vf_first)
#define vf_add PER_ISA(wick_vf_add)
#define vf_sub PER_ISA(wick_vf_sub)
#define vf_mul PER_ISA(wick_vf_mul)
#define vf_div PER_ISA(wick_vf_div)
#define vf_fma PER_ISA(wick_vf_fma)  // a * b + c
// These give their second operand if either is NaN, so vf_max(bound, x) keeps a NaN in x.
#define vf_min PER_ISA(wick_vf_min)
#define vf_max PER_ISA(wick_vf_max)
#define vf_max_or_nan PER_ISA(wick_vf_max_or_nan)  // NaN if either is
#define vf_abs PER_ISA(wick_vf_abs)
#define vf_round PER_ISA(wick_vf_round)          // ties to even
#define vf_if_less PER_ISA(wick_vf_if_less)      // a < b ? x : y
#define vf_scale PER_ISA(wick_vf_scale)          // x * 2^n, for whole n from -160 to 160
#define vf_sum PER_ISA(wick_vf_sum)              // across the lanes
#define vf_largest PER_ISA(wick_vf_largest)      // across the lanes; may miss a NaN
#define vf_transpose PER_ISA(wick_vf_transpose)  // LANES vectors, in place

// Gives each lane the value of lane `member` of its group. `size` is a power of two.
#define vf_spread PER_ISA(wick_vf_spread)
// Stores a[0], b[0], c[0], a[1] and so on.
#define vf_store_triples PER_ISA(wick_vf_store_triples)
#define vf_exponent PER_ISA(wick_vf_exponent)          // floor(log2 x), for a positive normal x
#define vf_scale_normal PER_ISA(wick_vf_scale_normal)  // as vf_scale, for n from -126 to 127
// a < b ? 0 : vf_scale_normal(x, n). AVX-512 does that in one masked instruction, so there an n
// that is cut may be anything.
#define vf_cut_scale PER_ISA(wick_vf_cut_scale)
#define HAS_CUT_SCALE (LANES == 16)
#define vf_sqrt PER_ISA(wick_vf_sqrt)

// A vector from or to LANES elements of float16 or bfloat16. A store rounds to even. The parts are
// as vf_load_part and vf_store_part.
#define vf_load_half PER_ISA(wick_vf_load_half)
#define vf_store_half PER_ISA(wick_vf_store_half)
#define vf_load_half_part PER_ISA(wick_vf_load_half_part)
#define vf_store_half_part PER_ISA(wick_vf_store_half_part)

// The same for those, float32, int32 (loads only), int16 or uint8. A store to an integer rounds to
// even and adds `zero`, and the result must fit. Bytes are XORed with `flip`, which is 0 or 128.
#define vf_load_as PER_ISA(wick_vf_load_as)
#define vf_store_as PER_ISA(wick_vf_store_as)
#define vf_store_pair_as PER_ISA(wick_vf_store_pair_as)

// The signed field of `bits` bits from bit `first` of each of LANES words.
#define vf_load_field PER_ISA(wick_vf_load_field)

// (round(a) * a_factor + round(b) * b_factor + 2^(shift - 1)) >> shift, in int32, which must hold
// it.
#define vf_fixed_sum PER_ISA(wick_vf_fixed_sum)

// Only if HAS_FMA_LANE: vf_fma by one lane of its first operand, at no cost for the lane.
#define HAS_FMA_LANE PER_ISA(WICK_HAS_FMA_LANE)
#define vf_fma_lane PER_ISA(wick_vf_fma_lane)

// Only if HAS_BF16_DOT, and the CPU has WICK_CPU_BF16_DOT: adds to each lane of `sum` the products
// of the two bfloat16 in that lane of a and of b. Subnormals count as zeros. vf_set_bits fills the
// lanes with a word.
#define HAS_BF16_DOT PER_ISA(WICK_HAS_BF16_DOT)
#define vf_dot_bf16 PER_ISA(wick_vf_dot_bf16)
#define vf_set_bits PER_ISA(wick_vf_set_bits)

// Bounds that are not NaN. vf_clamp keeps a NaN in x, and vf_limit turns a quiet one into `min`.
// math.inc makes them, unless the instruction set HAS_BOUNDS of its own.
#define HAS_BOUNDS PER_ISA(WICK_HAS_BOUNDS)
#define vf_clamp PER_ISA(wick_vf_clamp)
#define vf_limit PER_ISA(wick_vf_limit)

// From math.inc.
#define vf_erf PER_ISA(wick_vf_erf)
#define vf_log PER_ISA(wick_vf_log)
#define vf_sine PER_ISA(wick_vf_sine)
#define vf_normal_tail PER_ISA(wick_vf_normal_tail)
#define vf_exp PER_ISA(wick_vf_exp)
#define WICK_MOST_AT_ONCE 4
#define vf_exp2_each PER_ISA(wick_vf_exp2_each)
#define vf_coarse_exp2_each PER_ISA(wick_vf_coarse_exp2_each)
#define vf_gelu_each PER_ISA(wick_vf_gelu_each)
#define vf_exp2 PER_ISA(wick_vf_exp2)
#define vf_sigmoid PER_ISA(wick_vf_sigmoid)
#define vf_tanh PER_ISA(wick_vf_tanh)
#define vf_gelu PER_ISA(wick_vf_gelu)
#define vf_polynomial PER_ISA(wick_vf_polynomial)

#endif
