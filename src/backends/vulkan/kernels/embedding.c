// Rows of quantized tables. Only constant scales are taken, whose values were checked at load.
#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_embedding_shader;

enum { TABLE_ARG, SCALES_ARG, ZEROS_ARG, INDICES_ARG = 5 };
enum { OUT, TABLE, INDICES, SCALES, ZEROS, FLAG };

typedef struct embedding_parameters {
  wick_vk_axes sizes, strides;
  int32_t starts[FLAG], count, rows, row_bytes, columns, groups, zero_count, starts_low;
} embedding_parameters;

static bool is_constant(const wick_vk_encoder *encoder, const wick_call *call, int arg) {
  return call->step->args.at[arg] >= encoder->plan->program->value_count;
}

static bool encode_embedding(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *all[] = {wick_out(call, 0), wick_arg_tensor(call, TABLE_ARG),
                              wick_arg_tensor(call, INDICES_ARG), wick_arg_tensor(call, SCALES_ARG),
                              wick_arg_tensor_or_null(call, ZEROS_ARG)};
  const wick_tensor *zeros = all[ZEROS], *table = all[TABLE];
  if (!wick_vk_is_float(all[OUT]->dtype) || !wick_vk_is_float(all[SCALES]->dtype) ||
      !is_constant(encoder, call, SCALES_ARG) ||
      (zeros && (!is_constant(encoder, call, ZEROS_ARG) || zeros->dtype == WICK_UINT16)))
    return false;
  embedding_parameters parameters = {.count = (int32_t)wick_numel(all[OUT]),
                                     .rows = (int32_t)table->sizes[0],
                                     .row_bytes = (int32_t)table->strides[0],
                                     .columns = (int32_t)wick_size(all[OUT], -1),
                                     .groups = (int32_t)(wick_numel(all[SCALES]) / table->sizes[0]),
                                     .zero_count = zeros ? (int32_t)wick_numel(zeros) : 0,
                                     .starts_low = call->step->op == &wick_op_embedding_int4};
  wick_tensor in_order[] = {*all[INDICES], *all[INDICES]};
  wick_vk_axes strides[2];
  wick_tensor_lay_out(in_order, NULL);
  int rank = wick_vk_walk(in_order, 2, &parameters.sizes, strides);
  parameters.strides = strides[1];
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_embedding_shader,
                   {(uint32_t)rank, (uint32_t)(parameters.columns / table->sizes[1])}}};
  for (int t = OUT; t < FLAG && all[t]; t++) {
    dispatch.pipeline.constants[2 + t] = (uint32_t)all[t]->dtype;
    parameters.starts[t] = (t == OUT ? wick_vk_write : wick_vk_read)(encoder, &dispatch, t, all[t]);
  }
  wick_vk_bind_flag(encoder, &dispatch, FLAG, "an index is out of range");
  return rank > 0 && wick_vk_emit(encoder, &dispatch, &parameters, sizeof parameters,
                                  wick_vk_groups(parameters.count, WICK_VK_GROUP), 1, 1);
}

const wick_vk_kernel wick_vk_embedding_kernels[] = {
    {.op = &wick_op_embedding_byte, .encode = encode_embedding},
    {.op = &wick_op_embedding_byte_as, .encode = encode_embedding},
    {.op = &wick_op_embedding_4bit, .encode = encode_embedding},
    {.op = &wick_op_embedding_4bit_as, .encode = encode_embedding},
    {.op = &wick_op_embedding_2bit, .encode = encode_embedding},
    {.op = &wick_op_embedding_2bit_as, .encode = encode_embedding},
    {.op = &wick_op_embedding_int4, .encode = encode_embedding},
    {0}};
