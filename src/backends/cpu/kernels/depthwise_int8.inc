#if WICK_X86 && LANES > 1 && !DOT_PAIRS
#define TILE (4 * LANES)

WICK_INLINE vi PER_DOT(int8_depthwise_input)(const uint8_t *p, int vectors, int64_t count) {
  vi x = vi_load_byte_part(p, count);
  return vectors == 4 ? x : vi_deal_words(x);
}

WICK_INLINE vi PER_DOT(int8_depthwise_output)(const vi *sums, int vectors, const int32_t *tile,
                                              vf max, int32_t zero, int32_t least) {
  vf y[4];
  UNROLL for (int v = 0; v < vectors; v++) {
    const float *header = (const float *)tile + v * LANES;
    vf scaled = vf_mul(vi_to_float(sums[v]), vf_load(header + WICK_DEPTHWISE_SCALES * TILE));
    y[v] = vf_min(max, vf_add(scaled, vf_load(header + WICK_DEPTHWISE_BIASES * TILE)));
  }
  if (vectors == 2) y[2] = y[0], y[3] = y[1];
  vi bytes = vi_round_to_bytes(y, zero, least);
  return vectors == 4 ? bytes : vi_collect_words(bytes);
}

// Computes `count` channels from `c`. A turn reads the last `step` columns of one output's window,
// and adds them to the sums of all the outputs that they lie under.
WICK_INLINE void PER_DOT(int8_depthwise_tile)(const wick_int8_depthwise *job, int width, int step,
                                              int vectors, int64_t c, int64_t count) {
  const int open = (width + step - 1) / step;
  const bool is_small = width == 3;  // one word, whose weights stay in registers
  const int32_t *tile = job->weights + c * (WICK_DEPTHWISE_HEADER + job->words * width);
  int32_t least = wick_round_within(job->min, job->min, job->max) + job->output_zero;
  vi filter[3][4], sums[5][4];
  UNROLL for (int i = 0; i < 3 * vectors; i++) filter[i / vectors][i % vectors] =
      vi_load(tile + (WICK_DEPTHWISE_HEADER + i / vectors) * TILE + i % vectors * LANES);
  for (int64_t line = 0; line < job->lines; line++) {
    const uint8_t *const *first_rows = job->rows + line * job->line_step;
    const uint8_t *const small_rows[] = {first_rows[0], first_rows[1], first_rows[2]};
    int64_t column = width - open * step - job->pad_left, at = column * job->input_stride + c;
    uintptr_t output = (uintptr_t)(job->output + line * job->output_line_stride + c);
    UNROLL for (int i = 0; i < open * vectors; i++) sums[i / vectors][i % vectors] = vi_set(0);
    for (int64_t o = 1 - open; o < job->output_width; o++) {
      UNROLL for (int v = 0; v < vectors; v++) {
        UNROLL for (int j = 1; j < open; j++) sums[j - 1][v] = sums[j][v];
        sums[open - 1][v] = vi_load(tile + WICK_DEPTHWISE_STARTS * TILE + v * LANES);
      }
      UNROLL for (int s = 0; s < step; s++, column++, at += job->input_stride) {
        OPAQUE(at);
        const int32_t *weights = tile + WICK_DEPTHWISE_HEADER * TILE;
        const uint8_t *const *rows = is_small ? small_rows : first_rows;
        int64_t words = is_small ? 1 : job->words;
        do {
          vi bytes[WICK_DEPTHWISE_WORD_ROWS], x[4];
          if ((uint64_t)column < (uint64_t)job->input_width) {
            UNROLL for (int r = 0; r < WICK_DEPTHWISE_WORD_ROWS; r++) bytes[r] =
                PER_DOT(int8_depthwise_input)(rows[r] + at, vectors, count);
          } else {
            bytes[0] = bytes[1] = bytes[2] = vi_set((int32_t)(job->input_zero * 0x01010101u));
          }
          vi_join_bytes(bytes[0], bytes[1], bytes[2], x);
          UNROLL for (int i = 0; i < open * vectors; i++) {
            int v = i / open, k = width - step + s - i % open * step;
            if (k < 0) continue;
            vi weight = is_small ? filter[k][v] : vi_load(weights + k * TILE + v * LANES);
            sums[i % open][v] = vi_dot(sums[i % open][v], x[v], weight);
          }
          rows += WICK_DEPTHWISE_WORD_ROWS, weights += width * TILE;
        } while (--words > 0);
      }
      if (o < 0) continue;
      vi bytes = PER_DOT(int8_depthwise_output)(sums[0], vectors, tile, vf_set(job->max),
                                                job->output_zero, least);
      vi_store_byte_part((uint8_t *)output, bytes, count);
      output += (uintptr_t)job->output_stride;
    }
  }
}

WICK_INLINE void PER_DOT(int8_depthwise_filter)(const wick_int8_depthwise *given, int width,
                                                int step) {
  if (given->filter_width != width || given->step != step) return;
  const wick_int8_depthwise copy = *given, *job = &copy;  // which no store can change
  for (int64_t c = 0; c < job->channels; c += TILE) {
    int64_t count = wick_min(job->channels - c, TILE);
    if (2 * count > TILE) PER_DOT(int8_depthwise_tile)(job, width, step, 4, c, count);
    if (2 * count <= TILE) PER_DOT(int8_depthwise_tile)(job, width, step, 2, c, count);
  }
}

static void PER_DOT(int8_depthwise)(const wick_int8_depthwise *job) {
  PER_DOT(int8_depthwise_filter)(job, 3, 1);
  PER_DOT(int8_depthwise_filter)(job, 3, 2);
  PER_DOT(int8_depthwise_filter)(job, 5, 1);
  PER_DOT(int8_depthwise_filter)(job, 5, 2);
}

static const wick_int8_depthwise_kernel PER_DOT(int8_depthwise_kernel) = {PER_DOT(int8_depthwise),
                                                                          TILE};
#undef TILE
#else
static const wick_int8_depthwise_kernel PER_DOT(int8_depthwise_kernel) = {NULL, 0};
#endif
