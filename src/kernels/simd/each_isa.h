// Compiles the file that WICK_KERNEL_FILE names once for each instruction set.
#include "kernels/simd/names.h"

#define WICK_ISA scalar
#include "kernels/simd/scalar.h"
#include WICK_KERNEL_FILE
#undef WICK_ISA

#if WICK_X86

#define WICK_ISA avx2
WICK_TARGET_BEGIN(WICK_AVX2_TARGET)
#include "kernels/simd/avx2.h"
#include WICK_KERNEL_FILE
WICK_TARGET_END
#undef WICK_ISA

#define WICK_ISA avx512
WICK_TARGET_BEGIN(WICK_AVX512_TARGET)
#include "kernels/simd/avx512.h"
#include WICK_KERNEL_FILE
WICK_TARGET_END
#undef WICK_ISA

#elif WICK_ARM

#define WICK_ISA neon
#include "kernels/simd/neon.h"
#include WICK_KERNEL_FILE
#undef WICK_ISA

#elif WICK_WASM

#define WICK_ISA simd128
#include "kernels/simd/simd128.h"
#include WICK_KERNEL_FILE
#undef WICK_ISA

#endif

#undef WICK_KERNEL_FILE
