// A depthwise filter of up to 4x4. Helium has no widening multiply-add by lane, but VMLADAV sums a
// whole filter at once. So the rows under a filter are interleaved into a word for each element,
// and four words, gathered, are all that one output sees.
#include "kernels/micro/patches.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_HELIUM
// `count` is at least 16. The last vector may overlap the one before it.
static void helium_interleave(const int8_t *const rows[4], int32_t count, uint32_t *words) {
  for (int32_t at = 0; at < count;) {
    int32_t vectors = micro_max((count - at) >> 4, 1);
    at = micro_min(at, count - 16);
    const int8_t *a = rows[0] + at, *b = rows[1] + at, *c = rows[2] + at, *d = rows[3] + at;
    uint32_t *to = words + at;
    __asm__ volatile(
        "dls lr, %[vectors]\n"
        "1: vldrb.8 q0, [%[a]], #16\n vldrb.8 q1, [%[b]], #16\n"
        "vldrb.8 q2, [%[c]], #16\n vldrb.8 q3, [%[d]], #16\n"
        "vst40.8 {q0, q1, q2, q3}, [%[to]]\n vst41.8 {q0, q1, q2, q3}, [%[to]]\n"
        "vst42.8 {q0, q1, q2, q3}, [%[to]]\n vst43.8 {q0, q1, q2, q3}, [%[to]]!\n"
        "le lr, 1b"
        : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [to] "+r"(to)
        : [vectors] "r"(vectors)
        : "q0", "q1", "q2", "q3", "lr", "memory");
    at += vectors * 16;
  }
}

typedef struct helium_filter {
  const uint32_t *words;  // of the first pixel's corner
  int32_t pixel_bytes;
  const int8_t *weights;
  int32_t *sums;
  int32_t pairs, triples;
  uint32_t column_bytes[4];
} helium_filter;

// For three pixels and two channels at a time. q0 to q2 hold the addresses of the pixels' columns,
// which each gather moves on by a channel.
MICRO_ASSEMBLY void helium_filter_pixels(MICRO_UNUSED const helium_filter *filter) {
#define HELIUM_FILTER_CHANNEL(first, second, third) \
  "vldrb.8 q4, [r5], #16\n"                         \
  "vldrw.u32 q5, [q0, #4]!\n vmladav.s8 " first     \
  ", q4, q5\n"                                      \
  "vldrw.u32 q5, [q1, #4]!\n vmladav.s8 " second    \
  ", q4, q5\n"                                      \
  "vldrw.u32 q5, [q2, #4]!\n vmladav.s8 " third ", q4, q5\n"
  // clang-format off
  __asm__(
      "push {r4-r11, lr}\n"
      "vpush {d8-d11}\n"
      "ldm r0!, {r1, r3, r5, r7, r9, r11}\n"
      "vldrw.32 q3, [r0]\n"
      "subs r1, #4\n"
      "1: vadd.i32 q0, q3, r1\n"
      "vadd.i32 q1, q0, r3\n"
      "vadd.i32 q2, q1, r3\n"
      "mov r12, r7\n"
      "dls lr, r9\n"
      "2:\n"
      HELIUM_FILTER_CHANNEL("r0", "r4", "r8")
      HELIUM_FILTER_CHANNEL("r2", "r6", "r10")
      "strd r4, r6, [r12, #128]\n strd r8, r10, [r12, #256]\n strd r0, r2, [r12], #8\n"
      "le lr, 2b\n"
      "add r1, r3\n"
      "add r1, r1, r3, lsl #1\n"
      "sub r5, r5, r9, lsl #5\n"
      "add r7, #384\n"
      "subs r11, #1\n"
      "bne 1b\n"
      "vpop {d8-d11}\n"
      "pop {r4-r11, pc}");
  // clang-format on
}

// Rows outside the input come from `padding`. Those that the filter lacks meet weights of 0.
static void helium_stage_row(const wick_micro_layer *layer, const wick_band *band, int32_t y,
                             int8_t *padding, uint32_t *words) {
  const wick_micro_window *window = &layer->window;
  int32_t count = window->in_width * window->in_channels;
  int32_t row = y * window->stride_y - window->pad_top;
  const int8_t *rows[4] = {padding, padding, padding, padding};
  for (int32_t ky = 0; ky < window->filter_height; ky++, row += window->dilation_y) {
    if (row >= 0 && row < window->in_height) {
      rows[ky] = (const int8_t *)band->input + (row - band->input_row) * count;
    } else {
      patch_fill(padding, layer->input_zero, count);
    }
  }
  helium_interleave(rows, count, words + window->pad_left * window->in_channels);
}

WICK_MICRO void wick_s8_depthwise_helium(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_micro_window *window = &layer->window;
  int32_t channels = window->in_channels, columns = helium_depthwise_columns(window);
  int32_t inside_end = window->pad_left + window->in_width;
  uint32_t *words = band->scratch;
  patch_fill((int8_t *)words, layer->input_zero, window->pad_left * channels * 4);
  patch_fill((int8_t *)(words + inside_end * channels), layer->input_zero,
             (columns - inside_end) * channels * 4);
  helium_filter filter;
  filter.pixel_bytes = window->stride_x * channels * 4;
  filter.sums = (int32_t *)words + columns * channels;
  for (int32_t kx = 0; kx < 4; kx++) {
    int32_t column = micro_min(kx, window->filter_width - 1) * window->dilation_x;
    filter.column_bytes[kx] = (uint32_t)(column * channels * 4);
  }
  wick_sums sums = {filter.sums, NULL, 0, 0, 0, HELIUM_CHANNELS, 1, channels};
  int8_t *output = band->output;
  for (int32_t y = band->first_row; y < band->first_row + band->row_count; y++) {
    helium_stage_row(layer, band, y, (int8_t *)filter.sums, words);
    for (int32_t x = 0; x < window->out_width; x += HELIUM_MOST_PIXELS) {
      sums.pixels = micro_min(window->out_width - x, HELIUM_MOST_PIXELS);
      filter.triples = (sums.pixels + 2) / 3;
      for (int32_t c = 0; c < channels; c += HELIUM_CHANNELS) {
        sums.output = output + c;
        sums.first_channel = c;
        sums.channels = micro_min(channels - c, HELIUM_CHANNELS);
        filter.words = words + x * window->stride_x * channels + c;
        filter.weights = (const int8_t *)layer->weights + c * 16;
        filter.pairs = (sums.channels + 1) >> 1;
        helium_filter_pixels(&filter);
        layer->epilogue(layer->constants, &sums);
      }
      output += sums.pixels * channels;
    }
  }
}
#endif
