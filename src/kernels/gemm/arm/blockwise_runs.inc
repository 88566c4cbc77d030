// Adds one run's products to a tile's sums, straight from a panel. Only usdot multiplies the stored
// bytes as they are; the others make int8 of them, and so must leave the starts out.
#define USES_STARTS(bits) ((bits) == 4 || DOT_BLOCKS)

// The weights that meet word `word` of a run of the left side.
WICK_INLINE vi PER_DOT(blockwise_weights)(const int32_t *b, int bits, int word, int vector) {
  uint8x16_t bytes = (uint8x16_t)vi_load(b + word * bits / 8 * WIDTH + vector * LANES);
  if (bits == 4) return (vi)(word % 2 ? bytes >> 4 : bytes & 15);
  return (vi)(USES_STARTS(bits) ? bytes : bytes ^ 128);
}

#if DOT_STEP_BYTES == 16 || DOT_BLOCKS

#define DIRECT_ROWS 4

WICK_INLINE void PER_DOT(blockwise_add_run)(const char *const *a, int64_t at, const int32_t *b,
                                            int rows, int bits, vi sums[MOST_ROWS][VECTORS]) {
  vi x[DIRECT_ROWS];
  UNROLL for (int word = 0; word < RUN_WORDS; word++) {
    UNROLL for (int r = 0; r < rows; r++) {
      if (word % 4 == 0) x[r] = wick_load_16_bytes(a[r] + at + 4 * word);
    }
    UNROLL for (int v = 0; v < VECTORS; v++) {
      vi weights = PER_DOT(blockwise_weights)(b, bits, word, v);
      UNROLL for (int r = 0; r < rows; r++) {
#if DOT_BLOCKS
        sums[r][v] = wick_usdot_lane(sums[r][v], weights, x[r], word % 4);
#else
        sums[r][v] = wick_sdot_lane(sums[r][v], weights, x[r], word % 4);
#endif
      }
    }
  }
}

#else

#define DIRECT_ROWS 2

// A vector's products fill two of int16, for two columns each. With 4 bits they stay that narrow
// for the whole run, since 16 * 15 * 128 is 30,720.
WICK_INLINE void PER_DOT(blockwise_add_products)(int8x16_t weights, int8x16_t x, int bits,
                                                 bool is_first, vi parts[2]) {
  UNROLL for (int half = 0; half < 2; half++) {
    int8x8_t left = half ? vget_high_s8(weights) : vget_low_s8(weights);
    int8x8_t right = half ? vget_high_s8(x) : vget_low_s8(x);
    if (bits == 8) {
      int16x8_t products = vmull_s8(left, right);
      parts[half] = is_first ? vpaddlq_s16(products) : vpadalq_s16(parts[half], products);
    } else {
      parts[half] =
          (vi)(is_first ? vmull_s8(left, right) : vmlal_s8((int16x8_t)parts[half], left, right));
    }
  }
}

WICK_INLINE void PER_DOT(blockwise_add_run)(const char *const *a, int64_t at, const int32_t *b,
                                            int rows, int bits, vi sums[MOST_ROWS][VECTORS]) {
  int together = VECTORS / rows;  // as many vectors as the registers hold parts for
  UNROLL for (int first = 0; first < VECTORS; first += together) {
    vi parts[DIRECT_ROWS][VECTORS][2], x[DIRECT_ROWS];
    OPAQUE(at);
    UNROLL for (int word = 0; word < RUN_WORDS; word++) {
      UNROLL for (int r = 0; r < rows; r++) x[r] =
          vi_set(wick_load_16_bytes(a[r] + at + word / 4 * 16)[word % 4]);
      UNROLL for (int v = first; v < first + together; v++) {
        int8x16_t weights = (int8x16_t)PER_DOT(blockwise_weights)(b, bits, word, v);
        UNROLL for (int r = 0; r < rows; r++)
            PER_DOT(blockwise_add_products)(weights, (int8x16_t)x[r], bits, word == 0, parts[r][v]);
      }
    }
    UNROLL for (int i = 0; i < rows * together; i++) {
      int r = i / together, v = first + i % together;
      vi low = parts[r][v][0], high = parts[r][v][1];
      sums[r][v] = bits == 8 ? vaddq_s32(sums[r][v], vpaddq_s32(low, high))
                             : vpadalq_s16(sums[r][v], vpaddq_s16((int16x8_t)low, (int16x8_t)high));
    }
  }
}

#endif

#if DOT_BLOCKS

// Writes all of a panel's weights as int8, with eight of a column side by side, as smmla reads
// them.
WICK_INLINE void PER_DOT(blockwise_unpack)(const wick_blockwise_job *job, int bits) {
  const int32_t *b = job->panel + WIDTH;
  int32_t *to = job->room;
  int64_t steps = wick_round_up(job->format->group_size, WICK_BLOCKWISE_RUN) / 8;
  int8_t offset = bits == 4 ? 8 : INT8_MIN;
  for (int64_t groups = job->format->groups; groups > 0; groups--) {
    b += wick_blockwise_head_words(job->format, WIDTH);
    for (int64_t step = 0; step < steps; step++, b += bits / 4 * WIDTH, to += 2 * WIDTH) {
      PREFETCH((uintptr_t)b + BLOCKWISE_PREFETCH_BYTES);
      UNROLL for (int v = 0; v < VECTORS; v++) {
        int32x4x2_t pairs = vzipq_s32(PER_DOT(blockwise_weights)(b, bits, 0, v),
                                      PER_DOT(blockwise_weights)(b, bits, 1, v));
        UNROLL for (int half = 0; half < 2; half++) {
          vi_store(to + half * WIDTH + v * LANES,
                   (vi)vsubq_s8((int8x16_t)pairs.val[half], vdupq_n_s8(offset)));
        }
      }
    }
  }
}

// One step of such weights, into blocks of two rows by two columns.
WICK_INLINE void PER_DOT(blockwise_add_blocks)(const char *const *a, int64_t at, const int32_t *b,
                                               vi blocks[MOST_ROWS][VECTORS]) {
  vi x[MOST_ROWS];
  UNROLL for (int r = 0; r < MOST_ROWS; r += 2) x[r] =
      wick_load_8_bytes_each(a[r] + at, a[r + 1] + at);
  UNROLL for (int i = 0; i < 2 * VECTORS; i++) {
    vi weights = vi_load(b + i * LANES);
    UNROLL for (int r = 0; r < MOST_ROWS; r += 2) {
      vi *block = &blocks[r + i / VECTORS][i % VECTORS];
      *block = wick_mmla(*block, x[r], true, weights);
    }
  }
}

#endif
