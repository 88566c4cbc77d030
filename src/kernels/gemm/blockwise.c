#include "kernels/gemm/blockwise.h"

#include <string.h>

#include "base/minifloat.h"
#include "kernels/simd/names.h"

// How far ahead of a lone tile its weights are fetched.
enum { BLOCKWISE_PREFETCH_BYTES = 2048 };

// Where a word of weights must be split in two, the first of many tiles keeps the halves for the
// rest.
typedef enum blockwise_use { DROPS_HALVES, KEEPS_HALVES, REUSES_HALVES } blockwise_use;

typedef struct blockwise_shape {
  int rows, bits;
  blockwise_use use;
} blockwise_shape;

// Where the next tile begins.
typedef struct blockwise_cursor {
  const char *a;
  float *c;
  uintptr_t prefetch, prefetch_step;
} blockwise_cursor;

WICK_INLINE int32_t blockwise_word(const char *p) {
  int32_t word = 0;
  memcpy(&word, p, sizeof word);
  return word;
}

WICK_INLINE float blockwise_float(const void *p) {
  return wick_bits_float((uint32_t)blockwise_word(p));
}

static const uint32_t blockwise_ones[WICK_BLOCKWISE_RUN / 4] = {
    0x01010101, 0x01010101, 0x01010101, 0x01010101, 0x01010101, 0x01010101, 0x01010101, 0x01010101};

// By how much a group's stored weights exceed their sum. The zeros that fill its last word count
// too.
WICK_INLINE int32_t blockwise_offsets(const wick_blockwise_format *format) {
  int64_t size = format->group_size;
  return (int32_t)(format->bits == 4 ? 8 * wick_round_up(size, 8) : 128 * wick_round_up(size, 4));
}

WICK_INLINE char *blockwise_known_groups(const wick_blockwise_job *job, int64_t width) {
  return (char *)(job->weight_sums + job->format->groups * width);
}

WICK_INLINE bool blockwise_any_shifted(const char *const *a, int rows, int64_t at) {
  int32_t any = 0;
  OPAQUE(at);  // so that the starts are loaded again, straight into vectors
  UNROLL for (int r = 0; r < rows; r++) any |= blockwise_word(a[r] + at);
  return any & WICK_BLOCKWISE_SHIFTED;
}

// Any line of a panel that is left out stalls a lone tile. Wide panels pass twice as fast.
WICK_INLINE void blockwise_prefetch_beyond(const int32_t *words, int64_t count, int64_t width) {
  uintptr_t ahead = width > 16 ? 2 * BLOCKWISE_PREFETCH_BYTES : BLOCKWISE_PREFETCH_BYTES;
  for (int64_t i = 0; i < count; i += 16) PREFETCH((uintptr_t)(words + i) + ahead);
}

WICK_INLINE void blockwise_begin_job(const wick_blockwise_job *job, int64_t width) {
  blockwise_prefetch_beyond(job->panel, width, width);
  bool has_one_group = job->format->groups == 1;
  memset(blockwise_known_groups(job, width), has_one_group, (size_t)job->format->groups);
  if (has_one_group) memcpy(job->weight_sums, job->panel, (size_t)width * sizeof(int32_t));
}

#define WICK_KERNEL_FILE "kernels/gemm/blockwise_int8.inc"
#define WICK_ARM_KERNEL_FILE "kernels/gemm/arm/blockwise_tiles.inc"
#include "kernels/simd/each_dot.h"

const wick_blockwise_kernel *const wick_blockwise_kernels[WICK_DOT_COUNT] = {
    WICK_EACH_DOT(&blockwise_kernel)};

WICK_INLINE float blockwise_in_int8(float x) {
  return x < INT8_MIN ? INT8_MIN : x > INT8_MAX ? INT8_MAX : x;
}

#define WICK_KERNEL_FILE "kernels/gemm/blockwise_f32.inc"
#include "kernels/simd/each_isa.h"

wick_blockwise_quantize_fn *const wick_blockwise_quantize[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(blockwise_quantize)};
wick_f32_range_fn *const wick_f32_range[WICK_ISA_COUNT] = {WICK_EACH_ISA(range)};
wick_blockwise_row_fn *const wick_blockwise_row[WICK_ISA_COUNT] = {WICK_EACH_ISA(blockwise_row)};
wick_blockwise_expand_fn *const wick_blockwise_expand[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(blockwise_expand)};

// A word's weights meet two words of the left side, except for bytes that meet bytes. Those for
// the first lie in the low half of each left element's place, and those for the second in the
// high half. For floats they lie in order. Returns the weights' sum.
WICK_INLINE int64_t pack_words(int bits, int item_size, const int8_t *weights, int64_t count,
                               int64_t width, int32_t *words) {
  int per_word = 32 / bits, per_half = item_size ? 4 / item_size : per_word;
  uint32_t flip = !item_size ? 0 : bits == 4 ? 0x88888888 : 0x80808080;
  int64_t sum = 0;
  for (int64_t k = 0; k < count; k += per_word, words += width) {
    int8_t last[8] = {0};
    const int8_t *from =
        count - k < per_word ? memcpy(last, weights + k, (size_t)(count - k)) : weights + k;
    uint32_t word = 0;
    UNROLL for (int i = 0; i < per_word; i++) {
      word |= ((uint32_t)from[i] & ((1u << bits) - 1))
              << (i % per_half * (32 / per_half) + i / per_half * bits);
      sum += from[i];
    }
    *words = (int32_t)(word ^ flip);
  }
  return sum;
}

static int32_t *group_head(const wick_blockwise_packer *packer, int64_t group) {
  return packer->panel + packer->width +
         group * wick_blockwise_group_words(packer->format, packer->width);
}

void wick_blockwise_pack_weights(const wick_blockwise_packer *packer, int64_t group, int64_t first,
                                 int64_t count, const int8_t *weights) {
  int bits = packer->format->bits, size = packer->item_size;
  int64_t width = packer->width;
  int32_t *words = group_head(packer, group) + wick_blockwise_head_words(packer->format, width) +
                   first * bits / 32 * width + packer->column;
  int64_t sum = bits == 4 && size ? pack_words(4, 1, weights, count, width, words)
                : bits == 4       ? pack_words(4, 0, weights, count, width, words)
                : size == 2       ? pack_words(8, 2, weights, count, width, words)
                : size == 1       ? pack_words(8, 1, weights, count, width, words)
                                  : pack_words(8, 0, weights, count, width, words);
  if (size && packer->format->groups == 1) packer->panel[packer->column] += (int32_t)sum;
}

void wick_blockwise_end_group(const wick_blockwise_packer *packer, int64_t group, float scale,
                              float zero) {
  const wick_blockwise_format *format = packer->format;
  int64_t width = packer->width, column = packer->column;
  int32_t *head = group_head(packer, group);
  if (format->has_short_scales && column < width / 2) {
    head[column] |= (int32_t)(wick_float_bits(scale) >> 16);
  } else {
    head[column - (format->has_short_scales ? width / 2 : 0)] |= (int32_t)wick_float_bits(scale);
  }
  if (format->has_zeros)
    head[wick_blockwise_head_words(format, width) - width + column] =
        (int32_t)wick_float_bits(zero);
}
