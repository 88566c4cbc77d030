// A panel is four columns, and a run is 32 of the depth. Each group is padded with zeros to whole
// runs. Weights are signed, and lie as [panels][runs][bits / 4][4 columns][16 bytes]. With 4 bits,
// a word's low nibbles hold four neighbours, and its high ones the next four. Scales lie as
// [panels][groups][4 columns], each four followed by their zero points if there are any.
#include "backends/vulkan/kernels/blockwise.h"

#include "backends/cpu/layers/blockwise_gemm.h"
#include "backends/vulkan/kernels/epilogue.h"

extern const wick_vk_shader wick_vk_blockwise_few_shader, wick_vk_blockwise_few_dot_shader,
    wick_vk_blockwise_tiles_shader, wick_vk_blockwise_tiles_dot_shader;

enum { PANEL = 4, RUN = WICK_BLOCKWISE_RUN, PART_BYTES = 16 };
enum { FEW_ROWS = 8, FEW_INVOCATIONS = 64, TILE = 64 };
enum { X_DTYPE, IS_ALIGNED, BITS, HAS_ZEROS, TEAM };

typedef struct packed_layer {
  wick_vk_range weights, scales, channels;
} packed_layer;

typedef struct blockwise_parameters {
  wick_vk_epilogue epilogue;
  int32_t x, x_row, rows, runs, group_runs, group_size, groups;
} blockwise_parameters;

static const wick_blockwise_format *format_of(const wick_layer *layer) {
  return &layer->params->blocks.format;
}

static int64_t panel_count(const wick_layer *layer) {
  return wick_ceil_div(layer->weight->sizes[0], PANEL);
}

static int64_t run_count(const wick_blockwise_format *format) {
  return format->groups * wick_ceil_div(format->group_size, RUN);
}

static int64_t panel_bytes(const wick_blockwise_format *format) {
  return run_count(format) * RUN * PANEL * format->bits / 8;
}

static int64_t panel_floats(const wick_blockwise_format *format) {
  return format->groups * (1 + format->has_zeros) * PANEL;
}

int64_t wick_vk_blockwise_bytes(const wick_layer *layer) {
  return panel_count(layer) * panel_bytes(format_of(layer));
}

typedef struct pack_job {
  wick_blockwise_layer layer;
  uint8_t *weights;
  float *scales;
} pack_job;

static void pack_run(const int8_t *values, int bits, uint8_t *to) {
  if (bits == 8) {
    for (int i = 0; i < RUN; i++)
      to[i / PART_BYTES * PANEL * PART_BYTES + i % PART_BYTES] = (uint8_t)values[i];
    return;
  }
  for (int i = 0; i < PART_BYTES; i++) {
    const int8_t *low = &values[i / 4 * 8 + i % 4];
    to[i] = (uint8_t)((low[0] & 15) | (low[4] & 15) << 4);
  }
}

static void pack_column(const pack_job *job, int64_t column) {
  const wick_blockwise_format *format = &job->layer.format;
  const wick_tensor *given = job->layer.common.block_scales;
  uint8_t *to = job->weights + column / PANEL * panel_bytes(format) + column % PANEL * PART_BYTES;
  float *scales = job->scales + column / PANEL * panel_floats(format) + column % PANEL;
  for (int64_t group = 0; group < format->groups; group++) {
    for (int64_t k = 0; k < format->group_size; k += RUN, to += RUN * PANEL * format->bits / 8) {
      int8_t values[RUN] = {0};
      wick_blockwise_read_weights(&job->layer, column, group * format->group_size + k,
                                  wick_min(format->group_size - k, RUN), values);
      pack_run(values, format->bits, to);
    }
    const float *scale = wick_at(given, column * given->strides[0] + group * given->strides[1]);
    for (int i = 0; i <= format->has_zeros; i++, scales += PANEL) *scales = scale[i];
  }
}

static void pack_columns(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  for (int64_t column = begin; column < end; column++) pack_column(context, column);
}

static void pack(const wick_call *call, void *packed) {
  wick_gpu_model *model = call->cpu->gpu;
  pack_job job = {.layer = wick_blockwise_layer_of(call, 0)};
  const wick_layer *layer = &job.layer.common;
  int64_t bytes = wick_vk_blockwise_bytes(layer);
  int64_t scale_bytes =
      panel_count(layer) * panel_floats(format_of(layer)) * (int64_t)sizeof(float);
  job.weights = wick_vk_begin_weights(model, bytes);
  job.scales = wick_vk_begin_weights(model, scale_bytes);
  if (job.weights && job.scales)
    wick_parallel(&call->cpu->threads, job.layer.columns, 2 * job.layer.depth, pack_columns, &job);
  packed_layer *self = packed;
  self->weights = wick_vk_end_weights(model, job.weights, bytes);
  self->scales = wick_vk_end_weights(model, job.scales, scale_bytes);
  self->channels = wick_vk_pack_channels(layer);
}

