#include "backends/cpu/kernels/depthwise.h"

typedef struct depthwise_range {
  int64_t begin, end;
} depthwise_range;

// The taps that are not in the padding for every window from that at `first` to that at `last`.
static inline depthwise_range taps_inside(const wick_depthwise *row, int64_t first, int64_t last) {
  depthwise_range taps = {wick_max(-last, 0), wick_max(row->input_width - first, 0)};
  if (row->dilation != 1) {
    taps.begin = wick_ceil_div(taps.begin, row->dilation);
    taps.end = wick_ceil_div(taps.end, row->dilation);
  }
  taps.end = wick_min(taps.end, row->filter_width);
  return taps;
}

// Whether each tap reads one run of elements for the whole row, which is one run too.
static inline bool is_one_run(const wick_depthwise *row) {
  return row->step == 1 && row->group_size <= 1 && row->input_stride == row->channels &&
         row->output_stride == row->channels;
}

// Keeps the compiler from loading a vector again for each product that reads it.
#if WICK_X86 && defined(__GNUC__)
#define LOAD_ONCE(vector) __asm__("" : "+v"(vector))
#else
#define LOAD_ONCE(vector) ((void)0)
#endif

#define WICK_KERNEL_FILE "backends/cpu/kernels/depthwise.inc"
#include "kernels/simd/each_isa.h"
#undef LOAD_ONCE

wick_f32_depthwise_fn *const wick_f32_depthwise[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_depthwise)};

bool wick_depthwise_has_groups(wick_isa isa, int64_t group_size, int64_t filter_width, int64_t step,
                               int64_t dilation) {
  static const int64_t lanes[WICK_ISA_COUNT] = {WICK_EACH_ISA(WICK_LANES)};
  return group_size == 1 ||
         (lanes[isa] % group_size == 0 && filter_width == 3 && step <= 2 && dilation == 1);
}
