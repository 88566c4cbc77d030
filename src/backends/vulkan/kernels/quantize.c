#include "backends/vulkan/kernels/quantize.h"

#include "backends/cpu/layers/dynamic_quantize.h"
#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_choose_shader, wick_vk_quantize_shader,
    wick_vk_quantize_rows_shader;

// The constants of shaders/quantization.glsl, and then those of quantize_rows.comp and
// quantize.comp.
enum { X_DTYPE, SCALE_DTYPE, ZERO_DTYPE, MAPPING, RANGE_DTYPE, CHOSEN_DTYPE };
enum { ADDS_THEN_ROUNDS = CHOSEN_DTYPE + 1, ROUNDS_DOUBLES, HALF, ROUNDS_PRODUCTS, OWN_CONSTANTS };
enum { CHOOSES = OWN_CONSTANTS, IS_ALIGNED, HAS_GATE, NORM, NORM_VECTORS };
enum { RANK = OWN_CONSTANTS, Y_DTYPE, CHECKS };

enum { LONGEST_RUN = 1 << 20, STEPS_SEARCHED = 64 };

static const char refusal[] = "a scale or a zero point is out of range";

typedef struct limits {
  float least, most, choice_least, choice_most, least_scale;
  int32_t least_zero, needs_inverse, unused;
} limits;

static void set_choice(wick_vk_dispatch *dispatch, limits *limits, const wick_choice *choice) {
  dispatch->pipeline.constants[MAPPING] = choice->mapping;
  dispatch->pipeline.constants[RANGE_DTYPE] = (uint32_t)choice->range_dtype;
  dispatch->pipeline.constants[CHOSEN_DTYPE] = (uint32_t)choice->scale_dtype;
  limits->choice_least = choice->min;
  limits->choice_most = choice->max;
  limits->least_scale = choice->least_scale;
}

static void set_rounding(wick_vk_dispatch *dispatch, limits *limits, wick_dtype stored,
                         const wick_input_rounding *rounding) {
  uint32_t *constants = dispatch->pipeline.constants;
  constants[ADDS_THEN_ROUNDS] = (uint32_t)rounding->adds_then_rounds;
  constants[ROUNDS_DOUBLES] = (uint32_t)rounding->rounds_doubles;
  constants[HALF] = (uint32_t)rounding->half;
  constants[ROUNDS_PRODUCTS] = (uint32_t)rounding->rounds_products;
  limits->least = rounding->min;
  limits->most = rounding->max;
  limits->least_zero = stored == WICK_INT8 ? INT8_MIN : 0;
  limits->needs_inverse = rounding->is_per_tensor;
}

static bool is_integer(wick_dtype dtype) { return dtype <= WICK_INT64; }

// Whether an argument is a tensor of scales that float32 holds. Those of float64 do if they have
// just been chosen or widened.
static bool has_single_scales(const wick_vk_encoder *encoder, const wick_call *call, int arg) {
  const wick_tensor *scales = wick_arg_tensor_or_null(call, arg);
  if (!scales || scales->dtype != WICK_FLOAT64) return scales && wick_vk_is_float(scales->dtype);
  const wick_step *step = call->step;
  wick_id sought = step->args.at[arg];
  for (int i = 0; i < STEPS_SEARCHED && step > encoder->plan->program->steps; i++) {
    const wick_op *op = (--step)->op;
    if (step->outs.count == 0 || step->outs.at[0] != sought) continue;
    if (!op->view)
      return op == &wick_op_choose_for_tokens || op == &wick_op_choose_for_tensor ||
             op == &wick_op_choose_for_blocks;
    sought = step->args.at[0];
    if (wick_vk_is_float(call->operands[sought]->tensor->dtype)) return op != &wick_op_view_dtype;
  }
  return false;
}

typedef struct choose_parameters {
  limits limits;
  int32_t rows, depth, x, scales, zeros;
} choose_parameters;

// Whether each block of a contiguous tensor is one run of its elements.
static bool has_runs(const wick_tensor *x, const int64_t *block) {
  int d = x->rank - 1;
  while (d >= 0 && block[d] == x->sizes[d]) d--;
  while (d > 0 && block[d - 1] == 1) d--;
  return d <= 0 && wick_tensor_is_contiguous(x);
}

