#include "backends/cpu/layers/dynamic_quantize.h"

#include "kernels/vector/elementwise.h"
#include "kernels/vector/rows.h"

// It lies among the packed weights, where the layer before has already fetched it.
typedef struct packed_recipe {
  wick_token_recipe recipe;
  bool has_weight, has_bias;
  _Alignas(WICK_ALIGNMENT) float parameters[];  // the weight, and then the bias
} packed_recipe;

static const wick_token_recipe *recipe_of(const wick_call *call) {
  const packed_recipe *packed = call->step->packed;
  return packed ? &packed->recipe : wick_arg_tensor(call, WICK_TOKENS_RECIPE)->data;
}

static int64_t depth_of(const wick_token_recipe *recipe) {
  return recipe->rule.format.groups * recipe->rule.format.group_size;
}

static wick_status tokens_shape(const wick_call *call) {
  return wick_quantized_rows_shape(call, &recipe_of(call)->rule);
}

static int64_t tokens_packed_size(const wick_call *call) {
  int64_t count =
      wick_arg_given(call, WICK_TOKENS_BIAS) ? 2 : wick_arg_given(call, WICK_TOKENS_WEIGHT);
  return (int64_t)sizeof(packed_recipe) +
         count * depth_of(recipe_of(call)) * (int64_t)sizeof(float);
}

static void tokens_pack(const wick_call *call, void *memory) {
  packed_recipe *packed = memory;
  packed->recipe = *recipe_of(call);
  packed->has_weight = wick_arg_given(call, WICK_TOKENS_WEIGHT);
  packed->has_bias = wick_arg_given(call, WICK_TOKENS_BIAS);
  int64_t depth = depth_of(&packed->recipe);
  for (int i = 0; i < 2; i++) {
    const wick_tensor *given = wick_arg_tensor_or_null(call, WICK_TOKENS_WEIGHT + i);
    for (int64_t k = 0; given && k < depth; k++)
      packed->parameters[i * depth + k] = *(const float *)wick_at(given, k * given->strides[0]);
  }
}

static int64_t room_bytes(const wick_call *call) {
  return depth_of(recipe_of(call)) * (int64_t)sizeof(float);
}

static int64_t tokens_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, room_bytes(call));
}

static void dynamic_quantize(const void *context, int64_t begin, int64_t end, size_t worker) {
  const wick_call *call = context;
  const packed_recipe *packed = call->step->packed;
  const wick_token_recipe *recipe = &packed->recipe;
  const wick_tensor *gate = wick_arg_tensor_or_null(call, WICK_TOKENS_GLU),
                    *out = wick_out(call, 0);
  wick_isa isa = call->cpu->isa;
  int64_t depth = depth_of(recipe);
  float *room = wick_worker_scratch(call, room_bytes(call), worker);
  wick_norm_row norm = {.count = depth,
                        .weight = packed->has_weight ? packed->parameters : NULL,
                        .bias = packed->has_bias ? packed->parameters + depth : NULL,
                        .epsilon = recipe->epsilon,
                        .is_rms = recipe->is_rms};
  for (int64_t row = begin; row < end; row++) {
    const float *x = wick_at(wick_arg_tensor(call, WICK_TOKENS_INPUT), row * depth);
    if (gate) wick_f32_binary[isa](WICK_BINARY_MUL, depth, x, wick_at(gate, row * depth), room);
    if (recipe->normalizes) wick_f32_layer_norm[isa](&norm, x, room);
    if (gate || recipe->normalizes) x = room;
    float low = 0, high = 0;
    wick_f32_range[isa](depth, x, &low, &high);
    float scale = wick_choose_scale(&recipe->choice, low, high);
    wick_row_scale how = wick_row_scale_of(
        &recipe->rule, scale, wick_choose_zero_point(&recipe->choice, low, high, scale));
    wick_quantize_scaled_row(isa, &recipe->rule, &how, x, room,
                             wick_at(out, row * wick_size(out, -1)));
  }
}

static wick_status tokens_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t rows = wick_numel(out) / wick_size(out, -1);
  wick_parallel(&call->cpu->threads, rows, depth_of(recipe_of(call)) + 200, dynamic_quantize, call);
  return WICK_OK;
}

const wick_op wick_op_dynamic_quantize = {
    .names = {"wick::dynamic_quantize"},
    .signature = "TtttT",
    .layouts = "CC",
    .packed_args = 1 << WICK_TOKENS_WEIGHT | 1 << WICK_TOKENS_BIAS,  // measuring needs the recipe
    .shape = tokens_shape,
    .packed_size = tokens_packed_size,
    .pack = tokens_pack,
    .scratch_size = tokens_scratch,
    .run = tokens_run};
