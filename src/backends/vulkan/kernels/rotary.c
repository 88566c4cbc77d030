// Rotary position embeddings. A pair is a row of two, whose elements share an angle.
#include "ops/fused/rotary.h"

#include "backends/vulkan/kernels/kernels.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_rotary_shader;

// The offsets in the last are the elements' places in their rows.
enum { OUT, INPUT, COSINES, SINES, COLUMNS, TENSORS };

typedef struct rotary_parameters {
  wick_vk_axes sizes, strides[TENSORS];
  int32_t starts[COLUMNS], count, cut, negated;
} rotary_parameters;

static bool encode_rotary(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_rotary_attributes *halves = call->step->attributes;
  const wick_tensor *out = wick_out(call, 0);
  bool has_pairs = call->step->op == &wick_op_rotary_pairs;
  int64_t width = wick_size(out, -1), cut = has_pairs ? 1 : wick_min(halves->cut, width);
  wick_tensor all[TENSORS] = {*out, *wick_arg_tensor(call, 0)};
  for (int t = COSINES; t <= COLUMNS; t++) {
    wick_tensor table = t == COLUMNS ? (wick_tensor){.rank = 1, .sizes = {width}, .strides = {1}}
                                     : *wick_arg_tensor(call, t - 1);
    if (has_pairs && t != COLUMNS) wick_tensor_insert_dim(&table, table.rank, 1, 0);
    all[t] = wick_tensor_expand(&table, out);
  }
  rotary_parameters parameters = {
      .count = (int32_t)wick_numel(out), .cut = (int32_t)cut, .negated = (int32_t)(width - cut)};
  int rank = wick_vk_walk(all, TENSORS, &parameters.sizes, parameters.strides);
  wick_vk_dispatch dispatch = {.pipeline = {&wick_vk_rotary_shader, {(uint32_t)rank}}};
  for (int t = OUT; t < COLUMNS; t++) {
    dispatch.pipeline.constants[1 + t] = (uint32_t)all[t].dtype;
    parameters.starts[t] =
        (t == OUT ? wick_vk_write : wick_vk_read)(encoder, &dispatch, t, &all[t]);
  }
  return rank > 0 && wick_vk_emit(encoder, &dispatch, &parameters, sizeof parameters,
                                  wick_vk_groups(parameters.count, WICK_VK_GROUP), 1, 1);
}

const wick_vk_kernel wick_vk_rotary_kernels[] = {
    {.op = &wick_op_rotary, .encode = encode_rotary},
    {.op = &wick_op_rotary_pairs, .encode = encode_rotary},
    {0}};
