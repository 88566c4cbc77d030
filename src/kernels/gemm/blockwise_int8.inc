// A tile keeps the integer sums of a run in registers, and its floats on the stack.
#define VECTORS DOT_VECTORS
#define HALVES(bits) \
  ((bits) == 4 || DOT_PAIRS ? 2 : 1)  // words of the left side for a word of weights

#include "kernels/gemm/blockwise_shift.inc"

WICK_INLINE vi PER_DOT(blockwise_half)(vi words, int bits, int half) {
#if DOT_PAIRS
  if (half && bits == 8) return vi_high_bytes(words);
#endif
  if (HALVES(bits) == 1) return words;
  return vi_and(vi_shift_right(words, half * bits), vi_set(bits == 4 ? 0x0F0F0F0F : 0x00FF00FF));
}

// One row of words. Each half loads them anew, since no register is left to keep them.
WICK_INLINE void PER_DOT(blockwise_step)(const char *const *a, int64_t at, const int32_t *b,
                                         int32_t *kept, blockwise_shape shape, bool is_first,
                                         vi sums[DOT_ROWS][VECTORS]) {
  int rows = shape.rows, bits = shape.bits, halves = HALVES(bits);
  UNROLL for (int half = 0; half < halves; half++) {
    vi weights[VECTORS];
    if ((rows > 2 && shape.use != REUSES_HALVES) || LANES == 1) OPAQUE(b);
    UNROLL for (int v = 0; v < VECTORS; v++) {
      int64_t place = (half * VECTORS + v) * LANES;
      weights[v] = shape.use == REUSES_HALVES
                       ? vi_load(kept + place)
                       : PER_DOT(blockwise_half)(vi_load(b + v * LANES), bits, half);
      if (shape.use == KEEPS_HALVES) vi_store(kept + place, weights[v]);
    }
    UNROLL for (int r = 0; r < rows; r++) {
      vi x = vi_set(blockwise_word(a[r] + at + 4 * half));
#if DOT_PAIRS
      if (bits == 4) vi_dot_nibbles(is_first && half == 0, sums[r], x, weights);
      if (bits == 8) vi_dot_row(sums[r], x, weights);
#else
      (void)is_first;
      UNROLL for (int v = 0; v < VECTORS; v++) sums[r][v] = vi_dot(sums[r][v], weights[v], x);
#endif
    }
  }
}

// Adds what came before a run: each row's own start, or else the totals.
WICK_INLINE void PER_DOT(blockwise_add_earlier)(blockwise_shape shape, bool has_totals,
                                                const char *const *a, int64_t start,
                                                const int32_t *totals, vi sums[DOT_ROWS][VECTORS]) {
  int count = shape.rows * VECTORS;
#if DOT_PAIRS
  UNROLL for (int i = 0; i < count; i++) {
    vi *sum = &sums[i / VECTORS][i % VECTORS];
    if (shape.bits == 4) *sum = vi_add_halves(*sum);
  }
#endif
  if (!has_totals) {
    UNROLL for (int i = 0; i < count; i++) {
      vi *sum = &sums[i / VECTORS][i % VECTORS];
      *sum = vi_add(*sum, vi_set(blockwise_word(a[i / VECTORS] + start)));
    }
    return;
  }
  UNROLL for (int i = 0; i < count; i++) {
    vi *sum = &sums[i / VECTORS][i % VECTORS];
    *sum = vi_add(*sum, vi_load(totals + i * LANES));
  }
}

// For sums that have had the start of a shifted group, and so its mark too.
WICK_INLINE void PER_DOT(blockwise_unshift)(const char *row, const int32_t *weight_sums, vi *sums) {
  UNROLL for (int v = 0; v < VECTORS; v++) {
    vi shift = vi_mul(vi_load(weight_sums + v * LANES), vi_set(blockwise_word(row + 4)));
    sums[v] = vi_add(sums[v], vi_add(shift, vi_set(-WICK_BLOCKWISE_SHIFTED)));
  }
}

