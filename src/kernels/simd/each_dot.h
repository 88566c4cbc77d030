// Compiles the file that WICK_KERNEL_FILE names once for each wick_dot, as each_isa.h does for each
// wick_isa. It has the floats of names.h, and a vector `vi` of as many words of four bytes. On Arm,
// WICK_ARM_KERNEL_FILE takes that file's place if it is defined.
#include "kernels/simd/names.h"

#ifndef PER_DOT
#define PER_DOT(name) WICK_JOIN(name, WICK_DOT)
#if WICK_X86
#define WICK_EACH_DOT(prefix) \
  prefix##_scalar, prefix##_avx2, prefix##_avxvnni, prefix##_avx512, prefix##_avx512vnni
#elif WICK_ARM
#define WICK_EACH_DOT(prefix) prefix##_scalar, prefix##_neon, prefix##_dotprod, prefix##_i8mm
#elif WICK_WASM
#define WICK_EACH_DOT(prefix) prefix##_scalar, prefix##_simd128
#else
#define WICK_EACH_DOT(prefix) prefix##_scalar
#endif

#define vi PER_ISA(wick_vi)
#define vi_set PER_ISA(wick_vi_set)
#define vi_load PER_ISA(wick_vi_load)
#define vi_store PER_ISA(wick_vi_store)
#define vi_add PER_ISA(wick_vi_add)
#define vi_mul PER_ISA(wick_vi_mul)
#define vi_and PER_ISA(wick_vi_and)
#define vi_shift_left PER_ISA(wick_vi_shift_left)
#define vi_shift_right PER_ISA(wick_vi_shift_right)  // zeros come in
#define vi_to_float PER_ISA(wick_vi_to_float)
#define vi_bits_as_float PER_ISA(wick_vi_bits_as_float)
// Only on x86: stores four words, each a start plus the sum of one of four vectors' words.
#define vi_store_totals PER_ISA(wick_vi_store_totals)
// sum + left . right, of four uint8 and four int8. If DOT_PAIRS, of two int16 on each side.
#define vi_dot PER_DOT(wick_vi_dot)
#define DOT_PAIRS PER_DOT(WICK_DOT_PAIRS)
#define WICK_DOT_PAIRS_scalar 0
#define WICK_DOT_PAIRS_avx2 1
#define WICK_DOT_PAIRS_avxvnni 0
#define WICK_DOT_PAIRS_avx512 1
#define WICK_DOT_PAIRS_avx512vnni 0
#define WICK_DOT_PAIRS_neon 0
#define WICK_DOT_PAIRS_dotprod 0
#define WICK_DOT_PAIRS_i8mm 0
#define WICK_DOT_PAIRS_simd128 0

// Only if DOT_PAIRS. The first is vi_dot for a row of a tile. The second does the same for four
// int8 by four weights from 0 to 15, and sums in two int16, which the third adds up. Eight such
// products do not overflow, since 8 * 2 * 15 * 128 is 30,720.
#define vi_dot_row PER_ISA(wick_vi_dot_row)
#define vi_dot_nibbles PER_ISA(wick_vi_dot_nibbles)
#define vi_add_halves PER_ISA(wick_vi_add_halves)
#define vi_high_bytes PER_ISA(wick_vi_high_bytes)  // of each int16, unsigned
#define vi_load_bytes PER_ISA(wick_vi_load_bytes)  // an int8 for each int16

// Only on x86, for a vector of bytes. Its parts hold from 1 to 4 * LANES of them.
#define vi_load_byte_part PER_ISA(wick_vi_load_byte_part)
#define vi_store_byte_part PER_ISA(wick_vi_store_byte_part)
// Four vectors of words, each of one byte of a, b, c and c again. Vector v has bytes 4v to 4v + 3
// of every 16. They come in order if vi_deal_words has moved them, which vi_collect_words undoes.
#define vi_join_bytes PER_ISA(wick_vi_join_bytes)
#define vi_deal_words PER_ISA(wick_vi_deal_words)
#define vi_collect_words PER_ISA(wick_vi_collect_words)
// The way back, from four vectors of floats below 2^31: rounds to even, adds `zero`, and clamps to
// the range from `least` to 255. A NaN gives `least`.
#define vi_round_to_bytes PER_ISA(wick_vi_round_to_bytes)

