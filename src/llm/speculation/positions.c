#include "llm/speculation/positions.h"

#include <stdlib.h>

#include "llm/speculation/lift.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

// What token i of n meets in a value, less what it would meet alone: index * i + count * (n - 1).
typedef struct drift {
  int32_t index, count;
  bool rises;              // by 1 from each token to the next
  const wick_op *culprit;  // NULL, or the step that has made it unknown
} drift;

enum { LARGEST_DRIFT = 1 << 20 };

static const drift none = {0}, first_position = {.index = -1}, token_count = {.count = 1};

typedef struct follower {
  const wick_plan *plan;
  wick_call call;
  drift *drifts;  // for each of the plan's values
  int64_t tokens;
  bool is_at_bound;  // there are as many tokens as there can be
} follower;

static bool equals(drift a, drift b) {
  return !a.culprit && a.index == b.index && a.count == b.count;
}

static drift unknown(const follower *self, drift cause) {
  return (drift){.culprit = cause.culprit ? cause.culprit : self->call.step->op};
}

static drift combined(const follower *self, drift a, int sign, drift b) {
  drift sum = {a.index + sign * b.index, a.count + sign * b.count, false,
               a.culprit ? a.culprit : b.culprit};
  bool is_small = abs(sum.index) < LARGEST_DRIFT && abs(sum.count) < LARGEST_DRIFT;
  return is_small ? sum : unknown(self, sum);
}

static drift drift_of(const follower *self, wick_id id) {
  const wick_operand *operand = self->plan->operands[id];
  for (int32_t i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++) {
    drift item = drift_of(self, operand->items.at[i]);
    if (!equals(item, none)) return unknown(self, item);
  }
  return id < self->plan->program->value_count ? self->drifts[id] : none;
}

static drift arg_drift(const follower *self, int arg) {
  return drift_of(self, self->call.step->args.at[arg]);
}

// A bit for each dimension along which tokens may lie.
static uint32_t token_dims(const follower *self, wick_id id) {
  const wick_tensor *now = wick_operand_tensor(self->plan->operands[id]);
  if (!now || id >= self->plan->program->value_count) return 0;
  const wick_tensor *bound = self->plan->program->operands[id].tensor;
  uint32_t dims = 0;
  for (int d = 0; d < now->rank; d++) {
    bool may_vary =
        self->is_at_bound && self->plan->program->varies[id] && now->sizes[d] % self->tokens == 0;
    dims |= (uint32_t)(may_vary || now->sizes[d] != bound->sizes[d]) << d;
  }
  return dims;
}

static bool has_tokens_along(const follower *self, wick_id id, int64_t dim) {
  const wick_tensor *t = self->plan->operands[id]->tensor;
  return t->rank > 0 && token_dims(self, id) >> wick_wrap_dim(dim, t->rank) & 1;
}

static bool is_cast(const wick_op *op) { return op == &wick_op_to || op == &wick_op_to_dim_order; }

// Whether a step picks, moves or sums elements along the tokens.
static bool crosses_tokens(const follower *self) {
  const wick_call *call = &self->call;
  const wick_op *op = call->step->op;
  const wick_id *args = call->step->args.at;
  bool crosses = false;
  if (op == &wick_op_cat) {
    wick_ids parts = wick_arg(call, 0)->items;
    for (int32_t i = 0; parts.count > 1 && i < parts.count; i++)
      crosses |= has_tokens_along(self, parts.at[i], wick_arg_int(call, 1));
    return crosses;
  }
  uint32_t dims = call->step->args.count ? token_dims(self, args[0]) : 0;
  if (!dims) return false;
  for (int i = 0; op == &wick_op_flip && i < wick_arg_length(call, 1); i++)
    crosses |= has_tokens_along(self, args[0], wick_arg_int_at(call, 1, i));
  for (int i = 0; op == &wick_op_pad && i < wick_arg_length(call, 1); i++)
    crosses |= wick_arg_int_at(call, 1, i) && has_tokens_along(self, args[0], -1 - i / 2);
  for (int i = 0; op == &wick_op_index && i < wick_arg_length(call, 1); i++)
    crosses |= wick_arg_item(call, 1, i)->kind != WICK_NONE && dims >> i & 1;
  for (int d = -wick_arg_tensor(call, 0)->rank; op == &wick_op_repeat && d < 0; d++) {
    crosses |= has_tokens_along(self, args[0], d) &&
               wick_size(wick_out(call, 0), d) != wick_size(wick_arg_tensor(call, 0), d);
  }
  if (op == &wick_op_gather || op == &wick_op_index_select || op == &wick_op_unbind)
    return has_tokens_along(self, args[0], wick_arg_int(call, 1));
  if (op == &wick_op_split || op == &wick_op_split_with_sizes || op == &wick_op_select_scatter)
    return has_tokens_along(self, args[0], wick_arg_int(call, 2));
  if (op == &wick_op_mean || op == &wick_op_sum || op == &wick_op_rms_norm ||
      op == &wick_op_layer_norm || op == &wick_op_hadamard)
    return has_tokens_along(self, args[0], -1);
  return crosses || op == &wick_op_tril || op == &wick_op_index_put || op == &wick_op_embedding ||
         op == &wick_op_slice_scatter || (op->view && !is_cast(op));
}

