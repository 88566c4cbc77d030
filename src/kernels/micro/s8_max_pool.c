#include <string.h>

#include "kernels/micro/pool_area.h"

#if WICK_HAS_HELIUM
// Gives the number of channels done.
static int32_t max_pool_lanes(const wick_q8_constants *constants, pool_area area, int8_t *output) {
  for (int32_t c = 0; c < area.channels; c += 16) {
    mve_pred16_t lanes = vctp8q((uint32_t)(area.channels - c));
    int8x16_t best = vdupq_n_s8((int8_t)constants->min);
    for (int32_t y = 0; y < area.rows; y++) {
      const int8_t *row = area.corner + y * area.row_stride + c;
      for (int32_t x = 0; x < area.columns; x++)
        best = vmaxq_s8(best, vldrbq_z_s8(row + x * area.channels, lanes));
    }
    vstrbq_p_s8(output + c, vminq_s8(best, vdupq_n_s8((int8_t)constants->max)), lanes);
  }
  return area.channels;
}
#elif WICK_HAS_DSP
// Of each byte: `a`'s where a >= b, else `b`'s, or the other way round.
#define MAX_POOL_SELECT(result, a, b, order) \
  __asm__("ssub8 %0, %1, %2\n sel %0, " order : "=&r"(result) : "r"(a), "r"(b) : "cc")

static int32_t max_pool_lanes(const wick_q8_constants *constants, pool_area area, int8_t *output) {
  uint32_t min = (uint8_t)constants->min * 0x01010101u, max = (uint8_t)constants->max * 0x01010101u;
  int32_t c = 0;
  for (; c + 4 <= area.channels; c += 4) {
    uint32_t best = min, word;
    for (int32_t y = 0; y < area.rows; y++) {
      const int8_t *row = area.corner + y * area.row_stride + c;
      for (int32_t x = 0; x < area.columns; x++) {
        memcpy(&word, row + x * area.channels, 4);
        MAX_POOL_SELECT(best, best, word, "%1, %2");
      }
    }
    MAX_POOL_SELECT(word, best, max, "%2, %1");
    memcpy(output + c, &word, 4);
  }
  return c;
}
#endif

static void max_pool_pixel(const wick_q8_constants *constants, pool_area area, int8_t *output) {
  int32_t c = 0;
#if WICK_HAS_HELIUM || WICK_HAS_DSP
  c = max_pool_lanes(constants, area, output);
#endif
  for (; c < area.channels; c++) {
    int32_t best = constants->min;
    for (int32_t y = 0; y < area.rows; y++) {
      const int8_t *row = area.corner + y * area.row_stride + c;
      for (ptrdiff_t x = 0; x < area.columns; x++) best = micro_max(best, row[x * area.channels]);
    }
    output[c] = (int8_t)micro_min(best, constants->max);
  }
}

WICK_MICRO void wick_s8_max_pool(const void *params, const wick_band *band) {
  pool_each_area(params, band, max_pool_pixel);
}