WICK_INLINE void PER_DOT(blockwise_read_scales)(bool are_short, const int32_t *head, vf *scales) {
  UNROLL for (int v = 0; v < VECTORS; v++) {
    scales[v] = vi_bits_as_float(
        !are_short        ? vi_load(head + v * LANES)
        : v < VECTORS / 2 ? vi_shift_left(vi_load(head + v * LANES), 16)
                          : vi_and(vi_load(head + (v - VECTORS / 2) * LANES), vi_set(-65536)));
  }
}

// Adds a group's sums, times its scales, to the floats.
WICK_INLINE void PER_DOT(blockwise_add_group)(const wick_blockwise_job *job, const int32_t *head,
                                              int rows, vi sums[DOT_ROWS][VECTORS], float *floats) {
  KEEP_TURNS_APART(floats);  // or the compiler keeps a second copy of them
  vf scales[VECTORS];
  PER_DOT(blockwise_read_scales)(job->format->has_short_scales, head, scales);
  UNROLL for (int i = 0; i < rows * VECTORS; i++) {
    vf term = vf_mul(vi_to_float(sums[i / VECTORS][i % VECTORS]), scales[i % VECTORS]);
    vf_store(floats + i * LANES, vf_add(vf_load(floats + i * LANES), term));
  }
}

WICK_INLINE void PER_DOT(blockwise_tile)(const wick_blockwise_job *job, blockwise_cursor *cursor,
                                         blockwise_shape shape) {
  int rows = shape.rows, bits = shape.bits;
  enum { WIDTH = VECTORS * LANES, STEPS = LANES == 1 ? 1 : 4 };
  _Alignas(WICK_ALIGNMENT) float float_room[DOT_ROWS * WIDTH];
  _Alignas(WICK_ALIGNMENT) int32_t total_room[DOT_ROWS * WIDTH];
  float *floats = float_room;
  int32_t *totals = total_room;
  OPAQUE(totals);
  const char *a[DOT_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    a[r] = cursor->a + r * job->a_stride;
    UNROLL for (int v = 0; v < VECTORS; v++) vf_store(floats + r * WIDTH + v * LANES, vf_set(0));
  }

  // Runs are short where int16 must hold their sums, and for one row, whose runs then overlap.
  bool is_short = (bits == 4 && DOT_PAIRS) || rows == 1;
  int64_t runs = wick_ceil_div(job->format->group_size, WICK_BLOCKWISE_RUN);
  int64_t words = is_short ? bits : runs * bits, at = 8;
  int64_t head_words = wick_blockwise_head_words(job->format, WIDTH);
  const int32_t *b = job->panel + WIDTH;
  int32_t *kept = job->room;
  // The tile that keeps the halves sums every group's weights, so the later ones need no call.
  bool mends_rows = bits == 4 && shape.use == REUSES_HALVES;
  const int32_t *weight_sums = job->weight_sums;
  uintptr_t prefetch = cursor->prefetch;
  for (int64_t groups = job->format->groups; groups > 0; groups--, weight_sums += WIDTH) {
    const int32_t *head = b;
    if (rows <= 2) blockwise_prefetch_beyond(head, head_words, WIDTH);
    b += head_words;
    int64_t start = at;
    at += 4;
    bool has_totals =
        !mends_rows && (shape.use == KEEPS_HALVES || blockwise_any_shifted(a, rows, start));
    if (has_totals) {
      PER_DOT(blockwise_shifted_starts)
      (job, a[0], rows, job->format->groups - groups, start, b, -1, totals);
    }
    for (int64_t left = is_short ? runs : 1; left > 0; left--, has_totals = true) {
      vi sums[DOT_ROWS][VECTORS];
      UNROLL for (int i = 0; i < rows * VECTORS; i++) sums[i / VECTORS][i % VECTORS] = vi_set(0);
      for (int64_t word = 0; word < words;
           word += STEPS, at += 4 * STEPS * HALVES(bits), b += STEPS * WIDTH) {
        UNROLL for (int i = 0; i < STEPS; i++) {
          if (LANES > 1 && rows <= 2) blockwise_prefetch_beyond(b + i * WIDTH, WIDTH, WIDTH);
          if (LANES > 1 && rows > 2) PREFETCH(prefetch += cursor->prefetch_step);
          PER_DOT(blockwise_step)
          (a, at + 4 * HALVES(bits) * i, b + i * WIDTH, kept, shape, i == 0, sums);
          if (shape.use != DROPS_HALVES) kept += 2 * WIDTH;
        }
      }
      PER_DOT(blockwise_add_earlier)(shape, has_totals, a, start, totals, sums);
      if (left == 1) {
        if (mends_rows) OPAQUE(start);
        UNROLL for (int r = 0; r < rows; r++) {
          if (mends_rows && blockwise_word(a[r] + start) & WICK_BLOCKWISE_SHIFTED)
            PER_DOT(blockwise_unshift)(a[r], weight_sums, sums[r]);
        }
        PER_DOT(blockwise_add_group)(job, head, rows, sums, floats);
      } else {
        UNROLL for (int i = 0; i < rows * VECTORS; i++) {
          vi_store(totals + i * LANES, sums[i / VECTORS][i % VECTORS]);
        }
      }
    }
  }
  cursor->prefetch = prefetch;

  UNROLL for (int r = 0; r < rows; r++, cursor->c += job->c_stride) {
    vf scale = vf_set(blockwise_float(a[r]));
    UNROLL for (int v = 0; v < VECTORS; v++) {
      vf_store(cursor->c + v * LANES, vf_mul(vf_load(floats + r * WIDTH + v * LANES), scale));
    }
  }
  cursor->a += rows * job->a_stride;
}

