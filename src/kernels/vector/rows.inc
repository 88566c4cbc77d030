// Sums run in float over stretches of this many elements and in double across them, so that their
// error does not grow with the row.
#define STRETCH (256 * LANES)
#define BAND 16  // vectors

WICK_INLINE void PER_ISA(softmax_row)(bool is_log, int64_t count, const float *x, float *y) {
  int64_t tail = count % LANES, whole = count - tail;
  vf last = vf_load_part(x + whole, tail), largest = vf_first(tail, last, vf_set(-INFINITY));
  for (int64_t i = 0; i < whole; i += LANES) largest = vf_max(largest, vf_load(x + i));
  largest = vf_set(vf_largest(largest));

  last = vf_sub(last, largest);
  vf last_power = tail ? vf_exp(last) : last;
  double total = tail ? vf_sum(vf_first(tail, last_power, vf_set(0))) : 0;
  for (int64_t i = 0; i < whole;) {
    vf sum = vf_set(0);
    for (int64_t end = wick_min(whole, i + STRETCH); i < end; i += LANES) {
      vf shifted = vf_sub(vf_load(x + i), largest), power = vf_exp(shifted);
      vf_store(y + i, is_log ? shifted : power);
      sum = vf_add(sum, power);
    }
    total += vf_sum(sum);
  }
  vf by = vf_set(is_log ? logf((float)total) : 1 / (float)total);
  for (int64_t i = 0; i < whole; i += LANES)
    vf_store(y + i, is_log ? vf_sub(vf_load(y + i), by) : vf_mul(vf_load(y + i), by));
  if (tail) vf_store_part(y + whole, is_log ? vf_sub(last, by) : vf_mul(last_power, by), tail);
}

static void PER_ISA(wick_f32_softmax)(int64_t count, const float *x, float *y) {
  PER_ISA(softmax_row)(false, count, x, y);
}

static void PER_ISA(wick_f32_log_softmax)(int64_t count, const float *x, float *y) {
  PER_ISA(softmax_row)(true, count, x, y);
}

// For `vectors` whole vectors of columns, or for one of `width` lanes. Each pass follows the rows.
WICK_INLINE void PER_ISA(softmax_band)(const wick_softmax_columns *shape, bool is_whole,
                                       int64_t vectors, int64_t width, const float *x, float *y) {
#define LOAD(at) (is_whole ? vf_load(at) : vf_load_part(at, width))
#define STORE(at, value) (is_whole ? vf_store(at, value) : vf_store_part(at, value, width))
  int64_t rows = shape->rows, x_stride = shape->x_stride, y_stride = shape->y_stride;
  bool is_log = shape->is_log;
  vf room[3 * BAND], *largest = room;
  // With a known bound, each loop over the vectors would be unrolled in full.
  if (is_whole) {
    OPAQUE(largest);
    OPAQUE(vectors);
  }
  vf *sums = largest + BAND, *totals = sums + BAND;
  for (int64_t v = 0; v < vectors; v++) {
    largest[v] = LOAD(x + v * LANES);
    sums[v] = totals[v] = vf_set(0);
  }
  for (int64_t row = 1; row < rows; row++) {
    for (int64_t v = 0; v < vectors; v++)
      largest[v] = vf_max(largest[v], LOAD(x + row * x_stride + v * LANES));
  }
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t v = 0; v < vectors; v++) {
      vf shifted = vf_sub(LOAD(x + row * x_stride + v * LANES), largest[v]),
         power = vf_exp(shifted);
      STORE(y + row * y_stride + v * LANES, is_log ? shifted : power);
      sums[v] = vf_add(sums[v], power);
    }
    for (int64_t v = 0; (row + 1) % 128 == 0 && v < vectors; v++) {
      totals[v] = vf_add(totals[v], sums[v]);
      sums[v] = vf_set(0);
    }
  }
  for (int64_t v = 0; v < vectors; v++) {
    vf total = vf_add(totals[v], sums[v]);
    totals[v] = is_log ? vf_log(total) : vf_div(vf_set(1), total);
  }
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t v = 0; v < vectors; v++) {
      float *at = y + row * y_stride + v * LANES;
      STORE(at, is_log ? vf_sub(LOAD(at), totals[v]) : vf_mul(LOAD(at), totals[v]));
    }
  }
#undef LOAD
#undef STORE
}

static void PER_ISA(wick_f32_softmax_columns)(const wick_softmax_columns *shape, const float *x,
                                              float *y) {
  int64_t tail = shape->columns % LANES, whole = shape->columns - tail;
  for (int64_t i = 0; i < whole; i += BAND * LANES)
    PER_ISA(softmax_band)(shape, true, wick_min((whole - i) / LANES, BAND), LANES, x + i, y + i);
  if (tail) PER_ISA(softmax_band)(shape, false, 1, tail, x + whole, y + whole);
}

