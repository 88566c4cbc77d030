#include "backends/vulkan/kernels/rows.h"

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/team.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_rows_shader, wick_vk_cumsum_shader;

// As in shaders/rows.glsl and shaders/rows.comp.
enum { SOFTMAX, LOG_SOFTMAX, LAYER_NORM, RMS_NORM, ABSENT = 255 };
enum { RANK, TO, FROM, JOB, WIDTH, WEIGHT, BIAS };

typedef struct rows_parameters {
  wick_vk_axes sizes, strides[2];
  int32_t rows, terms;
  wick_vk_team team;
  int32_t from, to, from_step, to_step, weight, bias;
  float epsilon;
} rows_parameters;

typedef struct row_job {
  wick_vk_dispatch dispatch;
  rows_parameters parameters;
} row_job;

static bool describe_rows(wick_vk_encoder *encoder, const wick_tensor *out,
                          const wick_tensor *input, int dim, row_job *job) {
  rows_parameters *p = &job->parameters;
  wick_tensor rows[] = {*input, *out};
  for (int i = 0; i < 2 && out->rank == 0; i++) wick_tensor_insert_dim(&rows[i], 0, 1, 1);
  if (wick_numel(out) == 0 || rows[0].sizes[dim] > WICK_VK_LONGEST_ROW) return false;
  p->terms = (int32_t)rows[0].sizes[dim];
  p->from_step = (int32_t)rows[0].strides[dim];
  p->to_step = (int32_t)rows[1].strides[dim];
  for (int i = 0; i < 2; i++) wick_tensor_remove_dim(&rows[i], dim);
  p->rows = (int32_t)wick_numel(rows);
  p->to = wick_vk_write(encoder, &job->dispatch, 0, out);
  p->from = wick_vk_read(encoder, &job->dispatch, 1, input);
  uint32_t *constants = job->dispatch.pipeline.constants;
  constants[TO] = (uint32_t)out->dtype;
  constants[FROM] = (uint32_t)input->dtype;
  constants[RANK] = (uint32_t)wick_vk_walk(rows, 2, &p->sizes, p->strides);
  return constants[RANK] > 0;
}

static bool emit_rows(wick_vk_encoder *encoder, row_job *job, int width) {
  enum { LONGEST_ABREAST = 4096 };  // a longer row needs all of a workgroup
  rows_parameters *p = &job->parameters;
  bool is_across = p->strides[0].at[0] < p->from_step && p->terms <= LONGEST_ABREAST;
  p->team = wick_vk_choose_team(p->terms / width, is_across ? p->sizes.at[0] : 1);
  return wick_vk_emit(encoder, &job->dispatch, p, sizeof *p, wick_vk_team_groups(p->team, p->rows),
                      1, 1);
}

static bool emit_floats(wick_vk_encoder *encoder, row_job *job) {
  const rows_parameters *p = &job->parameters;
  uint32_t *constants = job->dispatch.pipeline.constants;
  int32_t offsets = p->terms | p->from | p->to | p->weight | p->bias;
  for (int d = 0; d < WICK_VK_WALK_RANK; d++) offsets |= p->strides[0].at[d] | p->strides[1].at[d];
  constants[WIDTH] = offsets % 4 == 0 && p->from_step == 1 && p->to_step == 1 ? 4 : 1;
  job->dispatch.pipeline.shader = &wick_vk_rows_shader;
  return wick_vk_is_float((wick_dtype)constants[FROM]) &&
         emit_rows(encoder, job, (int)constants[WIDTH]);
}

bool wick_vk_normalize_rows(wick_vk_encoder *encoder, const wick_tensor *out,
                            const wick_tensor *input, const wick_vk_row_norm *norm) {
  row_job job = {.parameters.epsilon = norm->epsilon};
  uint32_t *constants = job.dispatch.pipeline.constants;
  constants[JOB] = norm->is_rms ? RMS_NORM : LAYER_NORM;
  constants[WEIGHT] = norm->weight ? (uint32_t)norm->weight->dtype : ABSENT;
  constants[BIAS] = norm->bias ? (uint32_t)norm->bias->dtype : ABSENT;
  if (norm->weight) job.parameters.weight = wick_vk_read(encoder, &job.dispatch, 2, norm->weight);
  if (norm->bias) job.parameters.bias = wick_vk_read(encoder, &job.dispatch, 3, norm->bias);
  return describe_rows(encoder, out, input, out->rank - 1, &job) && emit_floats(encoder, &job);
}

// The second argument names the dimension.
static bool describe_call(wick_vk_encoder *encoder, const wick_call *call, row_job *job) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  return describe_rows(encoder, out, wick_arg_tensor(call, 0), dim, job);
}

static bool encode_softmax(wick_vk_encoder *encoder, const wick_call *call) {
  row_job job = {.dispatch.pipeline.constants[JOB] =
                     call->step->op == &wick_op_softmax ? SOFTMAX : LOG_SOFTMAX};
  return describe_call(encoder, call, &job) && emit_floats(encoder, &job);
}

static bool encode_cumsum(wick_vk_encoder *encoder, const wick_call *call) {
  wick_dtype from = wick_arg_tensor(call, 0)->dtype, to = wick_out(call, 0)->dtype;
  bool can_read = wick_vk_is_whole(to) ? wick_vk_is_whole(from)
                                       : wick_vk_is_float(to) && (from == to || from == WICK_BOOL);
  row_job job = {.dispatch.pipeline.shader = &wick_vk_cumsum_shader};
  return can_read && describe_call(encoder, call, &job) && emit_rows(encoder, &job, 1);
}

const wick_vk_kernel wick_vk_rows_kernels[] = {
    {.op = &wick_op_softmax, .encode = encode_softmax},
    {.op = &wick_op_log_softmax, .encode = encode_softmax},
    {.op = &wick_op_cumsum, .encode = encode_cumsum},
    {0}};
