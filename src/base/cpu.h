// Which instruction set the kernels use.
#ifndef WICK_BASE_CPU_H
#define WICK_BASE_CPU_H

#include "base/common.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define WICK_X86 1
#else
#define WICK_X86 0
#endif
#if defined(__AARCH64EL__) && defined(__ARM_NEON) && defined(__GNUC__)
#define WICK_ARM 1
#else
#define WICK_ARM 0
#endif
#if defined(__wasm_simd128__)  // an engine without it refuses the whole module
#define WICK_WASM 1
#else
#define WICK_WASM 0
#endif

// Indexes every kernel list. A CPU that has one has all those before it.
typedef enum wick_isa {
  WICK_ISA_SCALAR,
#if WICK_X86
  WICK_ISA_AVX2,    // with FMA and F16C
  WICK_ISA_AVX512,  // F, DQ, BW and VL
#elif WICK_ARM
  WICK_ISA_NEON,
#elif WICK_WASM
  WICK_ISA_SIMD128,
#endif
  WICK_ISA_COUNT
} wick_isa;

const char *wick_isa_name(wick_isa isa);

// The best that the CPU and the operating system support.
wick_isa wick_isa_detect(void);

// Indexes the lists of integer products. A CPU need not have those before its own.
typedef enum wick_dot {
  WICK_DOT_SCALAR,
#if WICK_X86
  WICK_DOT_AVX2,
  WICK_DOT_AVXVNNI,
  WICK_DOT_AVX512,
  WICK_DOT_AVX512VNNI,
#elif WICK_ARM
  WICK_DOT_NEON,
  WICK_DOT_DOTPROD,
  WICK_DOT_I8MM,
#elif WICK_WASM
  WICK_DOT_SIMD128,
#endif
  WICK_DOT_COUNT
} wick_dot;

bool wick_dot_is_supported(wick_dot dot);

// Instructions that multiply 16-bit floats, as bits.
enum {
  WICK_CPU_BF16_DOT = 1,     // AVX-512 BF16, or Arm's bfdot
  WICK_CPU_BF16_MATRIX = 2,  // Arm's bfmmla
  WICK_CPU_F16_LONG = 4,     // Arm's fmlal, which sums in float32
  WICK_CPU_F16_FMA = 8,      // Arm's fmla, which sums in float16
};

// Those of this CPU that WICK_CPU allows along with `dot`.
uint32_t wick_cpu_half_products(wick_dot dot);

// Whether a core adds vectors at full rate beside its multiply-adds, as AMD's do from Zen 3 on.
bool wick_cpu_has_spare_adders(void);

// The best of each, capped as wick_options.cpu says.
wick_status wick_isa_choose(const char *asked, wick_isa *isa, wick_dot *dot, wick_error *error);

#endif
