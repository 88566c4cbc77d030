// ExecuTorch's attention over a cache. Tensors are [batch, positions, heads, size], unlike
// PyTorch's. With no mask, only the keys up to the last query's position are in use.
#include <math.h>

#include "ops/core/rules.h"
#include "ops/fused/attend.h"
#include "ops/ops.h"

enum { QUERY, KEY, VALUE, START, MASK, DROPOUT, IS_CAUSAL, SCALE };
enum { QUANTIZATION = SCALE + 1, HEADS_COME_FIRST = QUANTIZATION + 6 };  // zero points and scales
enum { SINGLE_OR_HALF = WICK_FLOATS & ~WICK_DTYPE_BIT(WICK_FLOAT64) };

static const char *const input_names[] = {"the query", "the key", "the value"};

static wick_tensor by_heads(const wick_call *call, const wick_tensor *t) {
  if (!t) return (wick_tensor){0};
  wick_tensor view = *t;
  if (!wick_arg_int_or(call, HEADS_COME_FIRST, false)) wick_tensor_swap_dims(&view, 1, 2);
  return view;
}

static wick_attention describe(const wick_call *call) {
  wick_attention self = {.out = by_heads(call, wick_out(call, 0)),
                         .is_causal = wick_arg_int(call, IS_CAUSAL),
                         .attributes = {.zeroes_masked_rows = true, .skips_hidden_keys = true}};
  for (int i = QUERY; i <= VALUE; i++) {
    wick_attention_input *input = &self.inputs[i];
    input->values = by_heads(call, wick_arg_tensor(call, i));
    if (input->values.dtype != WICK_INT8) continue;
    input->zeros = by_heads(call, wick_arg_tensor(call, QUANTIZATION + 2 * i));
    input->scales = by_heads(call, wick_arg_tensor(call, QUANTIZATION + 2 * i + 1));
  }
  self.operands[0] = wick_arg_tensor_or_null(call, MASK);
  self.attributes.term_count = self.operands[0] != NULL;  // which is added
  self.keys = self.inputs[KEY].values.sizes[2];
  self.attributes.scale = (float)wick_arg_real_or(call, SCALE, 1 / sqrt((double)self.out.sizes[3]));
  return self;
}

static wick_status check_quantization(const wick_call *call, int input) {
  wick_tensor shape = *wick_arg_tensor(call, input);
  shape.sizes[3] = 1;
  for (int i = 0; i < 2; i++) {
    const wick_tensor *t = wick_arg_tensor_or_null(call, QUANTIZATION + 2 * input + i);
    wick_dtype dtype = i ? WICK_FLOAT32 : WICK_INT8;
    WICK_REQUIRE(call, t && t->dtype == dtype && wick_same_shape(t, &shape),
                 "%s is int8, and needs %s of %s %s", input_names[input],
                 i ? "scales" : "zero points", wick_dtype_name(dtype), wick_shape(&shape).text);
  }
  return WICK_OK;
}

static wick_status check_mask(const wick_call *call, int64_t queries, int64_t keys) {
  const wick_tensor *mask = wick_arg_tensor_or_null(call, MASK);
  if (!mask) return WICK_OK;
  WICK_REQUIRE(call, !wick_arg_int(call, IS_CAUSAL), "it has a mask, and so cannot be causal too");
  wick_tensor shape = {.rank = 2, .sizes = {queries, keys}};
  WICK_REQUIRE(call,
               (WICK_DTYPE_BIT(mask->dtype) & SINGLE_OR_HALF) && wick_same_shape(mask, &shape),
               "the mask is %s %s, but must be floats of shape %s", wick_dtype_name(mask->dtype),
               wick_shape(mask).text, wick_shape(&shape).text);
  return WICK_OK;
}

