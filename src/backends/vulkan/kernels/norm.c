// Layer, RMS, group, instance and batch norms. Those that are not of plain rows are a reduction
// and then an element-wise program.
#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/map.h"
#include "backends/vulkan/kernels/reduce.h"
#include "backends/vulkan/kernels/rows.h"
#include "ops/ops.h"

// The tensors broadcast together. A parameter without data is absent.
typedef struct norm {
  wick_tensor input, out, weight, bias;
  uint32_t dims;  // that the statistics are taken over
  double epsilon;
} norm;

static wick_tensor parameter(const wick_call *call, int arg) {
  return wick_arg_given(call, arg) ? *wick_arg_tensor(call, arg) : (wick_tensor){.data = NULL};
}

// A parameter of each channel, with `further` dimensions after that of the channels.
static wick_tensor per_channel(const wick_call *call, int arg, int further) {
  wick_tensor t = parameter(call, arg);
  while (t.rank > 1) wick_tensor_remove_dim(&t, t.sizes[0] == 1 ? 0 : t.rank - 1);
  for (int d = 0; d < further; d++) wick_tensor_insert_dim(&t, t.rank, 1, 0);
  return t;
}

// The stack holds the distance from the mean, and the inverse of the deviation.
static bool emit_affine(wick_vk_encoder *encoder, wick_vk_map *map, const norm *self) {
  wick_vk_map_apply(map, &wick_op_mul, 2);
  for (int i = 0; i < 2; i++) {
    const wick_tensor *term = i == 0 ? &self->weight : &self->bias;
    if (!term->data) continue;
    wick_vk_map_push_tensor(map, term);
    wick_vk_map_apply(map, i == 0 ? &wick_op_mul : &wick_op_add, 2);
  }
  return wick_vk_map_emit(encoder, map, &self->out);
}

static bool emit_statistic(wick_vk_encoder *encoder, wick_vk_operand statistic,
                           const wick_tensor *out) {
  wick_vk_map map = {.is_whole = false};
  statistic.tensor = *out;
  statistic.tensor.dtype = WICK_FLOAT32;
  wick_tensor_lay_out(&statistic.tensor, NULL);
  wick_vk_map_push(&map, wick_vk_map_input(&map, statistic));
  return wick_vk_map_emit(encoder, &map, out);
}

// The call's further outputs, if it has them, are the means and the inverses of the deviations.
static bool measure_and_scale(wick_vk_encoder *encoder, const wick_call *call, const norm *self) {
  wick_vk_operand mean = {.tensor = self->input};
  mean.tensor.dtype = WICK_FLOAT32;
  for (int d = 0; d < mean.tensor.rank; d++) {
    if (self->dims >> d & 1) mean.tensor.sizes[d] = 1;
  }
  wick_tensor_lay_out(&mean.tensor, NULL);
  wick_vk_operand inverse = mean;
  mean.scratch = wick_vk_scratch(encoder, wick_tensor_bytes(&mean.tensor));
  inverse.scratch = wick_vk_scratch(encoder, wick_tensor_bytes(&mean.tensor));
  wick_vk_reduction moments = {.fold = WICK_VK_INVERSE_DEVIATION,
                               .input = &self->input,
                               .dims = self->dims,
                               .value = &inverse,
                               .extra = &mean,
                               .epsilon = (float)self->epsilon};
  if (mean.scratch.bytes == 0 || !wick_vk_reduce(encoder, &moments)) return false;
  for (int i = 1; i < call->step->outs.count; i++) {
    if (!emit_statistic(encoder, i == 1 ? mean : inverse, wick_out(call, i))) return false;
  }
  wick_vk_map map = {.is_whole = false};
  wick_vk_map_push_tensor(&map, &self->input);
  wick_vk_map_push(&map, wick_vk_map_input(&map, mean));
  wick_vk_map_apply(&map, &wick_op_sub, 2);
  wick_vk_map_push(&map, wick_vk_map_input(&map, inverse));
  return emit_affine(encoder, &map, self);
}

