// Six points are those of winograd.inc's larger tile. Eight are 0, +-1/2, +-1, +-2 and infinity.

static void PER_ISA(winograd_1d_filters)(int64_t points, int64_t count, const float *const *taps,
                                         float *const *to) {
  // Each pair's point, and the product of its distances to the others.
  static const float pairs[2][3][2] = {
      {{XA, 2 * XA * XA * (XA * XA - XB * XB)}, {XB, 2 * XB * XB * (XB * XB - XA * XA)}},
      {{0.5f, 1.40625f}, {1, -4.5f}, {2, 90}}};
  for (int64_t i = 0; i < points; i++) {
    if (!to[i]) continue;
    if (i == 0 || i == points - 1) {
      memcpy(to[i], taps[i == 0 ? 0 : points - 4], (size_t)count * sizeof(float));
      continue;
    }
    const float *pair = pairs[points == 8][(i - 1) / 2];
    vf point = vf_set(i % 2 ? pair[0] : -pair[0]), distances = vf_set(pair[1]);
    for (int64_t c = 0; c < count; c += LANES) {
      vf sum = vf_set(0);
      for (int64_t t = points - 4; t >= 0; t--)
        sum = vf_fma(sum, point, taps[t] ? vf_load(taps[t] + c) : vf_set(0));
      vf_store(to[i] + c, vf_div(sum, distances));
    }
  }
}

WICK_INLINE void PER_ISA(input_of_eight)(const vf d[8], vf v[8]) {
  // Each pair's point, and the sum and the product of the squares of the two others.
  const float pairs[3][3] = {{0.5f, 5, 4}, {1, 4.25f, 1}, {2, 1.25f, 0.25f}};
  UNROLL for (int i = 0; i < 3; i++) {
    vf sum = vf_set(-pairs[i][1]), product = vf_set(pairs[i][2]);
    vf even = vf_fma(d[2], product, vf_fma(d[4], sum, d[6]));
    vf odd = vf_fma(d[1], product, vf_fma(d[3], sum, d[5]));
    v[2 * i + 1] = vf_fma(odd, vf_set(pairs[i][0]), even);
    v[2 * i + 2] = vf_fma(odd, vf_set(-pairs[i][0]), even);
  }
  v[0] = vf_fma(vf_sub(d[4], d[2]), vf_set(5.25f), vf_sub(d[0], d[6]));
  v[7] = vf_fma(vf_sub(d[3], d[5]), vf_set(5.25f), vf_sub(d[7], d[1]));
}

WICK_INLINE void PER_ISA(output_of_eight)(const vf m[8], vf y[4]) {
  vf even[3], odd[3];
  UNROLL for (int i = 0; i < 3; i++) {
    even[i] = vf_add(m[2 * i + 1], m[2 * i + 2]);
    odd[i] = vf_sub(m[2 * i + 1], m[2 * i + 2]);
  }
  y[0] = vf_add(vf_add(m[0], even[0]), vf_add(even[1], even[2]));
  y[1] = vf_fma(odd[0], vf_set(0.5f), vf_fma(odd[2], vf_set(2), odd[1]));
  y[2] = vf_fma(even[0], vf_set(0.25f), vf_fma(even[2], vf_set(4), even[1]));
  y[3] = vf_add(vf_fma(odd[0], vf_set(0.125f), vf_fma(odd[2], vf_set(8), odd[1])), m[7]);
}

WICK_INLINE void PER_ISA(load_line)(wick_dtype dtype, int points, const void *const *pixels,
                                    int64_t c, int64_t lanes, vf *d) {
  if (dtype == WICK_FLOAT32) {
    UNROLL for (int i = 0; i < points; i++) d[i] = PER_ISA(load_lanes)(pixels[i], c, lanes);
  } else if (lanes < LANES && LANES < 16) {  // where a part of a vector of halves takes a loop
    float wide[8 * LANES];
    for (int i = 0; i < points; i++)
      vf_store(wide + i * LANES, PER_ISA(load_typed)(dtype, pixels[i], c, lanes));
    UNROLL for (int i = 0; i < points; i++) d[i] = vf_load(wide + i * LANES);
  } else if (dtype == WICK_FLOAT16) {
    UNROLL for (int i = 0; i < points; i++) d[i] =
        PER_ISA(load_typed)(WICK_FLOAT16, pixels[i], c, lanes);
  } else {
    UNROLL for (int i = 0; i < points; i++) d[i] =
        PER_ISA(load_typed)(WICK_BFLOAT16, pixels[i], c, lanes);
  }
}

