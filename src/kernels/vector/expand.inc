// Whole vectors are stored, and each row overwrites what the one before it spilled.
static void PER_ISA(wick_expand)(int64_t rows, int64_t columns, const float *x, int64_t stride,
                                 bool repeats, float *y) {
  int64_t whole = (columns - 1) / LANES * LANES, last = columns - whole;
  if (repeats && whole == 0) {
    for (int64_t row = 0; row < rows; row++) vf_store(y + row * columns, vf_set(x[row * stride]));
    return;
  }
  for (int64_t row = 0; row < rows; row++, y += columns) {
    const float *from = x + row * stride;
    if (repeats) {
      vf value = vf_set(*from);
      for (int64_t i = 0; i < columns; i += LANES) vf_store(y + i, value);
    } else {
      for (int64_t i = 0; i < whole; i += LANES) {
        KEEP_TURNS_APART(i);  // or the loop becomes a call of memcpy
        vf_store(y + i, vf_load(from + i));
      }
      vf_store(y + whole, vf_load_part(from + whole, last));
    }
  }
}
