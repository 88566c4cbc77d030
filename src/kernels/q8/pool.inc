// Plain loops of a fixed length, whose results the compiler keeps in vectors.
WICK_INLINE void PER_ISA(pool_q8)(const wick_pool_window *window, bool is_max, bool is_byte,
                                  int32_t start, int64_t first, int count, const void *x, void *y) {
  uint8_t bytes[WIDE_CHANNELS];
  int16_t shorts[WIDE_CHANNELS];
  int32_t sums[WIDE_CHANNELS];
  for (int c = 0; c < count; c++) bytes[c] = 0, shorts[c] = INT16_MIN, sums[c] = start;
  int64_t at = first, column = 0;
  int64_t gap = window->row_stride - window->columns * window->column_stride;
  for (int64_t taps = window->rows * window->columns; taps > 0; taps--) {
    KEEP_TURNS_APART(at);
    KEEP_LOOP for (int c = 0; c < count; c++) {
      int16_t value =
          (int16_t)(is_byte ? ((const uint8_t *)x)[at + c] : ((const int16_t *)x)[at + c]);
      if (!is_max) sums[c] += value;
      if (is_max && is_byte) bytes[c] = (uint8_t)value > bytes[c] ? (uint8_t)value : bytes[c];
      if (is_max && !is_byte) shorts[c] = (int16_t)(value > shorts[c] ? value : shorts[c]);
    }
    at += window->column_stride;
    if (++column == window->columns) at += gap, column = 0;
  }
  for (int c = 0; c < count; c++) {
    if (!is_max) ((int32_t *)y)[first + c] = sums[c];
    if (is_max && is_byte) ((uint8_t *)y)[first + c] = bytes[c];
    if (is_max && !is_byte) ((int16_t *)y)[first + c] = shorts[c];
  }
}

// The last channels overlap those before them, if there are enough.
WICK_INLINE void PER_ISA(pool_q8_as)(const wick_pool_window *window, bool is_max, bool is_byte,
                                     int32_t zero, const void *x, void *y) {
  int32_t start = -zero * (int32_t)(window->rows * window->columns);
  int64_t c = 0, channels = window->channels;
  for (; channels - c >= WIDE_CHANNELS; c += WIDE_CHANNELS)
    PER_ISA(pool_q8)(window, is_max, is_byte, start, c, WIDE_CHANNELS, x, y);
  for (; c < channels && channels >= NARROW_CHANNELS; c += NARROW_CHANNELS) {
    PER_ISA(pool_q8)
    (window, is_max, is_byte, start, wick_min(c, channels - NARROW_CHANNELS), NARROW_CHANNELS, x,
     y);
  }
  for (; c < channels; c++) PER_ISA(pool_q8)(window, is_max, is_byte, start, c, 1, x, y);
}

static void PER_ISA(wick_q8_pool)(const wick_pool_window *window, wick_dtype dtype, int32_t zero,
                                  const void *x, void *y) {
  bool is_max = window->is_max, is_byte = dtype == WICK_UINT8;
  if (is_max && is_byte) PER_ISA(pool_q8_as)(window, true, true, 0, x, y);
  if (is_max && !is_byte) PER_ISA(pool_q8_as)(window, true, false, 0, x, y);
  if (!is_max && is_byte) PER_ISA(pool_q8_as)(window, false, true, zero, x, y);
  if (!is_max && !is_byte) PER_ISA(pool_q8_as)(window, false, false, zero, x, y);
}
