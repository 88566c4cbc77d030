#include "kernels/micro/f32_conv.h"

#if WICK_HAS_HELIUM_FLOAT
MICRO_INLINE void f32_store_eight(const f32_tile *tile, int32_t pixel, f32_lanes low,
                                  f32_lanes high) {
  float *y = tile->output + pixel * tile->output_stride;
  f32_epilogue(y, low, tile->biases, tile->range, tile->channels);
  if (tile->channels > 4)
    f32_epilogue(y + 4, high, tile->biases + 4, tile->range, tile->channels - 4);
}

static void f32_three_by_eight(const f32_tile *tile) {
  const float *x = tile->patches, *y = x + tile->depth, *z = y + tile->depth, *w = tile->weights;
  f32_lanes x0 = f32_zeros(), x1 = x0, y0 = x0, y1 = x0, z0 = x0, z1 = x0;
  uint32_t factor;
  __asm__(
      "dls lr, %[depth]\n"
      "1: vldrw.32 q0, [%[w]], #16\n"
      "ldr %[factor], [%[x]], #4\n"
      "vfma.f32 %q[x0], q0, %[factor]\n"
      "vldrw.32 q1, [%[w]], #16\n"
      "vfma.f32 %q[x1], q1, %[factor]\n"
      "ldr %[factor], [%[y]], #4\n"
      "vfma.f32 %q[y0], q0, %[factor]\n"
      "vfma.f32 %q[y1], q1, %[factor]\n"
      "ldr %[factor], [%[z]], #4\n"
      "vfma.f32 %q[z0], q0, %[factor]\n"
      "vfma.f32 %q[z1], q1, %[factor]\n"
      "le lr, 1b"
      : [x0] "+w"(x0), [x1] "+w"(x1), [y0] "+w"(y0), [y1] "+w"(y1), [z0] "+w"(z0), [z1] "+w"(z1),
        [x] "+r"(x), [y] "+r"(y), [z] "+r"(z), [w] "+r"(w), [factor] "=&r"(factor)
      : [depth] "r"(tile->depth)
      : "q0", "q1", "lr", "memory");
  f32_store_eight(tile, 0, x0, x1);
  f32_store_eight(tile, 1, y0, y1);
  f32_store_eight(tile, 2, z0, z1);
}

static void f32_one_by_eight(const f32_tile *tile) {
  const float *x = tile->patches, *w = tile->weights;
  f32_lanes low = f32_zeros(), high = low;
  uint32_t factor;
  __asm__(
      "dls lr, %[depth]\n"
      "1: vldrw.32 q0, [%[w]], #16\n"
      "ldr %[factor], [%[x]], #4\n"
      "vfma.f32 %q[low], q0, %[factor]\n"
      "vldrw.32 q1, [%[w]], #16\n"
      "vfma.f32 %q[high], q1, %[factor]\n"
      "le lr, 1b"
      : [low] "+w"(low), [high] "+w"(high), [x] "+r"(x), [w] "+r"(w), [factor] "=&r"(factor)
      : [depth] "r"(tile->depth)
      : "q0", "q1", "lr", "memory");
  f32_store_eight(tile, 0, low, high);
}

WICK_MICRO void wick_f32_conv_helium(const void *params, const wick_band *band) {
  f32_conv_run(params, band, F32_HELIUM_CHANNELS, f32_three_by_eight, f32_one_by_eight);
}
#endif
