WICK_INLINE void PER_ISA(pool_store)(const wick_pool_row *row, int64_t lanes, vf result, float *y) {
  float spread[LANES];
  vf_store_part(row->y.channel == 1 ? y : spread, result, lanes);
  for (int64_t i = 0; row->y.channel != 1 && i < lanes; i++) y[i * row->y.channel] = spread[i];
}

WICK_NOINLINE static void PER_ISA(pool_store_halves)(const wick_pool_window *window,
                                                     const wick_pool_row *row, int64_t lanes,
                                                     vf result, void *y, int64_t at) {
  if (!row->writes_halves) {
    vf_store_part((float *)y + at, result, lanes);
  } else if (lanes == LANES) {
    vf_store_half(window->dtype, (uint16_t *)y + at, result);
  } else {
    vf_store_half_part(window->dtype, (uint16_t *)y + at, result, lanes);
  }
}

WICK_INLINE vf PER_ISA(pool_load)(wick_dtype dtype, bool is_half, const int32_t *offsets,
                                  int64_t lanes, const void *x, int64_t at) {
  if (is_half) {
    const uint16_t *p = (const uint16_t *)x + at;
    return lanes == LANES ? vf_load_half(dtype, p) : vf_load_half_part(dtype, p, lanes);
  }
  const float *p = (const float *)x + at;
  return offsets ? vf_load_at(p, offsets) : lanes == LANES ? vf_load(p) : vf_load_part(p, lanes);
}

static void PER_ISA(pool_store_indices)(const wick_pool_row *row, int64_t lanes, const float *taps,
                                        int64_t first, int64_t *indices) {
  int64_t step = row->y.channel, shift = row->index.channel;
  for (int64_t i = 0; i < lanes; i++) indices[i * step] = first + i * shift + (int32_t)taps[i];
}

// Pools `vectors` vectors of `lanes` channels, which follow each other along the windows or else
// along the channels. `offsets` is NULL if the channels are adjacent.
WICK_INLINE void PER_ISA(pool_vectors)(const wick_pool_window *window, const wick_pool_row *row,
                                       pool_kind kind, bool is_half, int vectors,
                                       bool along_windows, const int32_t *offsets, int64_t at,
                                       int64_t channel, const void *x, void *y) {
  int64_t lanes = wick_min(window->channels - channel, LANES);
  int64_t step = along_windows ? row->x.window : LANES;
  int64_t start = pool_offset(row->x, at, channel);
  vf pooled[4], taps[4];
  UNROLL for (int v = 0; v < vectors; v++) {
    pooled[v] = vf_set(kind == AVERAGE ? 0 : -INFINITY);
    taps[v] = vf_set(0);
  }
  for (int64_t z = 0; z <= window->further_planes; z++) {
    for (int64_t line = 0; line < window->rows; line++) {
      int64_t from = start + z * window->plane_stride + line * window->row_stride;
      int64_t index = z * row->tap_steps[0] + line * row->tap_steps[1];
      for (int64_t column = 0; column < window->columns; column++) {
        vf tap = vf_set((float)(index + column * row->tap_steps[2]));
        UNROLL for (int v = 0; v < vectors; v++) {
          vf value = PER_ISA(pool_load)(window->dtype, is_half, offsets, lanes, x,
                                        from + column * window->column_stride + v * step);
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
    if (is_half) PER_ISA(pool_store_halves)(window, row, lanes, result, y, to);
    if (!is_half && vectors == 1) PER_ISA(pool_store)(row, lanes, result, (float *)y + to);
    if (!is_half && vectors > 1) vf_store_part((float *)y + to, result, lanes);
    if (kind != ARGMAX) continue;
    float found[LANES];
    vf_store(found, taps[v]);
    PER_ISA(pool_store_indices)
    (row, lanes, found, row->first_index + pool_offset(row->index, own, c), row->indices + to);
  }
}

// Four vectors at a time hide the latency of the additions, and share the cost of the loops.
WICK_INLINE void PER_ISA(pool_row)(const wick_pool_window *window, const wick_pool_row *row,
                                   pool_kind kind, bool is_half, const void *x, void *y) {
  bool is_dense = LANES > 1 && row->x.channel == 1 && row->y.channel == 1;
  int32_t offsets[LANES];
  for (int64_t at = 0; at < row->windows;) {
    bool along_windows = is_dense && row->windows - at >= 4;
    for (int64_t c = 0; c < window->channels;) {
      int64_t left = window->channels - c;
      if (along_windows || (is_dense && left >= 4 * LANES)) {
        PER_ISA(pool_vectors)(window, row, kind, is_half, 4, along_windows, NULL, at, c, x, y);
        c += along_windows ? LANES : 4 * LANES;
        continue;
      }
      bool gathers = !is_half && row->x.channel != 1 && left > 1;
      for (int i = 0; gathers && i < LANES; i++)
        offsets[i] = i < left ? i * (int32_t)row->x.channel : -1;
      PER_ISA(pool_vectors)
      (window, row, kind, is_half, 1, false, gathers ? offsets : NULL, at, c, x, y);
      c += LANES;
    }
    at += along_windows ? 4 : 1;
  }
}

WICK_NOINLINE static void PER_ISA(wick_f32_pool_row)(const wick_pool_window *window,
                                                     const wick_pool_row *row, const void *x,
                                                     void *y) {
  if (wick_is_half(window->dtype)) {
    PER_ISA(pool_row)(window, row, window->is_max ? MAXIMUM : AVERAGE, true, x, y);
  } else if (row->indices) {
    PER_ISA(pool_row)(window, row, ARGMAX, false, x, y);
  } else if (window->is_max) {
    PER_ISA(pool_row)(window, row, MAXIMUM, false, x, y);
  } else {
    PER_ISA(pool_row)(window, row, AVERAGE, false, x, y);
  }
}

static void PER_ISA(wick_f32_pool)(const wick_pool_window *window, const void *x, float *y) {
  static const wick_pool_row one = {.windows = 1, .x.channel = 1, .y.channel = 1};
  PER_ISA(wick_f32_pool_row)(window, &one, x, y);
}
