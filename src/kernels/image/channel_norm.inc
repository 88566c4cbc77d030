WICK_INLINE void PER_ISA(add_moments)(int rows, int64_t width, const float *restrict x,
                                      const double *restrict origins, double *restrict sums,
                                      double *restrict squares) {
  for (int64_t i = 0; i < width; i++) {
    double sum = x[i] - origins[i], square = sum * sum;
    UNROLL for (int row = 1; row < rows; row++) {
      double distance = x[row * width + i] - origins[i];
      sum += distance;
      square += distance * distance;
    }
    sums[i] += sum;
    squares[i] += square;
  }
}

static void PER_ISA(wick_f32_column_moments)(int64_t count, int64_t width, const float *x,
                                             const double *origins, double *sums, double *squares) {
  int64_t i = 0;
  for (; count - i >= 4 * width; i += 4 * width)
    PER_ISA(add_moments)(4, width, x + i, origins, sums, squares);
  for (; i < count; i += width)
    PER_ISA(add_moments)(1, wick_min(count - i, width), x + i, origins, sums, squares);
}

static void PER_ISA(wick_f32_column_scale)(int64_t count, int64_t width, const float *x,
                                           const float *terms, float *y) {
  const float *scales = terms + width, *shifts = scales + width;
  for (int64_t row = 0; row < count; row += width) {
    int64_t columns = wick_min(count - row, width), i = 0;
    for (; columns - i >= LANES; i += LANES) {
      vf centered = vf_sub(vf_load(x + row + i), vf_load(terms + i));
      vf_store(y + row + i, vf_fma(centered, vf_load(scales + i), vf_load(shifts + i)));
    }
    int64_t tail = columns - i;
    if (tail == 0) continue;
    vf centered = vf_sub(vf_load_part(x + row + i, tail), vf_load_part(terms + i, tail));
    vf last = vf_fma(centered, vf_load_part(scales + i, tail), vf_load_part(shifts + i, tail));
    vf_store_part(y + row + i, last, tail);
  }
}
