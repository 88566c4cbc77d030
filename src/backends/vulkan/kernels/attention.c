// wick::attention and ExecuTorch's operators over a cache. The position is only a parameter.
#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/quantize.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/fused/attend.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_attention_few_shader, wick_vk_attention_merge_shader,
    wick_vk_attention_tiles_shader;

// As in shaders/attention.glsl: the bindings, and the constants after the first four's dtypes.
enum { OUT, QUERY, KEY, VALUE, TERMS, KEY_ZEROS, TENSORS = TERMS + WICK_ATTENTION_TERMS };
enum { ALIGNED = 4, OPERATIONS, OPERAND_DTYPES, TERM_COUNT, SKIPS, BREADTH, TILE_ROWS };

enum { FEW_QUERIES = 4, WIDEST_FEW = 512, SPAN_KEYS = 256, MOST_SPANS = 32, BUSY_GROUPS = 256 };

typedef struct matrices {
  int32_t sizes[4], strides[4], first, row, column;
  float number;
} matrices;

typedef struct attention_parameters {
  matrices tensors[TENSORS];
  int32_t heads, group, queries, keys, depth, width, is_causal, spans;
  float scale, for_no_keys;
} attention_parameters;

typedef struct attention_job {
  wick_vk_encoder *encoder;
  wick_vk_dispatch dispatch;
  attention_parameters parameters;
} attention_job;

// False if the leading dimensions do not merge into four.
static bool describe(attention_job *job, int binding, const wick_tensor *t, int32_t first) {
  matrices *self = &job->parameters.tensors[binding];
  self->first = first;
  self->row = wick_size(t, -2) > 1 ? (int32_t)wick_stride(t, -2) : 0;
  self->column = (int32_t)wick_stride(t, -1);
  int32_t all = first | self->row | (int32_t)wick_size(t, -1);
  for (int d = t->rank - 3, rank = 0; d >= 0; d--) {
    if (t->sizes[d] == 1) continue;
    if (rank == 0 || t->strides[d] != (int64_t)self->strides[rank - 1] * self->sizes[rank - 1]) {
      if (rank == 4) return false;
      all |= self->strides[rank++] = (int32_t)t->strides[d];
    }
    self->sizes[rank - 1] *= (int32_t)t->sizes[d];
  }
  if (binding >= TERMS) return true;
  job->dispatch.pipeline.constants[binding] = (uint32_t)t->dtype;
  job->dispatch.pipeline.constants[ALIGNED] |= (uint32_t)(all % 4 == 0 && self->column == 1)
                                               << binding;
  return true;
}

static bool read(attention_job *job, int binding, const wick_tensor *t) {
  return describe(job, binding, t, wick_vk_read(job->encoder, &job->dispatch, binding, t));
}

// Int8 queries become floats first, since their scales would take two bindings too many.
static bool read_queries(attention_job *job, const wick_attention_input *input) {
  if (input->values.dtype != WICK_INT8) return read(job, QUERY, &input->values);
  wick_tensor floats = input->values;
  floats.dtype = WICK_FLOAT32;
  wick_tensor_lay_out(&floats, NULL);
  wick_vk_range room = wick_vk_scratch(job->encoder, wick_tensor_bytes(&floats));
  wick_vk_bind(job->encoder, &job->dispatch, QUERY, room, false);
  return wick_vk_dequantize_into(job->encoder, room, &floats, &input->values, &input->scales,
                                 &input->zeros) &&
         describe(job, QUERY, &floats, 0);
}

static bool read_cache(attention_job *job, int binding, const wick_attention_input *input) {
  int zeros = KEY_ZEROS + 2 * (binding - KEY);
  return read(job, binding, &input->values) &&
         (input->values.dtype != WICK_INT8 ||
          (read(job, zeros, &input->zeros) && read(job, zeros + 1, &input->scales)));
}

static bool read_terms(attention_job *job, const wick_attention *given) {
  const wick_attention_attributes *attributes = &given->attributes;
  uint32_t *constants = job->dispatch.pipeline.constants;
  wick_tensor scores = given->out;
  scores.sizes[scores.rank - 1] = given->keys;
  constants[TERM_COUNT] = (uint32_t)attributes->term_count;
  constants[SKIPS] = attributes->skips_hidden_keys && attributes->term_count == 1 &&
                     attributes->terms[0].operation == WICK_SCORE_ADD && given->operands[0];
  for (int i = 0; i < attributes->term_count; i++) {
    const wick_tensor *operand = given->operands[i];
    constants[OPERATIONS] |= (uint32_t)attributes->terms[i].operation << 4 * i;
    job->parameters.tensors[TERMS + i].number = attributes->terms[i].number;
    if (!operand) continue;
    constants[OPERAND_DTYPES] |= (uint32_t)operand->dtype << 4 * i;
    wick_tensor whole =
        wick_attention_regroups(operand, &scores) ? *operand : wick_tensor_expand(operand, &scores);
    if (!read(job, TERMS + i, &whole)) return false;
  }
  return true;
}