static void PER_ISA(wick_f32_count_below)(int64_t count, const float *x, float *below) {
  vf zero = vf_set(0), one = vf_set(1);
  for (int64_t i = 0; i < count; i += LANES) {
    int64_t part = wick_min(count - i, LANES), j = 0;
    vf own = vf_load_part(x + i, part), even = zero, odd = zero;
    for (; count - j >= 2; j += 2) {
      even = vf_add(even, vf_if_less(vf_set(x[j]), own, one, zero));
      odd = vf_add(odd, vf_if_less(vf_set(x[j + 1]), own, one, zero));
    }
    if (j < count) even = vf_add(even, vf_if_less(vf_set(x[j]), own, one, zero));
    vf_store_part(below + i, vf_add(even, odd), part);
  }
}

// For `vectors` of `width` lanes, from column `first` on.
WICK_INLINE void PER_ISA(add_columns)(wick_dtype dtype, const wick_row_list *list, int vectors,
                                      int64_t width, int64_t first, float *y) {
  vf sums[2] = {vf_set(0), vf_set(0)};
  for (int64_t i = 0; i < list->count; i++) {
    vf weight = vf_set(list->weights ? list->weights[i] : 1);
    UNROLL for (int v = 0; v < vectors; v++) {
      const void *x =
          (const char *)list->rows[i] + (first + v * LANES) * (dtype == WICK_FLOAT32 ? 4 : 2);
      vf part = vectors > 1             ? vf_load_as(dtype, x, 0)
                : dtype == WICK_FLOAT32 ? vf_load_part(x, width)
                                        : vf_load_half_part(dtype, x, width);
      sums[v] = vf_fma(part, weight, sums[v]);
    }
  }
  UNROLL for (int v = 0; v < vectors; v++) {
    float *at = y + first + v * LANES;
    if (list->accumulates) sums[v] = vf_add(vf_load_part(at, width), sums[v]);
    if (list->divisor != 0) sums[v] = vf_div(sums[v], vf_set(list->divisor));
    vf_store_part(at, sums[v], width);
  }
}

WICK_INLINE void PER_ISA(add_rows_of)(wick_dtype dtype, const wick_row_list *list, float *y) {
  int64_t i = 0;
  for (; list->columns - i >= 2 * LANES; i += 2 * LANES)
    PER_ISA(add_columns)(dtype, list, 2, LANES, i, y);
  for (; i < list->columns; i += LANES)
    PER_ISA(add_columns)(dtype, list, 1, wick_min(list->columns - i, LANES), i, y);
}

static void PER_ISA(wick_f32_add_rows)(const wick_row_list *list, float *y) {
  if (list->dtype == WICK_FLOAT32) PER_ISA(add_rows_of)(WICK_FLOAT32, list, y);
  if (list->dtype == WICK_FLOAT16) PER_ISA(add_rows_of)(WICK_FLOAT16, list, y);
  if (list->dtype == WICK_BFLOAT16) PER_ISA(add_rows_of)(WICK_BFLOAT16, list, y);
}

WICK_INLINE void PER_ISA(add_distances)(bool squares, int64_t count, const float *x,
                                        const float *tile, float *totals) {
  enum { VECTORS = LANES < 16 ? 8 : 4 };
  for (int64_t first = 0; first < WICK_DISTANCE_COLUMNS; first += VECTORS * LANES) {
    vf sums[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) sums[v] = vf_set(0);
    for (int64_t i = 0; i < count; i++) {
      UNROLL for (int v = 0; v < VECTORS; v++) {
        vf d = vf_sub(vf_set(x[i]), vf_load(tile + i * WICK_DISTANCE_COLUMNS + first + v * LANES));
        sums[v] = squares ? vf_fma(d, d, sums[v]) : vf_add(vf_abs(d), sums[v]);
      }
    }
    UNROLL for (int v = 0; v < VECTORS; v++) {
      float *at = totals + first + v * LANES;
      vf_store(at, vf_add(vf_load(at), sums[v]));
    }
  }
}

static void PER_ISA(wick_f32_add_distances)(bool squares, int64_t count, const float *x,
                                            const float *tile, float *totals) {
  if (squares) PER_ISA(add_distances)(true, count, x, tile, totals);
  if (!squares) PER_ISA(add_distances)(false, count, x, tile, totals);
}

