#if WICK_X86 && LANES == 2 * WICK_SLIM_COLUMNS
WICK_INLINE vf PER_ISA(slim_pair)(const float *p) {
  double pair;
  memcpy(&pair, p, sizeof pair);
  return _mm512_castpd_ps(_mm512_set1_pd(pair));
}

// The sums of neighbouring lanes, those of a and then those of b.
WICK_INLINE vf PER_ISA(slim_fold)(vf a, vf b) {
  __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
  return vf_add(_mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b));
}

// Computes `count` rows from `first`. The rest of the tile's `rows` repeat the last one.
WICK_INLINE void PER_ISA(slim_tile)(const wick_gemm *gemm, int rows, int vectors, int64_t first,
                                    int64_t count) {
  const float *a[8], *b = gemm->b;
  vf sums[8][6];
  UNROLL for (int r = 0; r < rows; r++) {
    int64_t row = first + wick_min(r, count - 1);
    OPAQUE(row);
    a[r] = gemm->a + row * gemm->a_stride;
    UNROLL for (int v = 0; v <= vectors; v++) sums[r][v] = vf_set(0);
  }
  int64_t k = 0;
  do {
    vf weights[5];
    UNROLL for (int v = 0; v < vectors; v++) weights[v] = vf_load(b + v * LANES);
    UNROLL for (int r = 0; r < rows; r++) {
      vf x = PER_ISA(slim_pair)(a[r] + k);
      UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = vf_fma(x, weights[v], sums[r][v]);
    }
    k += 2, b += vectors * LANES;
  } while (k < gemm->depth);
  vf min = vf_set(gemm->min), max = vf_set(gemm->max);
  int64_t at = first * gemm->c_stride;
  UNROLL for (int r = 0; r < rows; r++, at += gemm->c_stride) {
    OPAQUE(count);
    OPAQUE(at);
    if (r >= count) break;
    const float *addend = gemm->addend;
    OPAQUE(addend);  // or the compiler makes a copy of all this for each case
    UNROLL for (int v = 0; v < vectors; v += 2) {
      int64_t column = v * WICK_SLIM_COLUMNS,
              lanes = v + 2 < vectors ? LANES : gemm->columns - column;
      vf y = vf_add(PER_ISA(slim_fold)(sums[r][v], sums[r][v + 1]), vf_load(gemm->bias + column));
      if (addend) y = vf_add(y, vf_load_part(addend + at + column, lanes));
      vf_store_part(gemm->c + at + column, vf_clamp(y, min, max), lanes);
    }
  }
}

WICK_INLINE void PER_ISA(slim_rows)(const wick_gemm *given, int rows, int vectors) {
  if (wick_ceil_div(given->columns, WICK_SLIM_COLUMNS) != vectors) return;
  const wick_gemm copy = *given, *gemm = &copy;  // which no store can change
  int64_t row = 0;
  for (; gemm->rows - row > 2; row += rows)
    PER_ISA(slim_tile)(gemm, rows, vectors, row, gemm->rows - row);
  for (; row < gemm->rows; row++) PER_ISA(slim_tile)(gemm, 1, vectors, row, 1);
}

static void PER_ISA(slim_run)(const wick_gemm *gemm) {
  PER_ISA(slim_rows)(gemm, 8, 1);
  PER_ISA(slim_rows)(gemm, 8, 2);
  PER_ISA(slim_rows)(gemm, 7, 3);
  PER_ISA(slim_rows)(gemm, 5, 5);
}

static const wick_slim_kernel PER_ISA(slim_kernel) = {PER_ISA(slim_run),
                                                      1 << 1 | 1 << 2 | 1 << 3 | 1 << 5};
#else
static const wick_slim_kernel PER_ISA(slim_kernel) = {NULL, 0};
#endif
