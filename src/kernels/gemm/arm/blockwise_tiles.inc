// The tiles of blockwise.h on Arm. With i8mm, many rows share one unpacking of the panel, and their
// tiles hold blocks of two rows by two columns.
#define VECTORS DOT_VECTORS
#define WIDTH (VECTORS * LANES)
#define RUN_WORDS (WICK_BLOCKWISE_RUN / 4)
#define MOST_ROWS 6
#define IS_BLOCKS(rows) (DOT_BLOCKS && (rows) == MOST_ROWS)

#include "kernels/gemm/arm/blockwise_runs.inc"
#include "kernels/gemm/blockwise_shift.inc"

WICK_INLINE void PER_DOT(blockwise_swap_blocks)(int rows, vi *floats) {
  for (int r = 0; IS_BLOCKS(rows) && r < rows; r += 2) {
    UNROLL for (int v = 0; v < VECTORS; v++)
        wick_swap_halves(&floats[r * VECTORS + v], &floats[(r + 1) * VECTORS + v]);
  }
}

// Adds a group's sums, times its scales, to the floats.
WICK_INLINE void PER_DOT(blockwise_add_group)(bool has_short_scales, const int32_t *head, int rows,
                                              vi sums[MOST_ROWS][VECTORS], vi *floats) {
  vi scales[VECTORS];
  UNROLL for (int v = 0; v < VECTORS / 2; v++) {
    vi words = vi_load(head + v * LANES);
    scales[v] = has_short_scales ? vi_shift_left(words, 16) : words;
    scales[v + VECTORS / 2] =
        has_short_scales ? vi_and(words, vi_set(-65536)) : vi_load(head + WIDTH / 2 + v * LANES);
  }
  UNROLL for (int v = 0; v < VECTORS; v++) {
    vi by_row[2] = {scales[v], scales[v]};
    if (IS_BLOCKS(rows)) wick_swap_halves(&by_row[0], &by_row[1]);
    UNROLL for (int r = 0; r < rows; r++) {
      vf term = vf_mul(vi_to_float(sums[r][v]), vi_bits_as_float(by_row[r % 2]));
      floats[r * VECTORS + v] = (vi)vf_add(vi_bits_as_float(floats[r * VECTORS + v]), term);
    }
  }
}

// `b` is the group's weights in the panel.
WICK_INLINE void PER_DOT(blockwise_start_group)(const wick_blockwise_job *job, const char *const *a,
                                                int64_t group, int64_t at, const int32_t *b,
                                                int rows, int bits, vi sums[MOST_ROWS][VECTORS]) {
  int32_t mask = USES_STARTS(bits) && !IS_BLOCKS(rows) ? -1 : 0;
  if (!blockwise_any_shifted(a, rows, at)) {
    UNROLL for (int r = 0; r < rows; r++) {
      vi start = vi_set(blockwise_word(a[r] + at) & mask);
      UNROLL for (int v = 0; v < VECTORS; v++) sums[r][v] = start;
    }
    return;
  }
  vi starts[MOST_ROWS * VECTORS];
  PER_DOT(blockwise_shifted_starts)(job, a[0], rows, group, at, b, mask, (int32_t *)starts);
  PER_DOT(blockwise_swap_blocks)(rows, starts);
  UNROLL for (int i = 0; i < rows * VECTORS; i++) sums[i / VECTORS][i % VECTORS] = starts[i];
}

// Gives the weights after the group's.
WICK_INLINE const int32_t *PER_DOT(blockwise_sum_group)(const char *const *a, int64_t at,
                                                        int64_t end, const int32_t *b, int rows,
                                                        int bits, vi sums[MOST_ROWS][VECTORS]) {
  at += 4;
#if DOT_BLOCKS
  if (IS_BLOCKS(rows)) {
    do {
      PER_DOT(blockwise_add_blocks)(a, at, b, sums);
      b += 2 * WIDTH;
    } while ((at += 8) < end);
    return b;
  }
#endif
  do {
    int lines = rows <= 2 ? bits : 0;
    UNROLL for (int line = 0; line < lines; line++)
        PREFETCH((uintptr_t)(b + line * WIDTH) + BLOCKWISE_PREFETCH_BYTES);
    PER_DOT(blockwise_add_run)(a, at, b, rows, bits, sums);
    b += bits * WIDTH;
  } while ((at += WICK_BLOCKWISE_RUN) < end);
  return b;
}

