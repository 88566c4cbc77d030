#include "runtime/execute.h"

#include <string.h>

#include "ops/core/copy.h"
#include "runtime/replan.h"

// Jumps to an earlier block in one run. ExecuTorch allows as many instructions.
enum { MOST_LOOP_PASSES = 10000000 };

static const wick_operand *output_of(const wick_plan *plan, int32_t index) {
  return plan->operands[plan->program->outputs.at[index]];
}

static wick_status blame(const wick_links *links, wick_status status, wick_error *error) {
  if (status != WICK_OK) wick_error_prefix(error, "instruction %d", (int)links->instruction);
  return status;
}

static wick_status start(wick_session *session, wick_session_method *self, wick_error *error) {
  const wick_compiled_method *method = self->method;
  size_t i = 0;
  for (; i < method->info.input_count; i++) {
    const wick_operand *input = &self->inputs[i].value;
    self->variables[i].value = *input;
    if (input->kind != WICK_TENSOR || !method->holds_inputs) continue;
    WICK_TRY(wick_held_borrow(&self->variables[i], &method->variables[i], input->tensor,
                              &session->cpu, error));
  }
  for (; i < (size_t)method->variable_count; i++)
    wick_held_restart(&self->variables[i], &method->variables[i]);
  return WICK_OK;
}

// Gives the plan its inputs' shapes and values, and notes whether it still serves.
static wick_status read_variables(wick_session_method *self, const wick_links *links,
                                  wick_session_block *block, wick_error *error) {
  bool has_new_values = block->plan.program->reads_elements;
  for (int32_t i = 0; i < links->reads.count; i++) {
    const wick_operand *given = &self->variables[links->reads.at[i]].value;
    wick_operand *input = wick_plan_input(&block->plan, (size_t)i);
    if (given->kind == WICK_NONE)
      return WICK_FAIL_DAMAGED(error, "it reads a tensor that this run has not written");
    if (given->kind != WICK_TENSOR) {
      block->is_planned &= input->kind == given->kind;
      has_new_values |= input->integer != given->integer;
      *input = *given;
      continue;
    }
    if (block->plan.program->reads_elements) input->tensor->data = given->tensor->data;
    if (wick_same_shape(input->tensor, given->tensor)) continue;
    memcpy(input->tensor->sizes, given->tensor->sizes, sizeof input->tensor->sizes);
    wick_tensor_lay_out(input->tensor, self->method->variables[links->reads.at[i]].port.order);
    block->is_planned = false;
  }
  if (block->is_planned && has_new_values) block->is_planned = wick_replan(&block->plan);
  return WICK_OK;
}

static wick_status claim(const wick_session *session, const wick_tensor *t, wick_error *error) {
  return session->on_gpu ? wick_session_claim(session, t->data, wick_tensor_bytes(t), error)
                         : WICK_OK;
}

// State that shape rules read must be on the host.
static wick_status claim_for_planning(const wick_session *session, const wick_session_method *self,
                                      const wick_links *links, const wick_plan *plan,
                                      wick_error *error) {
  for (int32_t i = 0; i < links->reads.count; i++) {
    const wick_tensor *given = wick_operand_tensor(&self->variables[links->reads.at[i]].value);
    if (given && session->model->gpu->decides_shapes(session->on_gpu, plan, i))
      WICK_TRY(claim(session, given, error));
  }
  return WICK_OK;
}

// An input in the planned layout is read where it lies, and any other is copied.
static wick_status bind(wick_session *session, const wick_session_method *self,
                        const wick_links *links, wick_plan *plan, wick_error *error) {
  bool is_bound = plan->workspace == session->workspace.data;
  for (int32_t i = 0; i < links->reads.count; i++) {
    const wick_tensor *planned = wick_operand_tensor(wick_plan_input(plan, (size_t)i));
    const wick_tensor *given = wick_operand_tensor(&self->variables[links->reads.at[i]].value);
    bool borrows = planned && !plan->keeps_input[i] && wick_same_layout(planned, given);
    void **borrowed = &plan->borrowed[plan->program->inputs.at[i]];
    void *data = borrows ? given->data : NULL;
    is_bound &= *borrowed == data;
    *borrowed = data;
  }
  if (!is_bound) wick_plan_bind(plan, session->workspace.data);
  for (int32_t i = 0; i < links->reads.count; i++) {
    const wick_tensor *planned = wick_operand_tensor(wick_plan_input(plan, (size_t)i));
    const wick_tensor *given = wick_operand_tensor(&self->variables[links->reads.at[i]].value);
    if (!planned || planned->data == given->data) continue;
    WICK_TRY(claim(session, given, error));
    wick_copy(&session->cpu, planned, given);
  }
  return WICK_OK;
}

