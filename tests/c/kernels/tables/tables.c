#include "kernels/tables/tables.h"

#include <math.h>

#include "base/minifloat.h"

const table_variant table_variants[WICK_DOT_COUNT] = {
    {"scalar", WICK_DOT_SCALAR, WICK_ISA_SCALAR},
#if WICK_X86
    {"avx2", WICK_DOT_AVX2, WICK_ISA_AVX2},
    {"avxvnni", WICK_DOT_AVXVNNI, WICK_ISA_AVX2},
    {"avx512", WICK_DOT_AVX512, WICK_ISA_AVX512},
    {"avx512vnni", WICK_DOT_AVX512VNNI, WICK_ISA_AVX512},
#elif WICK_ARM
    {"neon", WICK_DOT_NEON, WICK_ISA_NEON},
    {"dotprod", WICK_DOT_DOTPROD, WICK_ISA_NEON},
    {"i8mm", WICK_DOT_I8MM, WICK_ISA_NEON},
#elif WICK_WASM
    {"simd128", WICK_DOT_SIMD128, WICK_ISA_SIMD128},
#endif
};

#define LISTED(name) \
  { #name, name }
const table_test table_tests[] = {
    LISTED(dot_sums_are_exact),       LISTED(requantize_follows_its_rule),
    LISTED(blockwise_sums_are_exact), LISTED(blockwise_floats_are_close),
    LISTED(range_finds_the_ends),     {NULL, NULL}};

int32_t table_between(int32_t low, int32_t high) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (int32_t)(low + (int64_t)((state >> 32) * (uint64_t)((int64_t)high - low + 1) >> 32));
}

float table_float(void) { return (float)table_between(-(1 << 23), 1 << 23) * 0x1p-23f; }

bool table_same(float a, float b) {
  return wick_float_bits(a) == wick_float_bits(b) || (isnan(a) && isnan(b));
}
