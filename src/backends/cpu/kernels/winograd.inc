// Each transform is a function of one line, applied to the columns and then to the rows.

// The filter's polynomial at +p and -p, over the product of the distances to the other points.
WICK_INLINE void PER_ISA(filter_pair)(const vf g[3], float p, float distances, vf *plus,
                                      vf *minus) {
  vf even = vf_fma(g[2], vf_set(p * p), g[0]), factor = vf_set(1 / distances);
  *plus = vf_mul(vf_fma(g[1], vf_set(p), even), factor);
  *minus = vf_mul(vf_fma(g[1], vf_set(-p), even), factor);
}

WICK_INLINE void PER_ISA(filter_line)(int size, const vf g[3], vf u[6]) {
  u[0] = g[0];
  u[size + 1] = g[2];
  if (size == 2) {
    PER_ISA(filter_pair)(g, 1, 2, &u[1], &u[2]);
    return;
  }
  PER_ISA(filter_pair)(g, XA, 2 * XA * XA * (XA * XA - XB * XB), &u[1], &u[2]);
  PER_ISA(filter_pair)(g, XB, 2 * XB * XB * (XB * XB - XA * XA), &u[3], &u[4]);
}

WICK_INLINE void PER_ISA(input_line)(int size, const vf d[6], vf v[6]) {
  if (size == 2) {
    v[0] = vf_sub(d[0], d[2]);
    v[1] = vf_add(d[2], d[1]);
    v[2] = vf_sub(d[2], d[1]);
    v[3] = vf_sub(d[3], d[1]);
    return;
  }
  vf product = vf_set(XA * XA * XB * XB), sum = vf_set(-(XA * XA + XB * XB));
  vf even_a = vf_fma(d[2], vf_set(-XB * XB), d[4]), odd_a = vf_fma(d[1], vf_set(-XB * XB), d[3]);
  vf even_b = vf_fma(d[2], vf_set(-XA * XA), d[4]), odd_b = vf_fma(d[1], vf_set(-XA * XA), d[3]);
  v[0] = vf_fma(d[0], product, vf_fma(d[2], sum, d[4]));
  v[1] = vf_fma(odd_a, vf_set(XA), even_a);
  v[2] = vf_fma(odd_a, vf_set(-XA), even_a);
  v[3] = vf_fma(odd_b, vf_set(XB), even_b);
  v[4] = vf_fma(odd_b, vf_set(-XB), even_b);
  v[5] = vf_fma(d[1], product, vf_fma(d[3], sum, d[5]));
}

WICK_INLINE void PER_ISA(output_line)(int size, const vf m[6], vf y[4]) {
  vf even_a = vf_add(m[1], m[2]), odd_a = vf_sub(m[1], m[2]);
  if (size == 2) {
    y[0] = vf_add(m[0], even_a);
    y[1] = vf_add(odd_a, m[3]);
    return;
  }
  vf even_b = vf_add(m[3], m[4]), odd_b = vf_sub(m[3], m[4]);
  y[0] = vf_add(vf_fma(m[0], vf_set(1 / (XA * XA * XB * XB)), even_a), even_b);
  y[1] = vf_fma(odd_a, vf_set(XA), vf_mul(odd_b, vf_set(XB)));
  y[2] = vf_fma(even_a, vf_set(XA * XA), vf_mul(even_b, vf_set(XB * XB)));
  y[3] = vf_fma(odd_a, vf_set(XA * XA * XA), vf_fma(odd_b, vf_set(XB * XB * XB), m[5]));
}

WICK_INLINE void PER_ISA(filter_tile)(int size, float *filter, int64_t stride) {
  vf taps[3][3], half[6][3], line[6];  // the first by columns
  UNROLL for (int i = 0; i < 9; i++) taps[i % 3][i / 3] = vf_load(filter + i * stride);
  UNROLL for (int i = 0; i < 9; i++) {
    int place = wick_winograd_tap_place(size, i);
    if (place < WICK_WINOGRAD_KEPT_TAPS) vf_store(filter + place * stride, taps[i % 3][i / 3]);
  }
  UNROLL for (int x = 0; x < 3; x++) {
    PER_ISA(filter_line)(size, taps[x], line);
    UNROLL for (int y = 0; y < size + 2; y++) half[y][x] = line[y];
  }
  float *points = filter + WICK_WINOGRAD_KEPT_TAPS * stride;
  UNROLL for (int y = 0; y < size + 2; y++) {
    PER_ISA(filter_line)(size, half[y], line);
    UNROLL for (int x = 0; x < size + 2; x++, points += stride) vf_store(points, line[x]);
  }
}