static wick_status sdpa_shape(const wick_call *call) {
  const wick_tensor *query = wick_arg_tensor(call, QUERY);
  bool is_quantized = query->dtype == WICK_INT8 && call->step->args.count > QUANTIZATION;
  if (!is_quantized) WICK_TRY(wick_require_dtype(call, query->dtype, SINGLE_OR_HALF));
  for (int i = QUERY; i <= VALUE; i++) {
    WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, i), input_names[i], 4, 4));
    // A float32 query may meet a cache of a half type.
    if (query->dtype != WICK_FLOAT32 ||
        !(WICK_DTYPE_BIT(wick_arg_tensor(call, i)->dtype) & SINGLE_OR_HALF))
      WICK_TRY(wick_require_same_dtype(call, query, wick_arg_tensor(call, i), input_names[i]));
    if (is_quantized) WICK_TRY(check_quantization(call, i));
  }
  const wick_tensor *key = wick_arg_tensor(call, KEY), *value = wick_arg_tensor(call, VALUE);
  wick_tensor q = by_heads(call, query), k = by_heads(call, key);
  WICK_REQUIRE(call,
               wick_same_shape(key, value) && q.sizes[0] == k.sizes[0] &&
                   q.sizes[3] == k.sizes[3] && k.sizes[2] > 0,
               "shapes %s, %s and %s do not fit together as queries, keys and values",
               wick_shape(query).text, wick_shape(key).text, wick_shape(value).text);
  WICK_REQUIRE(call, k.sizes[1] > 0 && q.sizes[1] % k.sizes[1] == 0,
               "%" PRId64 " query heads cannot share %" PRId64 " key heads", q.sizes[1],
               k.sizes[1]);
  WICK_TRY(check_mask(call, q.sizes[2], k.sizes[2]));
  wick_tensor *out = wick_out(call, 0);
  *out = *query;
  if (is_quantized) out->dtype = WICK_FLOAT32;
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static int64_t sdpa_scratch_size(const wick_call *call) {
  wick_attention self = describe(call);
  return wick_attention_scratch_size(call, &self);
}

wick_status wick_sdpa_read(const wick_call *call, wick_attention *attention) {
  *attention = describe(call);
  if (wick_arg_given(call, MASK)) return WICK_OK;
  int64_t start = wick_arg_int(call, START), queries = attention->out.sizes[2];
  WICK_REQUIRE(call, start >= 0 && start <= attention->keys - queries,
               "cannot attend from %" PRId64 " position%s from %" PRId64
               " on: the cache holds %" PRId64,
               queries, queries == 1 ? "" : "s", start, attention->keys);
  attention->keys = start + queries;
  return WICK_OK;
}

static wick_status sdpa_run(const wick_call *call) {
  wick_attention self;
  WICK_TRY(wick_sdpa_read(call, &self));
  wick_attend(call, &self);
  return WICK_OK;
}

#define SDPA                                                                          \
  .late_scalars = 1 << START, .shape = sdpa_shape, .scratch_size = sdpa_scratch_size, \
  .run = sdpa_run

const wick_op wick_op_custom_sdpa = {
    .names = {"llama::custom_sdpa.out"}, .signature = "TTTItFBf", SDPA};
const wick_op wick_op_custom_quantized_sdpa = {
    .names = {"llama::custom_quantized_sdpa.out"}, .signature = "TTTItFBfttttttB", SDPA};

// The graph takes this one apart (import/executorch/expand_attention.c), and the parts check the
// arguments.
static wick_status cached_sdpa_shape(const wick_call *call) {
  for (int i = 0; i < 3; i++) *wick_out(call, i) = *wick_arg_tensor(call, i ? 2 + i : QUERY);
  return WICK_OK;
}

const wick_op wick_op_sdpa_with_kv_cache = {.names = {"llama::sdpa_with_kv_cache.out"},
                                            .signature = "TTTTTIItFBf",
                                            .extra_outputs = 2,
                                            .writes_args = 1 << 3 | 1 << 4,
                                            .shape = cached_sdpa_shape};