static int64_t packed_size(const wick_call *call) {
  (void)call;
  return sizeof(packed_layer);
}

static int64_t row_count(const wick_call *call) {
  return wick_numel(wick_out(call, 0)) / wick_arg_tensor(call, WICK_LAYER_WEIGHT)->sizes[0];
}

static bool encode(wick_vk_encoder *encoder, const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  const wick_blockwise_format *format = format_of(&layer);
  const wick_tensor *x = wick_arg_tensor(call, WICK_LAYER_INPUT);
  const packed_layer *packed = call->step->packed;
  wick_vk_dispatch dispatch = {.pipeline.constants = {[X_DTYPE] = (uint32_t)x->dtype,
                                                      [BITS] = (uint32_t)format->bits,
                                                      [HAS_ZEROS] = format->has_zeros}};
  wick_vk_result result = wick_vk_layer_result(&layer, packed->channels);
  blockwise_parameters p = {.x_row = (int32_t)wick_size(x, -1),
                            .rows = (int32_t)row_count(call),
                            .runs = (int32_t)run_count(format),
                            .group_runs = (int32_t)wick_ceil_div(format->group_size, RUN),
                            .group_size = (int32_t)format->group_size,
                            .groups = (int32_t)format->groups};
  p.epilogue = wick_vk_bind_epilogue(encoder, &dispatch, &result);
  p.x = wick_vk_read(encoder, &dispatch, 3, x);
  wick_vk_bind(encoder, &dispatch, 4, packed->weights, false);
  wick_vk_bind(encoder, &dispatch, 5, packed->scales, false);

  bool is_padded = x->dtype == WICK_INT8 && p.groups == 1;
  bool is_aligned = p.x % 4 == 0 && (is_padded || p.group_size % 4 == 0);
  bool has_few = p.rows <= FEW_ROWS;
  bool has_dots =
      x->dtype == WICK_INT8 && is_aligned && (encoder->device->features & WICK_VULKAN_INTEGER_DOTS);
  static const wick_vk_shader *const shaders[2][2] = {
      {&wick_vk_blockwise_tiles_shader, &wick_vk_blockwise_tiles_dot_shader},
      {&wick_vk_blockwise_few_shader, &wick_vk_blockwise_few_dot_shader}};
  dispatch.pipeline.shader = shaders[has_few][has_dots];
  dispatch.pipeline.constants[IS_ALIGNED] = is_aligned;
  int64_t groups = wick_ceil_div(p.rows, TILE) * wick_ceil_div(result.columns, TILE);
  if (has_few) {
    int64_t team = p.runs < 16 ? 4 : p.runs < 64 ? 16 : FEW_INVOCATIONS;
    dispatch.pipeline.constants[TEAM] = (uint32_t)team;
    groups = p.rows * wick_ceil_div(panel_count(&layer) * team, FEW_INVOCATIONS);
  }
  return wick_vk_emit(encoder, &dispatch, &p, sizeof p, groups, 1, 1);
}

static wick_status shape(const wick_call *call) {
  const wick_layer_params *params = call->step->attributes;
  return params->types.sum == WICK_INT32
             ? wick_layer_linear_shape_of(call, wick_blockwise_depth(&params->blocks.format))
             : wick_layer_linear_shape(call);
}

static int64_t multiplies(const wick_call *call) {
  const wick_layer_params *params = call->step->attributes;
  return wick_size_mul(wick_numel(wick_out(call, 0)), wick_blockwise_depth(&params->blocks.format));
}

const wick_op wick_vk_op_blockwise_linear = {.names = {"vulkan::blockwise_linear"},
                                             WICK_VK_LAYER,
                                             .layouts = WICK_LINEAR_LAYOUTS,
                                             .shape = shape,
                                             .packed_size = packed_size,
                                             .pack = pack,
                                             .multiplies = multiplies};

const wick_vk_kernel wick_vk_blockwise_kernels[] = {
    {&wick_vk_op_blockwise_linear, encode, .is_heavy = true}, {0}};