static bool encode_choose(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *x = wick_arg_tensor(call, 0), *scales = wick_out(call, 0),
                    *zeros = wick_out(call, 1);
  wick_choice choice;
  wick_quantization how;
  int64_t rows = wick_numel(scales), depth = wick_numel(x) / rows;
  if (wick_choice_read(call, &choice, &how) != WICK_OK || !wick_vk_is_float(x->dtype) ||
      !has_runs(x, how.block) || depth > LONGEST_RUN || how.min < INT16_MIN ||
      how.max > UINT16_MAX || !(is_integer(zeros->dtype) || wick_vk_is_float(zeros->dtype)))
    return false;
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_choose_shader,
                   {(uint32_t)x->dtype, (uint32_t)scales->dtype, (uint32_t)zeros->dtype}}};
  choose_parameters parameters = {.rows = (int32_t)rows, .depth = (int32_t)depth};
  parameters.scales = wick_vk_write(encoder, &dispatch, 0, scales);
  parameters.zeros = wick_vk_write(encoder, &dispatch, 1, zeros);
  parameters.x = wick_vk_read(encoder, &dispatch, 2, x);
  set_choice(&dispatch, &parameters.limits, &choice);
  return wick_vk_emit(encoder, &dispatch, &parameters, sizeof parameters, rows, 1, 1);
}

typedef struct rows_parameters {
  limits limits;
  int32_t rows, depth, y, x, gate, scales, zeros, rows_per_scale, zero_step;
  float epsilon;
} rows_parameters;

// Only rows of one group, as the GPU's layers read them.
static bool emit_rows(wick_vk_encoder *encoder, const wick_call *call, wick_vk_dispatch *dispatch,
                      rows_parameters *p) {
  const wick_row_rule *rule = call->step->attributes;
  const wick_tensor *x = wick_arg_tensor(call, 0);
  if (rule->format.groups != 1 || rule->format.bits != 8 || rule->item_size != 1 ||
      !wick_vk_is_float(x->dtype))
    return false;
  p->depth = (int32_t)wick_size(x, -1);
  p->rows = (int32_t)(wick_numel(x) / p->depth);
  p->y = wick_vk_write(encoder, dispatch, 0, wick_out(call, 0));
  p->x = wick_vk_read(encoder, dispatch, 1, x);
  set_rounding(dispatch, &p->limits, rule->stored, &rule->rounding);
  dispatch->pipeline.shader = &wick_vk_quantize_rows_shader;
  dispatch->pipeline.constants[X_DTYPE] = (uint32_t)x->dtype;
  dispatch->pipeline.constants[IS_ALIGNED] = (p->depth | p->x | p->gate) % 4 == 0;
  return p->y % 4 == 0 && wick_vk_emit(encoder, dispatch, p, sizeof *p, p->rows, 1, 1);
}

static bool encode_given_rows(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *x = wick_arg_tensor(call, WICK_ROWS_INPUT),
                    *scales = wick_arg_tensor_or_null(call, WICK_ROWS_SCALES),
                    *zeros = wick_arg_tensor_or_null(call, WICK_ROWS_ZERO_POINTS);
  if (!has_single_scales(encoder, call, WICK_ROWS_SCALES) || !zeros ||
      !(is_integer(zeros->dtype) || wick_vk_is_float(zeros->dtype)))
    return false;
  wick_vk_dispatch dispatch = {
      .pipeline.constants = {[SCALE_DTYPE] = (uint32_t)scales->dtype, (uint32_t)zeros->dtype}};
  rows_parameters parameters = {
      .rows_per_scale = (int32_t)(wick_numel(x) / wick_size(x, -1) / wick_numel(scales)),
      .zero_step = wick_numel(zeros) > 1};
  parameters.scales = wick_vk_read(encoder, &dispatch, 4, scales);
  parameters.zeros = wick_vk_read(encoder, &dispatch, 5, zeros);
  wick_vk_bind_flag(encoder, &dispatch, 6, refusal);
  return emit_rows(encoder, call, &dispatch, &parameters);
}

static bool encode_chosen_rows(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_token_params *params = call->step->attributes;
  const wick_tensor *gate = wick_arg_tensor_or_null(call, WICK_TOKENS_GLU);
  int64_t vectors = wick_token_vector_count(call);
  if (vectors == 2 && !wick_arg_given(call, WICK_TOKENS_WEIGHT)) return false;
  wick_vk_dispatch dispatch = {
      .pipeline.constants = {[CHOOSES] = true,
                             [HAS_GATE] = gate != NULL,
                             [NORM] = params->normalizes ? 2u - params->is_rms : 0,
                             [NORM_VECTORS] = (uint32_t)vectors}};
  rows_parameters parameters = {.epsilon = params->epsilon};
  set_choice(&dispatch, &parameters.limits, &params->choice);
  if (gate) parameters.gate = wick_vk_read(encoder, &dispatch, 2, gate);
  if (vectors > 0 && encoder->status == WICK_OK) {
    wick_vk_range range = {.bytes = 0};
    int64_t bytes = vectors * wick_size(wick_arg_tensor(call, 0), -1) * (int64_t)sizeof(float);
    encoder->status = wick_vk_find_constant(encoder->model, wick_token_vectors(call), bytes, &range,
                                            encoder->error);
    wick_vk_bind(encoder, &dispatch, 3, range, false);
  }
  return emit_rows(encoder, call, &dispatch, &parameters);
}

