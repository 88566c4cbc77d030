// Pooling to a given size. Adaptive windows tile the input as evenly as can be. Fractional ones
// have a given size too, and a random number from 0 to 1 for each plane and axis shifts their
// steps.
#include <math.h>

#include "ops/nn/pool.h"
#include "ops/nn/stencil.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"

enum { INPUT, SIZE };
enum { FRACTIONAL_KERNEL = 1, FRACTIONAL_SIZE, FRACTIONAL_SAMPLES };

static wick_taps place_adaptive(const wick_pooling *pooling, int index, int64_t position,
                                int64_t plane) {
  (void)plane;
  const wick_axis *axis = &pooling->window.axes[index];
  int64_t start = position * axis->input / axis->output;
  return (wick_taps){start, 0, wick_ceil_div((position + 1) * axis->input, axis->output) - start};
}

// 0 for what a sample outside its range gives, such as NaN.
static int64_t truncated(double x) { return fabs(x) < 0x1p60 ? (int64_t)x : 0; }

static wick_taps place_fractional(const wick_pooling *pooling, int index, int64_t position,
                                  int64_t plane) {
  const wick_axis *axis = &pooling->window.axes[index];
  double last = (double)(axis->input - axis->kernel);
  if (position == axis->output - 1) return (wick_taps){(int64_t)last, 0, axis->kernel};
  const wick_tensor *samples = wick_arg_tensor(pooling->call, FRACTIONAL_SAMPLES);
  int64_t column = pooling->window.rank == 2 ? 2 - index : index;  // in 2-D the width comes first
  double sample = wick_load_real(samples, plane / samples->sizes[1] * samples->strides[0] +
                                              plane % samples->sizes[1] * samples->strides[1] +
                                              column * samples->strides[2]);
  wick_dtype dtype = samples->dtype;
  double step = wick_in_precision(dtype, last / (double)(axis->output - 1));
  double at = wick_in_precision(dtype, wick_in_precision(dtype, (double)position + sample) * step);
  int64_t start = truncated(at) - truncated(wick_in_precision(dtype, sample * step));
  return (wick_taps){wick_clamp(start, 0, (int64_t)last), 0, axis->kernel};
}

static wick_status read_fractional(const wick_call *call, wick_pooling *pooling) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT),
                    *samples = wick_arg_tensor(call, FRACTIONAL_SAMPLES);
  int rank = pooling->window.rank;
  int64_t kernel[3] = {1, 1, 1}, images = input->rank > rank + 1 ? input->sizes[0] : 1;
  WICK_REQUIRE(call, wick_arg_length(call, FRACTIONAL_KERNEL) > 0, "the kernel is empty");
  WICK_TRY(wick_window_list(call, FRACTIONAL_KERNEL, "the kernel size", rank, 1, kernel));
  WICK_TRY(wick_require_same_dtype(call, input, samples, "the tensor of samples"));
  WICK_REQUIRE(call,
               samples->rank == 3 && samples->sizes[0] >= images &&
                   samples->sizes[1] == wick_size(input, -rank - 1) && samples->sizes[2] == rank,
               "samples of shape %s do not suit an input of shape %s", wick_shape(samples).text,
               wick_shape(input).text);
  for (int i = 0; i < 3; i++) {
    wick_axis *axis = &pooling->window.axes[i];
    axis->kernel = kernel[i];
    WICK_REQUIRE(call, axis->output + axis->kernel - 1 <= axis->input,
                 "%" PRId64 " windows of %" PRId64 " do not fit in %" PRId64, axis->output,
                 axis->kernel, axis->input);
  }
  pooling->place = place_fractional;
  pooling->varies_by_plane = true;
  return WICK_OK;
}

wick_pooling wick_pool_adapt(const wick_call *call, int rank, const int64_t sizes[3]) {
  wick_pooling pooling = {.call = call,
                          .window.rank = rank,
                          .is_max = call->step->op->extra_outputs > 0,
                          .place = place_adaptive};
  for (int i = 0; i < 3; i++) {
    int64_t input = i < 3 - rank ? 1 : wick_size(wick_arg_tensor(call, INPUT), i - 3);
    pooling.window.axes[i] = (wick_axis){.input = input,
                                         .output = sizes[i],
                                         .kernel = wick_ceil_div(input, wick_max(sizes[i], 1)),
                                         .dilation = 1};
  }
  return pooling;
}

wick_status wick_pool_read_adaptive(const wick_call *call, wick_pooling *pooling) {
  const wick_op *op = call->step->op;
  bool is_3d = op == &wick_op_adaptive_avg_pool3d || op == &wick_op_adaptive_max_pool3d ||
               op == &wick_op_fractional_max_pool3d;
  bool is_fractional = call->step->args.count > FRACTIONAL_SAMPLES;
  int rank = is_3d ? 3 : 2, size_arg = is_fractional ? FRACTIONAL_SIZE : SIZE;
  int64_t sizes[3] = {1, 1, 1};
  WICK_TRY(wick_pool_check(call, rank, WICK_FLOATS));
  WICK_REQUIRE(call, wick_arg_length(call, size_arg) == rank,
               "the size needs %d values, but has %d", rank, wick_arg_length(call, size_arg));
  WICK_TRY(wick_window_list(call, size_arg, "the size", rank, 0, sizes));
  *pooling = wick_pool_adapt(call, rank, sizes);
  return is_fractional ? read_fractional(call, pooling) : WICK_OK;
}

#define POOL .widens = true, WICK_POOLS
#define MAX_POOL .extra_outputs = 1, .drops_extra = true, POOL

const wick_op wick_op_adaptive_avg_pool2d = {
    .names = {"aten::_adaptive_avg_pool2d.out", "aten::adaptive_avg_pool2d.out"},
    .signature = "TL",
    POOL};
const wick_op wick_op_adaptive_avg_pool3d = {
    .names = {"aten::_adaptive_avg_pool3d.out", "aten::adaptive_avg_pool3d.out"},
    .signature = "TL",
    POOL};
const wick_op wick_op_adaptive_max_pool2d = {
    .names = {"aten::adaptive_max_pool2d.out"}, .signature = "TL", MAX_POOL};
const wick_op wick_op_adaptive_max_pool3d = {
    .names = {"aten::adaptive_max_pool3d.out"}, .signature = "TL", MAX_POOL};
const wick_op wick_op_fractional_max_pool2d = {
    .names = {"aten::fractional_max_pool2d.output"}, .signature = "TLLT", MAX_POOL};
const wick_op wick_op_fractional_max_pool3d = {
    .names = {"aten::fractional_max_pool3d.output"}, .signature = "TLLT", MAX_POOL};
const wick_op wick_op_half_adaptive_avg_pool = {
    .names = {"wick::half_adaptive_avg_pool"}, .signature = "TL", WICK_POOLS_HALVES};
const wick_op wick_op_q8_adaptive_avg_pool = {.names = {"wick::q8_adaptive_avg_pool"},
                                              .signature = "TL",
                                              .attribute_size = sizeof(wick_q8_attributes),
                                              WICK_POOLS_Q8};
