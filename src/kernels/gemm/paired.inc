#if LANES >= 8
// A tile keeps its sums in registers, beside two rows of the panel and two broadcast elements.
#define VECTORS (REGISTERS / 8)
#define TILE_ROWS (REGISTERS == 32 ? 5 : 4)
#define PANEL ((int64_t)VECTORS * LANES)

WICK_INLINE vf PER_ISA(load_weights)(bool has_halves, const void *b, int64_t at) {
  return has_halves ? vf_load_half(WICK_FLOAT16, (const uint16_t *)b + at)
                    : vf_load((const float *)b + at);
}

WICK_INLINE void PER_ISA(store_weights)(bool has_halves, void *b, int64_t at, vf weights) {
  if (has_halves) vf_store_half(WICK_FLOAT16, (uint16_t *)b + at, weights);
  if (!has_halves) vf_store((float *)b + at, weights);
}

// Fills `scales` for a vector of columns. Those out of range stay as they are, and then this
// returns false. A column of zeros gets 0.
static bool PER_ISA(choose_column_scales)(bool has_halves, int64_t depth, int64_t width,
                                          const void *b, int64_t column, float *scales) {
  const float lift = 0x1p40f;  // keeps the squares of the least weights normal
  vf squares = vf_set(0), least = vf_set(INFINITY), greatest = vf_set(0);
  for (int64_t k = 0; k < depth; k++) {
    vf size = vf_abs(PER_ISA(load_weights)(has_halves, b, k * width + column)),
       lifted = vf_mul(size, vf_set(lift));
    squares = vf_fma(lifted, lifted, squares);
    least = vf_min(vf_if_less(vf_set(0), size, size, vf_set(INFINITY)), least);
    greatest = vf_max(size, greatest);
  }
  float lows[LANES], highs[LANES];
  vf_store(scales, squares);
  vf_store(lows, least);
  vf_store(highs, greatest);
  bool all_fit = true;
  for (int i = 0; i < LANES; i++) {
    bool fits = lows[i] >= LEAST_WEIGHT && highs[i] <= GREATEST_WEIGHT && isfinite(scales[i]);
    float scale = scale_for_squares(scales[i] / (float)depth) * lift *
                  (has_halves ? WICK_PAIRED_HALF_LIFT : 1);
    fits &= !has_halves || highs[i] == 0 || scale >= 1 || scale * lows[i] >= LEAST_NORMAL_HALF;
    scales[i] = !fits ? 1 : highs[i] == 0 ? 0 : scale;
    all_fit &= fits;
  }
  return all_fit;
}

static wick_paired_census PER_ISA(scale_panel)(bool has_halves, int64_t depth, int64_t width,
                                               float *panel) {
  wick_paired_census census = {0, 0};
  void *b = panel + (WICK_PAIRED_HEADER_ROWS + has_halves) * width;
  vf faintest = vf_set(FAINT_WEIGHT * (has_halves ? WICK_PAIRED_HALF_LIFT : 1));
  for (int64_t column = 0; column < width; column += LANES) {
    float *header = panel + column, scales[LANES];
    if (!PER_ISA(choose_column_scales)(has_halves, depth, width, b, column, scales))
      census.most_faint = INFINITY;
    vf zero = vf_set(0), scale = vf_load(scales), live = vf_if_less(zero, scale, vf_set(1), zero);
    vf correction = zero, faint = zero, zeros = zero, previous = zero;
    for (int64_t k = 0; k < depth; k++) {
      vf weight = PER_ISA(load_weights)(has_halves, b, k * width + column);
      zeros = vf_add(zeros, vf_if_less(zero, vf_abs(weight), zero, live));
      weight = vf_mul(weight, vf_mul(scale, vf_set(pair_signs[k % 16])));
      faint = vf_add(faint, vf_if_less(vf_abs(weight), faintest, live, zero));
      if (k % WICK_PAIRED_STEP == 1) correction = vf_fma(previous, weight, correction);
      PER_ISA(store_weights)(has_halves, b, k * width + column, previous = weight);
    }
    for (int64_t k = depth; k % WICK_PAIRED_STEP != 0; k++)
      PER_ISA(store_weights)(has_halves, b, k * width + column, zero);
    if (has_halves) live = vf_mul(live, vf_load(header + WICK_PAIRED_HEADER_ROWS * width));
    vf_store(header + WICK_PAIRED_UNSCALES * width,
             vf_div(live, vf_if_less(zero, scale, scale, vf_set(1))));
    vf_store(header + WICK_PAIRED_CORRECTIONS * width, correction);
    census.most_faint = fmaxf(census.most_faint, vf_largest(faint));
    census.zeros += vf_sum(zeros);
  }
  return census;
}