enum { OUT, INPUT, SCALES, ZEROS, FLAG };

typedef struct map_parameters {
  limits limits;
  wick_vk_axes sizes, strides[FLAG];
  int32_t starts[FLAG], count;
} map_parameters;

// The result has been bound.
static bool emit_map(wick_vk_encoder *encoder, wick_vk_dispatch *dispatch, map_parameters *p,
                     wick_tensor all[FLAG]) {
  uint32_t *constants = dispatch->pipeline.constants;
  for (int t = INPUT; t < FLAG; t++) {
    all[t] = wick_tensor_expand(&all[t], &all[OUT]);
    p->starts[t] = wick_vk_read(encoder, dispatch, t, &all[t]);
    constants[X_DTYPE + t - INPUT] = (uint32_t)all[t].dtype;
  }
  dispatch->pipeline.shader = &wick_vk_quantize_shader;
  constants[RANK] = (uint32_t)wick_vk_walk(all, FLAG, &p->sizes, p->strides);
  constants[Y_DTYPE] = (uint32_t)all[OUT].dtype;
  p->count = (int32_t)wick_numel(all);
  return constants[RANK] > 0 && wick_vk_emit(encoder, dispatch, p, sizeof *p,
                                             wick_vk_groups(p->count, WICK_VK_GROUP), 1, 1);
}

bool wick_vk_dequantize_into(wick_vk_encoder *encoder, wick_vk_range room, const wick_tensor *y,
                             const wick_tensor *x, const wick_tensor *scales,
                             const wick_tensor *zeros) {
  wick_vk_dispatch dispatch = {.kind = 0};
  wick_vk_bind(encoder, &dispatch, OUT, room, true);
  return emit_map(encoder, &dispatch, &(map_parameters){.count = 0},
                  (wick_tensor[]){*y, *x, *scales, *zeros});
}

// Shapes parameters to broadcast, if each dimension has one block or a block for each entry.
static bool spread(wick_tensor *parameters, const wick_tensor *x, const int64_t *block) {
  bool is_single = wick_numel(parameters) == 1;
  parameters->rank = is_single ? 0 : x->rank;
  for (int d = 0; d < parameters->rank; d++) {
    if (block[d] != 1 && block[d] != x->sizes[d]) return false;
    parameters->sizes[d] = x->sizes[d] / block[d];
  }
  wick_tensor_lay_out(parameters, NULL);
  return true;
}

static bool encode_map(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_op *op = call->step->op;
  int scale_arg = op == &wick_op_quantize_blocks || op == &wick_op_dequantize_blocks ? 2 : 1;
  wick_quantization how;
  if (wick_quantization_read(call, &how) != WICK_OK ||
      !has_single_scales(encoder, call, scale_arg) || !wick_arg_given(call, scale_arg + 1) ||
      !is_integer(how.zero_points.dtype) || !wick_vk_is_float(how.real) ||
      (how.stored != WICK_INT8 && how.stored != WICK_UINT8) ||
      (wick_is_half(how.scales.dtype) && wick_op_quantizes(op)))
    return false;
  wick_tensor all[] = {*wick_out(call, 0), *wick_arg_tensor(call, 0), how.scales, how.zero_points};
  if (!spread(&all[SCALES], all, how.block) || !spread(&all[ZEROS], all, how.block)) return false;
  wick_vk_dispatch dispatch = {.pipeline.constants[CHECKS] = true};
  map_parameters parameters = {.count = 0};
  parameters.starts[OUT] = wick_vk_write(encoder, &dispatch, OUT, all);
  set_rounding(&dispatch, &parameters.limits, how.stored,
               &(wick_input_rounding){.min = (int16_t)how.min,
                                      .max = (int16_t)how.max,
                                      .adds_then_rounds = how.adds_then_rounds,
                                      .rounds_doubles = how.scales.dtype == WICK_FLOAT64});
  wick_vk_bind_flag(encoder, &dispatch, FLAG, refusal);
  return emit_map(encoder, &dispatch, &parameters, all);
}

const wick_vk_kernel wick_vk_quantize_kernels[] = {
    {.op = &wick_op_choose_for_blocks, .encode = encode_choose},
    {.op = &wick_op_choose_for_tensor, .encode = encode_choose},
    {.op = &wick_op_choose_for_tokens, .encode = encode_choose},
    {.op = &wick_op_quantize_rows, .encode = encode_given_rows},
    {.op = &wick_op_dynamic_quantize, .encode = encode_chosen_rows},
    {.op = &wick_op_quantize_tokens, .encode = encode_map},
    {.op = &wick_op_dequantize_tokens, .encode = encode_map},
    {.op = &wick_op_quantize_blocks, .encode = encode_map},
    {.op = &wick_op_dequantize_blocks, .encode = encode_map},
    {0}};
