#include "backends/vulkan/kernels/reduce.h"

#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/team.h"
#include "ops/core/reduce.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_reduce_shader;

// As in shaders/reduce.comp.
enum { WHOLE, SPLITS, MERGES };
enum { VALUE_BINDING, EXTRA_BINDING, INPUT_BINDING, STATES_BINDING };
enum { STAGE_CONSTANT = 1, ABSENT = 255, STATE_BYTES = 16 };

typedef struct reduce_parameters {
  wick_vk_axes kept, strides[3], folded, term_strides[2];
  int32_t rows, terms, parts, part_length;
  wick_vk_team team;
  int32_t from, value, extra;
  float divisor, epsilon;
} reduce_parameters;

// A result in the shape of the dimensions that stay.
static wick_tensor as_kept(const wick_vk_reduction *reduction, const wick_vk_operand *result,
                           const wick_tensor *kept) {
  if (!result) return *kept;
  if (result->tensor.rank == kept->rank) return result->tensor;
  wick_tensor stays, goes;
  wick_reduce_split(&result->tensor, reduction->dims, &stays, &goes);
  return stays;
}

// Short sums stay accurate, and a few rows still fill the device.
static int64_t count_parts(int64_t length, wick_vk_team team, int64_t groups) {
  enum { MOST_TERMS = 128, LEAST_TERMS = 16, ENOUGH_GROUPS = 512 };
  int64_t terms = wick_ceil_div(length, team.size);
  return wick_max(wick_ceil_div(terms, MOST_TERMS),
                  wick_min(ENOUGH_GROUPS / groups, terms / LEAST_TERMS));
}

bool wick_vk_reduce(wick_vk_encoder *encoder, const wick_vk_reduction *reduction) {
  const wick_tensor *input = reduction->input;
  const wick_vk_operand *value = reduction->value, *extra = reduction->extra;
  if (!wick_vk_is_real(input->dtype) || (value && !wick_vk_is_real(value->tensor.dtype)) ||
      wick_numel(input) == 0 || wick_numel(input) > INT32_MAX / 2)
    return false;
  wick_tensor kept[3], folded[2];
  wick_reduce_split(input, reduction->dims, kept, folded);
  kept[1] = as_kept(reduction, value, kept);
  kept[2] = as_kept(reduction, extra, kept);
  folded[1] = folded[0];
  if (reduction->fold == WICK_VK_LARGEST || reduction->fold == WICK_VK_SMALLEST)
    wick_tensor_lay_out(&folded[1], NULL);
  reduce_parameters p = {.rows = (int32_t)wick_numel(kept),
                         .terms = (int32_t)wick_numel(folded),
                         .epsilon = reduction->epsilon};
  p.divisor = (float)fmax(p.terms - reduction->correction, 0);
  int kept_rank = wick_vk_walk(kept, 3, &p.kept, p.strides);
  int folded_rank = wick_vk_walk(folded, 2, &p.folded, p.term_strides);
  if (kept_rank == 0 || folded_rank == 0) return false;
  bool is_across = p.strides[0].at[0] < p.term_strides[0].at[0];
  p.team = wick_vk_choose_team(p.terms, is_across ? p.kept.at[0] : 1);
  int64_t groups = wick_vk_team_groups(p.team, p.rows);
  p.parts = (int32_t)count_parts(p.terms, p.team, groups);
  p.part_length = (int32_t)wick_ceil_div(p.terms, p.parts);

  wick_vk_dispatch last = {
      .pipeline = {&wick_vk_reduce_shader,
                   {reduction->fold, WHOLE, (uint32_t)kept_rank, (uint32_t)folded_rank,
                    (uint32_t)input->dtype, value ? (uint32_t)value->tensor.dtype : ABSENT,
                    extra ? (uint32_t)extra->tensor.dtype : ABSENT}}};
  p.from = wick_vk_read(encoder, &last, INPUT_BINDING, input);
  if (p.parts > 1) {
    wick_vk_range states = wick_vk_scratch(encoder, (int64_t)p.rows * p.parts * STATE_BYTES);
    wick_vk_dispatch first = last;
    first.pipeline.constants[STAGE_CONSTANT] = SPLITS;
    wick_vk_bind(encoder, &first, VALUE_BINDING, states, true);
    if (!wick_vk_emit(encoder, &first, &p, sizeof p, groups * p.parts, 1, 1)) return false;
    last.pipeline.constants[STAGE_CONSTANT] = MERGES;
    wick_vk_bind(encoder, &last, STATES_BINDING, states, false);
    p.team = wick_vk_choose_team(p.parts, 1);
  }
  p.value = wick_vk_bind_operand(encoder, &last, VALUE_BINDING, value ? value : extra, true);
  if (extra) p.extra = wick_vk_bind_operand(encoder, &last, EXTRA_BINDING, extra, true);
  return wick_vk_emit(encoder, &last, &p, sizeof p, wick_vk_team_groups(p.team, p.rows), 1, 1);
}

