// Winograd's transforms in integers, for the product of int16 in gemm/int8.h. The result is exact.
//
// With tiles of 4, quantized values of up to 255 and int8 weights stay within int16 once
// transformed. The products come out 576 times too large, modulo 2^32, which leaves 26 bits of the
// true sum. With tiles of 2 the factor is 4, and 30 bits are left.
#ifndef WICK_BACKENDS_CPU_KERNELS_WINOGRAD_INT16_H
#define WICK_BACKENDS_CPU_KERNELS_WINOGRAD_INT16_H

#include "base/cpu.h"

// A sum's magnitude must be below this.
static inline int64_t wick_winograd_int16_limit(int64_t size) {
  return size == 4 ? 1 << 25 : 1 << 29;
}

// As wick_winograd_kernel. Counts are whole vectors, and strides are in elements. Pixels have
// the dtype that the direct GEMM reads: int16 or uint8.
typedef struct wick_winograd_int16_kernel {
  void (*filters)(int64_t size, int64_t count, int16_t *points, int64_t stride);
  void (*input)(int64_t size, int64_t channels, const void *const *pixels, int16_t *points,
                int64_t stride);
  // Turns `tiles` tiles that lie side by side into `size` lines of pixels. A point of a tile and a
  // pixel both have `width` channels, each of which gets its `start` added.
  void (*output)(int64_t size, int64_t tiles, int64_t width, const int32_t *products,
                 int64_t point_stride, const int32_t *start, int32_t *sums);
  int64_t input_multiple;  // of the channels
  int64_t smallest_size;   // of a tile
} wick_winograd_int16_kernel;

// NULL where there is no wick_int16_kernel.
const wick_winograd_int16_kernel *wick_winograd_int16(wick_dot dot);

#endif