// Adds a piece's magnitudes to the windows' sums, and its squares to theirs.
WICK_INLINE void PER_ISA(input_piece)(int points, const wick_winograd_lines *lines, int64_t piece,
                                      bool transforms, float *to, int64_t stride, vf *windows,
                                      vf *squares) {
  const wick_activation *activation = lines->activation;
  const float *weights = lines->weights;
  int64_t channels = lines->channels;
  wick_dtype dtype = lines->dtype;
  vf sums[8], kept[8];
  UNROLL for (int i = 0; i < points; i++) sums[i] = vf_set(0);
  for (int64_t tap = 0; tap < lines->cross_taps; tap++, to += channels) {
    const void *pixels[8];
    UNROLL for (int i = 0; i < points; i++) {
      int64_t at = lines->along[piece][i] + lines->across[tap];
      pixels[i] = at < 0 ? lines->zeros : lines->image + at;
    }
    for (int64_t c = 0; c < channels; c += LANES) {
      KEEP_TURNS_APART(activation);
      KEEP_TURNS_APART(transforms);
      vf d[8], v[8], for_sums, for_squares, own = vf_set(0);
      KEEP_TURNS_APART(dtype);
      if (channels - c >= LANES) {
        PER_ISA(load_line)(dtype, points, pixels, c, LANES, d);
        for_sums = vf_load(weights + c), for_squares = vf_load(weights + channels + c);
      } else {
        PER_ISA(load_line)(dtype, points, pixels, c, channels - c, d);
        for_sums = vf_load_part(weights + c, channels - c);
        for_squares = vf_load_part(weights + channels + c, channels - c);
      }
      if (activation) {
        UNROLL for (int i = 0; i < points; i++) d[i] = PER_ISA(clamp_or_leak)(activation, d[i]);
      }
      UNROLL for (int i = 0; i < points; i++) {
        sums[i] = vf_fma(vf_abs(d[i]), for_sums, sums[i]);
        own = vf_fma(d[i], d[i], own);
        v[i] = d[i];
      }
      *squares = vf_fma(own, vf_mul(for_squares, for_squares), *squares);
      if (transforms && points == 6) PER_ISA(input_line)(4, d, v);
      if (transforms && points == 8) PER_ISA(input_of_eight)(d, v);
      UNROLL for (int i = 0; i < points; i++) vf_store(to + c + i * stride, v[i]);
    }
  }
  UNROLL for (int i = 0; i < points; i++) kept[i] = sums[i];
  const wick_filter_piece *own = &lines->pieces[piece];
  for (int64_t t = own->lead; t < own->lead + own->taps; t++) {
    KEEP_TURNS_APART(t);
    UNROLL for (int i = 0; i < WICK_1D_OUTPUTS; i++) windows[i] = vf_add(windows[i], kept[t + i]);
  }
}

static bool PER_ISA(winograd_1d_input)(const wick_winograd_lines *lines, bool transforms, float *to,
                                       int64_t stride) {
  int64_t words = lines->cross_taps * lines->channels, depth = lines->piece_count * words;
  vf squares = vf_set(0), windows[WICK_1D_OUTPUTS] = {squares, squares, squares, squares};
  for (int64_t i = 0; i < lines->piece_count; i++) {
    if (lines->points == 6) {
      PER_ISA(input_piece)(6, lines, i, transforms, to + i * words, stride, windows, &squares);
    } else {
      PER_ISA(input_piece)(8, lines, i, transforms, to + i * words, stride, windows, &squares);
    }
  }
  float square = vf_sum(squares);
  if (!(square <= FLT_MAX)) return false;
  if (square < SMALLEST_SQUARE) {
    vf largest = vf_set(0);
    for (int64_t i = 0; i < lines->points; i++) {
      for (int64_t c = 0; c < depth; c += LANES) {
        vf point = vf_load_part(to + i * stride + c, wick_min(depth - c, LANES));
        largest = vf_max(vf_abs(point), largest);
      }
    }
    return vf_largest(largest) == 0;
  }
  float needed = lines->margin * sqrtf(square);
  vf least = vf_min(vf_min(windows[0], windows[1]), vf_min(windows[2], windows[3]));
  if (vf_sum(least) >= needed) return true;
  bool all_pass = true;
  UNROLL for (int i = 0; i < WICK_1D_OUTPUTS; i++) all_pass &=
      i >= lines->outputs || vf_sum(windows[i]) >= needed;
  return all_pass;
}

static void PER_ISA(winograd_1d_output)(const wick_winograd_tile *tile) {
  const wick_winograd_tile own = *tile;  // which no store can change
  for (int64_t c = 0; c < own.channels; c += LANES) {
    int64_t points = own.size, lanes = wick_min(own.channels - c, LANES);
    KEEP_TURNS_APART(points);
    vf m[8], y[4], bias = vf_load(own.bias + c);
    UNROLL for (int i = 0; i < 6; i++) m[i] = vf_load(own.products + i * own.point_stride + c);
    if (points == 6) {
      PER_ISA(output_line)(4, m, y);
    } else {
      UNROLL for (int i = 6; i < 8; i++) m[i] = vf_load(own.products + i * own.point_stride + c);
      PER_ISA(output_of_eight)(m, y);
    }
    if (PER_ISA(is_plain_tile)(&own) && own.columns == WICK_1D_OUTPUTS && lanes == LANES) {
      UNROLL for (int i = 0; i < WICK_1D_OUTPUTS; i++) PER_ISA(store_lanes)(
          WICK_FLOAT32, &own, vf_add(y[i], bias), i * own.pixel_stride + c, LANES);
    } else {
      _Alignas(WICK_ALIGNMENT) float sums[WICK_1D_OUTPUTS * LANES];
      UNROLL for (int i = 0; i < WICK_1D_OUTPUTS; i++) vf_store(sums + i * LANES, y[i]);
      PER_ISA(store_vector)(tile, c, sums, 0, LANES);
    }
  }
}

static const wick_winograd_1d_kernel PER_ISA(winograd_1d_kernel) = {
    PER_ISA(winograd_1d_filters), PER_ISA(winograd_1d_input), PER_ISA(winograd_1d_output)};