// Adds one run of 4-bit weights, times each of one or two rows, to the totals.
WICK_INLINE void PER_DOT(blockwise_add_run)(const char *const *a, const int32_t *b, int rows,
                                            vi totals[2][VECTORS]) {
  enum { WIDTH = VECTORS * LANES };
  vi sums[DOT_ROWS][VECTORS];
  UNROLL for (int i = 0; i < rows * VECTORS; i++) sums[i / VECTORS][i % VECTORS] = vi_set(0);
  UNROLL for (int i = 0; i < 4; i++) {
    blockwise_prefetch_beyond(b + i * WIDTH, WIDTH, WIDTH);
    PER_DOT(blockwise_step)
    (a, 8 * i, b + i * WIDTH, NULL, (blockwise_shape){rows, 4, DROPS_HALVES}, i == 0, sums);
  }
  UNROLL for (int i = 0; i < rows * VECTORS; i++) {
    vi sum = sums[i / VECTORS][i % VECTORS];
#if DOT_PAIRS
    sum = vi_add_halves(sum);
#endif
    totals[i / VECTORS][i % VECTORS] = vi_add(totals[i / VECTORS][i % VECTORS], sum);
  }
}

// A job's only or last row by 4 bits, as a language model decodes, with everything in registers. In
// a shifted group a row of ones beside it sums the weights.
WICK_INLINE void PER_DOT(blockwise_lone_row)(const wick_blockwise_job *job,
                                             const blockwise_cursor *cursor) {
  enum { WIDTH = VECTORS * LANES };
  const wick_blockwise_format format = *job->format;
  int64_t head_words = wick_blockwise_head_words(&format, WIDTH);
  int64_t group_words = wick_blockwise_group_words(&format, WIDTH);
  const char *a[2] = {cursor->a + 8, (const char *)blockwise_ones};
  const int32_t *head = job->panel + WIDTH;
  vf floats[VECTORS], scales[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; v++) floats[v] = vf_set(0);
  for (int64_t groups = format.groups; groups > 0; groups--, head += group_words) {
    const int32_t *b = head + head_words;
    blockwise_prefetch_beyond(head, head_words, WIDTH);
    int32_t start = blockwise_word(a[0]);
    a[0] += 4;
    vi totals[2][VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) totals[0][v] = vi_set(start);
    if (start & WICK_BLOCKWISE_SHIFTED && format.groups > 1) {
      UNROLL for (int v = 0; v < VECTORS; v++) totals[1][v] = vi_set(-blockwise_offsets(&format));
      do {
        PER_DOT(blockwise_add_run)(a, b, 2, totals);
      } while (a[0] += WICK_BLOCKWISE_RUN, (b += 4 * WIDTH) < head + group_words);
      UNROLL for (int v = 0; v < VECTORS; v++) vi_store(job->weight_sums + v * LANES, totals[1][v]);
      PER_DOT(blockwise_unshift)(cursor->a, job->weight_sums, totals[0]);
    } else {
      if (start & WICK_BLOCKWISE_SHIFTED)
        PER_DOT(blockwise_unshift)(cursor->a, job->panel, totals[0]);
      do {
        PER_DOT(blockwise_add_run)(a, b, 1, totals);
      } while (a[0] += WICK_BLOCKWISE_RUN, (b += 4 * WIDTH) < head + group_words);
    }
    PER_DOT(blockwise_read_scales)(format.has_short_scales, head, scales);
    UNROLL for (int v = 0; v < VECTORS; v++) floats[v] =
        vf_add(floats[v], vf_mul(vi_to_float(totals[0][v]), scales[v]));
  }
  UNROLL for (int v = 0; v < VECTORS; v++)
      vf_store(cursor->c + v * LANES, vf_mul(floats[v], vf_set(blockwise_float(cursor->a))));
}

