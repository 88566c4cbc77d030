WICK_INLINE void PER_ISA(transpose_tile)(bool is_whole, int64_t rows, int64_t columns,
                                         const float *x, int64_t x_stride, float *y,
                                         int64_t y_stride) {
  vf tile[LANES];
  UNROLL for (int i = 0; i < LANES; i++) {
    tile[i] = is_whole   ? vf_load(x + i * x_stride)
              : i < rows ? vf_load_part(x + i * x_stride, columns)
                         : vf_set(0);
  }
  vf_transpose(tile);
  UNROLL for (int i = 0; i < LANES; i++) {
    if (is_whole) vf_store(y + i * y_stride, tile[i]);
    if (!is_whole && i < columns) vf_store_part(y + i * y_stride, tile[i], rows);
  }
}

// For an image's few planes, which would leave most of a tile empty.
WICK_INLINE void PER_ISA(interleave)(int rows, int64_t columns, const float *restrict x,
                                     int64_t x_stride, float *restrict y, int64_t y_stride) {
  int64_t column = 0;
  for (; rows == 3 && y_stride == 3 && columns - column >= LANES; column += LANES, y += 3 * LANES) {
    vf_store_triples(y, vf_load(x + column), vf_load(x + x_stride + column),
                     vf_load(x + 2 * x_stride + column));
  }
  if (LANES > 1 && y_stride == rows && rows != 3) {  // apart, so that the compiler can vectorise it
    for (; column < columns; column++) {
      UNROLL for (int row = 0; row < rows; row++) y[column * rows + row] =
          x[row * x_stride + column];
    }
  }
  for (; column < columns; column++, y += y_stride) {
    UNROLL for (int row = 0; row < rows; row++) y[row] = x[row * x_stride + column];
  }
}

// The reverse, for dense pixels.
WICK_INLINE void PER_ISA(deinterleave)(int64_t rows, int columns, const float *restrict x,
                                       float *restrict y, int64_t y_stride) {
  float *restrict y1 = y + y_stride, *restrict y2 = y + (columns > 2 ? 2 : 0) * y_stride;
  float *restrict y3 = y + (columns > 3 ? 3 : 0) * y_stride;
  for (int64_t row = 0; row < rows; row++, x += columns) {
    y[row] = x[0];
    y1[row] = x[1];
    if (columns > 2) y2[row] = x[2];
    if (columns > 3) y3[row] = x[3];
  }
}

static void PER_ISA(wick_f32_transpose)(int64_t rows, int64_t columns, const float *x,
                                        int64_t x_stride, float *y, int64_t y_stride) {
  switch (rows) {
    case 2: PER_ISA(interleave)(2, columns, x, x_stride, y, y_stride); return;
    case 3: PER_ISA(interleave)(3, columns, x, x_stride, y, y_stride); return;
    case 4: PER_ISA(interleave)(4, columns, x, x_stride, y, y_stride); return;
    default: break;
  }
  switch (!WICK_DEVICE && x_stride == columns ? columns : 0) {
    case 2: PER_ISA(deinterleave)(rows, 2, x, y, y_stride); return;
    case 3: PER_ISA(deinterleave)(rows, 3, x, y, y_stride); return;
    case 4: PER_ISA(deinterleave)(rows, 4, x, y, y_stride); return;
    default: break;
  }
  for (int64_t row = 0; row < rows; row += LANES) {
    for (int64_t column = 0; column < columns; column += LANES) {
      int64_t height = wick_min(rows - row, LANES), width = wick_min(columns - column, LANES);
      const float *from = x + row * x_stride + column;
      float *to = y + column * y_stride + row;
      if (height == LANES && width == LANES) {
        PER_ISA(transpose_tile)(true, LANES, LANES, from, x_stride, to, y_stride);
      } else {
        PER_ISA(transpose_tile)(false, height, width, from, x_stride, to, y_stride);
      }
    }
  }
}

