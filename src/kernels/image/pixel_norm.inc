// LANES rows go together, with a lane for the statistics of each.

// Lane i becomes the sum of the lanes of vector i.
WICK_NOINLINE static vf PER_ISA(sum_each)(const vf *vectors) {
  vf lanes[LANES];
  UNROLL for (int i = 0; i < LANES; i++) lanes[i] = vectors[i];
  vf_transpose(lanes);
  UNROLL for (int half = LANES / 2; half > 0; half /= 2) {
    UNROLL for (int i = 0; i < half; i++) lanes[i] = vf_add(lanes[i], lanes[i + half]);
  }
  return lanes[0];
}

// For each row, vectors whose lanes add up to the sums of x - center and of its square.
WICK_INLINE void PER_ISA(pixel_sums)(int64_t rows, int64_t count, const float *x,
                                     const float *centers, vf *sums, vf *squares) {
  int64_t whole = (count - 1) / LANES * LANES, last = count - whole;
  for (int64_t r = 0; r < rows; r++, x += count) {
    vf center = vf_set(centers[r]);
    vf sum = vf_first(last, vf_sub(vf_load_part(x + whole, last), center), vf_set(0));
    vf square = vf_mul(sum, sum);
    for (int64_t i = 0; i < whole; i += LANES) {
      vf distance = vf_sub(vf_load(x + i), center);
      sum = vf_add(sum, distance);
      square = vf_fma(distance, distance, square);
    }
    sums[r] = sum;
    if (squares) squares[r] = square;
  }
}

WICK_INLINE void PER_ISA(scale_pixels)(const wick_norm_row *row, int64_t rows, const float *x,
                                       const float *means, const float *scales, float *y) {
  int64_t count = row->count;
  for (int64_t i = 0; i < count; i += LANES) {
    int64_t part = wick_min(count - i, LANES);
    vf gain = row->weight ? vf_load_part(row->weight + i, part) : vf_set(1);
    vf bias = row->bias ? vf_load_part(row->bias + i, part) : vf_set(0);
    for (int64_t r = 0, at = i; r < rows; r++, at += count) {
      vf value = part == LANES ? vf_load(x + at) : vf_load_part(x + at, part);
      value = vf_fma(vf_mul(vf_sub(value, vf_set(means[r])), vf_set(scales[r])), gain, bias);
      if (part == LANES) vf_store(y + at, value);
      if (part < LANES) vf_store_part(y + at, value, part);
    }
  }
}

// The mean is estimated and corrected as in wick_f32_layer_norm.
static void PER_ISA(wick_f32_pixel_norm)(const wick_norm_row *row, int64_t pixels, const float *x,
                                         float *y) {
  int64_t count = row->count;
  vf sums[LANES], squares[LANES], length = vf_set((float)count), zero = vf_set(0);
  float means[LANES] = {0}, scales[LANES];
  for (int i = 0; i < LANES; i++) sums[i] = squares[i] = zero;
  for (int64_t first = 0; first < pixels; first += LANES) {
    int64_t rows = wick_min(pixels - first, LANES);
    const float *from = x + first * count;
    vf correction = zero;
    if (!row->is_rms) {
      for (int64_t r = 0; r < rows; r++) means[r] = isfinite(from[r * count]) ? from[r * count] : 0;
      PER_ISA(pixel_sums)(rows, count, from, means, sums, NULL);
      vf_store(means, vf_add(vf_div(PER_ISA(sum_each)(sums), length), vf_load(means)));
    }
    PER_ISA(pixel_sums)(rows, count, from, means, sums, squares);
    if (!row->is_rms) correction = vf_div(PER_ISA(sum_each)(sums), length);
    vf spread = vf_sub(vf_div(PER_ISA(sum_each)(squares), length), vf_mul(correction, correction));
    vf_store(means, vf_add(vf_load(means), correction));
    vf_store(scales,
             vf_div(vf_set(1), vf_sqrt(vf_add(vf_max(zero, spread), vf_set(row->epsilon)))));
    PER_ISA(scale_pixels)(row, rows, from, means, scales, y + first * count);
  }
}