// The arguments whose bits are in `ignored` may drift.
static drift of_the_rest(const follower *self, uint32_t ignored) {
  for (int i = 0; i < self->call.step->args.count; i++) {
    drift given = arg_drift(self, i);
    if (!(ignored >> i & 1) && !equals(given, none)) return unknown(self, given);
  }
  return crosses_tokens(self) ? unknown(self, none) : none;
}

static drift of_selection(const follower *self) {
  drift x = arg_drift(self, 0);
  if (!equals(arg_drift(self, 2), none)) return unknown(self, arg_drift(self, 2));
  if (!has_tokens_along(self, self->call.step->args.at[0], wick_arg_int(&self->call, 1))) return x;
  int64_t index = wick_arg_int(&self->call, 2);
  if (!x.rises || (index != 0 && index != -1)) return unknown(self, x);
  return combined(self, x, 1, (drift){.index = -1, .count = index == -1});
}

// Whether the arguments from `start` on take a row for each token, from the first position.
static bool takes_token_rows(const follower *self, int start) {
  drift length = arg_drift(self, start + 1);
  if (self->call.step->op != &wick_op_narrow) {
    if (wick_arg_int(&self->call, start + 2) != 1) return false;
    length = combined(self, length, -1, arg_drift(self, start));
  }
  return equals(arg_drift(self, start), first_position) && equals(length, token_count);
}

static drift of_slice(const follower *self) {
  const wick_call *call = &self->call;
  wick_id x = call->step->args.at[0];
  int dim = (int)wick_arg_int(call, 1);
  int64_t size = wick_size(wick_out(call, 0), dim);
  drift whole = arg_drift(self, 0), start = arg_drift(self, 2);
  if (has_tokens_along(self, x, dim)) {
    bool keeps_all = size == wick_size(wick_arg_tensor(call, 0), dim) && equals(start, none);
    return keeps_all ? whole : unknown(self, whole);
  }
  if (equals(start, none) && equals(arg_drift(self, 3), none)) return whole;
  bool follows = takes_token_rows(self, 2) && size == self->tokens && equals(whole, none);
  return follows ? none : unknown(self, whole);
}

static drift of_range(const follower *self) {
  bool has_start = self->call.step->op == &wick_op_arange;
  drift start = has_start ? arg_drift(self, 0) : none;
  if (!equals(combined(self, arg_drift(self, has_start), -1, start), token_count) ||
      (has_start && wick_arg_real(&self->call, 2) != 1))
    return of_the_rest(self, 0);
  drift range = combined(self, start, 1, (drift){.index = 1});
  range.rises = true;
  return range;
}

static drift of_sum(const follower *self, int sign) {
  const wick_call *call = &self->call;
  if (call->step->args.count > 2 && wick_arg_real(call, 2) != 1) return of_the_rest(self, 0);
  drift a = arg_drift(self, 0), b = arg_drift(self, 1), sum = combined(self, a, sign, b);
  bool is_single[2];
  for (int i = 0; i < 2; i++) {
    const wick_tensor *t = wick_arg_tensor_or_null(call, i);
    is_single[i] = !t || wick_numel(t) == 1;
  }
  sum.rises = (a.rises && is_single[1]) || (b.rises && is_single[0] && sign > 0);
  // The error of a rounded sum does not follow the rule.
  const wick_tensor *out = wick_operand_tensor(self->plan->operands[call->step->outs.at[0]]);
  return out && wick_dtype_is_float(out->dtype) ? of_the_rest(self, 0) : sum;
}

static bool keeps_values(const wick_op *op) {
  return op == &wick_op_view || op == &wick_op_unsqueeze || op == &wick_op_squeeze ||
         op == &wick_op_squeeze_dims || op == &wick_op_permute || op == &wick_op_expand ||
         op == &wick_op_alias || op == &wick_op_clone || op == &wick_op_layout ||
         op == &wick_op_item || op == &wick_op_all_rows;
}

