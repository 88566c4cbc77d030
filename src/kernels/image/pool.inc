WICK_INLINE void PER_ISA(pool_store)(const wick_pool_row *row, int64_t lanes, vf result, float *y) {
  float spread[LANES];
  vf_store_part(row->y.channel == 1 ? y : spread, result, lanes);
  for (int64_t i = 0; row->y.channel != 1 && i < lanes; i++) y[i * row->y.channel] = spread[i];
}

static void PER_ISA(pool_store_indices)(const wick_pool_row *row, int64_t lanes, const float *taps,
                                        int64_t first, int64_t *indices) {
  int64_t step = row->y.channel, shift = row->index.channel;
  for (int64_t i = 0; i < lanes; i++) indices[i * step] = first + i * shift + (int32_t)taps[i];
}

// Pools `vectors` vectors of `lanes` channels, which follow each other along the windows or else
// along the channels. `offsets` is NULL if the channels are adjacent.
WICK_INLINE void PER_ISA(pool_vectors)(const wick_pool_window *window, const wick_pool_row *row,
                                       pool_kind kind, int vectors, bool along_windows,
                                       const int32_t *offsets, int64_t at, int64_t channel,
                                       const float *x, float *y) {
  int64_t lanes = wick_min(window->channels - channel, LANES);
  int64_t step = along_windows ? row->x.window : LANES;
  x += pool_offset(row->x, at, channel);
  vf pooled[4], taps[4];
  UNROLL for (int v = 0; v < vectors; v++) {
    pooled[v] = vf_set(kind == AVERAGE ? 0 : -INFINITY);
    taps[v] = vf_set(0);
  }
  for (int64_t z = 0; z <= window->further_planes; z++) {
    for (int64_t line = 0; line < window->rows; line++) {
      const float *from = x + z * window->plane_stride + line * window->row_stride;
      int64_t index = z * row->tap_steps[0] + line * row->tap_steps[1];
      for (int64_t column = 0; column < window->columns; column++) {
        vf tap = vf_set((float)(index + column * row->tap_steps[2]));
        UNROLL for (int v = 0; v < vectors; v++) {
          const float *p = from + column * window->column_stride + v * step;
          vf value = offsets          ? vf_load_at(p, offsets)
                     : lanes == LANES ? vf_load(p)
                                      : vf_load_part(p, lanes);
          if (kind == ARGMAX) {  // the first of the largest, or the last NaN
            vf unless_nan = vf_if_less(vf_set(-1), vf_abs(value), taps[v], tap);
            taps[v] = vf_if_less(pooled[v], value, tap, unless_nan);
          }
          pooled[v] = kind == AVERAGE ? vf_add(pooled[v], value) : vf_max_or_nan(pooled[v], value);
        }
      }
    }
  }
  UNROLL for (int v = 0; v < vectors; v++) {
    int64_t own = along_windows ? at + v : at, c = along_windows ? channel : channel + v * LANES;
    int64_t to = pool_offset(row->y, own, c);
    vf result = kind == AVERAGE ? vf_div(pooled[v], vf_set(window->divisor)) : pooled[v];
    if (vectors == 1) PER_ISA(pool_store)(row, lanes, result, y + to);
    if (vectors > 1) vf_store_part(y + to, result, lanes);
    if (kind != ARGMAX) continue;
    float found[LANES];
    vf_store(found, taps[v]);
    PER_ISA(pool_store_indices)
    (row, lanes, found, row->first_index + pool_offset(row->index, own, c), row->indices + to);
  }
}

// Four vectors at a time hide the latency of the additions, and share the cost of the loops.
WICK_INLINE void PER_ISA(pool_row)(const wick_pool_window *window, const wick_pool_row *row,
                                   pool_kind kind, const float *x, float *y) {
  bool is_dense = LANES > 1 && row->x.channel == 1 && row->y.channel == 1;
  int32_t offsets[LANES];
  for (int64_t at = 0; at < row->windows;) {
    bool along_windows = is_dense && row->windows - at >= 4;
    for (int64_t c = 0; c < window->channels;) {
      int64_t left = window->channels - c;
      if (along_windows || (is_dense && left >= 4 * LANES)) {
        PER_ISA(pool_vectors)(window, row, kind, 4, along_windows, NULL, at, c, x, y);
        c += along_windows ? LANES : 4 * LANES;
        continue;
      }
      bool gathers = row->x.channel != 1 && left > 1;
      for (int i = 0; gathers && i < LANES; i++)
        offsets[i] = i < left ? i * (int32_t)row->x.channel : -1;
      PER_ISA(pool_vectors)(window, row, kind, 1, false, gathers ? offsets : NULL, at, c, x, y);
      c += LANES;
    }
    at += along_windows ? 4 : 1;
  }
}

WICK_NOINLINE static void PER_ISA(wick_f32_pool_row)(const wick_pool_window *window,
                                                     const wick_pool_row *row, const float *x,
                                                     float *y) {
  if (row->indices) {
    PER_ISA(pool_row)(window, row, ARGMAX, x, y);
  } else if (window->is_max) {
    PER_ISA(pool_row)(window, row, MAXIMUM, x, y);
  } else {
    PER_ISA(pool_row)(window, row, AVERAGE, x, y);
  }
}

static void PER_ISA(wick_f32_pool)(const wick_pool_window *window, const float *x, float *y) {
  static const wick_pool_row one = {.windows = 1, .x.channel = 1, .y.channel = 1};
  PER_ISA(wick_f32_pool_row)(window, &one, x, y);
}