static bool PER_ISA(measure_row)(int64_t depth, const float *x, float most_faint, float *scale) {
  vf sums[2] = {vf_set(0), vf_set(0)}, squares[2] = {vf_set(0), vf_set(0)};
  int64_t k = 0;
  for (; depth - k >= 2 * LANES; k += 2 * LANES) {
    UNROLL for (int i = 0; i < 2; i++) {
      vf element = vf_load(x + k + i * LANES);
      sums[i] = vf_add(sums[i], vf_abs(element));
      squares[i] = vf_fma(element, element, squares[i]);
    }
  }
  for (; k < depth; k += LANES) {
    vf element = vf_load_part(x + k, wick_min(depth - k, LANES));
    sums[0] = vf_add(sums[0], vf_abs(element));
    squares[0] = vf_fma(element, element, squares[0]);
  }
  float sum = vf_sum(vf_add(sums[0], sums[1])), square = vf_sum(vf_add(squares[0], squares[1]));
  float spread = (float)depth * LEAST_SPREAD_SHARE;
  if (spread < LEAST_SPREAD) spread = LEAST_SPREAD;
  if (spread < 2 * most_faint) spread = 2 * most_faint;
  if (square >= LEAST_SQUARES && square <= GREATEST_SQUARES && sum * sum >= spread * square) {
    *scale = scale_for_squares(square / (float)depth);
    return true;
  }
  *scale = square < LEAST_SQUARES ? 0x1p32f : 1;  // so that the scaled weights cause no underflow
  return false;
}

static float PER_ISA(scale_row)(int64_t depth, const float *x, float scale, float *y) {
  vf factors = vf_mul(vf_load(pair_signs), vf_set(scale)), corrections[2] = {vf_set(0), vf_set(0)};
  int64_t k = 0;
  for (; depth - k >= 2 * LANES; k += 2 * LANES) {
    UNROLL for (int i = 0; i < 2; i++) {
      vf element = vf_mul(vf_load(x + k + i * LANES), factors);
      vf_store(y + k + i * LANES, element);
      corrections[i] = vf_fma(element, vf_spread(element, 2, 1), corrections[i]);
    }
  }
  for (; k < depth; k += LANES) {
    vf element = vf_mul(vf_load_part(x + k, wick_min(depth - k, LANES)), factors);
    vf_store(y + k, element);
    corrections[0] = vf_fma(element, vf_spread(element, 2, 1), corrections[0]);
  }
  return vf_sum(vf_mul(vf_add(corrections[0], corrections[1]), vf_load(pair_starts)));
}

// Turns the sums of some rows into results.
WICK_INLINE void PER_ISA(store_vectors)(const wick_paired_gemm *gemm, int64_t first, int64_t rows,
                                        const float *sums, int64_t column, int vectors,
                                        int64_t lanes) {
  int64_t width = wick_round_up(gemm->columns, LANES), c_stride = gemm->c_stride;
  const float *header = gemm->header + column, *addend = gemm->addend;
  float *c = gemm->c;
  bool is_paired = gemm->is_paired;
  vf min = vf_set(gemm->min), max = vf_set(gemm->max);
  vf unscales[VECTORS], corrections[VECTORS], biases[VECTORS];
  UNROLL for (int v = 0; v < vectors; v++, header += LANES) {
    unscales[v] = vf_load(header + WICK_PAIRED_UNSCALES * width);
    corrections[v] = is_paired ? vf_load(header + WICK_PAIRED_CORRECTIONS * width) : vf_set(0);
    biases[v] = vf_load(header + WICK_PAIRED_BIASES * width);
  }
  for (const wick_paired_row *row = gemm->row_terms + first; rows > 0;
       rows--, row++, sums += PANEL) {
    vf unscale = vf_set(1 / row->scale), correction = vf_set(is_paired ? row->correction : 0);
    int64_t at = row->index * c_stride + column;
    UNROLL for (int v = 0; v < vectors; v++, at += LANES) {
      vf y = vf_sub(vf_load(sums + column + v * LANES), vf_add(correction, corrections[v]));
      y = vf_fma(vf_mul(y, unscale), unscales[v], biases[v]);
      if (addend)
        y = vf_add(y, lanes == LANES ? vf_load(addend + at) : vf_load_part(addend + at, lanes));
      if (lanes == LANES) vf_store(c + at, vf_clamp(y, min, max));
      if (lanes != LANES) vf_store_part(c + at, vf_clamp(y, min, max), lanes);
    }
  }
}