static bool encode_layer_norm(wick_vk_encoder *encoder, const wick_call *call) {
  enum { INPUT, SHAPE, WEIGHT, BIAS, EPSILON };
  enum { LONG_ROW = 1 << 15 };  // is worth several workgroups
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  int outer = input->rank - wick_arg_length(call, SHAPE);
  wick_tensor rows[2];
  for (int i = 0; i < 2; i++) {
    const wick_tensor *whole = i ? out : input;
    rows[i] = *whole;
    rows[i].rank = outer + 1;
    for (int d = outer + 1; d < whole->rank; d++) rows[i].sizes[outer] *= whole->sizes[d];
    if (!wick_tensor_reshape(whole, &rows[i])) return false;
  }
  wick_vk_row_norm row = {.weight = wick_arg_tensor_or_null(call, WEIGHT),
                          .bias = wick_arg_tensor_or_null(call, BIAS),
                          .epsilon = (float)wick_arg_real(call, EPSILON),
                          .is_rms = call->step->op == &wick_op_rms_norm};
  if (row.is_rms || (call->step->outs.count == 1 && rows[0].sizes[outer] < LONG_ROW))
    return wick_vk_normalize_rows(encoder, &rows[1], &rows[0], &row);
  norm self = {
      *input,     *out, parameter(call, WEIGHT), parameter(call, BIAS), UINT32_MAX << outer,
      row.epsilon};
  return measure_and_scale(encoder, call, &self);
}

static void split_groups(wick_tensor *t, int dim, int64_t groups) {
  t->sizes[dim] /= groups;
  wick_tensor_insert_dim(t, dim, groups, t->sizes[dim] * t->strides[dim]);
}

static bool encode_group_norm(wick_vk_encoder *encoder, const wick_call *call) {
  enum { INPUT, WEIGHT, BIAS, GROUPS = 6, EPSILON };
  const wick_tensor *out = wick_out(call, 0);
  if (out->rank == WICK_MAX_RANK) return false;
  norm self = {*wick_arg_tensor(call, INPUT),
               *out,
               per_channel(call, WEIGHT, out->rank - 2),
               per_channel(call, BIAS, out->rank - 2),
               UINT32_MAX << 2,
               wick_arg_real(call, EPSILON)};
  int64_t groups = wick_arg_int(call, GROUPS);
  split_groups(&self.input, 1, groups);
  split_groups(&self.out, 1, groups);
  if (self.weight.data) split_groups(&self.weight, 0, groups);
  if (self.bias.data) split_groups(&self.bias, 0, groups);
  return measure_and_scale(encoder, call, &self);
}

// Every form ends in (training,) momentum, eps. Running statistics are updated on the CPU.
static bool encode_batch_norm(wick_vk_encoder *encoder, const wick_call *call) {
  enum { INPUT, WEIGHT, BIAS, MEAN, VARIANCE };
  const wick_tensor *out = wick_out(call, 0);
  int count = call->step->args.count, further = out->rank - 2;
  norm self = {*wick_arg_tensor(call, INPUT),    *out, per_channel(call, WEIGHT, further),
               per_channel(call, BIAS, further), ~2u,  wick_arg_real(call, count - 1)};
  if (call->step->outs.count > 3) return false;
  if (call->step->op != &wick_op_batch_norm && wick_arg_int(call, count - 3))
    return measure_and_scale(encoder, call, &self);
  wick_tensor mean = per_channel(call, MEAN, further);
  wick_tensor variance = per_channel(call, VARIANCE, further);
  wick_vk_map map = {.is_whole = false};
  wick_vk_map_push_tensor(&map, &self.input);
  wick_vk_map_push_tensor(&map, &mean);
  wick_vk_map_apply(&map, &wick_op_sub, 2);
  wick_vk_map_push_tensor(&map, &variance);
  wick_vk_map_push_real(&map, self.epsilon);
  wick_vk_map_apply(&map, &wick_op_add, 2);
  wick_vk_map_unary(&map, WICK_UNARY_RSQRT, -INFINITY, INFINITY);
  return emit_affine(encoder, &map, &self);
}

const wick_vk_kernel wick_vk_norm_kernels[] = {
    {.op = &wick_op_layer_norm, .encode = encode_layer_norm},
    {.op = &wick_op_rms_norm, .encode = encode_layer_norm},
    {.op = &wick_op_group_norm, .encode = encode_group_norm},
    {.op = &wick_op_batch_norm, .encode = encode_batch_norm},
    {.op = &wick_op_instance_norm, .encode = encode_batch_norm},
    {.op = &wick_op_batch_norm_functional, .encode = encode_batch_norm},
    {0}};
