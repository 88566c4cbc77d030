#include "kernels/vector/unary.inc"

WICK_INLINE void PER_ISA(activate_rows)(wick_unary function, const wick_activation *activation,
                                        int64_t rows, int64_t count, int64_t stride, const float *x,
                                        float *y) {
  vf min = vf_set(activation->min), max = vf_set(activation->max);
  bool takes_fours = function == WICK_UNARY_GELU && LANES > 1 && activation->min == -INFINITY &&
                     activation->max == INFINITY;
  for (int64_t row = 0; row < rows; row++) {
    int64_t i = row * stride, end = i + count;
    for (; takes_fours && end - i >= 4 * LANES; i += 4 * LANES) {
      vf four[4];
      UNROLL for (int j = 0; j < 4; j++) four[j] = vf_load(x + i + j * LANES);
      vf_gelu_each(four, 4);
      UNROLL for (int j = 0; j < 4; j++) vf_store(y + i + j * LANES, four[j]);
    }
    for (; end - i >= LANES; i += LANES)
      vf_store(y + i, PER_ISA(apply_unary)(function, vf_clamp(vf_load(x + i), min, max)));
    if (i == end) continue;
    vf tail = vf_clamp(vf_load_part(x + i, end - i), min, max);
    vf_store_part(y + i, PER_ISA(apply_unary)(function, tail), end - i);
  }
}

WICK_INLINE vf PER_ISA(leak)(vf x, vf slope) {
  return vf_if_less(vf_set(0), x, x, vf_mul(x, slope));
}

static void PER_ISA(leak_rows)(const wick_activation *activation, int64_t rows, int64_t count,
                               int64_t stride, const float *x, float *y) {
  vf min = vf_set(activation->min), max = vf_set(activation->max),
     slope = vf_set(activation->slope);
  const float *slopes = activation->slopes;
  int64_t whole = count - count % LANES, rest = count - whole;
  vf last_slope = slopes ? vf_load_part(slopes + whole, rest) : slope;
  for (int64_t row = 0; row < rows; row++) {
    const float *from = x + row * stride;
    float *to = y + row * stride;
    for (int64_t i = 0; i < whole; i += LANES) {
      vf_store(to + i, PER_ISA(leak)(vf_clamp(vf_load(from + i), min, max),
                                     slopes ? vf_load(slopes + i) : slope));
    }
    if (rest == 0) continue;
    vf tail = vf_clamp(vf_load_part(from + whole, rest), min, max);
    vf_store_part(to + whole, PER_ISA(leak)(tail, last_slope), rest);
  }
}

static void PER_ISA(wick_f32_activate)(const wick_activation *activation, int64_t rows,
                                       int64_t count, int64_t stride, const float *x, float *y) {
  if (count == stride && !activation->slopes) {
    count *= rows;
    rows = 1;
  }
#define CASE(function) \
  case function: PER_ISA(activate_rows)(function, activation, rows, count, stride, x, y); break;
  switch (activation->function) {
    case WICK_UNARY_LEAKY_RELU:
      PER_ISA(leak_rows)(activation, rows, count, stride, x, y);
      break;
      CASE(WICK_UNARY_NONE)
      CASE(WICK_UNARY_GELU)
      CASE(WICK_UNARY_GELU_TANH)
      CASE(WICK_UNARY_HARDSIGMOID)
      CASE(WICK_UNARY_HARDSWISH)
      CASE(WICK_UNARY_SIGMOID)
      CASE(WICK_UNARY_SILU)
      CASE(WICK_UNARY_TANH)
      CASE(WICK_UNARY_EXP)
      CASE(WICK_UNARY_ABS)
      CASE(WICK_UNARY_ERF)
      CASE(WICK_UNARY_NEG)
      CASE(WICK_UNARY_RECIPROCAL)
      CASE(WICK_UNARY_RSQRT)
      CASE(WICK_UNARY_SQRT)
      CASE(WICK_UNARY_SQUARE)
      CASE(WICK_UNARY_COS)
      CASE(WICK_UNARY_ELU)
      CASE(WICK_UNARY_LOG)
      CASE(WICK_UNARY_SIN)
    case WICK_UNARY_COUNT: break;
  }
#undef CASE
}

WICK_INLINE vf PER_ISA(apply_binary)(wick_binary operation, vf a, vf b) {
  switch (operation) {
    case WICK_BINARY_ADD: return vf_add(a, b);
    case WICK_BINARY_SUB: return vf_sub(a, b);
    case WICK_BINARY_MUL: return vf_mul(a, b);
    case WICK_BINARY_DIV: return vf_div(a, b);
    case WICK_BINARY_MIN:
      return vf_mul(vf_max_or_nan(vf_mul(a, vf_set(-1)), vf_mul(b, vf_set(-1))), vf_set(-1));
    case WICK_BINARY_LEAK: return PER_ISA(leak)(a, b);
    default: return vf_max_or_nan(a, b);
  }
}

WICK_INLINE void PER_ISA(binary_row)(wick_binary operation, int64_t count, const float *a,
                                     const float *b, float *y) {
  int64_t i = 0;
  for (; count - i >= LANES; i += LANES)
    vf_store(y + i, PER_ISA(apply_binary)(operation, vf_load(a + i), vf_load(b + i)));
  if (i == count) return;
  vf tail = PER_ISA(apply_binary)(operation, vf_load_part(a + i, count - i),
                                  vf_load_part(b + i, count - i));
  vf_store_part(y + i, tail, count - i);
}

static void PER_ISA(wick_f32_binary)(wick_binary operation, int64_t count, const float *a,
                                     const float *b, float *y) {
  switch (operation) {
    case WICK_BINARY_ADD: PER_ISA(binary_row)(WICK_BINARY_ADD, count, a, b, y); break;
    case WICK_BINARY_SUB: PER_ISA(binary_row)(WICK_BINARY_SUB, count, a, b, y); break;
    case WICK_BINARY_MUL: PER_ISA(binary_row)(WICK_BINARY_MUL, count, a, b, y); break;
    case WICK_BINARY_DIV: PER_ISA(binary_row)(WICK_BINARY_DIV, count, a, b, y); break;
    case WICK_BINARY_MIN: PER_ISA(binary_row)(WICK_BINARY_MIN, count, a, b, y); break;
    case WICK_BINARY_LEAK: PER_ISA(binary_row)(WICK_BINARY_LEAK, count, a, b, y); break;
    default: PER_ISA(binary_row)(WICK_BINARY_MAX, count, a, b, y);
  }
}
