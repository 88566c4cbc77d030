// Puts pooled values back at the indices that max pooling gave, among zeros. max_unpool stores
// them, and max pooling's gradient adds them up.
#include <string.h>

#include "ops/nn/pool.h"
#include "ops/ops.h"

enum { VALUES };
enum { UNPOOL_INDICES = 1, UNPOOL_SIZE };
enum { BACKWARD_INPUT = 1, BACKWARD_INDICES = 7 };  // max pooling's own arguments lie between

static int axes_of(const wick_call *call) {
  const wick_op *op = call->step->op;
  return op == &wick_op_max_unpool3d || op == &wick_op_max_pool3d_backward ? 3 : 2;
}

static bool is_backward(const wick_call *call) { return call->step->args.count > BACKWARD_INDICES; }

static const wick_tensor *indices_of(const wick_call *call) {
  return wick_arg_tensor(call, is_backward(call) ? BACKWARD_INDICES : UNPOOL_INDICES);
}

static wick_status check_values(const wick_call *call) {
  const wick_tensor *values = wick_arg_tensor(call, VALUES), *indices = indices_of(call);
  WICK_TRY(wick_pool_check(call, axes_of(call), WICK_FLOATS));
  WICK_REQUIRE(call, indices->dtype == WICK_INT64 && wick_same_shape(indices, values),
               "the indices are %s %s, but need to be int64 %s", wick_dtype_name(indices->dtype),
               wick_shape(indices).text, wick_shape(values).text);
  return WICK_OK;
}

static wick_status unpool_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  int axes = axes_of(call);
  WICK_TRY(check_values(call));
  WICK_REQUIRE(call, wick_arg_length(call, UNPOOL_SIZE) == axes,
               "the size needs %d values, but has %d", axes, wick_arg_length(call, UNPOOL_SIZE));
  *out = *wick_arg_tensor(call, VALUES);
  for (int i = 0; i < axes; i++)
    out->sizes[out->rank - axes + i] = wick_arg_int_at(call, UNPOOL_SIZE, i);
  wick_tensor_lay_out(out, NULL);
  if (axes == 2) return WICK_OK;
  int64_t unused[3];
  WICK_TRY(wick_window_list(call, UNPOOL_SIZE + 1, "the stride", axes, 1, unused));
  return wick_window_list(call, UNPOOL_SIZE + 2, "the padding", axes, 0, unused);
}

static wick_status backward_shape(const wick_call *call) {
  const wick_tensor *values = wick_arg_tensor(call, VALUES);
  wick_tensor *out = wick_out(call, 0);
  const wick_op *pool = axes_of(call) == 3 ? &wick_op_max_pool3d : &wick_op_max_pool2d;
  wick_ids args = {call->step->args.at + BACKWARD_INPUT, BACKWARD_INDICES - BACKWARD_INPUT};
  wick_call forward = wick_call_as(call, pool, args, &(wick_step){0});
  WICK_TRY(pool->shape(&forward));
  WICK_TRY(check_values(call));
  WICK_TRY(wick_require_same_dtype(call, out, values, "the gradient"));
  WICK_TRY(wick_pool_check_gradient(call, values, out));
  *out = *wick_arg_tensor(call, BACKWARD_INPUT);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static int64_t plane_size(const wick_call *call, const wick_tensor *t) {
  return wick_size(t, -1) * wick_size(t, -2) * (axes_of(call) == 3 ? wick_size(t, -3) : 1);
}

static void unpool_planes(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *values = wick_arg_tensor(call, VALUES), *out = wick_out(call, 0);
  const int64_t *indices = indices_of(call)->data;
  int64_t count = plane_size(call, values), size = plane_size(call, out);
  bool adds = is_backward(call);
  for (int64_t plane = begin; plane < end; plane++) {
    memset(wick_at(out, plane * size), 0, (size_t)(size * wick_item_size(out)));
    for (int64_t i = plane * count; i < (plane + 1) * count; i++) {
      if (indices[i] < 0) continue;
      int64_t to = plane * size + indices[i];
      if (out->dtype == WICK_FLOAT32) {
        float *y = (float *)out->data + to, value = ((const float *)values->data)[i];
        *y = adds ? *y + value : value;
      } else {
        double *y = (double *)out->data + to, value = ((const double *)values->data)[i];
        *y = adds ? *y + value : value;
      }
    }
  }
}

static wick_status unpool_run(const wick_call *call) {
  const wick_tensor *indices = indices_of(call), *out = wick_out(call, 0);
  int64_t size = plane_size(call, out), count = plane_size(call, indices);
  int64_t lowest = is_backward(call) ? -1 : 0;  // the index of a window that holds only padding
  for (int64_t i = 0, total = wick_numel(indices); i < total; i++) {
    int64_t index = ((const int64_t *)indices->data)[i];
    WICK_REQUIRE(call, index >= lowest && index < size,
                 "index %" PRId64 " is out of range for a plane of %" PRId64 " elements", index,
                 size);
  }
  return wick_run_parallel(call, wick_numel(indices) / count, 3 * count + size / 8, unpool_planes,
                           call);
}

#define UNPOOL .layouts = "CC", .widens = true, .shape = unpool_shape, .run = unpool_run
#define BACKWARD                                                  \
  .signature = "TTLLLLBT", .layouts = "C------C", .widens = true, \
  .shape_only = 1 << BACKWARD_INPUT, .shape = backward_shape, .run = unpool_run

const wick_op wick_op_max_unpool2d = {
    .names = {"aten::max_unpool2d.out"}, .signature = "TTL", UNPOOL};
const wick_op wick_op_max_unpool3d = {
    .names = {"aten::max_unpool3d.out"}, .signature = "TTLLL", UNPOOL};
const wick_op wick_op_max_pool2d_backward = {
    .names = {"aten::max_pool2d_with_indices_backward.grad_input"}, BACKWARD};
const wick_op wick_op_max_pool3d_backward = {
    .names = {"aten::max_pool3d_with_indices_backward.grad_input"}, BACKWARD};
