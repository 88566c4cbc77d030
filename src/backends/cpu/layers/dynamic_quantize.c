#include "backends/cpu/layers/dynamic_quantize.h"

#include "kernels/vector/cast.h"
#include "kernels/vector/elementwise.h"
#include "kernels/vector/rows.h"

// The attributes are copied among the packed weights, which the layer before has already fetched.
typedef struct packed_tokens {
  wick_token_params params;
  bool has_weight, has_bias;
  _Alignas(WICK_ALIGNMENT) float parameters[];  // the weight, and then the bias
} packed_tokens;

static int64_t depth_of(const wick_call *call) {
  return wick_size(wick_arg_tensor(call, WICK_TOKENS_INPUT), -1);
}

int64_t wick_token_vector_count(const wick_call *call) {
  return wick_arg_given(call, WICK_TOKENS_BIAS) ? 2 : wick_arg_given(call, WICK_TOKENS_WEIGHT);
}

const float *wick_token_vectors(const wick_call *call) {
  return ((const packed_tokens *)call->step->packed)->parameters;
}

static int64_t tokens_packed_size(const wick_call *call) {
  int64_t count = wick_token_vector_count(call);
  return (int64_t)sizeof(packed_tokens) + count * depth_of(call) * (int64_t)sizeof(float);
}

static void tokens_pack(const wick_call *call, void *memory) {
  packed_tokens *packed = memory;
  packed->params = *(const wick_token_params *)call->step->attributes;
  packed->has_weight = wick_arg_given(call, WICK_TOKENS_WEIGHT);
  packed->has_bias = wick_arg_given(call, WICK_TOKENS_BIAS);
  int64_t depth = depth_of(call);
  for (int i = 0; i < 2; i++) {
    const wick_tensor *given = wick_arg_tensor_or_null(call, WICK_TOKENS_WEIGHT + i);
    for (int64_t k = 0; given && k < depth; k++)
      packed->parameters[i * depth + k] = (float)wick_load_real(given, k * given->strides[0]);
  }
}

// For a row and its gate.
static int64_t room_bytes(const wick_call *call) {
  return 2 * depth_of(call) * (int64_t)sizeof(float);
}

static int64_t tokens_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, room_bytes(call));
}

static void dynamic_quantize(const void *context, int64_t begin, int64_t end, size_t worker) {
  const wick_call *call = context;
  const packed_tokens *packed = call->step->packed;
  const wick_token_params *params = &packed->params;
  const wick_tensor *input = wick_arg_tensor(call, WICK_TOKENS_INPUT),
                    *gate = wick_arg_tensor_or_null(call, WICK_TOKENS_GLU),
                    *out = wick_out(call, 0);
  wick_isa isa = call->cpu->isa;
  int64_t depth = depth_of(call);
  float *room = wick_worker_scratch(call, room_bytes(call), worker);
  wick_norm_row norm = {.count = depth,
                        .weight = packed->has_weight ? packed->parameters : NULL,
                        .bias = packed->has_bias ? packed->parameters + depth : NULL,
                        .epsilon = params->epsilon,
                        .is_rms = params->is_rms};
  for (int64_t row = begin; row < end; row++) {
    const float *x = wick_row_of_floats(isa, input, row, room);
    if (gate)
      wick_f32_binary[isa](WICK_BINARY_MUL, depth, x,
                           wick_row_of_floats(isa, gate, row, room + depth), room);
    if (params->normalizes) wick_f32_layer_norm[isa](&norm, x, room);
    if (gate || params->normalizes) x = room;
    // The integers are eager's only if they are made of the same halves.
    if ((gate || params->normalizes) && wick_is_half(input->dtype))
      wick_halves[isa]->round(input->dtype, depth, room, room);
    float low = 0, high = 0;
    wick_f32_range[isa](depth, x, &low, &high);
    float scale = wick_choose_scale(&params->choice, low, high);
    wick_row_scale how = wick_row_scale_of(
        &params->rule, scale, wick_choose_zero_point(&params->choice, low, high, scale));
    wick_quantize_scaled_row(isa, &params->rule, &how, x, room,
                             wick_at(out, row * wick_size(out, -1)));
  }
}

static wick_status tokens_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t rows = wick_numel(out) / wick_size(out, -1);
  return wick_run_parallel(call, rows, depth_of(call) + 200, dynamic_quantize, call);
}

const wick_op wick_op_dynamic_quantize = {
    .names = {"wick::dynamic_quantize"},
    .signature = "Tttt",
    .attribute_size = sizeof(wick_token_params),
    .layouts = "CC",
    .packed_args = 1 << WICK_TOKENS_WEIGHT | 1 << WICK_TOKENS_BIAS,
    .shape = wick_quantized_rows_shape,
    .packed_size = tokens_packed_size,
    .pack = tokens_pack,
    .scratch_size = tokens_scratch,
    .run = tokens_run};
