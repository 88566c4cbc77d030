// Pools `vectors` vectors of channels, of which the last has `last_lanes` lanes in use.
WICK_INLINE void PER_ISA(pool_channels)(const wick_pool_window *window, bool is_max, int vectors,
                                        int64_t last_lanes, const float *x, float *y) {
  vf pooled[4];
  UNROLL for (int v = 0; v < vectors; v++) pooled[v] = vf_set(is_max ? -INFINITY : 0);
  for (int64_t plane = 0; plane <= window->further_planes; plane++) {
    for (int64_t row = 0; row < window->rows; row++) {
      for (int64_t column = 0; column < window->columns; column++) {
        const float *tap = x + plane * window->plane_stride + row * window->row_stride +
                           column * window->column_stride;
        UNROLL for (int v = 0; v < vectors; v++) {
          vf value = vectors > 1 ? vf_load(tap + v * LANES) : vf_load_part(tap, last_lanes);
          pooled[v] = is_max ? vf_max_or_nan(pooled[v], value) : vf_add(pooled[v], value);
        }
      }
    }
  }
  UNROLL for (int v = 0; v < vectors; v++) {
    vf result = is_max ? pooled[v] : vf_div(pooled[v], vf_set(window->divisor));
    if (vectors > 1) vf_store(y + v * LANES, result);
    if (vectors == 1) vf_store_part(y, result, last_lanes);
  }
}

WICK_INLINE void PER_ISA(pool_window)(const wick_pool_window *window, bool is_max, const float *x,
                                      float *y) {
  int64_t c = 0;
  for (; window->channels - c >= 4 * LANES; c += 4 * LANES)
    PER_ISA(pool_channels)(window, is_max, 4, LANES, x + c, y + c);
  for (; c < window->channels; c += LANES)
    PER_ISA(pool_channels)(window, is_max, 1, wick_min(window->channels - c, LANES), x + c, y + c);
}

static void PER_ISA(wick_f32_pool)(const wick_pool_window *window, const float *x, float *y) {
  if (window->is_max) {
    PER_ISA(pool_window)(window, true, x, y);
  } else {
    PER_ISA(pool_window)(window, false, x, y);
  }
}
