// The gradient of average pooling: each window shares its gradient out among the inputs it covers.
#include "ops/core/copy.h"
#include "ops/nn/pool.h"
#include "ops/ops.h"

enum { GRADIENT, INPUT };  // a sliding window's own arguments follow

static bool is_adaptive(const wick_call *call) { return call->step->args.count == INPUT + 1; }

// The pooling that this is the gradient of.
static wick_status describe(const wick_call *call, wick_pooling *pooling) {
  const wick_op *op = call->step->op;
  bool is_3d = op == &wick_op_avg_pool3d_backward || op == &wick_op_adaptive_avg_pool3d_backward;
  int rank = is_3d ? 3 : 2;
  const wick_op *pool = is_3d ? &wick_op_avg_pool3d : &wick_op_avg_pool2d;
  wick_ids args = {call->step->args.at + INPUT, call->step->args.count - INPUT};
  wick_call forward = wick_call_as(call, pool, args, &(wick_step){0});
  WICK_TRY(wick_pool_check(call, rank, WICK_FLOATS));
  WICK_TRY(wick_pool_check(&forward, rank, WICK_FLOATS));
  if (is_adaptive(call)) {
    wick_tensor gradient = wick_window_tensor(wick_arg_tensor(call, GRADIENT), rank);
    *pooling = wick_pool_adapt(&forward, rank, gradient.sizes + 2);
  } else {
    WICK_TRY(wick_pool_read_sliding(&forward, pooling));
  }
  pooling->call = call;
  return WICK_OK;
}

static wick_status backward_shape(const wick_call *call) {
  const wick_tensor *gradient = wick_arg_tensor(call, GRADIENT);
  wick_tensor *out = wick_out(call, 0), pooled = *wick_arg_tensor(call, INPUT);
  wick_pooling pooling;
  WICK_TRY(describe(call, &pooling));
  WICK_TRY(wick_require_same_dtype(call, &pooled, gradient, "the gradient"));
  *out = pooled;
  wick_tensor_lay_out(out, NULL);
  wick_pool_set_sizes(&pooling, &pooled);
  return wick_pool_check_gradient(call, gradient, &pooled);
}

WICK_INLINE void add_to_row(const wick_tensor *out, int64_t begin, int64_t end, double share) {
  if (out->dtype == WICK_FLOAT32) {
    for (int64_t i = begin; i < end; i++) ((float *)out->data)[i] += (float)share;
  } else {
    for (int64_t i = begin; i < end; i++) ((double *)out->data)[i] += share;
  }
}

static void share_window(const wick_pooling *pooling, const wick_taps taps[3], int64_t plane,
                         double gradient) {
  const wick_axis *axes = pooling->window.axes;
  const wick_tensor *out = wick_out(pooling->call, 0);
  double share = gradient / (double)wick_pool_divisor(pooling, taps);
  for (int64_t z = taps[0].origin + taps[0].first; z < taps[0].origin + taps[0].end; z++) {
    for (int64_t y = taps[1].origin + taps[1].first; y < taps[1].origin + taps[1].end; y++) {
      int64_t at =
          ((plane * axes[0].input + z) * axes[1].input + y) * axes[2].input + taps[2].origin;
      add_to_row(out, at + taps[2].first, at + taps[2].end, share);
    }
  }
}

// Windows may overlap, so a plane belongs to one thread.
static void share_planes(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_pooling *pooling = job;
  const wick_axis *axes = pooling->window.axes;
  const wick_tensor *gradient = wick_arg_tensor(pooling->call, GRADIENT);
  int64_t width = axes[2].output, lines = axes[0].output * axes[1].output;
  wick_line_taps columns;
  columns.plane = -1;
  for (int64_t line = begin * lines; line < end * lines; line++) {
    int64_t plane = line / lines;
    wick_taps taps[3] = {wick_pool_taps(pooling, 0, line % lines / axes[1].output, plane),
                         wick_pool_taps(pooling, 1, line % axes[1].output, plane)};
    for (int64_t x = 0; x < width; x++) {
      taps[2] = wick_pool_column_taps(pooling, &columns, x, plane);
      share_window(pooling, taps, plane, wick_load_real(gradient, line * width + x));
    }
  }
}

static wick_status backward_run(const wick_call *call) {
  wick_pooling pooling;
  WICK_TRY(describe(call, &pooling));
  const wick_axis *axes = pooling.window.axes;
  int64_t windows = axes[0].output * axes[1].output * axes[2].output, taps = 1;
  for (int i = 0; i < 3; i++) taps = wick_size_mul(taps, axes[i].kernel);
  wick_fill_real(call->cpu, wick_out(call, 0), 0);
  return wick_run_parallel(call, wick_numel(wick_arg_tensor(call, GRADIENT)) / windows,
                           wick_size_mul(windows, 30 + taps), share_planes, &pooling);
}

#define BACKWARD \
  .widens = true, .shape_only = 1 << INPUT, .shape = backward_shape, .run = backward_run
#define SLIDING .signature = "TTLLLBBi", .layouts = "C-------", BACKWARD
#define ADAPTIVE .signature = "TT", .layouts = "C-", BACKWARD

const wick_op wick_op_avg_pool2d_backward = {.names = {"aten::avg_pool2d_backward.grad_input"},
                                             SLIDING};
const wick_op wick_op_avg_pool3d_backward = {.names = {"aten::avg_pool3d_backward.grad_input"},
                                             SLIDING};
const wick_op wick_op_adaptive_avg_pool2d_backward = {
    .names = {"aten::_adaptive_avg_pool2d_backward.out"}, ADAPTIVE};
const wick_op wick_op_adaptive_avg_pool3d_backward = {
    .names = {"aten::_adaptive_avg_pool3d_backward.out"}, ADAPTIVE};