static void PER_ISA(winograd_filters)(int64_t size, int64_t count, float *filters) {
  for (int64_t c = 0; c < count; c += LANES) {
    if (size == 2) PER_ISA(filter_tile)(2, filters + c, count);
    if (size == 4) PER_ISA(filter_tile)(4, filters + c, count);
  }
}

// The first and the last row of points are made of one row of taps.
WICK_INLINE void PER_ISA(filter_row_of)(wick_dtype dtype, int64_t size, int64_t row,
                                        wick_winograd_taps taps, float *points, int64_t stride) {
  bool is_outer = row == 0 || row == size + 1;
  int64_t pair = size == 2 ? 0 : (row + 1) / 2;
  const float pairs[3][2] = {
      {1, 2}, {XA, 2 * XA * XA * (XA * XA - XB * XB)}, {XB, 2 * XB * XB * (XB * XB - XA * XA)}};
  float p = is_outer ? 0 : pairs[pair][0] * (row % 2 ? 1.0f : -1.0f);
  vf point = vf_set(p), factor = vf_set(is_outer ? 1 : 1 / pairs[pair][1]);
  const uint16_t *first = (const uint16_t *)taps.data + (row == size + 1 ? 6 * taps.count : 0);
  for (int64_t c = 0; c < taps.count; c += LANES) {
    KEEP_TURNS_APART(is_outer);
    KEEP_TURNS_APART(size);
    vf g[3], u[6];
    UNROLL for (int x = 0; x < 3; x++) {
      const uint16_t *tap = first + x * taps.count + c;
      g[x] = vf_load_half(dtype, tap);
      if (is_outer) continue;
      vf rest = vf_fma(vf_load_half(dtype, tap + 6 * taps.count), point,
                       vf_load_half(dtype, tap + 3 * taps.count));
      g[x] = vf_mul(vf_fma(rest, point, g[x]), factor);
    }
    if (size == 2) {
      PER_ISA(filter_line)(2, g, u);
    } else {
      PER_ISA(filter_line)(4, g, u);
      UNROLL for (int x = 4; x < 6; x++) vf_store(points + x * stride + c, u[x]);
    }
    UNROLL for (int x = 0; x < 4; x++) vf_store(points + x * stride + c, u[x]);
  }
}

static void PER_ISA(winograd_filter_row)(int64_t size, int64_t row, const wick_winograd_taps *taps,
                                         float *points, int64_t stride) {
  if (taps->dtype == WICK_FLOAT16)
    PER_ISA(filter_row_of)(WICK_FLOAT16, size, row, *taps, points, stride);
  if (taps->dtype == WICK_BFLOAT16)
    PER_ISA(filter_row_of)(WICK_BFLOAT16, size, row, *taps, points, stride);
}

WICK_INLINE vf PER_ISA(load_lanes)(const void *floats, int64_t first, int64_t lanes) {
  const float *at = (const float *)floats + first;
  return lanes == LANES ? vf_load(at) : vf_load_part(at, lanes);
}

WICK_INLINE vf PER_ISA(load_typed)(wick_dtype dtype, const void *x, int64_t first, int64_t lanes) {
  if (dtype == WICK_FLOAT32) return PER_ISA(load_lanes)(x, first, lanes);
  const uint16_t *at = (const uint16_t *)x + first;
  return lanes == LANES ? vf_load_half(dtype, at) : vf_load_half_part(dtype, at, lanes);
}

WICK_INLINE void PER_ISA(input_tile)(int size, int64_t c, int64_t lanes, const void *const *pixels,
                                     float *points, int64_t stride) {
  vf half[6][6], line[6];
  UNROLL for (int x = 0; x < size + 2; x++) {
    vf column[6];
    UNROLL for (int y = 0; y < size + 2; y++) column[y] =
        PER_ISA(load_lanes)(pixels[y * (size + 2) + x], c, lanes);
    PER_ISA(input_line)(size, column, line);
    UNROLL for (int y = 0; y < size + 2; y++) half[y][x] = line[y];
  }
  UNROLL for (int y = 0; y < size + 2; y++) {
    PER_ISA(input_line)(size, half[y], line);
    UNROLL for (int x = 0; x < size + 2; x++, points += stride) vf_store(points, line[x]);
  }
}