static wick_status write_variables(wick_session *session, wick_session_method *self, int32_t block,
                                   wick_error *error) {
  const wick_links *links = &self->method->blocks[block].links;
  const wick_plan *plan = &self->blocks[block].plan;
  wick_status status = WICK_OK;
  for (int32_t i = 0; status == WICK_OK && i < links->writes.count; i++) {
    int32_t variable = links->writes.at[i];
    const wick_tensor *held = &self->variables[variable].tensor;
    const wick_tensor *given = wick_operand_tensor(output_of(plan, i));
    if (given && given->data != held->data) WICK_TRY(claim(session, held, error));
    status = wick_held_store(&self->variables[variable], &self->method->variables[variable],
                             output_of(plan, i), &session->cpu, error);
  }
  if (status == WICK_OK && links->exit == WICK_EXIT_APPEND) {
    status =
        wick_held_append(&self->variables[links->target], &self->method->variables[links->target],
                         output_of(plan, links->writes.count)->tensor,
                         output_of(plan, links->writes.count + 1)->integer, &session->cpu, error);
  }
  return blame(links, status, error);
}

static bool is_true(const wick_operand *condition) {
  const wick_tensor *t = wick_operand_tensor(condition);
  for (int64_t i = 0; t && i < wick_numel(t); i++) {
    if (!*(const uint8_t *)wick_at(t, wick_offset_of(t, i))) return false;
  }
  return t || wick_operand_real(condition) != 0;
}

wick_status wick_session_execute(wick_session *session, wick_session_method *method,
                                 const wick_step_hook *hook, wick_error *error) {
  WICK_TRY(start(session, method, error));
  for (int32_t at = 0, passes = 0;;) {
    const wick_links *links = &method->method->blocks[at].links;
    wick_session_block *block = &method->blocks[at];
    if (session->on_gpu && block->plan.program->reads_elements)
      WICK_TRY(claim_for_planning(session, method, links, &block->plan, error));
    WICK_TRY(read_variables(method, links, block, error));
    WICK_TRY(wick_session_plan(session, block, error));
    WICK_TRY(bind(session, method, links, &block->plan, error));
    wick_hoisting *hoisting = block->hoisting;
    block->plan.skipped = hoisting && hoisting->has_results ? hoisting->is_hoisted : NULL;
    WICK_TRY(session->on_gpu ? session->model->gpu->run(session->on_gpu, &block->plan, hook, error)
                             : wick_plan_run(&block->plan, hook, error));
    if (hoisting) hoisting->has_results = true;
    if (links->exit == WICK_EXIT_RETURN) return WICK_OK;
    bool jumps =
        links->exit == WICK_EXIT_JUMP && !is_true(output_of(&block->plan, links->writes.count));
    WICK_TRY(write_variables(session, method, at, error));
    if (wick_cancel_poll(session->cpu.threads.cancel))  // a loop may have no steps
      return blame(links, WICK_FAIL_CANCELLED(error), error);
    passes += jumps && links->target <= at;
    WICK_CHECK(error, passes <= MOST_LOOP_PASSES, WICK_UNSUPPORTED,
               "instruction %d: a run's loops may repeat at most %d times", (int)links->instruction,
               MOST_LOOP_PASSES);
    at = jumps ? links->target : at + 1;
  }
}

const wick_operand *wick_session_result(const wick_session_method *method, size_t index) {
  int32_t last = method->method->block_count - 1;
  return output_of(&method->blocks[last].plan,
                   method->method->blocks[last].links.writes.count + (int32_t)index);
}

wick_status wick_session_commit(wick_session *session, wick_session_method *method,
                                wick_error *error) {
  return write_variables(session, method, method->method->block_count - 1, error);
}
