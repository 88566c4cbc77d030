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
  PER_ISA(filter_pair)(g, A, 2 * A * A * (A * A - B * B), &u[1], &u[2]);
  PER_ISA(filter_pair)(g, B, 2 * B * B * (B * B - A * A), &u[3], &u[4]);
}

WICK_INLINE void PER_ISA(input_line)(int size, const vf d[6], vf v[6]) {
  if (size == 2) {
    v[0] = vf_sub(d[0], d[2]);
    v[1] = vf_add(d[2], d[1]);
    v[2] = vf_sub(d[2], d[1]);
    v[3] = vf_sub(d[3], d[1]);
    return;
  }
  vf product = vf_set(A * A * B * B), sum = vf_set(-(A * A + B * B));
  vf even_a = vf_fma(d[2], vf_set(-B * B), d[4]), odd_a = vf_fma(d[1], vf_set(-B * B), d[3]);
  vf even_b = vf_fma(d[2], vf_set(-A * A), d[4]), odd_b = vf_fma(d[1], vf_set(-A * A), d[3]);
  v[0] = vf_fma(d[0], product, vf_fma(d[2], sum, d[4]));
  v[1] = vf_fma(odd_a, vf_set(A), even_a);
  v[2] = vf_fma(odd_a, vf_set(-A), even_a);
  v[3] = vf_fma(odd_b, vf_set(B), even_b);
  v[4] = vf_fma(odd_b, vf_set(-B), even_b);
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
  y[0] = vf_add(vf_fma(m[0], vf_set(1 / (A * A * B * B)), even_a), even_b);
  y[1] = vf_fma(odd_a, vf_set(A), vf_mul(odd_b, vf_set(B)));
  y[2] = vf_fma(even_a, vf_set(A * A), vf_mul(even_b, vf_set(B * B)));
  y[3] = vf_fma(odd_a, vf_set(A * A * A), vf_fma(odd_b, vf_set(B * B * B), m[5]));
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

WICK_INLINE void PER_ISA(input_tile)(int size, int64_t c, int64_t lanes, const void *const *pixels,
                                     float *points, int64_t stride) {
  vf half[6][6], line[6];
  UNROLL for (int x = 0; x < size + 2; x++) {
    vf column[6];
    UNROLL for (int y = 0; y < size + 2; y++) {
      const float *at = (const float *)pixels[y * (size + 2) + x] + c;
      column[y] = lanes == LANES ? vf_load(at) : vf_load_part(at, lanes);
    }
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

static void PER_ISA(winograd_input)(int64_t size, int64_t channels, const void *const *pixels,
                                    float *points, int64_t stride) {
  if (size == 2) PER_ISA(input_channels)(2, channels, pixels, points, stride);
  if (size == 4) PER_ISA(input_channels)(4, channels, pixels, points, stride);
}

WICK_INLINE void PER_ISA(output_tile)(int size, const wick_winograd_tile *tile, int64_t c,
                                      int64_t lanes) {
  vf half[4][6], outputs[4][4];
  UNROLL for (int x = 0; x < size + 2; x++) {
    vf column[6], line[4];
    UNROLL for (int y = 0; y < size + 2; y++) column[y] =
        vf_load(tile->products + (y * (size + 2) + x) * tile->point_stride + c);
    PER_ISA(output_line)(size, column, line);
    UNROLL for (int y = 0; y < size; y++) half[y][x] = line[y];
  }
  UNROLL for (int y = 0; y < size; y++) PER_ISA(output_line)(size, half[y], outputs[y]);

  vf bias = vf_load(tile->bias + c), min = vf_set(tile->min), max = vf_set(tile->max);
  int64_t rows = tile->rows, columns = tile->columns, row_stride = tile->row_stride,
          pixel_stride = tile->pixel_stride;
  const float *residual = tile->residual;
  float *output = tile->output;
  UNROLL for (int i = 0; i < size * size; i++) {
    if (i / size >= rows || i % size >= columns) continue;
    int64_t at = i / size * row_stride + i % size * pixel_stride + c;
    vf y = vf_add(outputs[i / size][i % size], bias);
    if (residual)
      y = vf_add(y, lanes == LANES ? vf_load(residual + at) : vf_load_part(residual + at, lanes));
    if (lanes == LANES) vf_store(output + at, vf_clamp(y, min, max));
    if (lanes != LANES) vf_store_part(output + at, vf_clamp(y, min, max), lanes);
  }
}

WICK_INLINE void PER_ISA(output_channels)(int size, const wick_winograd_tile *tile) {
  int64_t c = 0;
  for (; tile->channels - c >= LANES; c += LANES) PER_ISA(output_tile)(size, tile, c, LANES);
  if (c < tile->channels) PER_ISA(output_tile)(size, tile, c, tile->channels - c);
}

static void PER_ISA(winograd_output)(const wick_winograd_tile *tile) {
  if (tile->size == 2) PER_ISA(output_channels)(2, tile);
  if (tile->size == 4) PER_ISA(output_channels)(4, tile);
}

typedef struct PER_ISA(pixel_totals) {
  vf sum, squares, largest;
} PER_ISA(pixel_totals);

WICK_INLINE void PER_ISA(measure_lanes)(vf x, vf for_sum, vf for_squares,
                                        PER_ISA(pixel_totals) * totals) {
  vf size = vf_abs(x), weighted = vf_mul(size, for_squares);
  totals->sum = vf_fma(size, for_sum, totals->sum);
  totals->squares = vf_fma(weighted, weighted, totals->squares);
  totals->largest = vf_max(size, totals->largest);
}

static void PER_ISA(winograd_measure)(int64_t pixels, int64_t channels, const float *x,
                                      const float *weights, wick_pixel_magnitude *magnitudes) {
  const float smallest_square = 0x1p-100f;  // below which underflow may have hidden a value
  int64_t tail = channels % LANES, whole = channels - tail;
  for (int64_t i = 0; i < pixels; i++, x += channels) {
    PER_ISA(pixel_totals) totals = {vf_set(0), vf_set(0), vf_set(0)};
    for (int64_t c = 0; c < whole; c += LANES) {
      PER_ISA(measure_lanes)
      (vf_load(x + c), vf_load(weights + c), vf_load(weights + channels + c), &totals);
    }
    if (tail) {
      PER_ISA(measure_lanes)
      (vf_load_part(x + whole, tail), vf_load_part(weights + whole, tail),
       vf_load_part(weights + channels + whole, tail), &totals);
    }
    float squares = vf_sum(totals.squares);
    if (squares < smallest_square && vf_largest(totals.largest) > 0) squares = smallest_square;
    magnitudes[i] = (wick_pixel_magnitude){vf_sum(totals.sum), squares};
  }
}

static const wick_winograd_kernel PER_ISA(winograd_kernel) = {
    PER_ISA(winograd_filters), PER_ISA(winograd_input), PER_ISA(winograd_output),
    PER_ISA(winograd_measure)};
