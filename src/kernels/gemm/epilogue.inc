// Down a strip of whole vectors, or of `lanes` lanes of one, whose scales and biases stay in
// registers.
WICK_INLINE void PER_ISA(epilogue_strip)(const wick_requantize *job, wick_dtype half, bool narrows,
                                         int64_t column, int vectors, int64_t lanes) {
  bool is_whole = lanes == LANES, adds_halves = job->addend.data && job->addend.dtype == half,
       adds_floats = job->addend.data && !adds_halves;
  int64_t x_stride = job->x.stride, y_stride = job->y.stride, addend_stride = job->addend.stride;
  const float *x = job->x.data;
  const void *addend = job->addend.data;
  void *y = job->y.data;
  vf scales[2], biases[2], min = vf_set(job->params.min), max = vf_set(job->params.max);
  UNROLL for (int i = 0; i < vectors; i++) {
    scales[i] = job->scales ? vf_load_part(job->scales + column + i * LANES, lanes)
                            : vf_set(job->params.scale);
    biases[i] = job->biases ? vf_load_part(job->biases + column + i * LANES, lanes)
                            : vf_set(job->params.bias);
  }
  for (int64_t row = 0, rows = job->rows; row < rows; row++) {
    KEEP_TURNS_APART(row);
    UNROLL for (int i = 0; i < vectors; i++) {
      int64_t at = column + i * LANES, other = row * addend_stride + at, to = row * y_stride + at;
      const float *sums = x + row * x_stride + at;
      vf v = vf_fma(is_whole ? vf_load(sums) : vf_load_part(sums, lanes), scales[i], biases[i]);
      if (adds_halves) {
        const uint16_t *p = (const uint16_t *)addend + other;
        v = vf_add(v, is_whole ? vf_load_half(half, p) : vf_load_half_part(half, p, lanes));
      } else if (adds_floats) {
        const float *p = (const float *)addend + other;
        v = vf_add(v, is_whole ? vf_load(p) : vf_load_part(p, lanes));
      }
      v = vf_clamp(v, min, max);
      if (narrows && is_whole) vf_store_half(half, (uint16_t *)y + to, v);
      if (narrows && !is_whole) vf_store_half_part(half, (uint16_t *)y + to, v, lanes);
      if (!narrows && is_whole) vf_store((float *)y + to, v);
      if (!narrows && !is_whole) vf_store_part((float *)y + to, v, lanes);
    }
  }
}

WICK_INLINE void PER_ISA(epilogue_as)(const wick_requantize *job, wick_dtype half) {
  bool narrows = job->y.dtype == half;
  int64_t column = 0;
  for (; LANES > 1 && column + 2 * LANES <= job->columns; column += 2 * LANES)
    PER_ISA(epilogue_strip)(job, half, narrows, column, 2, LANES);
  for (; column + LANES <= job->columns; column += LANES)
    PER_ISA(epilogue_strip)(job, half, narrows, column, 1, LANES);
  if (LANES > 1 && column < job->columns)
    PER_ISA(epilogue_strip)(job, half, narrows, column, 1, job->columns - column);
}

static void PER_ISA(float_epilogue)(const wick_requantize *job) {
  if (job->y.dtype == WICK_BFLOAT16 || (job->addend.data && job->addend.dtype == WICK_BFLOAT16)) {
    PER_ISA(epilogue_as)(job, WICK_BFLOAT16);
  } else {
    PER_ISA(epilogue_as)(job, WICK_FLOAT16);
  }
}
