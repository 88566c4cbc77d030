// Max and average pools of floats, sliding and adaptive.
#include "ops/nn/pool.h"

#include "backends/vulkan/kernels/image.h"
#include "backends/vulkan/kernels/kernels.h"
#include "backends/vulkan/kernels/reduce.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_pool_shader;

enum { MANY_TAPS = 128 };  // which repay a reduction
enum { IS_MAX = WICK_VK_IMAGE_CONSTANTS, IS_ADAPTIVE, GIVES_INDICES };

typedef struct pool_parameters {
  wick_vk_image_parameters image;
  int32_t output[4], kernel[4], stride[4], dilation[4], pad_before[4], pad_after[4];
  int32_t counts_padding;
  float divisor;
} pool_parameters;

// Whether the windows are all of one size, and lie side by side over the whole input.
static bool tiles_input(const wick_pooling *pooling) {
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    bool abuts = pooling->place || axis->stride == axis->kernel || axis->output == 1;
    if (!abuts || axis->kernel * axis->output != axis->input || axis->pad_before != 0 ||
        axis->dilation != 1)
      return false;
  }
  return true;
}

static bool reduce_tiles(wick_vk_encoder *encoder, const wick_pooling *pooling) {
  const wick_call *call = pooling->call;
  wick_tensor input = wick_window_tensor(wick_arg_tensor(call, 0), pooling->window.rank);
  wick_vk_operand out = {.tensor = wick_window_tensor(wick_out(call, 0), pooling->window.rank)};
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    wick_tensor_insert_dim(&input, input.rank, axis->kernel, input.strides[2 + i]);
    input.sizes[2 + i] = axis->output;
    input.strides[2 + i] *= axis->kernel;
  }
  wick_vk_reduction reduction = {.fold = pooling->is_max ? WICK_VK_LARGEST : WICK_VK_MEAN,
                                 .input = &input,
                                 .dims = UINT32_MAX << out.tensor.rank,
                                 .value = &out};
  return wick_dtype_is_float(input.dtype) && wick_vk_reduce(encoder, &reduction);
}

static bool emit_pool(wick_vk_encoder *encoder, const wick_pooling *pooling) {
  const wick_call *call = pooling->call;
  bool gives_indices = call->step->outs.count > 1;
  pool_parameters p = {.counts_padding = pooling->counts_padding,
                       .divisor = (float)pooling->divisor};
  int64_t taps = 1;
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    int64_t reach = (axis->output + 1) * (pooling->place ? axis->input : axis->stride);
    if (reach > INT32_MAX / 2 || axis->kernel * axis->dilation > INT32_MAX / 4) return false;
    taps = wick_size_mul(taps, axis->kernel);
    p.output[i] = (int32_t)axis->output;
    p.kernel[i] = (int32_t)axis->kernel;
    p.stride[i] = (int32_t)axis->stride;
    p.dilation[i] = (int32_t)axis->dilation;
    p.pad_before[i] = (int32_t)axis->pad_before;
    p.pad_after[i] = (int32_t)axis->pad_after;
  }
  if (taps >= MANY_TAPS && !gives_indices && !pooling->divisor && tiles_input(pooling))
    return reduce_tiles(encoder, pooling);
  wick_vk_dispatch dispatch = {.pipeline = {&wick_vk_pool_shader,
                                            {[IS_MAX] = pooling->is_max,
                                             [IS_ADAPTIVE] = pooling->place != NULL,
                                             [GIVES_INDICES] = gives_indices}}};
  return taps <= WICK_VK_MOST_TAPS &&
         wick_vk_emit_image(encoder, call, pooling->window.rank, &dispatch, &p.image, sizeof p);
}

static bool encode_sliding(wick_vk_encoder *encoder, const wick_call *call) {
  wick_pooling pooling;
  return wick_pool_read_sliding(call, &pooling) == WICK_OK && emit_pool(encoder, &pooling);
}

static bool encode_adaptive(wick_vk_encoder *encoder, const wick_call *call) {
  wick_pooling pooling;
  return wick_pool_read_adaptive(call, &pooling) == WICK_OK && emit_pool(encoder, &pooling);
}

const wick_vk_kernel wick_vk_pool_kernels[] = {
    {.op = &wick_op_max_pool2d, .encode = encode_sliding},
    {.op = &wick_op_max_pool3d, .encode = encode_sliding},
    {.op = &wick_op_avg_pool2d, .encode = encode_sliding},
    {.op = &wick_op_avg_pool3d, .encode = encode_sliding},
    {.op = &wick_op_half_max_pool, .encode = encode_sliding},
    {.op = &wick_op_half_avg_pool, .encode = encode_sliding},
    {.op = &wick_op_adaptive_max_pool2d, .encode = encode_adaptive},
    {.op = &wick_op_adaptive_max_pool3d, .encode = encode_adaptive},
    {.op = &wick_op_adaptive_avg_pool2d, .encode = encode_adaptive},
    {.op = &wick_op_adaptive_avg_pool3d, .encode = encode_adaptive},
    {.op = &wick_op_half_adaptive_avg_pool, .encode = encode_adaptive},
    {0}};