// The sums of x - center and of its square. One that is not wanted is 0.
WICK_INLINE void PER_ISA(sums_about)(int64_t count, const float *x, float center, bool wants_sum,
                                     bool wants_squares, double totals[2]) {
  vf shift = vf_set(center);
  totals[0] = totals[1] = 0;
  for (int64_t i = 0; i < count;) {
    int64_t end = wick_min(count, i + STRETCH);
    vf sums[2][4];
    UNROLL for (int j = 0; j < 4; j++) sums[0][j] = sums[1][j] = vf_set(0);
    for (; end - i >= 4 * LANES; i += 4 * LANES) {
      UNROLL for (int j = 0; j < 4; j++) {
        vf d = vf_sub(vf_load(x + i + j * LANES), shift);
        sums[0][j] = vf_add(d, sums[0][j]);
        sums[1][j] = vf_fma(d, d, sums[1][j]);
      }
    }
    while (i < end) {
      int64_t part = wick_min(end - i, LANES);
      vf d = vf_first(part, vf_sub(vf_load_part(x + i, part), shift), vf_set(0));
      sums[0][0] = vf_add(d, sums[0][0]);
      sums[1][0] = vf_fma(d, d, sums[1][0]);
      i += part;
    }
    UNROLL for (int k = 0; k < 2; k++) {
      if (k == 0 ? wants_sum : wants_squares)
        totals[k] += vf_sum(vf_add(vf_add(sums[k][0], sums[k][1]), vf_add(sums[k][2], sums[k][3])));
    }
  }
}

// The mean is estimated about the first element, which is exact for a constant row, and corrected
// beside the variance, which is taken about that estimate. A large mean then costs no precision.
static void PER_ISA(wick_f32_layer_norm)(wick_norm_row *row, const float *x, float *y) {
  int64_t count = row->count;
  const float *weight = row->weight, *bias = row->bias;
  double totals[2], share = 1 / (double)count;
  float estimate = 0;
  if (row->is_rms) {
    PER_ISA(sums_about)(count, x, 0, false, true, totals);
  } else {
    float origin = isfinite(x[0]) ? x[0] : 0;
    PER_ISA(sums_about)(count, x, origin, true, false, totals);
    estimate = (float)(origin + totals[0] * share);
    PER_ISA(sums_about)(count, x, estimate, true, true, totals);
  }
  double correction = totals[0] * share, spread = totals[1] * share - correction * correction;
  float variance = spread < 0 ? 0 : (float)spread;
  row->mean = isfinite(estimate) ? (float)(estimate + correction) : estimate;
  row->inverse_deviation = 1 / sqrtf(variance + row->epsilon);
  vf mean = vf_set(row->mean), scale = vf_set(row->inverse_deviation);
  int64_t i = 0;
  for (; weight && bias && count - i >= LANES; i += LANES) {
    vf normal = vf_mul(vf_sub(vf_load(x + i), mean), scale);
    vf_store(y + i, vf_fma(normal, vf_load(weight + i), vf_load(bias + i)));
  }
  for (; weight && !bias && count - i >= LANES; i += LANES) {
    vf normal = vf_mul(vf_sub(vf_load(x + i), mean), scale);
    vf_store(y + i, vf_fma(normal, vf_load(weight + i), vf_set(0)));
  }
  for (; i < count; i += LANES) {
    int64_t part = wick_min(count - i, LANES);
    vf normal = vf_mul(vf_sub(vf_load_part(x + i, part), mean), scale);
    vf gain = weight ? vf_load_part(weight + i, part) : vf_set(1);
    vf_store_part(y + i, vf_fma(normal, gain, bias ? vf_load_part(bias + i, part) : vf_set(0)),
                  part);
  }
}

static void PER_ISA(wick_f32_rotate)(int64_t half, const float *x, const float *cosines,
                                     const float *sines, float *y) {
  for (int64_t i = 0; i < half; i += LANES) {
    int64_t part = wick_min(half - i, LANES), j = half + i;
    vf low = vf_load_part(x + i, part), high = vf_load_part(x + j, part);
    vf_store_part(y + i,
                  vf_sub(vf_mul(low, vf_load_part(cosines + i, part)),
                         vf_mul(high, vf_load_part(sines + i, part))),
                  part);
    vf_store_part(y + j,
                  vf_add(vf_mul(high, vf_load_part(cosines + j, part)),
                         vf_mul(low, vf_load_part(sines + j, part))),
                  part);
  }
}

static void PER_ISA(wick_f32_rotate_pairs)(int64_t half, const float *restrict x,
                                           const float *restrict cosines,
                                           const float *restrict sines, float *restrict y) {
  for (int64_t i = 0; i < half; i++) {
    y[2 * i] = x[2 * i] * cosines[i] - x[2 * i + 1] * sines[i];
    y[2 * i + 1] = x[2 * i] * sines[i] + x[2 * i + 1] * cosines[i];
  }
}

#undef STRETCH
#undef BAND
