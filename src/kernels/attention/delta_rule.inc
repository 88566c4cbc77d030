WICK_INLINE vf PER_ISA(load_lanes)(const float *p, int64_t lanes) {
  return lanes == LANES ? vf_load(p) : vf_load_part(p, lanes);
}

WICK_INLINE void PER_ISA(store_lanes)(float *p, vf x, int64_t lanes) {
  if (lanes == LANES) vf_store(p, x);
  if (lanes != LANES) vf_store_part(p, x, lanes);
}

// Columns do not depend on each other. A strip of them is `vectors` vectors of `lanes` each.
WICK_INLINE void PER_ISA(delta_strip)(wick_delta_step s, int64_t column, int vectors,
                                      int64_t lanes) {
  vf delta[STRIP_VECTORS], sums[STRIP_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) sums[v] = vf_set(0);
  for (int64_t r = 0; r < s.rows; r++) {
    const float *row = s.state + r * s.columns + column;
    vf k = vf_set(s.k[r] * s.decay[r * s.decay_stride]);
    UNROLL for (int v = 0; v < vectors; v++) sums[v] =
        vf_fma(k, PER_ISA(load_lanes)(row + v * LANES, lanes), sums[v]);
  }
  UNROLL for (int v = 0; v < vectors; v++) delta[v] =
      vf_mul(vf_sub(PER_ISA(load_lanes)(s.v + column + v * LANES, lanes), sums[v]), vf_set(s.beta));
  for (int64_t query = 0; query < s.queries; query++) {  // the first also updates the state
    UNROLL for (int v = 0; v < vectors; v++) sums[v] = vf_set(0);
    for (int64_t r = 0; r < s.rows; r++) {
      float *row = s.state + r * s.columns + column;
      vf q = vf_set(s.q[query * s.q_stride + r]), k = vf_set(s.k[r]),
         decay = vf_set(s.decay[r * s.decay_stride]);
      UNROLL for (int v = 0; v < vectors; v++) {
        vf x = PER_ISA(load_lanes)(row + v * LANES, lanes);
        if (query == 0) x = vf_fma(k, delta[v], vf_mul(x, decay));
        if (query == 0) PER_ISA(store_lanes)(row + v * LANES, x, lanes);
        sums[v] = vf_fma(q, x, sums[v]);
      }
    }
    UNROLL for (int v = 0; v < vectors; v++)
        PER_ISA(store_lanes)(s.out + query * s.out_stride + column + v * LANES, sums[v], lanes);
  }
}

static void PER_ISA(wick_f32_delta_rule)(const wick_delta_step *step) {
  int64_t column = 0;
  for (; step->columns - column >= STRIP_VECTORS * LANES; column += STRIP_VECTORS * LANES)
    PER_ISA(delta_strip)(*step, column, STRIP_VECTORS, LANES);
  for (; column < step->columns; column += LANES)
    PER_ISA(delta_strip)(*step, column, 1, wick_min(step->columns - column, LANES));
}
