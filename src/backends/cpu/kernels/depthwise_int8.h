// Output lines of a depthwise convolution from uint8 to uint8, for CPUs with a dot product of
// bytes. A channel's inputs in three rows are joined in a word, so one product takes three taps.
//
// Channels go in tiles of one vector of bytes. A tile's weights are rows of a word for each
// channel: the sums' starts, which cancel the input's zero point, the scales, the biases, and then
// [word][filter column], each an int8 for each row.
#ifndef WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_INT8_H
#define WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_INT8_H

#include "base/cpu.h"

#define WICK_DEPTHWISE_WORD_ROWS 3

enum { WICK_DEPTHWISE_STARTS, WICK_DEPTHWISE_SCALES, WICK_DEPTHWISE_BIASES, WICK_DEPTHWISE_HEADER };

typedef struct wick_int8_depthwise {
  const uint8_t *const *rows;  // three for each word; those in the padding hold the zero point
  int64_t words;
  int64_t lines, line_step;  // each line's rows begin that many after those of the line before
  int64_t input_width, input_stride;
  int64_t channels;
  int64_t filter_width, step;  // 3 with one word, or 5; and 1 or 2
  int64_t pad_left;
  const int32_t *weights;
  uint8_t *output;
  int64_t output_width, output_stride, output_line_stride;
  int32_t input_zero, output_zero;
  float min, max;  // the result is rounded as in kernels/q8/requantize.h
} wick_int8_depthwise;

typedef struct wick_int8_depthwise_kernel {
  void (*run)(const wick_int8_depthwise *job);  // NULL where floats are as fast
  int64_t tile;
} wick_int8_depthwise_kernel;

extern const wick_int8_depthwise_kernel *const wick_int8_depthwise_kernels[WICK_DOT_COUNT];

// Where channel `c` of a tile that holds `count` lies in a row. Words come as vi_join_bytes gives
// them, unless half a tile is enough.
static inline int64_t wick_int8_depthwise_slot(int64_t tile, int64_t count, int64_t c) {
  return 2 * count <= tile ? c : c / 4 % 4 * (tile / 4) + c / 16 * 4 + c % 4;
}

#endif
