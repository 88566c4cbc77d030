#if LANES >= 8
static void PER_ISA(round_panel)(int64_t depth, int64_t width, void *panel, float *scales) {
  float factors[WICK_GEMM_MAX_PANEL];
  uint16_t *rows = panel;
  for (int64_t c = 0; c < width; c += LANES) {
    vf squares = vf_set(0), largest = vf_set(0), zero = vf_set(0);
    for (int64_t k = 0; k < depth; k++) {
      vf weight = vf_load_half(WICK_FLOAT16, rows + k * width + c);
      squares = vf_fma(weight, weight, squares);
      largest = vf_max(vf_abs(weight), largest);
    }
    vf unit = vf_max(vf_div(vf_sqrt(squares), vf_set(COLUMN_LENGTH)),
                     vf_div(largest, vf_set(INT16_MAX - 1)));
    vf_store(factors + c, vf_if_less(zero, unit, vf_div(vf_set(1), unit), zero));
    vf_store(scales + c, vf_mul(vf_load(scales + c), unit));
  }
  for (int64_t k = 0; k < depth; k += 2, rows += 2 * width) {
    uint16_t rounded[2][WICK_GEMM_MAX_PANEL] = {{0}};
    for (int64_t i = 0; i < wick_min(depth - k, 2); i++) {
      for (int64_t c = 0; c < width; c += LANES) {
        vf weight = vf_load_half(WICK_FLOAT16, rows + i * width + c);
        vf_store_as(WICK_INT16, rounded[i] + c, vf_mul(weight, vf_load(factors + c)), 0, 0);
      }
    }
    for (int64_t c = 0; c < width; c++)
      rows[2 * c] = rounded[0][c], rows[2 * c + 1] = rounded[1][c];
  }
}

WICK_INLINE float PER_ISA(sum_of_squares)(int64_t depth, const float *x, float factor) {
  vf squares[4] = {vf_set(0), vf_set(0), vf_set(0), vf_set(0)};
  int64_t k = 0;
  for (; depth - k >= 4 * LANES; k += 4 * LANES) {
    UNROLL for (int i = 0; i < 4; i++) {
      vf element = vf_mul(vf_load(x + k + i * LANES), vf_set(factor));
      squares[i] = vf_fma(element, element, squares[i]);
    }
  }
  for (; k < depth; k += LANES) {
    vf element = vf_mul(vf_load_part(x + k, wick_min(depth - k, LANES)), vf_set(factor));
    squares[0] = vf_fma(element, element, squares[0]);
  }
  return vf_sum(vf_add(vf_add(squares[0], squares[1]), vf_add(squares[2], squares[3])));
}

// A row whose squares would leave the range is first moved towards its middle.
static float PER_ISA(round_row)(int64_t depth, const float *x, int16_t *y) {
  float lift = 1, squares = PER_ISA(sum_of_squares)(depth, x, 1);
  if (squares < 0x1p-60f || squares > 0x1p100f) {
    lift = squares < 1 ? 0x1p90f : 0x1p-90f;
    squares = PER_ISA(sum_of_squares)(depth, x, lift);
  }
  float unit = sqrtf(squares) / ROW_LENGTH;
  vf lifts = vf_set(lift), factor = vf_set(unit > 0 ? 1 / unit : 0);
  int64_t k = 0;
  for (; depth - k >= LANES; k += LANES)
    vf_store_as(WICK_INT16, y + k, vf_mul(vf_mul(vf_load(x + k), lifts), factor), 0, 0);
  if (k < depth) {
    vf rest = vf_load_part(x + k, depth - k);
    vf_store_as(WICK_INT16, y + k, vf_mul(vf_mul(rest, lifts), factor), 0, 0);
  }
  return isfinite(unit) ? unit / lift : NAN;
}

static void PER_ISA(scale_sums)(int64_t width, const int32_t *sums, const float *scales,
                                float factor, float *y) {
  for (int64_t c = 0; c < width; c += LANES) {
    vf scaled = vf_mul(vf_load_as(WICK_INT32, sums + c, 0), vf_load(scales + c));
    vf_store(y + c, vf_mul(scaled, vf_set(factor)));
  }
}

static const wick_int16_rounding PER_ISA(int16_rounding) = {
    PER_ISA(round_panel), PER_ISA(round_row), PER_ISA(scale_sums)};
#endif
