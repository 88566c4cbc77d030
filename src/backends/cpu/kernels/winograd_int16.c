#include "backends/cpu/kernels/winograd_int16.h"

#include "kernels/simd/names.h"

#if WICK_X86

#define WICK_ISA avx2
WICK_TARGET_BEGIN(WICK_AVX2_TARGET)
#include "kernels/simd/avx2.h"
#define LOAD_PIXEL(pixel, c) (*(const halves *)((const int16_t *)(pixel) + (c)))
#include "backends/cpu/kernels/winograd_int16.inc"
#undef LOAD_PIXEL

static void filters_avx2(int64_t size, int64_t count, int16_t *points, int64_t stride) {
  if (size == 2) int16_filters_of_avx2(2, count, points, stride);
  if (size == 4) int16_filters_of_avx2(4, count, points, stride);
}

static void input_avx2(int64_t size, int64_t channels, const void *const *pixels, int16_t *points,
                       int64_t stride) {
  if (size == 2) int16_input_of_avx2(2, channels, pixels, points, stride);
  if (size == 4) int16_input_of_avx2(4, channels, pixels, points, stride);
}

static void output_avx2(int64_t size, int64_t tiles, int64_t width, const int32_t *products,
                        int64_t point_stride, const int32_t *start, int32_t *sums) {
  if (size == 2) int16_output_of_avx2(2, tiles, width, products, point_stride, start, sums);
  if (size == 4) int16_output_of_avx2(4, tiles, width, products, point_stride, start, sums);
}
WICK_TARGET_END
#undef WICK_ISA

#define WICK_ISA avx512
WICK_TARGET_BEGIN(WICK_AVX512_TARGET)
#include "kernels/simd/avx512.h"
#define LOAD_PIXEL(pixel, c) \
  ((halves)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)((const uint8_t *)(pixel) + (c)))))
#include "backends/cpu/kernels/winograd_int16.inc"
#undef LOAD_PIXEL

static void input_of_bytes(int64_t size, int64_t channels, const void *const *pixels,
                           int16_t *points, int64_t stride) {
  if (size == 4) int16_input_of_avx512(4, channels, pixels, points, stride);
}

static void output_avx512(int64_t size, int64_t tiles, int64_t width, const int32_t *products,
                          int64_t point_stride, const int32_t *start, int32_t *sums) {
  if (size == 4) int16_output_of_avx512(4, tiles, width, products, point_stride, start, sums);
}
WICK_TARGET_END
#undef WICK_ISA

const wick_winograd_int16_kernel *wick_winograd_int16(wick_dot dot) {
  static const wick_winograd_int16_kernel avx2 = {filters_avx2, input_avx2, output_avx2, 16, 2},
                                          vnni = {filters_avx2, input_of_bytes, output_avx512, 32,
                                                  4};
  return dot == WICK_DOT_AVX512VNNI                       ? &vnni
         : dot == WICK_DOT_AVX2 || dot == WICK_DOT_AVX512 ? &avx2
                                                          : NULL;
}

#else

const wick_winograd_int16_kernel *wick_winograd_int16(wick_dot dot) {
  (void)dot;
  return NULL;
}

#endif
