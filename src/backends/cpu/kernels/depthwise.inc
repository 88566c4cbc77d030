// The filter slides over this many outputs at a time, so that each input is loaded once for all.
#define SPAN 7

// Computes `count` outputs from `first`, for `lanes` channels from `c`. Bit j of `inside` says that
// the block's input j is not padding.
WICK_INLINE void PER_ISA(depthwise_block)(const wick_depthwise *row, int width, int step,
                                          bool has_groups, int64_t first, int64_t count,
                                          uint32_t inside, int64_t c, int64_t lanes) {
  vf sums[SPAN];
  UNROLL for (int o = 0; o < SPAN; o++) sums[o] = vf_set(0);
  const float *weights = row->weights + c;
  int64_t stride = row->input_stride, start = (first * step - row->pad_left) * stride + c;
  int64_t group_size = has_groups ? row->group_size : 1;
  for (int64_t y = 0, member = 0; y < row->row_count;
       member = (member + 1) & (group_size - 1), y += member == 0) {
    vf filter[7];
    UNROLL for (int k = 0; k < width; k++, weights += row->weight_stride) filter[k] =
        vf_load(weights);
    const float *input = row->rows[y];
    int64_t offset = start;
    UNROLL for (int j = 0; j < (SPAN - 1) * step + width; j++, offset += stride) {
      OPAQUE(offset);
      if (!(inside >> j & 1)) continue;
      const float *at = input + offset;
      vf x = lanes == LANES ? vf_load(at) : vf_load_part(at, lanes);
      if (has_groups) x = vf_spread(x, group_size, member);
      UNROLL for (int o = 0; o < SPAN; o++) {
        int k = j - o * step;
        if (k >= 0 && k < width) sums[o] = vf_fma(x, filter[k], sums[o]);
      }
    }
  }
  vf bias = vf_load(row->bias + c), min = vf_set(row->min), max = vf_set(row->max);
  int64_t output_stride = row->output_stride;
  float *output = row->output + first * output_stride + c;
  UNROLL for (int o = 0; o < SPAN; o++) {
    if (o >= count) break;
    if (o > 0) output += output_stride;
    OPAQUE(output);
    vf y = vf_clamp(vf_add(sums[o], bias), min, max);
    if (lanes == LANES) vf_store(output, y);
    if (lanes != LANES) vf_store_part(output, y, lanes);
  }
}

WICK_INLINE void PER_ISA(depthwise_sliding)(const wick_depthwise *row, int width, int step,
                                            bool has_groups) {
  int64_t tail = row->channels % LANES, whole = row->channels - tail;
  int64_t inputs = (SPAN - 1) * step + width;
  for (int64_t first = 0; first < row->output_width; first += SPAN) {
    int64_t count = wick_min(row->output_width - first, SPAN), left = first * step - row->pad_left;
    int64_t begin = wick_clamp(-left, 0, inputs),
            end = wick_clamp(row->input_width - left, begin, inputs);
    uint32_t inside = (1u << end) - (1u << begin);
    if (end - begin == inputs && count == SPAN) {
      for (int64_t c = 0; c < whole; c += LANES)
        PER_ISA(depthwise_block)(row, width, step, has_groups, first, SPAN, UINT32_MAX, c, LANES);
    } else {
      for (int64_t c = 0; c < whole; c += LANES)
        PER_ISA(depthwise_block)(row, width, step, has_groups, first, count, inside, c, LANES);
    }
    if (tail)
      PER_ISA(depthwise_block)(row, width, step, has_groups, first, count, inside, whole, tail);
  }
}

// Any width, step and dilation: four vectors of channels at a time, for one output.
static void PER_ISA(depthwise_general)(const wick_depthwise *row) {
  vf min = vf_set(row->min), max = vf_set(row->max);
  for (int64_t o = 0; o < row->output_width; o++) {
    int64_t left = o * row->step - row->pad_left;
    int64_t begin = wick_ceil_div(wick_max(-left, 0), row->dilation);
    int64_t end = wick_min(row->filter_width,
                           wick_ceil_div(wick_max(row->input_width - left, 0), row->dilation));
    for (int64_t c = 0; c < row->channels; c += 4 * LANES) {
      int64_t lanes[4];
      vf sums[4];
      UNROLL for (int v = 0; v < 4; v++) {
        lanes[v] = wick_clamp(row->channels - c - v * LANES, 0, LANES);
        sums[v] = vf_set(0);
      }
      for (int64_t y = 0; y < row->row_count; y++) {
        for (int64_t k = begin; k < end; k++) {
          const float *x = row->rows[y] + (left + k * row->dilation) * row->input_stride + c;
          const float *weights =
              row->weights + (y * row->filter_width + k) * row->weight_stride + c;
          UNROLL for (int v = 0; v < 4; v++) {
            if (!lanes[v]) break;
            sums[v] = vf_fma(vf_load_part(x + v * LANES, lanes[v]), vf_load(weights + v * LANES),
                             sums[v]);
          }
        }
      }
      UNROLL for (int v = 0; v < 4; v++) {
        if (!lanes[v]) break;
        vf y = vf_add(sums[v], vf_load(row->bias + c + v * LANES));
        vf_store_part(row->output + o * row->output_stride + c + v * LANES, vf_clamp(y, min, max),
                      lanes[v]);
      }
    }
  }
}

static void PER_ISA(wick_f32_depthwise)(const wick_depthwise *row) {
#define SLIDE(width, by, has_groups)                                             \
  if (row->dilation == 1 && row->filter_width == (width) && row->step == (by) && \
      (row->group_size > 1) == (has_groups)) {                                   \
    PER_ISA(depthwise_sliding)(row, width, by, has_groups);                      \
    return;                                                                      \
  }
#if LANES > 1
  SLIDE(3, 1, false)
  SLIDE(3, 2, false)
  SLIDE(5, 1, false)
  SLIDE(5, 2, false)
  SLIDE(7, 1, false)
  SLIDE(7, 2, false)
  SLIDE(3, 1, true)
  SLIDE(3, 2, true)
#endif
#undef SLIDE
  PER_ISA(depthwise_general)(row);
}

#undef SPAN
