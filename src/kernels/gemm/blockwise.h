// GEMMs with weights of 4 or 8 bits, which stay that narrow in memory. Each column has a
// scale for each group of its depth. The result is float32.
//
// A panel holds the weights of `width` columns as rows of words, a word for each column:
//   1 row        each column's sum of its weights, if there is one group
//   each group:
//     1 row      scales; or half a row of bfloat16, with column i below column i + width / 2
//     1 row      zero points as floats, if there are any
//     the rest   weights, padded to a multiple of WICK_BLOCKWISE_RUN
#ifndef WICK_KERNELS_GEMM_BLOCKWISE_H
#define WICK_KERNELS_GEMM_BLOCKWISE_H

#include "base/cpu.h"

#define WICK_BLOCKWISE_RUN 32
#define WICK_BLOCKWISE_MAX_GROUP 65536  // in int8 GEMMs, so that no sum overflows

// It is a part of nodes' attributes, and so has no padding.
typedef struct wick_blockwise_format {
  int64_t groups, group_size;
  int32_t bits;
  uint16_t has_short_scales;  // bfloat16 holds them all
  uint16_t has_zeros;
} wick_blockwise_format;

// The words before a group's weights, and those of a whole group and a whole panel.
static inline int64_t wick_blockwise_head_words(const wick_blockwise_format *format,
                                                int64_t width) {
  return (format->has_short_scales ? width / 2 : width) + (format->has_zeros ? width : 0);
}
static inline int64_t wick_blockwise_group_words(const wick_blockwise_format *format,
                                                 int64_t width) {
  return wick_blockwise_head_words(format, width) +
         wick_round_up(format->group_size, WICK_BLOCKWISE_RUN) / 32 * format->bits * width;
}
static inline int64_t wick_blockwise_panel_words(const wick_blockwise_format *format,
                                                 int64_t width) {
  return width + format->groups * wick_blockwise_group_words(format, width);
}

// The integer GEMM. A row of the left side holds its scale as a float and minus its zero point as
// an int32, and then for each group an int32 that starts its sum, and its quantized elements q,
// padded. The weights have no zero points and are stored plus 2^(bits - 1), which the starts take
// off again.
//
// The zero point comes off in integers, so a group's sum is exact and a zero adds nothing. Floats
// are multiplied and added apart and in order, so all variants give the same bytes:
//   c = (sum over the groups of ((q - zero) . weights) * their scale) * scale
// Most groups are stored less the zero point. One that int8 cannot hold so, or a row's only one, is
// left shifted by it: its sum also starts with -zero times the sum of the column's weights.
#define WICK_BLOCKWISE_SHIFTED 1  // set in such a group's start, which is otherwise even

typedef struct wick_blockwise_job {
  const wick_blockwise_format *format;
  int64_t rows;
  const char *a;
  int64_t a_stride;  // in bytes
  const int32_t *panel;
  float *c;  // the panel's whole width is written
  int64_t c_stride;
  int32_t *room;         // NULL, or scratch of twice the panel's size, which speeds up many rows
  int32_t *weight_sums;  // scratch of wick_blockwise_sum_words
} wick_blockwise_job;

// A row of sums for each group, and then a byte for each that says whether they are known yet.
static inline int64_t wick_blockwise_sum_words(const wick_blockwise_format *format, int64_t width) {
  return format->groups * width + wick_ceil_div(format->groups, 4);
}

typedef struct wick_blockwise_kernel {
  void (*run)(const wick_blockwise_job *job);
  int64_t panel_width;
  bool widens_for_bytes;  // beside 8-bit weights it reads q as int16, not int8
} wick_blockwise_kernel;

extern const wick_blockwise_kernel *const wick_blockwise_kernels[WICK_DOT_COUNT];

static inline int wick_blockwise_item_size(wick_dot dot, int bits) {
  return bits == 8 && wick_blockwise_kernels[dot]->widens_for_bytes ? 2 : 1;
}

static inline int64_t wick_blockwise_row_bytes(const wick_blockwise_format *format, int item_size) {
  return 8 +
         format->groups * (4 + wick_round_up(format->group_size, WICK_BLOCKWISE_RUN) * item_size);
}

// Makes one such row: q = clamp(round(x * inverse + before) + after, min, max). The
// operators differ in which of the two is the zero point. A NaN becomes `min`.
typedef struct wick_blockwise_rounding {
  float scale, zero, inverse, before, after, min, max;
} wick_blockwise_rounding;
typedef void wick_blockwise_quantize_fn(const wick_blockwise_format *format, int item_size,
                                        const wick_blockwise_rounding *rounding, const float *x,
                                        char *row);
extern wick_blockwise_quantize_fn *const wick_blockwise_quantize[WICK_ISA_COUNT];

// The GEMM with floats. Its panels are as wide as those of f32.h, and its weights are signed.
//
// One row times a panel.
typedef void wick_blockwise_row_fn(const wick_blockwise_format *format, const float *x,
                                   const int32_t *panel, float *c);
extern wick_blockwise_row_fn *const wick_blockwise_row[WICK_ISA_COUNT];

// Turns `count` of a panel's depth, from `first`, into a panel of floats.
typedef void wick_blockwise_expand_fn(const wick_blockwise_format *format, const int32_t *panel,
                                      int64_t first, int64_t count, float *floats);
extern wick_blockwise_expand_fn *const wick_blockwise_expand[WICK_ISA_COUNT];

// Fills one column of a zeroed panel, group after group.
typedef struct wick_blockwise_packer {
  const wick_blockwise_format *format;
  int item_size;  // 0 for a float32 input
  int64_t width, column;
  int32_t *panel;
} wick_blockwise_packer;

// `first` is a multiple of 8, and counts from the group's start. The weights fit the bits.
void wick_blockwise_pack_weights(const wick_blockwise_packer *packer, int64_t group, int64_t first,
                                 int64_t count, const int8_t *weights);
void wick_blockwise_end_group(const wick_blockwise_packer *packer, int64_t group, float scale,
                              float zero);

// Widens the range from `low` to `high` to hold `count` floats. A NaN ends up in `high`.
typedef void wick_f32_range_fn(int64_t count, const float *x, float *low, float *high);
extern wick_f32_range_fn *const wick_f32_range[WICK_ISA_COUNT];

#endif