WICK_INLINE void PER_ISA(interleave_halves)(int rows, int64_t columns, const char *restrict x,
                                            int64_t x_stride, char *restrict y, int64_t y_stride) {
  for (int64_t column = 0; column < columns; column++, y += y_stride) {
    KEEP_TURNS_APART(column);
    UNROLL for (int row = 0; row < rows; row++)
        memcpy(y + 2 * row, x + row * x_stride + 2 * column, 2);
  }
}

// Whole tiles go through floats, which hold these integers exactly.
WICK_INLINE void PER_ISA(transpose_integers)(wick_dtype dtype, int64_t rows, int64_t columns,
                                             const char *x, int64_t x_stride, char *y,
                                             int64_t y_stride) {
  int64_t size = dtype == WICK_INT16 ? 2 : 1;
  for (; LANES > 1 && rows == 3 && y_stride == 3 * size && columns >= LANES; columns -= LANES) {
    float pixels[3 * LANES];
    vf_store_triples(pixels, vf_load_as(dtype, x, 0), vf_load_as(dtype, x + x_stride, 0),
                     vf_load_as(dtype, x + 2 * x_stride, 0));
    UNROLL for (int i = 0; i < 3; i++)
        vf_store_as(dtype, y + i * LANES * size, vf_load(pixels + i * LANES), 0, 0);
    x += LANES * size, y += LANES * y_stride;
  }
  int64_t tiled_rows = LANES > 1 ? rows - rows % LANES : 0,
          tiled_columns = columns - columns % LANES;
  for (int64_t row = 0; row < tiled_rows; row += LANES) {
    for (int64_t column = 0; column < tiled_columns; column += LANES) {
      vf tile[LANES];
      UNROLL for (int i = 0; i < LANES; i++) tile[i] =
          vf_load_as(dtype, x + (row + i) * x_stride + column * size, 0);
      vf_transpose(tile);
      UNROLL for (int i = 0; i < LANES; i++)
          vf_store_as(dtype, y + (column + i) * y_stride + row * size, tile[i], 0, 0);
    }
  }
  for (int64_t column = tiled_columns; column < columns; column++) {
    for (int64_t row = 0; row < tiled_rows; row++) {
      KEEP_TURNS_APART(row);
      memcpy(y + column * y_stride + row * size, x + row * x_stride + column * size, (size_t)size);
    }
  }
  for (; size == 2 && rows - tiled_rows >= 4; tiled_rows += 4) PER_ISA(interleave_halves)
  (4, columns, x + tiled_rows * x_stride, x_stride, y + 2 * tiled_rows, y_stride);
  for (; size == 2 && rows - tiled_rows >= 2; tiled_rows += 2) PER_ISA(interleave_halves)
  (2, columns, x + tiled_rows * x_stride, x_stride, y + 2 * tiled_rows, y_stride);
  for (int64_t row = tiled_rows; row < rows; row++) {
    for (int64_t column = 0; column < columns; column++) {
      KEEP_TURNS_APART(column);
      memcpy(y + column * y_stride + row * size, x + row * x_stride + column * size, (size_t)size);
    }
  }
}

static void PER_ISA(wick_narrow_transpose)(int64_t size, int64_t rows, int64_t columns,
                                           const void *x, int64_t x_stride, void *y,
                                           int64_t y_stride) {
  if (size == 1) PER_ISA(transpose_integers)(WICK_UINT8, rows, columns, x, x_stride, y, y_stride);
  if (size == 2) PER_ISA(transpose_integers)(WICK_INT16, rows, columns, x, x_stride, y, y_stride);
}

WICK_INLINE void PER_ISA(reverse)(size_t size, int64_t count, const char *restrict x,
                                  char *restrict y) {
  for (int64_t i = 0; i < count; i++) memcpy(y + i * (int64_t)size, x - i * (int64_t)size, size);
}

static void PER_ISA(wick_reverse)(int64_t size, int64_t count, const void *x, void *y) {
  if (size == 1) PER_ISA(reverse)(1, count, x, y);
  if (size == 2) PER_ISA(reverse)(2, count, x, y);
  if (size == 4) PER_ISA(reverse)(4, count, x, y);
}
