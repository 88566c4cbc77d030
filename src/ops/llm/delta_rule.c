// The linear attention of Qwen3.5 and Kimi Linear, token by token. Tensors are [batch, heads,
// positions, size], and the second output is the state after the last token.
#include "kernels/attention/delta_rule.h"

#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { QUERY, KEY, VALUE, DECAY, BETA, STATE };

static wick_status delta_rule_shape(const wick_call *call) {
  static const char *const names[] = {"the query", "the key", "the value",
                                      "the decay", "beta",    "the state"};
  const wick_tensor *q = wick_arg_tensor(call, QUERY), *v = wick_arg_tensor(call, VALUE);
  WICK_TRY(wick_require_dtype(call, q->dtype, WICK_FLOATS & ~WICK_DTYPE_BIT(WICK_FLOAT64)));
  WICK_TRY(wick_require_rank(call, q, names[QUERY], 4, 4));
  WICK_TRY(wick_require_rank(call, v, names[VALUE], 4, 4));
  WICK_REQUIRE(
      call, v->sizes[1] > 0 && q->sizes[1] >= v->sizes[1] && q->sizes[1] % v->sizes[1] == 0,
      "%" PRId64 " query heads cannot share %" PRId64 " value heads", q->sizes[1], v->sizes[1]);
  for (int i = KEY; i <= STATE; i++) {
    const wick_tensor *t = wick_arg_tensor(call, i);
    wick_tensor wanted = {.rank = i == BETA || (i == DECAY && t->rank == 3) ? 3 : 4,
                          .sizes = {q->sizes[0], v->sizes[1], q->sizes[i == STATE ? 3 : 2],
                                    (i == VALUE || i == STATE ? v : q)->sizes[3]}};
    WICK_TRY(wick_require_same_dtype(call, q, t, names[i]));
    WICK_REQUIRE(call, wick_same_shape(t, &wanted), "%s has shape %s, but needs %s", names[i],
                 wick_shape(t).text, wick_shape(&wanted).text);
  }
  *wick_out(call, 0) = *q;
  wick_out(call, 0)->sizes[3] = v->sizes[3];
  *wick_out(call, 1) = *wick_arg_tensor(call, STATE);
  for (int i = 0; i < 2; i++) wick_tensor_lay_out(wick_out(call, i), NULL);
  return WICK_OK;
}

static float *row_of(const wick_tensor *t, int64_t batch, int64_t head, int64_t position) {
  return wick_at(t, batch * t->strides[0] + head * t->strides[1] + position * t->strides[2]);
}

static void run_heads(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = context;
  const wick_tensor *q = wick_arg_tensor(call, QUERY), *decay = wick_arg_tensor(call, DECAY);
  const wick_tensor *out = wick_out(call, 0), *state = wick_out(call, 1);
  wick_delta_step step = {.rows = state->sizes[2],
                          .columns = state->sizes[3],
                          .decay_stride = decay->rank == 4 ? decay->strides[3] : 0,
                          .queries = q->sizes[1] / state->sizes[1],
                          .q_stride = q->strides[1],
                          .out_stride = out->strides[1]};
  for (int64_t i = begin; i < end; i++) {
    int64_t batch = i / state->sizes[1], head = i % state->sizes[1];
    step.state = row_of(state, batch, head, 0);
    for (int64_t t = 0; t < q->sizes[2]; t++) {
      step.k = row_of(wick_arg_tensor(call, KEY), batch, head, t);
      step.v = row_of(wick_arg_tensor(call, VALUE), batch, head, t);
      step.decay = row_of(decay, batch, head, t);
      step.beta = *row_of(wick_arg_tensor(call, BETA), batch, head, t);
      step.q = row_of(q, batch, head * step.queries, t);
      step.out = row_of(out, batch, head * step.queries, t);
      wick_f32_delta_rule[call->cpu->isa](&step);
    }
  }
}

static wick_status delta_rule_run(const wick_call *call) {
  const wick_tensor *state = wick_out(call, 1);
  wick_copy(call->cpu, state, wick_arg_tensor(call, STATE));
  int64_t cycles =
      wick_size_mul(wick_out(call, 0)->sizes[2], state->sizes[2] * state->sizes[3] / 4);
  return wick_run_parallel(call, state->sizes[0] * state->sizes[1], cycles, run_heads, call);
}

const wick_op wick_op_delta_rule = {
    .names = {"llama::gated_delta_rule.out", "llama::channelwise_gated_delta_rule.out"},
    .signature = "TTTTTT",
    .extra_outputs = 1,
    .layouts = "RRR",
    .widens = true,
    .shape = delta_rule_shape,
    .run = delta_rule_run};
