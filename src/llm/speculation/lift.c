#include "llm/speculation/lift.h"

#include <string.h>

#include "llm/speculation/isolation.h"
#include "ops/core/view.h"
#include "ops/ops.h"

// Stands in for a view whose result is one row, and leaves all the rows of its argument. They lie
// along the last dimension but one.
static wick_status all_rows_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = &view->tensor;
  out->rank = wick_out(call, 0)->rank;
  for (int d = 0; d < out->rank; d++) out->sizes[d] = 1;
  out->sizes[out->rank - 1] = wick_size(input, -1);
  out->sizes[out->rank - 2] = wick_numel(input) / wick_max(wick_size(input, -1), 1);
  wick_tensor_lay_out(out, NULL);
  view->needs_copy = !wick_tensor_reshape(input, out);
  return WICK_OK;
}

const wick_op wick_op_all_rows = {.names = {"wick::all_rows"}, WICK_VIEW(all_rows_view)};

static bool has_rows(const wick_tensor *t, size_t rows) {
  return t && t->rank >= 2 && wick_size(t, -2) == (int64_t)rows &&
         wick_numel(t) == wick_size(t, -2) * wick_size(t, -1);
}

static bool leaves_one_row(const wick_call *call, size_t rows) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  return has_rows(input, rows) && has_rows(out, 1) && wick_size(input, -1) == wick_size(out, -1);
}

// Only -1 is known to be the last at every length.
static bool takes_last_token(const wick_program *program, const wick_call *call, size_t tokens) {
  const wick_step *step = call->step;
  return (step->op == &wick_op_select || step->op == &wick_op_slice) &&
         leaves_one_row(call, tokens) && step->args.at[2] >= program->value_count &&
         wick_arg_int_or(call, 2, 0) == -1;
}

static bool is_reshape(const wick_op *op) {
  return op == &wick_op_view || op == &wick_op_unsqueeze || op == &wick_op_squeeze ||
         op == &wick_op_squeeze_dims || op == &wick_op_expand || op == &wick_op_flatten_batch;
}

// Counts the tensors among a step's arguments that follow from the slice, and the other computed
// ones.
static void count_sources(const wick_program *program, wick_ids ids, const bool *follows,
                          int counts[2]) {
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *operand = &program->operands[ids.at[i]];
    if (operand->kind == WICK_LIST) count_sources(program, operand->items, follows, counts);
    if (operand->kind == WICK_TENSOR && ids.at[i] < program->value_count)
      counts[follows[ids.at[i]]]++;
  }
}

// Rewrites the steps from `slice` on. False if one that follows from it needs a single row.
static bool lift_from(const wick_plan *plan, int32_t slice, wick_step *steps, bool *follows) {
  const wick_program *program = plan->program;
  for (int32_t i = slice; i < program->step_count; i++) {
    wick_call call = {.step = &program->steps[i], .operands = plan->operands};
    const wick_op *op = call.step->op;
    int counts[2] = {0, 0};
    count_sources(program, call.step->args, follows, counts);
    if (i > slice && counts[true] == 0) continue;
    if (op == &wick_op_sym_size) {
      int rank = wick_arg_tensor(&call, 0)->rank;
      if (wick_wrap_dim(wick_arg_int(&call, 1), rank) != rank - 1) return false;
      continue;
    }
    if (i == slice || (is_reshape(op) && leaves_one_row(&call, 1))) {
      steps[i].op = &wick_op_all_rows;
    } else if (counts[false] || wick_step_isolation(plan, i, 1) != WICK_ISOLATION_ROWS) {
      return false;
    }
    for (int j = 0; j < call.step->outs.count; j++) {
      if (call.step->is_deferred || !has_rows(wick_out(&call, j), 1)) return false;
      follows[call.step->outs.at[j]] = true;
    }
  }
  return true;
}

wick_status wick_lift_slice(const wick_plan *plan, wick_id logits, size_t tokens, wick_arena *arena,
                            const wick_program **lifted, wick_error *error) {
  const wick_program *program = plan->program;
  *lifted = has_rows(wick_operand_tensor(plan->operands[logits]), tokens) ? program : NULL;
  int32_t slice = program->step_count - 1;
  while (slice >= 0 &&
         !takes_last_token(program,
                           &(wick_call){.step = &program->steps[slice], .operands = plan->operands},
                           tokens))
    slice--;
  if (*lifted || slice < 0 || logits >= program->value_count) return WICK_OK;

  wick_program *copy = WICK_NEW(arena, wick_program, 1);
  wick_step *steps = WICK_NEW(arena, wick_step, (size_t)program->step_count);
  bool *follows = WICK_NEW(arena, bool, (size_t)program->value_count);
  if (!copy || !steps || !follows) return wick_memory_failure(arena->memory, error);
  *copy = *program;
  copy->steps = memcpy(steps, program->steps, (size_t)program->step_count * sizeof *steps);
  int counts[2] = {0, 0};
  if (lift_from(plan, slice, steps, follows))
    count_sources(program, program->outputs, follows, counts);
  if (counts[true] == 1 && follows[logits]) *lifted = copy;
  return WICK_OK;
}
