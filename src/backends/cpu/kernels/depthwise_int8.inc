#if WICK_X86 && LANES > 1 && !DOT_PAIRS
#define SPAN 7

// Computes `count` outputs from `first`, for a vector of channels from `c`. Bit j of `inside` says
// that the block's input j is not padding.
WICK_INLINE void PER_DOT(int8_depthwise_block)(const wick_int8_depthwise *row, int width, int step,
                                               int64_t first, int64_t count, uint32_t inside,
                                               int64_t c) {
  vi sums[SPAN], padding = vi_set(row->input_zero * 0x010101);
  UNROLL for (int o = 0; o < SPAN; o++) sums[o] = vi_load(row->starts + c);
  int64_t stride = row->input_stride, start = (first * step - row->pad_left) * stride + c;
  const int32_t *weights = row->weights + c;
  const uint8_t *const *rows = row->rows;
  for (int64_t word = 0; word < row->words; word++, rows += WICK_DEPTHWISE_WORD_ROWS) {
    vi filter[5];
    UNROLL for (int k = 0; k < width; k++) {
      if (word > 0 || k > 0) weights += row->weight_stride;
      OPAQUE(weights);
      filter[k] = vi_load(weights);
    }
    const uint8_t *low = rows[0], *middle = rows[1], *high = rows[2];
    int64_t at = start;
    UNROLL for (int j = 0; j < (SPAN - 1) * step + width; j++, at += stride) {
      OPAQUE(at);
      vi x = padding;
      if (inside >> j & 1) {
        x = vi_or(vi_or(vi_widen_bytes(low + at), vi_shift_left(vi_widen_bytes(middle + at), 8)),
                  vi_shift_left(vi_widen_bytes(high + at), 16));
      }
      UNROLL for (int o = 0; o < SPAN; o++) {
        int k = j - o * step;
        if (k >= 0 && k < width) sums[o] = vi_dot(sums[o], x, filter[k]);
      }
    }
  }
  vf scale = vf_load(row->scales + c), bias = vf_load(row->biases + c);
  vf min = vf_set(row->min), max = vf_set(row->max);
  uint8_t *output = row->output + first * row->output_stride + c;
  UNROLL for (int o = 0; o < SPAN; o++) {
    if (o >= count) break;
    if (o > 0) output += row->output_stride;
    OPAQUE(output);
    vf y = vf_limit(vf_add(vf_mul(vi_to_float(sums[o]), scale), bias), min, max);
    vf_store_as(WICK_UINT8, output, y, row->output_zero, 0);
  }
}

// The last vector of channels overlaps the one before it.
WICK_INLINE void PER_DOT(int8_depthwise_sliding)(const wick_int8_depthwise *given, int width,
                                                 int step) {
  const wick_int8_depthwise copy = *given, *row = &copy;  // which no store can change
  int64_t inputs = (SPAN - 1) * step + width, last = row->channels - LANES;
  for (int64_t first = 0; first < row->output_width; first += SPAN) {
    int64_t count = wick_min(row->output_width - first, SPAN), left = first * step - row->pad_left;
    int64_t begin = wick_clamp(-left, 0, inputs),
            end = wick_clamp(row->input_width - left, begin, inputs);
    uint32_t inside = (1u << end) - (1u << begin);
    for (int64_t c = 0; c < row->channels; c += LANES)
      PER_DOT(int8_depthwise_block)(row, width, step, first, count, inside, wick_min(c, last));
  }
}

static void PER_DOT(int8_depthwise)(const wick_int8_depthwise *row) {
  if (row->filter_width == 3 && row->step == 1) PER_DOT(int8_depthwise_sliding)(row, 3, 1);
  if (row->filter_width == 3 && row->step == 2) PER_DOT(int8_depthwise_sliding)(row, 3, 2);
  if (row->filter_width == 5 && row->step == 1) PER_DOT(int8_depthwise_sliding)(row, 5, 1);
  if (row->filter_width == 5 && row->step == 2) PER_DOT(int8_depthwise_sliding)(row, 5, 2);
}

static const wick_int8_depthwise_kernel PER_DOT(int8_depthwise_kernel) = {PER_DOT(int8_depthwise),
                                                                          LANES};
#undef SPAN
#else
static const wick_int8_depthwise_kernel PER_DOT(int8_depthwise_kernel) = {NULL, LANES};
#endif