// For a call whose second argument, if it `names_dims`, is the dimensions, and whose outputs are
// the value and the extra.
static bool reduce_call(wick_vk_encoder *encoder, const wick_call *call, bool names_dims,
                        wick_vk_reduction reduction) {
  const wick_op *op = call->step->op;
  int last = call->step->outs.count - 1;
  bool gives_only_places = op == &wick_op_argmax || op == &wick_op_argmin;
  wick_vk_operand value = wick_vk_operand_of(wick_out(call, 0));
  wick_vk_operand extra = wick_vk_operand_of(wick_out(call, last));
  reduction.input = wick_arg_tensor(call, 0);
  reduction.dims = UINT32_MAX;
  reduction.value = gives_only_places ? NULL : &value;
  reduction.extra = gives_only_places || last > 0 ? &extra : NULL;
  return (!names_dims ||
          wick_reduce_dims(call, 1, reduction.fold == WICK_VK_ANY, &reduction.dims) == WICK_OK) &&
         wick_vk_reduce(encoder, &reduction);
}

static bool encode_total(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_op *op = call->step->op;
  wick_vk_fold fold = op == &wick_op_sum                               ? WICK_VK_SUM
                      : op == &wick_op_mean || op == &wick_op_mean_all ? WICK_VK_MEAN
                                                                       : WICK_VK_PRODUCT;
  if (wick_vk_is_whole(wick_out(call, 0)->dtype) &&
      !wick_vk_is_whole(wick_arg_tensor(call, 0)->dtype))
    return false;
  return reduce_call(encoder, call, call->step->args.count > 2, (wick_vk_reduction){.fold = fold});
}

static bool encode_variance(wick_vk_encoder *encoder, const wick_call *call) {
  return reduce_call(
      encoder, call, true,
      (wick_vk_reduction){.fold = WICK_VK_VARIANCE, .correction = wick_arg_real_or(call, 2, 1)});
}

static bool encode_any(wick_vk_encoder *encoder, const wick_call *call) {
  return reduce_call(encoder, call, true, (wick_vk_reduction){.fold = WICK_VK_ANY});
}

static bool encode_largest(wick_vk_encoder *encoder, const wick_call *call) {
  return reduce_call(encoder, call, true, (wick_vk_reduction){.fold = WICK_VK_LARGEST});
}

static bool encode_smallest(wick_vk_encoder *encoder, const wick_call *call) {
  return reduce_call(encoder, call, true, (wick_vk_reduction){.fold = WICK_VK_SMALLEST});
}

const wick_vk_kernel wick_vk_reduce_kernels[] = {
    {.op = &wick_op_sum, .encode = encode_total},
    {.op = &wick_op_mean, .encode = encode_total},
    {.op = &wick_op_mean_all, .encode = encode_total},
    {.op = &wick_op_prod, .encode = encode_total},
    {.op = &wick_op_prod_all, .encode = encode_total},
    {.op = &wick_op_var, .encode = encode_variance},
    {.op = &wick_op_var_mean, .encode = encode_variance},
    {.op = &wick_op_any, .encode = encode_any},
    {.op = &wick_op_any_dims, .encode = encode_any},
    {.op = &wick_op_any_all, .encode = encode_any},
    {.op = &wick_op_amax, .encode = encode_largest},
    {.op = &wick_op_max_all, .encode = encode_largest},
    {.op = &wick_op_max_dim, .encode = encode_largest},
    {.op = &wick_op_argmax, .encode = encode_largest},
    {.op = &wick_op_amin, .encode = encode_smallest},
    {.op = &wick_op_min_all, .encode = encode_smallest},
    {.op = &wick_op_min_dim, .encode = encode_smallest},
    {.op = &wick_op_argmin, .encode = encode_smallest},
    {0}};