static bool emit(attention_job *job, const wick_vk_shader *shader, int64_t x, int64_t y) {
  job->dispatch.pipeline.shader = shader;
  return wick_vk_emit(job->encoder, &job->dispatch, &job->parameters, sizeof job->parameters, x, y,
                      1);
}

// The spans follow from the cache's capacity, so that each step of decoding has as many.
static bool attend_few(attention_job *job, int64_t capacity) {
  attention_parameters *p = &job->parameters;
  int64_t rows = (int64_t)p->heads * p->queries;
  uint32_t *lanes = &job->dispatch.pipeline.constants[BREADTH];
  for (*lanes = 4; 4 * *lanes < (uint32_t)p->width;) *lanes *= 2;
  p->spans = (int32_t)wick_clamp(wick_min(capacity / SPAN_KEYS, BUSY_GROUPS / rows), 1, MOST_SPANS);
  if (p->spans == 1) return emit(job, &wick_vk_attention_few_shader, rows, 1);

  attention_job merge = {job->encoder, .parameters = *p};
  wick_vk_range parts = wick_vk_scratch(
      job->encoder, rows * p->spans * (4 + wick_round_up(p->width, 4)) * (int64_t)sizeof(float));
  merge.dispatch.pipeline = job->dispatch.pipeline;
  wick_vk_bind(job->encoder, &merge.dispatch, OUT, job->dispatch.ranges[OUT], true);
  wick_vk_bind(job->encoder, &merge.dispatch, QUERY, parts, false);
  wick_vk_bind(job->encoder, &job->dispatch, OUT, parts, true);
  return emit(job, &wick_vk_attention_few_shader, rows, p->spans) &&
         emit(&merge, &wick_vk_attention_merge_shader, rows, 1);
}

// Tiles are half as tall where they would be few, or half empty.
static bool attend_tiles(attention_job *job) {
  const attention_parameters *p = &job->parameters;
  int64_t pieces = wick_min(wick_vk_groups(p->width, 32), 4);
  int64_t across = p->heads * wick_vk_groups(p->width, 32 * pieces);
  int64_t rows = p->queries > 32 && across * wick_vk_groups(p->queries, 64) >= BUSY_GROUPS ? 4 : 2;
  job->dispatch.pipeline.constants[BREADTH] = (uint32_t)pieces;
  job->dispatch.pipeline.constants[TILE_ROWS] = (uint32_t)rows;
  return emit(job, &wick_vk_attention_tiles_shader, across * wick_vk_groups(p->queries, 16 * rows),
              1);
}

static bool attend(wick_vk_encoder *encoder, const wick_attention *given) {
  const wick_tensor *out = &given->out, *keys = &given->inputs[1].values;
  if (wick_numel(keys) == 0) return false;
  int64_t queries = wick_size(out, -2), width = wick_size(out, -1);
  attention_job job = {
      encoder, .parameters = {.heads = (int32_t)(wick_numel(out) / (queries * width)),
                              .group = (int32_t)(wick_size(out, -3) / wick_size(keys, -3)),
                              .queries = (int32_t)queries,
                              .keys = (int32_t)given->keys,
                              .depth = (int32_t)wick_size(keys, -1),
                              .width = (int32_t)width,
                              .is_causal = given->is_causal,
                              .scale = given->attributes.scale,
                              .for_no_keys = given->attributes.zeroes_masked_rows ? 0 : NAN}};
  for (int i = 0; i < 4 * TENSORS; i++) job.parameters.tensors[i / 4].sizes[i % 4] = 1;
  if (!describe(&job, OUT, out, wick_vk_write(encoder, &job.dispatch, OUT, out)) ||
      !read_queries(&job, &given->inputs[0]) || !read_cache(&job, KEY, &given->inputs[1]) ||
      !read_cache(&job, VALUE, &given->inputs[2]) || !read_terms(&job, given))
    return false;
  bool has_few = queries <= FEW_QUERIES && width <= WIDEST_FEW &&
                 job.parameters.heads * queries <= WICK_VK_MOST_GROUPS;
  return has_few ? attend_few(&job, wick_size(keys, -2)) : attend_tiles(&job);
}

static bool encode_attention(wick_vk_encoder *encoder, const wick_call *call) {
  wick_attention given = wick_attention_of(call);
  return attend(encoder, &given);
}

static bool encode_sdpa(wick_vk_encoder *encoder, const wick_call *call) {
  wick_attention given;
  return wick_sdpa_read(call, &given) == WICK_OK && attend(encoder, &given);
}

const wick_vk_kernel wick_vk_attention_kernels[] = {
    {&wick_op_attention, encode_attention, .is_heavy = true},
    {&wick_op_custom_sdpa, encode_sdpa, .is_heavy = true},
    {&wick_op_custom_quantized_sdpa, encode_sdpa, .is_heavy = true},
    {0}};