WICK_INLINE void PER_ISA(input_channels)(int size, int64_t channels, const void *const *pixels,
                                         float *points, int64_t stride) {
  int64_t c = 0;
  for (; channels - c >= LANES; c += LANES)
    PER_ISA(input_tile)(size, c, LANES, pixels, points + c, stride);
  if (c < channels) PER_ISA(input_tile)(size, c, channels - c, pixels, points + c, stride);
}

static void PER_ISA(winograd_input)(const wick_winograd_patch *patch, float *points,
                                    int64_t stride) {
  if (patch->size == 2) PER_ISA(input_channels)(2, patch->channels, patch->pixels, points, stride);
  if (patch->size == 4) PER_ISA(input_channels)(4, patch->channels, patch->pixels, points, stride);
}

WICK_INLINE vf PER_ISA(clamp_or_leak)(const wick_activation *activation, vf x) {
  x = vf_clamp(x, vf_set(activation->min), vf_set(activation->max));
  if (activation->function != WICK_UNARY_LEAKY_RELU) return x;
  return vf_if_less(vf_set(0), x, x, vf_mul(x, vf_set(activation->slope)));
}

WICK_INLINE void PER_ISA(gather_lanes)(wick_dtype dtype, const wick_winograd_patch *patch,
                                       const wick_activation *activation, int64_t c, int64_t lanes,
                                       float *to, int64_t stride) {
  const void *const *pixel = patch->pixels;
  int64_t count = (patch->size + 2) * (patch->size + 2);
  if (!activation) {
    for (int64_t i = 0; i < count; i++, to += stride)
      vf_store(to, PER_ISA(load_typed)(dtype, pixel[i], c, lanes));
    return;
  }
  const wick_activation own = *activation;  // which no store can change
  for (int64_t i = 0; i < count; i++, to += stride)
    vf_store(to, PER_ISA(clamp_or_leak)(&own, PER_ISA(load_typed)(dtype, pixel[i], c, lanes)));
}

WICK_INLINE void PER_ISA(gather_of)(wick_dtype dtype, const wick_winograd_patch *patch,
                                    const wick_activation *activation, float *pixels,
                                    int64_t stride) {
  int64_t c = 0, channels = patch->channels;
  for (; channels - c >= LANES; c += LANES)
    PER_ISA(gather_lanes)(dtype, patch, activation, c, LANES, pixels + c, stride);
  if (LANES > 1 && c < channels)
    PER_ISA(gather_lanes)(dtype, patch, activation, c, channels - c, pixels + c, stride);
}

static void PER_ISA(winograd_gather)(const wick_winograd_patch *patch,
                                     const wick_activation *activation, float *pixels,
                                     int64_t stride) {
  wick_dtype dtype = patch->dtype;
  if (dtype == WICK_FLOAT32) PER_ISA(gather_of)(WICK_FLOAT32, patch, activation, pixels, stride);
  if (dtype == WICK_FLOAT16) PER_ISA(gather_of)(WICK_FLOAT16, patch, activation, pixels, stride);
  if (dtype == WICK_BFLOAT16) PER_ISA(gather_of)(WICK_BFLOAT16, patch, activation, pixels, stride);
}

WICK_INLINE void PER_ISA(store_lanes)(wick_dtype dtype, const wick_winograd_tile *tile, vf y,
                                      int64_t at, int64_t lanes) {
  if (tile->residual) y = vf_add(y, PER_ISA(load_typed)(dtype, tile->residual, at, lanes));
  y = vf_clamp(y, vf_set(tile->min), vf_set(tile->max));
  if (dtype == WICK_FLOAT32) {
    if (lanes == LANES) vf_store((float *)tile->output + at, y);
    if (lanes != LANES) vf_store_part((float *)tile->output + at, y, lanes);
  } else {
    if (lanes == LANES) vf_store_half(dtype, (uint16_t *)tile->output + at, y);
    if (lanes != LANES) vf_store_half_part(dtype, (uint16_t *)tile->output + at, y, lanes);
  }
}

