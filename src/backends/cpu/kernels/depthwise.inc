// The filter slides over this many outputs at a time, so that each input is loaded once for all.
#define SPAN 7

// Computes `count` outputs from `first`, for a vector of channels from `c`. Bit j of `inside` says
// that the block's input j is not padding.
WICK_INLINE void PER_ISA(depthwise_block)(const wick_depthwise *row, int width, int step,
                                          bool has_groups, int64_t first, int64_t count,
                                          uint32_t inside, int64_t c, bool is_whole) {
  int64_t lanes = wick_min(row->channels - c, LANES);
  vf sums[SPAN];
  UNROLL for (int o = 0; o < SPAN; o++) sums[o] = vf_set(0);
  int64_t stride = row->input_stride, start = (first * step - row->pad_left) * stride + c;
  int64_t group_size = has_groups ? row->group_size : 1;
  for (int64_t y = 0, member = 0; y < row->row_count;
       member = (member + 1) & (group_size - 1), y += member == 0) {
    const float *input = row->rows[y].input, *weights = row->weights + row->rows[y].weight_offset +
                                                        member * width * row->weight_stride + c;
    vf filter[7];
    UNROLL for (int k = 0; k < width; k++) {
      if (k > 0) weights += row->weight_stride;
      OPAQUE(weights);
      filter[k] = vf_load(weights);
    }
    int64_t offset = start;
    OPAQUE(offset);
    UNROLL for (int j = 0; j < (SPAN - 1) * step + width; j++, offset += stride) {
      OPAQUE(offset);
      if (!(inside >> j & 1)) continue;
      const float *at = input + offset;
      vf x = is_whole ? vf_load(at) : vf_load_part(at, lanes);
      LOAD_ONCE(x);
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
    if (is_whole) vf_store(output, y);
    if (!is_whole) vf_store_part(output, y, lanes);
  }
}

WICK_INLINE void PER_ISA(depthwise_sliding)(const wick_depthwise *given, int width, int step,
                                            bool has_groups) {
  const wick_depthwise copy = *given, *row = &copy;  // which no store can change
  int64_t whole = row->channels - row->channels % LANES;
  int64_t inputs = (SPAN - 1) * step + width;
  // Blocks without padding get code of their own, unless depthwise_square.h takes most such
  // filters.
  bool has_inner_copy = LANES < 16 || has_groups || width > 5;
  for (int64_t first = 0; first < row->output_width; first += SPAN) {
    int64_t count = wick_min(row->output_width - first, SPAN), left = first * step - row->pad_left;
    int64_t begin = wick_clamp(-left, 0, inputs),
            end = wick_clamp(row->input_width - left, begin, inputs);
    uint32_t inside = (1u << end) - (1u << begin);
    int64_t c = 0;
    if (has_inner_copy && end - begin == inputs && count == SPAN) {
      for (; c < whole; c += LANES)
        PER_ISA(depthwise_block)(row, width, step, has_groups, first, SPAN, UINT32_MAX, c, true);
    } else {
      for (; LANES < 16 && c < whole; c += LANES)
        PER_ISA(depthwise_block)(row, width, step, has_groups, first, count, inside, c, true);
    }
    for (; c < row->channels;
         c += LANES) {  // AVX-512's masks cost nothing, so this is its edge too
      PER_ISA(depthwise_block)(row, width, step, has_groups, first, count, inside, c, false);
    }
  }
}

// Four vectors of channels at a time, for each output from `first` to before `last`.
static void PER_ISA(depthwise_singly)(const wick_depthwise *row, int64_t first, int64_t last) {
  vf min = vf_set(row->min), max = vf_set(row->max);
  for (int64_t o = first; o < last; o++) {
    int64_t left = o * row->step - row->pad_left;
    depthwise_range taps = taps_inside(row, left, left);
    for (int64_t c = 0; c < row->channels; c += 4 * LANES) {
      int64_t lanes[4];
      vf sums[4];
      UNROLL for (int v = 0; v < 4; v++) {
        lanes[v] = wick_clamp(row->channels - c - v * LANES, 0, LANES);
        sums[v] = vf_set(0);
      }
      for (int64_t y = 0; y < row->row_count; y++) {
        for (int64_t k = taps.begin; k < taps.end; k++) {
          const float *x = row->rows[y].input + (left + k * row->dilation) * row->input_stride + c;
          const float *weights =
              row->weights + row->rows[y].weight_offset + k * row->weight_stride + c;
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

#if LANES > 1
// The inputs under one tap stay in registers beside the sums, and move on by one for the next tap.
#define WINDOW (REGISTERS == 32 ? 14 : 7)

WICK_INLINE vf PER_ISA(depthwise_input)(const float *input, int64_t at, int64_t limit,
                                        int64_t lanes) {
  if ((uint64_t)at >= (uint64_t)limit) return vf_set(0);
  return lanes == LANES ? vf_load(input + at) : vf_load_part(input + at, lanes);
}

// Computes `count` outputs from `first` that stand `gaps.outputs` apart, at most `span` of them.
WICK_INLINE void PER_ISA(depthwise_window)(const wick_depthwise *row, wick_filter_gaps gaps,
                                           int span, int64_t first, int64_t count, int64_t c,
                                           int64_t lanes) {
  int64_t left = first * row->step - row->pad_left, gap = gaps.outputs * row->step;
  depthwise_range taps = taps_inside(row, left, left + (count - 1) * gap);
  int64_t limit = row->input_width * row->input_stride, input_step = gap * row->input_stride;
  int64_t weight_step = gaps.taps * row->weight_stride;
  vf sums[WINDOW], window[WINDOW];
  UNROLL for (int o = 0; o < span; o++) sums[o] = vf_set(0);
  for (int64_t y = 0; y < row->row_count; y++) {
    const float *input = row->rows[y].input + c, *weights = row->weights + c;
    for (int64_t start = taps.begin; start < wick_min(taps.begin + gaps.taps, taps.end); start++) {
      int64_t at = (left + start * row->dilation) * row->input_stride;
      int64_t weight_at = row->rows[y].weight_offset + start * row->weight_stride;
      UNROLL for (int o = 0; o < span - 1; o++, at += input_step) {
        OPAQUE(at);
        window[o] = PER_ISA(depthwise_input)(input, at, limit, lanes);
      }
      for (int64_t tap = start; tap < taps.end;) {
        UNROLL for (int turn = 0; turn < span; turn++) {
          window[(turn + span - 1) % span] = PER_ISA(depthwise_input)(input, at, limit, lanes);
          vf weight = vf_load(weights + weight_at);
          UNROLL for (int o = 0; o < span; o++) sums[o] =
              vf_fma(window[(turn + o) % span], weight, sums[o]);
          at += input_step, weight_at += weight_step, tap += gaps.taps;
          OPAQUE(at);
          OPAQUE(weight_at);
          if (tap >= taps.end) break;
        }
      }
    }
  }
  vf bias = vf_load(row->bias + c), min = vf_set(row->min), max = vf_set(row->max);
  int64_t output_step = gaps.outputs * row->output_stride;
  float *output = row->output + first * row->output_stride + c;
  UNROLL for (int o = 0; o < span; o++) {
    if (o >= count) break;
    if (o > 0) output += output_step;
    OPAQUE(output);
    vf y = vf_clamp(vf_add(sums[o], bias), min, max);
    if (lanes == LANES) vf_store(output, y);
    if (lanes != LANES) vf_store_part(output, y, lanes);
  }
}

// Any width, step and dilation.
static void PER_ISA(depthwise_windows)(const wick_depthwise *row, wick_filter_gaps gaps) {
  int64_t tail = row->channels % LANES, whole = row->channels - tail;
  for (int64_t phase = 0; phase < gaps.outputs; phase++) {
    int64_t remaining = wick_ceil_div(row->output_width - phase, gaps.outputs);
    for (int64_t first = phase; remaining > 0;
         first += WINDOW * gaps.outputs, remaining -= WINDOW) {
      int64_t count = wick_min(remaining, WINDOW);
      for (int64_t c = 0; c < whole; c += LANES) {
        if (WINDOW == SPAN || count > SPAN) {
          PER_ISA(depthwise_window)(row, gaps, WINDOW, first, count, c, LANES);
        } else {
          PER_ISA(depthwise_window)(row, gaps, SPAN, first, count, c, LANES);
        }
      }
      for (int64_t o = 0; tail && o < count; o += SPAN) {
        PER_ISA(depthwise_window)
        (row, gaps, SPAN, first + o * gaps.outputs, wick_min(count - o, SPAN), whole, tail);
      }
    }
  }
}

// With few channels a vector holds several pixels, as the weights repeat. Returns the outputs that
// this computes: most of those that read no padding.
static depthwise_range PER_ISA(depthwise_along_row)(const wick_depthwise *row) {
  enum { VECTORS = 8 };
  int64_t channels = row->channels, advance = LANES / channels * channels;
  int64_t reach = (row->filter_width - 1) * row->dilation, first = wick_max(row->pad_left, 0);
  int64_t last = wick_min(row->output_width, row->input_width + row->pad_left - reach) -
                 wick_ceil_div(LANES, channels);
  if (last < first) return (depthwise_range){0, 0};
  vf bias = vf_load(row->bias), min = vf_set(row->min), max = vf_set(row->max);
  int64_t end = (last - first) * channels, input_step = row->dilation * channels;
  for (int64_t done = 0; done < end + advance; done += VECTORS * advance) {
    int64_t at[VECTORS];  // those past the end repeat the last
    vf sums[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) {
      at[v] = wick_min(done + v * advance, end);
      sums[v] = vf_set(0);
    }
    for (int64_t y = 0; y < row->row_count; y++) {
      const float *weights = row->weights + row->rows[y].weight_offset;
      for (int64_t k = 0; k < row->filter_width; k++) {
        const float *x = row->rows[y].input + (first - row->pad_left) * channels + k * input_step;
        OPAQUE(x);
        vf weight = vf_load(weights + k * row->weight_stride);
        UNROLL for (int v = 0; v < VECTORS; v++) sums[v] =
            vf_fma(vf_load(x + at[v]), weight, sums[v]);
      }
    }
    UNROLL for (int v = 0; v < VECTORS; v++)
        vf_store(row->output + first * channels + at[v], vf_clamp(vf_add(sums[v], bias), min, max));
  }
  return (depthwise_range){first, last + LANES / channels};
}
#endif

static void PER_ISA(wick_f32_depthwise)(const wick_depthwise *row) {
  depthwise_range done = {0, 0};
#if LANES > 1
#define SLIDE(width, by, has_groups)                                             \
  if (row->dilation == 1 && row->filter_width == (width) && row->step == (by) && \
      (row->group_size > 1) == (has_groups)) {                                   \
    PER_ISA(depthwise_sliding)(row, width, by, has_groups);                      \
    return;                                                                      \
  }
  if (2 * row->channels <= LANES && is_one_run(row)) done = PER_ISA(depthwise_along_row)(row);
  if (done.end == 0) {
    SLIDE(3, 1, false)
    SLIDE(3, 2, false)
    SLIDE(5, 1, false)
    SLIDE(5, 2, false)
    SLIDE(7, 1, false)
    SLIDE(3, 1, true)
    SLIDE(3, 2, true)
    wick_filter_gaps gaps = wick_gaps_of(row->step, row->dilation);
    if (row->output_width > SPAN / 2 * gaps.outputs) {
      PER_ISA(depthwise_windows)(row, gaps);
      return;
    }
  }
#undef SLIDE
#undef WINDOW
#endif
  PER_ISA(depthwise_singly)(row, 0, done.begin);
  PER_ISA(depthwise_singly)(row, done.end, row->output_width);
}

#undef SPAN