static void PER_ISA(store_rows)(const wick_paired_gemm *gemm, int64_t first, int64_t rows,
                                const float *sums) {
  if (gemm->columns == PANEL) {
    PER_ISA(store_vectors)(gemm, first, rows, sums, 0, VECTORS, LANES);
    return;
  }
  for (int64_t column = 0; column < gemm->columns; column += LANES) {
    PER_ISA(store_vectors)
    (gemm, first, rows, sums, column, 1, wick_min(gemm->columns - column, LANES));
  }
}

// A row of the panel. Halves are also kept as floats, for the tiles that follow.
WICK_INLINE void PER_ISA(load_panel_row)(bool has_halves, int vectors, const char **b,
                                         float **widened, vf *row) {
  UNROLL for (int v = 0; v < vectors; v++) {
    row[v] = PER_ISA(load_weights)(has_halves, *b, v * LANES);
    if (has_halves) vf_store(*widened + v * LANES, row[v]);
  }
  *b += vectors * LANES * (has_halves ? 2 : 4);
  if (has_halves) *widened += vectors * LANES;
}

WICK_INLINE void PER_ISA(paired_tile)(const wick_paired_gemm *gemm, int64_t first, float *to,
                                      uintptr_t prefetch, uintptr_t prefetch_step, int rows,
                                      int vectors, bool has_halves) {
  const float *a[TILE_ROWS];
  const char *b = has_halves || !gemm->has_halves ? gemm->b : gemm->widened;
  float *widened = gemm->widened;
  vf sums[TILE_ROWS][VECTORS];
  UNROLL for (int r = 0; r < rows; r++) a[r] = gemm->a + (first + r) * gemm->a_stride;
  UNROLL for (int i = 0; i < rows * vectors; i++) sums[i / vectors][i % vectors] = vf_set(0);
  for (int64_t k = 0, depth = gemm->depth; k < depth; k += WICK_PAIRED_STEP) {
    vf b0[VECTORS], b1[VECTORS];
    PER_ISA(load_panel_row)(has_halves, vectors, &b, &widened, b0);
    PER_ISA(load_panel_row)(has_halves, vectors, &b, &widened, b1);
    UNROLL for (int r = 0; r < rows; r++) {
      vf a0 = vf_set(a[r][k]), a1 = vf_set(a[r][k + 1]);
      UNROLL for (int v = 0; v < vectors; v++) {
        sums[r][v] = vf_fma(vf_add(a0, b1[v]), vf_add(a1, b0[v]), sums[r][v]);
      }
    }
    UNROLL for (int i = 2; i < WICK_PAIRED_STEP; i++) {
      UNROLL for (int j = 0; j < VECTORS / 2; j++) PREFETCH(prefetch += prefetch_step);
      PER_ISA(load_panel_row)(has_halves, vectors, &b, &widened, b0);
      UNROLL for (int r = 0; r < rows; r++) {
        vf x = vf_set(a[r][k + i]);
        UNROLL for (int v = 0; v < vectors; v++) { sums[r][v] = vf_fma(x, b0[v], sums[r][v]); }
      }
    }
  }
  if (!gemm->is_first) {
    const float *partial = gemm->sums + first * PANEL;
    UNROLL for (int i = 0; i < rows * vectors; i++) {
      int r = i / vectors, v = i % vectors;
      sums[r][v] = vf_add(sums[r][v], vf_load(partial + r * PANEL + v * LANES));
    }
  }
  UNROLL for (int i = 0; i < rows * vectors; i++) {
    int r = i / vectors, v = i % vectors;
    vf_store(to + r * PANEL + v * LANES, sums[r][v]);
  }
}

#define TILE(rows, vectors) PER_ISA(paired_##rows##x##vectors)
#define DEFINE_TILE(rows, vectors)                                                                 \
  static void TILE(rows, vectors)(const wick_paired_gemm *gemm, int64_t first, float *to,          \
                                  uintptr_t prefetch, uintptr_t prefetch_step) {                   \
    if ((vectors) <= VECTORS && (rows) <= TILE_ROWS) PER_ISA(paired_tile)                          \
    (gemm, first, to, prefetch, prefetch_step, rows, (vectors) ? (vectors) : VECTORS, !(vectors)); \
  }