WICK_INLINE void PER_ISA(store_vector_of)(wick_dtype dtype, wick_winograd_tile tile, int64_t c,
                                          const float *sums, int64_t row_stride, int64_t stride) {
  vf bias = vf_load(tile.bias + c), scale = tile.scale ? vf_load(tile.scale + c) : vf_set(1);
  int64_t lanes = wick_min(tile.channels - c, LANES);
  for (int64_t y = 0; y < tile.rows; y++, sums += row_stride) {
    for (int64_t x = 0, at = y * tile.row_stride + c; x < tile.columns;
         x++, at += tile.pixel_stride) {
      KEEP_TURNS_APART(at);
      KEEP_TURNS_APART(tile.residual);
      PER_ISA(store_lanes)
      (dtype, &tile, vf_fma(vf_load(sums + x * stride), scale, bias), at, lanes);
    }
  }
}

// The vector of channels from `c`, of each of the tile's outputs.
WICK_NOINLINE static void PER_ISA(store_vector)(const wick_winograd_tile *tile, int64_t c,
                                                const float *sums, int64_t row_stride,
                                                int64_t stride) {
  if (tile->dtype == WICK_FLOAT32) {
    PER_ISA(store_vector_of)(WICK_FLOAT32, *tile, c, sums, row_stride, stride);
  } else if (tile->dtype == WICK_FLOAT16) {
    PER_ISA(store_vector_of)(WICK_FLOAT16, *tile, c, sums, row_stride, stride);
  } else {
    PER_ISA(store_vector_of)(WICK_BFLOAT16, *tile, c, sums, row_stride, stride);
  }
}

static bool PER_ISA(is_plain_tile)(const wick_winograd_tile *tile) {
  return tile->dtype == WICK_FLOAT32 && !tile->scale;
}

static void PER_ISA(winograd_store)(const wick_winograd_tile *tile, const float *sums,
                                    int64_t stride) {
  for (int64_t c = 0; c < tile->channels; c += LANES)
    PER_ISA(store_vector)(tile, c, sums + c, tile->columns * stride, stride);
}

// Only whole vectors of whole, plain tiles are stored from the registers.
WICK_INLINE void PER_ISA(output_channels)(int size, const wick_winograd_tile *tile) {
  const wick_winograd_tile own = *tile;  // which no store can change
  bool is_whole = own.rows == size && own.columns == size && PER_ISA(is_plain_tile)(tile);
  for (int64_t c = 0; c < own.channels; c += LANES) {
    vf half[4][6], outputs[4][4];
    const float *products = own.products + c;
    UNROLL for (int x = 0; x < size + 2; x++, products += own.point_stride) {
      OPAQUE(products);
      vf column[6], line[4];
      UNROLL for (int y = 0; y < size + 2; y++) column[y] =
          vf_load(products + y * (size + 2) * own.point_stride);
      PER_ISA(output_line)(size, column, line);
      UNROLL for (int y = 0; y < size; y++) half[y][x] = line[y];
    }
    UNROLL for (int y = 0; y < size; y++) PER_ISA(output_line)(size, half[y], outputs[y]);
    if (is_whole && own.channels - c >= LANES) {
      vf bias = vf_load(own.bias + c);
      UNROLL for (int i = 0; i < size * size; i++) {
        int64_t at = i / size * own.row_stride + i % size * own.pixel_stride + c;
        PER_ISA(store_lanes)
        (WICK_FLOAT32, &own, vf_add(outputs[i / size][i % size], bias), at, LANES);
      }
    } else {
      _Alignas(WICK_ALIGNMENT) float sums[4 * 4 * LANES];
      UNROLL for (int i = 0; i < size * size; i++)
          vf_store(sums + i * LANES, outputs[i / size][i % size]);
      PER_ISA(store_vector)(tile, c, sums, size * LANES, LANES);
    }
  }
}

static void PER_ISA(winograd_output)(const wick_winograd_tile *tile) {
  if (tile->size == 2) PER_ISA(output_channels)(2, tile);
  if (tile->size == 4) PER_ISA(output_channels)(4, tile);
}