static drift of_step(const follower *self) {
  const wick_call *call = &self->call;
  const wick_op *op = call->step->op;
  if (keeps_values(op)) return arg_drift(self, 0);
  if (is_cast(op) || op == &wick_op_scalar_tensor) {
    wick_dtype dtype = wick_out(call, 0)->dtype;
    if (dtype == WICK_INT64 || dtype == WICK_INT32) return arg_drift(self, 0);
  }
  if (op == &wick_op_sym_size) {
    if (!has_tokens_along(self, call->step->args.at[0], wick_arg_int(call, 1))) return none;
    int64_t size = wick_size(wick_arg_tensor(call, 0), (int)wick_arg_int(call, 1));
    return size == self->tokens ? token_count : unknown(self, none);
  }
  if (op == &wick_op_select) return of_selection(self);
  if (op == &wick_op_slice || op == &wick_op_narrow) return of_slice(self);
  if (op == &wick_op_arange || op == &wick_op_arange_end) return of_range(self);
  if (op == &wick_op_add || op == &wick_op_scalar_add) return of_sum(self, 1);
  if (op == &wick_op_sub || op == &wick_op_scalar_sub) return of_sum(self, -1);
  if (op == &wick_op_slice_scatter && takes_token_rows(self, 3)) return of_the_rest(self, 3 << 3);
  if (op == &wick_op_full || op == &wick_op_ones || op == &wick_op_zeros)
    return of_the_rest(self, 1);
  if (op == &wick_op_repeat) return of_the_rest(self, 1 << 1);
  if (op == &wick_op_update_cache_with_indices) return of_the_rest(self, 1 << 2);
  if (op == &wick_op_update_cache)
    return equals(arg_drift(self, 2), first_position) ? of_the_rest(self, 1 << 2)
                                                      : unknown(self, arg_drift(self, 2));
  if (op == &wick_op_custom_sdpa || op == &wick_op_custom_quantized_sdpa) {
    enum { START = 3, MASK, IS_CAUSAL = 6 };
    bool is_causal =
        wick_arg_int(call, IS_CAUSAL) && equals(arg_drift(self, START), first_position);
    return is_causal || wick_arg_given(call, MASK) ? of_the_rest(self, 1 << START)
                                                   : unknown(self, none);
  }
  return of_the_rest(self, op->shape_only);
}

// A tensor with tokens along two dimensions relates them to each other.
static void follow_block(follower *self) {
  const wick_program *program = self->plan->program;
  for (const wick_step *step = program->steps; step < program->steps + program->step_count;
       step++) {
    self->call = (wick_call){.step = step, .operands = self->plan->operands};
    drift result = of_step(self);
    for (int32_t i = 0; i < step->outs.count; i++) {
      uint32_t dims = self->is_at_bound ? 0 : token_dims(self, step->outs.at[i]);
      self->drifts[step->outs.at[i]] = dims & (dims - 1) ? unknown(self, result) : result;
    }
  }
}

static wick_status require_none(drift found, wick_error *error) {
  WICK_CHECK(error, equals(found, none), WICK_UNSUPPORTED,
             "%s may give a token other results beside others than alone",
             found.culprit ? found.culprit->names[0] : "a position");
  return WICK_OK;
}

wick_status wick_follow_positions(const wick_compiled_method *method,
                                  const wick_session_block *blocks, size_t tokens,
                                  wick_arena *scratch, wick_error *error) {
  const wick_value *inputs = method->info.inputs;
  drift *variables = WICK_NEW(scratch, drift, (size_t)method->variable_count);
  if (!variables) return wick_memory_failure(scratch->memory, error);
  if (method->info.input_count > 1) {
    bool takes_all =
        inputs[1].kind == WICK_KIND_TENSOR && wick_numel(method->variables[1].first.tensor) > 1;
    variables[1] = takes_all ? (drift){.rises = true} : first_position;
  }
  for (int32_t b = 0; b < method->block_count; b++) {
    const wick_program *program = blocks[b].plan.program;
    const wick_links *links = &method->blocks[b].links;
    follower self = {&blocks[b].plan,
                     .drifts = WICK_NEW(scratch, drift, (size_t)program->value_count),
                     .tokens = (int64_t)tokens, .is_at_bound = (int64_t)tokens == inputs->sizes[1]};
    if (!self.drifts) return wick_memory_failure(scratch->memory, error);
    for (int32_t i = 0; i < links->reads.count; i++)
      self.drifts[program->inputs.at[i]] = variables[links->reads.at[i]];
    follow_block(&self);
    for (int32_t i = 0; i < links->writes.count; i++) {
      int32_t variable = links->writes.at[i];
      variables[variable] = drift_of(&self, program->outputs.at[i]);
      if (method->variables[variable].is_state) WICK_TRY(require_none(variables[variable], error));
    }
    if (b == method->block_count - 1)
      WICK_TRY(require_none(drift_of(&self, program->outputs.at[links->writes.count]), error));
  }
  return WICK_OK;
}
