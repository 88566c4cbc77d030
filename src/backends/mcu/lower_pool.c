// Pooling of images. An int8 maximum has a kernel. The others loop over tables of each window's
// taps.
#include <math.h>

#include "backends/mcu/lower.h"
#include "ops/nn/pool.h"
#include "ops/q8/elementwise.h"

// The loops' dimensions.
enum { IMAGE, CHANNEL, ROW, COLUMN, TAP_ROW, TAP_COLUMN, RANK };

// Sets the taps' offsets along one axis, with -1 for those that a window lacks.
static embed_tensor list_taps(embed_lowering *self, const wick_pooling *pooling, int axis,
                              int64_t stride, embed_loop *loop) {
  const wick_axis *along = &pooling->window.axes[1 + axis];
  int64_t most = 1;
  for (int64_t at = 0; at < along->output; at++)
    most = wick_max(most, wick_pool_taps(pooling, 1 + axis, at, 0).end);
  wick_tensor like = {.dtype = WICK_INT32, .rank = RANK, .sizes = {1, 1, 1, 1, 1, 1}};
  like.sizes[ROW + axis] = along->output;
  like.sizes[TAP_ROW + axis] = loop->shape.sizes[TAP_ROW + axis] = most;
  embed_tensor table = embed_new_constant(self, &like);
  for (int64_t at = 0; at < along->output; at++) {
    wick_taps taps = wick_pool_taps(pooling, 1 + axis, at, 0);
    for (int64_t tap = 0; tap < most; tap++) {
      bool is_inside = tap >= taps.first && tap < taps.end;
      ((int32_t *)table.tensor.data)[at * most + tap] =
          is_inside ? (int32_t)((taps.origin + tap * along->dilation) * stride) : -1;
    }
  }
  return table;
}

// Gives the loop each position's divisor, or for quantized values its scale and bias, as $3 and $4.
static wick_requantization list_divisors(embed_lowering *self, const wick_pooling *pooling,
                                         embed_loop *loop) {
  wick_tensor like = loop->out.tensor;
  like.dtype = WICK_FLOAT32;
  like.sizes[IMAGE] = like.sizes[CHANNEL] = 1;
  wick_tensor_lay_out(&like, NULL);
  bool is_q8 = loop->out.is_shifted;
  wick_requantization mean = {0};
  while (loop->count < 4 + is_q8) loop->in[loop->count++] = embed_new_constant(self, &like);
  for (int64_t i = 0; i < wick_numel(&like); i++) {
    wick_taps taps[] = {wick_pool_taps(pooling, 0, 0, 0),
                        wick_pool_taps(pooling, 1, i / like.sizes[COLUMN], 0),
                        wick_pool_taps(pooling, 2, i % like.sizes[COLUMN], 0)};
    float divisor = (float)wick_pool_divisor(pooling, taps);
    if (is_q8) {
      mean = wick_q8_mean(self->call->step->attributes, divisor);
      ((float *)loop->in[4].tensor.data)[i] = mean.bias;
    }
    ((float *)loop->in[3].tensor.data)[i] = is_q8 ? mean.scale : divisor;
  }
  return mean;
}

static bool covers_image(const wick_pooling *pooling) {
  for (int i = 1; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    wick_taps taps = wick_pool_taps(pooling, i, 0, 0);
    if (axis->output > 1 || taps.end - taps.first < axis->input) return false;
  }
  return true;
}

static void loop_over_taps(embed_lowering *self, const wick_pooling *pooling, const embed_tensor *x,
                           const embed_tensor *out) {
  embed_loop loop = {.out = *out, .in = {*x}, .count = 3, .reduced = 3u << TAP_ROW};
  wick_tensor planes = x->tensor;
  while (planes.rank < RANK) {
    wick_tensor_insert_dim(&planes, ROW, 1, 0);
    wick_tensor_insert_dim(&loop.out.tensor, TAP_ROW, 1, 0);
  }
  loop.shape = loop.out.tensor;
  loop.walks[1] = &planes;
  const char *guard = "", *tap = "$0";
  for (int axis = 0; axis < 2; axis++) {
    if (covers_image(pooling)) {
      loop.shape.sizes[TAP_ROW + axis] = planes.sizes[TAP_ROW + axis];
      loop.in[1 + axis] = embed_number(self, 0, WICK_INT32);
      continue;
    }
    loop.in[1 + axis] = list_taps(self, pooling, axis, planes.strides[TAP_ROW + axis], &loop);
    planes.sizes[TAP_ROW + axis] = 1;
    guard = "if ($1 >= 0 && $2 >= 0) ";
    tap = "x0[@0 + $1 + $2]";
  }
  if (pooling->is_max) {
    loop.before = out->is_shifted ? "int8_t best = INT8_MIN;" : "float best = -INFINITY;";
    loop.body = embed_format(self->arena, "%sbest = %s;", guard,
                             EMBED_FORMULA(self, &wick_op_maximum, out->tensor.dtype, tap, "best"));
    loop.after = "$y = best;";
  } else if (out->is_shifted) {
    wick_requantization mean = list_divisors(self, pooling, &loop);
    loop.before = "int32_t sum = 0;";
    loop.body = embed_format(self->arena, "%ssum += %s + %d;", guard, tap,
                             (int)(EMBED_SHIFT - mean.x_zero));
    loop.after =
        embed_format(self->arena, "$y = %s;", embed_rounding(self, &mean, "sum", "$3", "$4"));
  } else {
    list_divisors(self, pooling, &loop);
    loop.before = "float sum = 0;";
    loop.body = embed_format(self->arena, "%ssum += %s;", guard, tap);
    loop.after = "$y = sum / $3;";
  }
  embed_add_loop(self, &loop);
}

bool embed_lower_pool(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  bool is_q8 = op == &wick_op_q8_max_pool || op == &wick_op_q8_avg_pool ||
               op == &wick_op_q8_adaptive_avg_pool;
  bool is_adaptive = op == &wick_op_adaptive_avg_pool2d || op == &wick_op_adaptive_max_pool2d ||
                     op == &wick_op_q8_adaptive_avg_pool;
  wick_pooling pooling;
  if (!(is_q8 || is_adaptive || op == &wick_op_max_pool2d || op == &wick_op_avg_pool2d) ||
      call->step->outs.count > 1 || (!is_q8 && wick_out(call, 0)->dtype != WICK_FLOAT32) ||
      (is_adaptive ? wick_pool_read_adaptive : wick_pool_read_sliding)(call, &pooling) != WICK_OK)
    return false;
  embed_tensor x = is_q8 ? embed_q8_arg(self, 0) : embed_arg(self, 0);
  embed_tensor out = embed_result(self, 0, is_q8);
  if (x.tensor.rank == 3) {
    wick_tensor_insert_dim(&x.tensor, 0, 1, 0);
    wick_tensor_insert_dim(&out.tensor, 0, 1, 0);
  }
  const wick_axis *axes = pooling.window.axes;
  int64_t channels = x.tensor.sizes[1];
  wick_micro_spec spec = {.job = WICK_MICRO_MAX_POOL, .min = INT8_MIN, .max = INT8_MAX};
  if (op != &wick_op_q8_max_pool || axes[1].dilation != 1 || axes[2].dilation != 1) {
    loop_over_taps(self, &pooling, &x, &out);
  } else if (embed_window(self, &pooling.window, channels, channels, 1, &spec.window)) {
    embed_slide(self, &spec, &out, &x);
  }
  return true;
}