// Adds a vector of channels to the sums of a row's pixels, and to the squares.
WICK_INLINE void PER_ISA(measure_lanes)(int size, const void *const *row, const float *weights,
                                        int64_t channels, int64_t c, int64_t lanes, vf sums[6],
                                        vf *squares) {
  vf for_sums = PER_ISA(load_lanes)(weights, c, lanes), own = vf_set(0);
  vf for_squares = PER_ISA(load_lanes)(weights, channels + c, lanes);
  UNROLL for (int x = 0; x < size + 2; x++) {
    vf element = vf_abs(PER_ISA(load_lanes)(row[x], c, lanes));
    sums[x] = vf_fma(element, for_sums, sums[x]);
    own = vf_fma(element, element, own);
  }
  *squares = vf_fma(own, vf_mul(for_squares, for_squares), *squares);
}

static bool PER_ISA(is_all_zero)(const wick_winograd_patch *patch) {
  vf largest = vf_set(0);
  for (int64_t c = 0; c < patch->channels; c += LANES) {
    int64_t lanes = wick_min(patch->channels - c, LANES);
    for (int64_t i = 0; i < (patch->size + 2) * (patch->size + 2); i++)
      largest = vf_max(vf_abs(PER_ISA(load_lanes)(patch->pixels[i], c, lanes)), largest);
  }
  return vf_largest(largest) == 0;
}

// Sums stay in their lanes until the end, where those of the lanes' least windows mostly suffice.
WICK_INLINE bool PER_ISA(patch_is_even)(int size, const wick_winograd_patch *patch,
                                        const float *weights, float margin) {
  int64_t channels = patch->channels;
  vf squares = vf_set(0), triples[6][4], windows[4][4];
  for (int y = 0; y < size + 2; y++) {
    const void *const *row = patch->pixels + (ptrdiff_t)y * (size + 2);
    vf sums[6];
    UNROLL for (int x = 0; x < size + 2; x++) sums[x] = vf_set(0);
    int64_t c = 0;
    for (; channels - c >= LANES; c += LANES)
      PER_ISA(measure_lanes)(size, row, weights, channels, c, LANES, sums, &squares);
    if (c < channels)
      PER_ISA(measure_lanes)(size, row, weights, channels, c, channels - c, sums, &squares);
    UNROLL for (int x = 0; x < size; x += 2) {
      vf shared = vf_add(sums[x + 1], sums[x + 2]);
      triples[y][x] = vf_add(sums[x], shared);
      triples[y][x + 1] = vf_add(shared, sums[x + 3]);
    }
  }
  float square = vf_sum(squares);
  if (!(square <= FLT_MAX)) return false;
  if (square < SMALLEST_SQUARE) return PER_ISA(is_all_zero)(patch);
  float needed = margin * sqrtf(square);
  vf least = vf_set(INFINITY);
  UNROLL for (int x = 0; x < size; x++) {
    UNROLL for (int y = 0; y < size; y += 2) {
      vf shared = vf_add(triples[y + 1][x], triples[y + 2][x]);
      windows[y][x] = vf_add(triples[y][x], shared);
      windows[y + 1][x] = vf_add(shared, triples[y + 3][x]);
      least = vf_min(vf_min(windows[y][x], windows[y + 1][x]), least);
    }
  }
  if (vf_sum(least) >= needed) return true;
  bool all_pass = true;
  for (int64_t y = 0; y < patch->rows; y++) {
    for (int64_t x = 0; x < patch->columns; x++) all_pass &= vf_sum(windows[y][x]) >= needed;
  }
  return all_pass;
}

static bool PER_ISA(winograd_is_even)(const wick_winograd_patch *patch, const float *weights,
                                      float margin) {
  return patch->size == 2 ? PER_ISA(patch_is_even)(2, patch, weights, margin)
                          : PER_ISA(patch_is_even)(4, patch, weights, margin);
}

static const wick_winograd_kernel PER_ISA(winograd_kernel) = {
    PER_ISA(winograd_filters), PER_ISA(winograd_filter_row), PER_ISA(winograd_gather),
    PER_ISA(winograd_input),   PER_ISA(winograd_output),     PER_ISA(winograd_store),
    PER_ISA(winograd_is_even)};
