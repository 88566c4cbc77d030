// Plain loops of a fixed length, whose sums the compiler keeps in vectors.
#define TILE_ROWS 4
#define TILE_BYTES (LANES == 8 ? 64 : 16 * LANES)  // of a row

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
// A tile that reaches past the last row computes that row again.
#define DEFINE_TILED(name, type)                                                        \
  static void PER_ISA(name)(const wick_strided_gemm *gemm) {                            \
    enum { TILE_COLUMNS = TILE_BYTES / sizeof(type) };                                  \
    for (int64_t row = 0; row < gemm->rows; row += TILE_ROWS) {                         \
      const type *a[TILE_ROWS], *b = gemm->b;                                           \
      type sums[TILE_ROWS][TILE_COLUMNS];                                               \
      UNROLL for (int r = 0; r < TILE_ROWS; r++) {                                      \
        a[r] = (const type *)gemm->a + wick_min(row + r, gemm->rows - 1) * gemm->a_row; \
        KEEP_LOOP for (int i = 0; i < TILE_COLUMNS; i++) sums[r][i] = 0;                \
      }                                                                                 \
      for (int64_t k = 0; k < gemm->depth; k++, b += TILE_COLUMNS) {                    \
        KEEP_TURNS_APART(k);                                                            \
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {                                    \
          type x = a[r][k * gemm->a_depth];                                             \
          KEEP_LOOP for (int i = 0; i < TILE_COLUMNS; i++) sums[r][i] += x * b[i];      \
        }                                                                               \
      }                                                                                 \
      type results[TILE_ROWS][TILE_COLUMNS];                                            \
      UNROLL for (int r = 0; r < TILE_ROWS; r++) {                                      \
        KEEP_LOOP for (int i = 0; i < TILE_COLUMNS; i++) results[r][i] = sums[r][i];    \
      }                                                                                 \
      for (int64_t r = 0; r < wick_min(gemm->rows - row, TILE_ROWS); r++) {             \
        KEEP_TURNS_APART(r);                                                            \
        PER_ISA(store_##type)                                                           \
        (gemm, results[r], gemm->columns, (type *)gemm->c + (row + r) * gemm->c_row);   \
      }                                                                                 \
    }                                                                                   \
  }

#define DEFINE_STORE(type)                                                                         \
  WICK_NOINLINE static void PER_ISA(store_##type)(                                                 \
      const wick_strided_gemm *gemm, const type *restrict sums, int64_t count, type *restrict c) { \
    if (!gemm->adds) memcpy(c, sums, (size_t)count * sizeof(type));                                \
    for (int64_t i = 0, end = gemm->adds ? count : 0; i < end; i++) c[i] += sums[i];               \
  }

// Complex rows of b are summed times the real parts of a and times its imaginary parts, and the two
// sums are combined at the end.
#define DEFINE_ROW(name, type, parts)                                                   \
  static void PER_ISA(name)(const wick_strided_gemm *gemm) {                            \
    int64_t count = gemm->columns * (parts);                                            \
    type sums[parts][WICK_ROW_GEMM_COLUMNS * (parts)];                                  \
    for (int p = 0; p < (parts); p++) memset(sums[p], 0, (size_t)count * sizeof(type)); \
    for (int64_t k = 0; k < gemm->depth; k++) {                                         \
      KEEP_TURNS_APART(k);                                                              \
      const type *a = (const type *)gemm->a + k * gemm->a_depth * (parts);              \
      const type *b = (const type *)gemm->b + k * gemm->b_depth * (parts);              \
      type x[2] = {a[0], a[(parts)-1]};                                                 \
      for (int64_t i = 0; i < count; i++) {                                             \
        UNROLL for (int p = 0; p < (parts); p++) sums[p][i] += x[p] * b[i];             \
      }                                                                                 \
    }                                                                                   \
    for (int64_t i = 0; (parts) == 2 && i < count; i += 2) {                            \
      sums[0][i] -= sums[(parts)-1][i + 1];                                             \
      sums[0][i + 1] += sums[(parts)-1][i];                                             \
    }                                                                                   \
    PER_ISA(store_##type)(gemm, sums[0], count, gemm->c);                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_STORE(float)
DEFINE_STORE(double)
DEFINE_STORE(uint32_t)
DEFINE_STORE(uint64_t)
DEFINE_TILED(wick_f64_gemm, double)
DEFINE_TILED(wick_i32_gemm, uint32_t)
DEFINE_TILED(wick_i64_gemm, uint64_t)
DEFINE_ROW(wick_f32_row_gemm, float, 1)
DEFINE_ROW(wick_f64_row_gemm, double, 1)
DEFINE_ROW(wick_i32_row_gemm, uint32_t, 1)
DEFINE_ROW(wick_i64_row_gemm, uint64_t, 1)
DEFINE_ROW(wick_c64_row_gemm, float, 2)
DEFINE_ROW(wick_c128_row_gemm, double, 2)

WICK_INLINE void PER_ISA(dot_gemm)(wick_dtype dtype, const wick_strided_gemm *gemm) {
  const float *a = gemm->a;
  int64_t size = dtype == WICK_FLOAT32 ? 4 : 2;
  float *c = gemm->c;
  int64_t tail = gemm->depth % LANES, whole = gemm->depth - tail;
  vf last = vf_load_part(a + whole, tail);
  for (int64_t column = 0; column < gemm->columns; column += 4) {
    const char *b[4];
    vf sums[4];
    UNROLL for (int j = 0; j < 4; j++) {
      b[j] =
          (const char *)gemm->b + wick_min(column + j, gemm->columns - 1) * gemm->b_column * size;
      const void *rest = b[j] + whole * size;
      sums[j] =
          vf_mul(last, size == 4 ? vf_load_part(rest, tail) : vf_load_half_part(dtype, rest, tail));
    }
    for (int64_t k = 0; k < whole; k += LANES) {
      vf x = vf_load(a + k);
      UNROLL for (int j = 0; j < 4; j++) sums[j] =
          vf_fma(x, vf_load_as(dtype, b[j] + k * size, 0), sums[j]);
    }
    UNROLL for (int j = 0; j < 4; j++) {
      if (column + j < gemm->columns)
        c[column + j] = vf_sum(sums[j]) + (gemm->adds ? c[column + j] : 0);
    }
  }
}

static void PER_ISA(wick_f32_dot_gemm)(const wick_strided_gemm *gemm) {
  PER_ISA(dot_gemm)(WICK_FLOAT32, gemm);
}

// Adds `count` rows of b, from row `k` on.
WICK_INLINE void PER_ISA(add_half_rows)(wick_dtype half, const wick_strided_gemm *gemm, int64_t k,
                                        int count, float *sums) {
  int64_t i = 0, columns = gemm->columns, stride = gemm->b_depth;
  const uint16_t *b = (const uint16_t *)gemm->b + k * stride;
  vf x[4];
  UNROLL for (int j = 0; j < count; j++) x[j] = vf_set(((const float *)gemm->a)[k + j]);
  for (; columns - i >= LANES; i += LANES) {
    vf sum = vf_load(sums + i);
    UNROLL for (int j = 0; j < count; j++) sum =
        vf_fma(x[j], vf_load_half(half, b + j * stride + i), sum);
    vf_store(sums + i, sum);
  }
  for (int j = 0; LANES > 1 && i < columns && j < count; j++) {
    vf rest = vf_load_half_part(half, b + j * stride + i, columns - i);
    vf_store(sums + i, vf_fma(x[j], rest, vf_load(sums + i)));
  }
}

WICK_INLINE void PER_ISA(half_row_gemm)(wick_dtype half, const wick_strided_gemm *gemm) {
  _Alignas(WICK_ALIGNMENT) float sums[WICK_ROW_GEMM_COLUMNS];
  memset(sums, 0, (size_t)wick_round_up(gemm->columns, LANES) * sizeof *sums);
  int64_t k = 0;
  for (; LANES > 1 && gemm->depth - k >= 4; k += 4) PER_ISA(add_half_rows)(half, gemm, k, 4, sums);
  for (; k < gemm->depth; k++) PER_ISA(add_half_rows)(half, gemm, k, 1, sums);
  PER_ISA(store_float)(gemm, sums, gemm->columns, gemm->c);
}

#define DEFINE_HALVES(name, body)                                       \
  static void PER_ISA(name)(const wick_strided_gemm *gemm) {            \
    if (gemm->half == WICK_FLOAT16) PER_ISA(body)(WICK_FLOAT16, gemm);  \
    if (gemm->half != WICK_FLOAT16) PER_ISA(body)(WICK_BFLOAT16, gemm); \
  }
DEFINE_HALVES(wick_half_dot_gemm, dot_gemm)
DEFINE_HALVES(wick_half_row_gemm, half_row_gemm)

#undef DEFINE_HALVES
#undef DEFINE_ROW
#undef DEFINE_STORE
#undef DEFINE_TILED
#undef TILE_BYTES
#undef TILE_ROWS
