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

static void PER_ISA(wick_f32_dot_gemm)(const wick_strided_gemm *gemm) {
  const float *a = gemm->a;
  float *c = gemm->c;
  int64_t tail = gemm->depth % LANES, whole = gemm->depth - tail;
  vf last = vf_load_part(a + whole, tail);
  for (int64_t column = 0; column < gemm->columns; column += 4) {
    const float *b[4];
    vf sums[4];
    UNROLL for (int j = 0; j < 4; j++) {
      b[j] = (const float *)gemm->b + wick_min(column + j, gemm->columns - 1) * gemm->b_column;
      sums[j] = vf_mul(last, vf_load_part(b[j] + whole, tail));
    }
    for (int64_t k = 0; k < whole; k += LANES) {
      vf x = vf_load(a + k);
      UNROLL for (int j = 0; j < 4; j++) sums[j] = vf_fma(x, vf_load(b[j] + k), sums[j]);
    }
    UNROLL for (int j = 0; j < 4; j++) {
      if (column + j < gemm->columns)
        c[column + j] = vf_sum(sums[j]) + (gemm->adds ? c[column + j] : 0);
    }
  }
}

#undef DEFINE_ROW
#undef DEFINE_STORE
#undef DEFINE_TILED
#undef TILE_BYTES
#undef TILE_ROWS