// The tile of sums that the registers hold.
#define DOT_VECTORS (LANES == 8 ? 2 : 4)
#if WICK_ARM
#define DOT_ROWS (LANES == 1 ? 2 : DOT_BLOCKS ? 6 : 5)
#else
#define DOT_ROWS (LANES == 1 || WICK_WASM ? 2 : 6)
#endif

// Only on Arm: the bytes of a row that a step takes, and whether sums lie in blocks of two by two.
#define DOT_STEP_BYTES PER_DOT(WICK_DOT_STEP_BYTES)
#define WICK_DOT_STEP_BYTES_neon 8
#define WICK_DOT_STEP_BYTES_dotprod 16
#define WICK_DOT_STEP_BYTES_i8mm 8
#define DOT_BLOCKS PER_DOT(WICK_DOT_BLOCKS)
#define WICK_DOT_BLOCKS_scalar 0
#define WICK_DOT_BLOCKS_neon 0
#define WICK_DOT_BLOCKS_dotprod 0
#define WICK_DOT_BLOCKS_i8mm 1
#endif

#define WICK_ISA scalar
#define WICK_DOT scalar
#include "kernels/simd/scalar.h"
#include "kernels/simd/words_scalar.h"
#include WICK_KERNEL_FILE
#undef WICK_DOT
#undef WICK_ISA

#if WICK_X86

#define WICK_ISA avx2
#define WICK_DOT avx2
WICK_TARGET_BEGIN(WICK_AVX2_TARGET)
#include "kernels/simd/avx2.h"
#include "kernels/simd/words_avx2.h"
#include WICK_KERNEL_FILE
#undef WICK_DOT
#define WICK_DOT avxvnni
#include WICK_KERNEL_FILE
WICK_TARGET_END
#undef WICK_DOT
#undef WICK_ISA

#define WICK_ISA avx512
#define WICK_DOT avx512
WICK_TARGET_BEGIN(WICK_AVX512_TARGET)
#include "kernels/simd/avx512.h"
#include "kernels/simd/words_avx512.h"
#include WICK_KERNEL_FILE
#undef WICK_DOT
#define WICK_DOT avx512vnni
#include WICK_KERNEL_FILE
WICK_TARGET_END
#undef WICK_DOT
#undef WICK_ISA

#elif WICK_ARM

#ifndef WICK_ARM_KERNEL_FILE
#define WICK_ARM_KERNEL_FILE WICK_KERNEL_FILE
#endif
#define WICK_ISA neon
#define WICK_DOT neon
#include "kernels/simd/neon.h"
#include "kernels/simd/words_neon.h"
#include WICK_ARM_KERNEL_FILE
#undef WICK_DOT
#define WICK_DOT dotprod
WICK_TARGET_BEGIN(WICK_DOTPROD_TARGET)
#include WICK_ARM_KERNEL_FILE
WICK_TARGET_END
#undef WICK_DOT
#define WICK_DOT i8mm
WICK_TARGET_BEGIN(WICK_I8MM_TARGET)
#include WICK_ARM_KERNEL_FILE
WICK_TARGET_END
#undef WICK_DOT
#undef WICK_ISA

#elif WICK_WASM

#define WICK_ISA simd128
#define WICK_DOT simd128
#include "kernels/simd/simd128.h"
#include "kernels/simd/words_simd128.h"
#include WICK_KERNEL_FILE
#undef WICK_DOT
#undef WICK_ISA

#endif

#undef WICK_ARM_KERNEL_FILE
#undef WICK_KERNEL_FILE
