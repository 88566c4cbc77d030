// The mean of the stored values, with ties away from zero. A window has at most 2^23 pixels.
#include "kernels/micro/pool_area.h"

MICRO_INLINE int8_t average_divide(int32_t sum, int32_t count) {
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): callers count at least 1
  return (int8_t)((sum + (sum < 0 ? -(count / 2) : count / 2)) / count);
}

#if WICK_HAS_HELIUM
enum { AVERAGE_LANES = 16 };

static void average_sum_lanes(const int8_t *row, pool_area area, int32_t *sums) {
  int32x4_t a = vdupq_n_s32(0), b = a, c = a, d = a;
  for (int32_t y = 0; y < area.rows; y++, row += area.row_stride) {
    const int8_t *pixel = row;
    for (int32_t x = 0; x < area.columns; x++, pixel += area.channels) {
      a = vaddq_s32(a, vldrbq_s32(pixel));
      b = vaddq_s32(b, vldrbq_s32(pixel + 4));
      c = vaddq_s32(c, vldrbq_s32(pixel + 8));
      d = vaddq_s32(d, vldrbq_s32(pixel + 12));
    }
  }
  vstrwq_s32(sums, a);
  vstrwq_s32(sums + 4, b);
  vstrwq_s32(sums + 8, c);
  vstrwq_s32(sums + 12, d);
}
#else
enum { AVERAGE_LANES = 4 };

static void average_sum_lanes(const int8_t *row, pool_area area, int32_t *sums) {
  int32_t a = 0, b = 0, c = 0, d = 0;
  for (int32_t y = 0; y < area.rows; y++) {
    for (ptrdiff_t x = 0; x < area.columns; x++) {
      const int8_t *pixel = row + y * area.row_stride + x * area.channels;
      a += pixel[0];
      b += pixel[1];
      c += pixel[2];
      d += pixel[3];
    }
  }
  sums[0] = a;
  sums[1] = b;
  sums[2] = c;
  sums[3] = d;
}
#endif

static void average_pool_pixel(const wick_q8_constants *constants, pool_area area, int8_t *output) {
  (void)constants;
  int32_t count = micro_max(area.rows * area.columns, 1), c = 0;
  if (area.columns * (ptrdiff_t)area.channels == area.row_stride) {  // whole rows make one run
    area.columns = count;
    area.rows = 1;
  }
  for (; c + AVERAGE_LANES <= area.channels; c += AVERAGE_LANES) {
    int32_t sums[AVERAGE_LANES];
    average_sum_lanes(area.corner + c, area, sums);
    for (int32_t i = 0; i < AVERAGE_LANES; i++) output[c + i] = average_divide(sums[i], count);
  }
  for (; c < area.channels; c++) {
    int32_t sum = 0;
    for (int32_t y = 0; y < area.rows; y++) {
      const int8_t *row = area.corner + y * area.row_stride + c;
      for (ptrdiff_t x = 0; x < area.columns; x++) sum += row[x * area.channels];
    }
    output[c] = average_divide(sum, count);
  }
}

WICK_MICRO void wick_s8_average_pool(const void *params, const wick_band *band) {
  pool_each_area(params, band, average_pool_pixel);
}