WICK_INLINE void PER_DOT(blockwise_tile)(const wick_blockwise_job *job, int64_t row, int rows,
                                         int bits) {
  vi float_room[MOST_ROWS * VECTORS], *floats = float_room;
  if (rows > 2) OPAQUE(floats);  // no registers are left for them
  const char *a[MOST_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    a[r] = job->a + (row + r) * job->a_stride;
    UNROLL for (int v = 0; v < VECTORS; v++) floats[r * VECTORS + v] = vi_set(0);
  }

  wick_blockwise_format format = *job->format;
  int64_t head_words = wick_blockwise_head_words(&format, WIDTH),
          group_words = wick_blockwise_group_words(&format, WIDTH);
  int64_t group_bytes = 4 + wick_round_up(format.group_size, WICK_BLOCKWISE_RUN);
  const int32_t *head = job->panel + WIDTH, *b = job->room;
  for (int64_t group = 0, at = 8; group < format.groups;
       group++, at += group_bytes, head += group_words) {
    vi sums[MOST_ROWS][VECTORS];
    if (rows <= 2) blockwise_prefetch_beyond(head, head_words, WIDTH);
    PER_DOT(blockwise_start_group)(job, a, group, at, head + head_words, rows, bits, sums);
    b = PER_DOT(blockwise_sum_group)(a, at, at + group_bytes,
                                     IS_BLOCKS(rows) ? b : head + head_words, rows, bits, sums);
    PER_DOT(blockwise_add_group)(format.has_short_scales, head, rows, sums, floats);
  }

  PER_DOT(blockwise_swap_blocks)(rows, floats);
  UNROLL for (int r = 0; r < rows; r++) {
    vf scale = vf_set(blockwise_float(a[r]));
    UNROLL for (int v = 0; v < VECTORS; v++) {
      vf_store(job->c + (row + r) * job->c_stride + v * LANES,
               vf_mul(vi_bits_as_float(floats[r * VECTORS + v]), scale));
    }
  }
}

// Each takes as many tiles as the rows from `row` on can fill, and gives the row after them.
#define TILES(rows, bits) PER_DOT(blockwise_##rows##_##bits)
#define DEFINE_TILES(height, bits)                                                               \
  WICK_NOINLINE static int64_t TILES(height, bits)(const wick_blockwise_job *job, int64_t row) { \
    if ((height) > DIRECT_ROWS && !IS_BLOCKS(height)) return row;                                \
    for (; job->rows - row >= (height); row += (height))                                         \
      PER_DOT(blockwise_tile)(job, row, height, bits);                                           \
    return row;                                                                                  \
  }
#define EACH_HEIGHT(X, bits) X(1, bits) X(2, bits) X(4, bits)

EACH_HEIGHT(DEFINE_TILES, 4)
EACH_HEIGHT(DEFINE_TILES, 8)
#if DOT_BLOCKS
DEFINE_TILES(6, 8)
#endif

static void PER_DOT(blockwise_run)(const wick_blockwise_job *job) {
  bool is_four = job->format->bits == 4;
  int64_t row = 0;
  blockwise_begin_job(job, WIDTH);
#if DOT_BLOCKS
  if (job->room && job->rows >= 2 * MOST_ROWS) {
    if (is_four) PER_DOT(blockwise_unpack)(job, 4);
    if (!is_four) PER_DOT(blockwise_unpack)(job, 8);
    row = TILES(6, 8)(job, row);
  }
#endif
  if (is_four) TILES(1, 4)(job, TILES(2, 4)(job, TILES(4, 4)(job, row)));
  if (!is_four) TILES(1, 8)(job, TILES(2, 8)(job, TILES(4, 8)(job, row)));
}

static const wick_blockwise_kernel PER_DOT(blockwise_kernel) = {.run = PER_DOT(blockwise_run),
                                                                .panel_width = WIDTH};

#undef VECTORS
#undef WIDTH
#undef RUN_WORDS
#undef MOST_ROWS
#undef IS_BLOCKS
#undef USES_STARTS
#undef DIRECT_ROWS
#undef TILES
#undef DEFINE_TILES
#undef EACH_HEIGHT
