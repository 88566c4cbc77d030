// A sweep takes one vector from each pixel, which pays only if that is a whole cache line.
#if LANES == 16
#define SWEEP_LINES WICK_DEPTHWISE_SWEEP_LINES

// Computes `lines` lines from `line`, for `lanes` channels from `c`. A turn reads the last `step`
// columns of one output's window, and adds them to the sums of all the outputs that they lie under.
WICK_INLINE void PER_ISA(square_sweep)(const wick_square_depthwise *job, int size, int step,
                                       int lines, const vf *filter, int64_t line, int64_t c,
                                       int64_t lanes) {
  static const float zeros[LANES] = {0};
  const wick_depthwise *row = &job->row;
  const int rows = (lines - 1) * step + size, open = (size + step - 1) / step;
  int64_t column = size - open * step - row->pad_left, width = row->input_width;
  uintptr_t inputs[7], stride = (uintptr_t)row->input_stride * sizeof(float);
  volatile uintptr_t strides[7];  // in memory, or the compiler parks them in vector registers
  UNROLL for (int r = 0; r < rows; r++) {
    const float *input = job->inputs[line * step + r];
    strides[r] = input ? stride : 0;
    inputs[r] =
        input ? (uintptr_t)(input + c) + (uintptr_t)wick_max(column, 0) * stride : (uintptr_t)zeros;
  }
  vf sums[SWEEP_LINES][5], min = vf_set(row->min), max = vf_set(row->max);
  UNROLL for (int i = 0; i < lines * open; i++) sums[i / open][i % open] = vf_set(0);
  int64_t output_at = line * job->output_line_stride + c;
  for (int64_t o = 1 - open; o < row->output_width; o++) {
    UNROLL for (int s = 0; s < step; s++, column++) {
      if ((uint64_t)column >= (uint64_t)width) continue;
      UNROLL for (int r = 0; r < rows; r++) {
        vf x = vf_load_part((const float *)inputs[r], lanes);
        inputs[r] += strides[r];
        UNROLL for (int i = 0; i < lines * open; i++) {
          int y = r - i / open * step, k = size - step + s - i % open * step;
          vf *sum = &sums[i / open][i % open];
          if (y >= 0 && y < size && k >= 0) *sum = vf_fma(x, filter[y * size + k], *sum);
        }
      }
    }
    if (o >= 0) {
      UNROLL for (int i = 0; i < lines; i++) {
        float *output = row->output + output_at + i * job->output_line_stride;
        const float *addend = job->accumulates ? output : row->bias + c;
        vf y = vf_add(sums[i][0], vf_load_part(addend, lanes));
        vf_store_part(output, vf_clamp(y, min, max), lanes);
      }
      output_at += row->output_stride;
    }
    UNROLL for (int i = 0; i < lines; i++) {
      UNROLL for (int j = 1; j < open; j++) sums[i][j - 1] = sums[i][j];
      sums[i][open - 1] = vf_set(0);
    }
  }
}

WICK_INLINE void PER_ISA(square_channels)(const wick_square_depthwise *job, int size, int step,
                                          int64_t c, int64_t lanes) {
  vf filter[5 * 5];
  const float *weights = job->row.weights + c;
  UNROLL for (int i = 0; i < size * size; i++) {
    if (i > 0) weights += job->row.weight_stride;
    OPAQUE(weights);
    filter[i] = vf_load(weights);
  }
  int64_t line = 0;
  for (; line + SWEEP_LINES <= job->lines; line += SWEEP_LINES)
    PER_ISA(square_sweep)(job, size, step, SWEEP_LINES, filter, line, c, lanes);
  if (line < job->lines) PER_ISA(square_sweep)(job, size, step, 1, filter, line, c, lanes);
}

WICK_INLINE void PER_ISA(square_filter)(const wick_square_depthwise *given, int size, int step) {
  if (given->row.filter_width != size || given->row.step != step) return;
  const wick_square_depthwise copy = *given, *job = &copy;  // which no store can change
  for (int64_t c = 0; c < job->row.channels; c += LANES)
    PER_ISA(square_channels)(job, size, step, c, wick_min(job->row.channels - c, LANES));
}

static void PER_ISA(square_depthwise)(const wick_square_depthwise *job) {
  PER_ISA(square_filter)(job, 3, 1);
  PER_ISA(square_filter)(job, 3, 2);
  PER_ISA(square_filter)(job, 5, 1);
  PER_ISA(square_filter)(job, 5, 2);
}

static const wick_square_depthwise_kernel PER_ISA(square_depthwise_kernel) = {
    PER_ISA(square_depthwise)};
#undef SWEEP_LINES
#else
static const wick_square_depthwise_kernel PER_ISA(square_depthwise_kernel) = {NULL};
#endif
