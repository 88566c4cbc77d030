// wick::attention(query, key, value, a tensor or None for each term), on [..., heads, positions,
// size]. The first three may be of a half type, and the result has the query's. Keys and values may
// have fewer heads. The terms are float32.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/fused/attend.h"
#include "ops/ops.h"

enum { QUERY, KEY, VALUE, TERMS };

static wick_status attention_shape(const wick_call *call) {
  const wick_tensor *q = wick_arg_tensor(call, QUERY), *k = wick_arg_tensor(call, KEY),
                    *v = wick_arg_tensor(call, VALUE);
  bool fits = wick_size(q, -1) == wick_size(k, -1) && wick_size(k, -2) == wick_size(v, -2);
  for (int d = 0; d < q->rank - 2; d++) {
    bool is_shared = d == q->rank - 3 && k->sizes[d] > 0 && q->sizes[d] % k->sizes[d] == 0;
    fits &= (is_shared || k->sizes[d] == q->sizes[d]) && v->sizes[d] == k->sizes[d];
  }
  WICK_REQUIRE(call, fits, "shapes %s, %s and %s do not fit together as queries, keys and values",
               wick_shape(q).text, wick_shape(k).text, wick_shape(v).text);
  wick_tensor scores = *q, *out = wick_out(call, 0);
  scores.sizes[scores.rank - 1] = wick_size(k, -2);
  for (int i = 0; i < WICK_ATTENTION_TERMS; i++) {
    const wick_tensor *operand = wick_arg_tensor_or_null(call, TERMS + i);
    if (operand && !wick_attention_regroups(operand, &scores))
      WICK_TRY(wick_require_expands(call, operand, &scores, "the mask"));
  }
  // The heads of one position lie together, as the projection that follows wants them.
  *out = *q;
  out->sizes[out->rank - 1] = wick_size(v, -1);
  int order[WICK_MAX_RANK], heads = out->rank - 3;
  for (int d = 0; d < out->rank; d++) order[d] = d;
  if (heads > 0 || (heads == 0 && q->strides[0] < q->strides[1]))
    order[heads] = heads + 1, order[heads + 1] = heads;
  wick_tensor_lay_out(out, order);
  return WICK_OK;
}

static wick_tensor with_heads(const wick_tensor *t) {
  wick_tensor view = *t;
  while (view.rank < 3) wick_tensor_insert_dim(&view, 0, 1, 0);
  return view;
}

wick_attention wick_attention_of(const wick_call *call) {
  const wick_attention_attributes *attributes = call->step->attributes;
  wick_attention self = {.out = with_heads(wick_out(call, 0)),
                         .keys = wick_size(wick_arg_tensor(call, KEY), -2),
                         .attributes = *attributes};
  for (int i = QUERY; i <= VALUE; i++) self.inputs[i].values = with_heads(wick_arg_tensor(call, i));
  for (int i = 0; i < WICK_ATTENTION_TERMS; i++)
    self.operands[i] = wick_arg_tensor_or_null(call, TERMS + i);
  return self;
}

static int64_t attention_scratch_size(const wick_call *call) {
  wick_attention self = wick_attention_of(call);
  return self.keys ? wick_attention_scratch_size(call, &self) : 0;
}

static int64_t attention_multiplies(const wick_call *call) {
  const wick_tensor *q = wick_arg_tensor(call, QUERY), *k = wick_arg_tensor(call, KEY);
  return wick_size_mul(wick_numel(q) + wick_numel(wick_out(call, 0)), wick_size(k, -2));
}

static wick_status attention_run(const wick_call *call) {
  wick_attention self = wick_attention_of(call);
  if (self.keys) wick_attend(call, &self);
  if (!self.keys) wick_fill_real(call->cpu, &self.out, 0);  // a sum of no values
  return WICK_OK;
}

const wick_op wick_op_attention = {.names = {"wick::attention"},
                                   .signature = "TTTtttttt",
                                   .attribute_size = sizeof(wick_attention_attributes),
                                   .layouts = "R",
                                   .shape = attention_shape,
                                   .scratch_size = attention_scratch_size,
                                   .multiplies = attention_multiplies,
                                   .run = attention_run};