#define LIST_TILE(rows, vectors) TILE(rows, vectors),
#define EACH_HEIGHT(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v)
// Those of no vectors widen a full panel of float16.
#define EACH_TILE(X) \
  EACH_HEIGHT(X, 0) EACH_HEIGHT(X, 1) EACH_HEIGHT(X, 2) EACH_HEIGHT(X, 3) EACH_HEIGHT(X, 4)

EACH_TILE(DEFINE_TILE)

static void PER_ISA(run_plain)(const wick_paired_gemm *gemm, bool widens) {
  wick_product_run(LANES == 8 ? WICK_ISA_AVX2 : WICK_ISA_AVX512,
                   widens ? WICK_PRODUCT_WIDENED_F16 : WICK_PRODUCT_F32,
                   &(wick_gemm){.rows = gemm->rows,
                                .columns = wick_round_up(gemm->columns, LANES),
                                .a_stride = gemm->a_stride,
                                .depth = gemm->depth,
                                .segments = 1,
                                .partial = gemm->is_first ? NULL : gemm->sums,
                                .c = gemm->sums,
                                .c_stride = PANEL,
                                WICK_GEMM_UNCLAMPED,
                                .prefetch = gemm->prefetch,
                                .prefetch_bytes = gemm->prefetch_bytes},
                   gemm->a, gemm->has_halves && !widens ? gemm->widened : gemm->b);
  if (gemm->is_last) PER_ISA(store_rows)(gemm, 0, gemm->rows, gemm->sums);
}

WICK_INLINE void PER_ISA(fetch_results)(const wick_paired_gemm *gemm, int64_t first, int64_t rows) {
  for (int64_t r = first; r < first + rows; r++) {
    uintptr_t at = (uintptr_t)(gemm->row_terms[r].index * gemm->c_stride) * sizeof(float);
    UNROLL for (int line = 0; line < PANEL / 16; line++, at += 64) {
      PREFETCH((uintptr_t)gemm->c + at);
      if (gemm->addend) PREFETCH((uintptr_t)gemm->addend + at);
    }
  }
}

// Each tile is stored at once, so that its stores drain while the next one is summed.
static void PER_ISA(paired_run)(const wick_paired_gemm *gemm) {
  static void (*const shapes[])(const wick_paired_gemm *, int64_t, float *, uintptr_t,
                                uintptr_t) = {EACH_TILE(LIST_TILE)};
  if (gemm->rows == 0) return;
  int64_t vectors = wick_ceil_div(gemm->columns, LANES);
  bool widens = gemm->has_halves && vectors == VECTORS;  // as it multiplies
  for (int64_t i = 0; gemm->has_halves && !widens && i < gemm->depth * vectors * LANES; i += LANES)
    vf_store(gemm->widened + i, PER_ISA(load_weights)(true, gemm->b, i));
  if (!gemm->is_paired) {
    PER_ISA(run_plain)(gemm, widens);
    return;
  }
  _Alignas(WICK_ALIGNMENT) float last_sums[TILE_ROWS * PANEL];
  int64_t tiles = wick_ceil_div(gemm->rows, TILE_ROWS), height = wick_ceil_div(gemm->rows, tiles);
  int64_t tall_rows = (gemm->rows - tiles * (height - 1)) * height;
  int64_t prefetches = gemm->depth / WICK_PAIRED_STEP * VECTORS,
          step = wick_min(wick_ceil_div(gemm->prefetch_bytes, tiles * prefetches), 64);
  uintptr_t prefetch = gemm->prefetch;
  for (int64_t first = 0; first < gemm->rows; first += height) {
    if (first == tall_rows) height--;
    float *to = gemm->is_last ? last_sums : gemm->sums + first * PANEL;
    if (gemm->is_last) PER_ISA(fetch_results)(gemm, first, height);
    shapes[(widens && first == 0 ? 0 : vectors * 5) + height - 1](gemm, first, to, prefetch,
                                                                  (uintptr_t)step);
    prefetch += (uintptr_t)(prefetches * step);
    if (gemm->is_last) PER_ISA(store_rows)(gemm, first, height, to);
  }
}

static const wick_paired_kernel PER_ISA(paired_kernel) = {
    PER_ISA(scale_panel), PER_ISA(measure_row), PER_ISA(scale_row), PER_ISA(paired_run),
    .cost = REGISTERS == 32 ? 0.76 : 0.85};

#undef TILE
#undef DEFINE_TILE
#undef LIST_TILE
#undef EACH_HEIGHT
#undef EACH_TILE
#undef VECTORS
#undef TILE_ROWS
#undef PANEL
#endif