#define TILE(rows, bits, use) PER_DOT(blockwise_##rows##_##bits##_##use)
#define DEFINE_TILE(rows, bits, use)                                                           \
  static void TILE(rows, bits, use)(const wick_blockwise_job *job, blockwise_cursor *cursor) { \
    if (LANES > 1 && (rows) == 1 && (bits) == 4) {                                             \
      PER_DOT(blockwise_lone_row)(job, cursor);                                                \
    } else if ((rows) <= DOT_ROWS && ((use) == DROPS_HALVES || HALVES(bits) == 2)) {           \
      PER_DOT(blockwise_tile)(job, cursor, (blockwise_shape){rows, bits, use});                \
    }                                                                                          \
  }
#define LIST_TILE(rows, bits, use) TILE(rows, bits, use),
#define EACH_TILE(X, bits) \
  X(1, bits, DROPS_HALVES) \
  X(2, bits, DROPS_HALVES) \
  X(4, bits, DROPS_HALVES) \
  X(6, bits, DROPS_HALVES) X(6, bits, KEEPS_HALVES) X(6, bits, REUSES_HALVES)

EACH_TILE(DEFINE_TILE, 4)
EACH_TILE(DEFINE_TILE, 8)

// The tiles share the fetching of the next panel.
static void PER_DOT(blockwise_run)(const wick_blockwise_job *job) {
  static void (*const tiles[2][6])(const wick_blockwise_job *, blockwise_cursor *) = {
      {EACH_TILE(LIST_TILE, 4)}, {EACH_TILE(LIST_TILE, 8)}};
  blockwise_cursor cursor = {.a = job->a, .c = job->c};
  blockwise_begin_job(job, VECTORS * LANES);
  if (job->rows > 2) {
    int64_t words = wick_blockwise_panel_words(job->format, VECTORS * LANES);
    int64_t count = wick_ceil_div(job->rows - 2, DOT_ROWS);
    cursor.prefetch = (uintptr_t)(job->panel + words);
    cursor.prefetch_step = (uintptr_t)wick_min(wick_ceil_div(VECTORS * LANES * 5, count), 64);
  }
  bool keeps = job->room && job->rows >= 18 && HALVES(job->format->bits) == 2;
  for (int64_t left = job->rows, rows = 0; left > 0; left -= rows) {
    rows = left == 1 ? 1 : wick_min(left / 2 == 4 ? 4 : left / 2 * 2, DOT_ROWS);
    blockwise_use use = !keeps || rows < 6  ? DROPS_HALVES
                        : left == job->rows ? KEEPS_HALVES
                                            : REUSES_HALVES;
    tiles[job->format->bits == 8][rows / 2 + use](job, &cursor);
  }
}

static const wick_blockwise_kernel PER_DOT(blockwise_kernel) = {
    .run = PER_DOT(blockwise_run), .panel_width = VECTORS * LANES, .widens_for_bytes = DOT_PAIRS};

#undef VECTORS
#undef HALVES
#undef TILE
#undef DEFINE_TILE
#undef LIST_TILE
#undef EACH_TILE
