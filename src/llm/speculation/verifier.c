#include "llm/speculation/verifier.h"

#include "llm/speculation/isolation.h"
#include "llm/speculation/lift.h"
#include "llm/speculation/positions.h"

static wick_session_method *method_of(const wick_verifier *self) {
  return &self->network->session->methods[self->network->decode.index];
}

static wick_status check_steps(const wick_plan *plan, size_t tokens, wick_error *error) {
  for (int32_t i = 0; i < plan->program->step_count; i++) {
    WICK_CHECK(error, wick_step_isolation(plan, i, tokens) != WICK_ISOLATION_UNKNOWN,
               WICK_UNSUPPORTED, "%s may give a token other results beside others than alone",
               plan->program->steps[i].op->names[0]);
  }
  return WICK_OK;
}

// A plan that has not been shaped stands at its bounds.
static wick_status examine_block(wick_verifier *self, int32_t index, wick_arena *scratch,
                                 wick_error *error) {
  const wick_compiled_method *method = method_of(self)->method;
  const wick_compiled_block *block = &method->blocks[index];
  size_t tokens = (size_t)method->info.inputs->sizes[1];
  wick_plan plan;
  if (!wick_plan_init(&plan, &block->program, NULL, scratch))
    return wick_memory_failure(scratch->memory, error);
  WICK_TRY(check_steps(&plan, tokens, error));
  if (index < method->block_count - 1) return WICK_OK;
  wick_id logits = block->program.outputs.at[block->links.writes.count];
  WICK_TRY(wick_lift_slice(&plan, logits, tokens, self->arena, &self->last, error));
  WICK_CHECK(error, self->last, WICK_UNSUPPORTED, "it can give logits only for the last token");
  return WICK_OK;
}

static wick_status examine(wick_verifier *self, wick_error *error) {
  const wick_network *network = self->network;
  WICK_CHECK(error, !network->session->on_gpu, WICK_UNSUPPORTED,
             "a GPU may give a token other results beside others than alone");
  WICK_CHECK(error, wick_network_rewindable(network) > 1, WICK_UNSUPPORTED,
             "it has no cache that can be rewound");
  WICK_CHECK(error, network->decode.is_dynamic && network->decode.most_tokens > 1, WICK_UNSUPPORTED,
             "it decodes one token at a time");
  wick_status status = WICK_OK;
  for (int32_t i = 0; status == WICK_OK && i < method_of(self)->method->block_count; i++) {
    wick_arena scratch = wick_temporary_arena(self->arena->memory);
    status = examine_block(self, i, &scratch, error);
    wick_arena_free(&scratch);
  }
  return status;
}

wick_status wick_verifier_open(wick_verifier *self, wick_network *network, wick_arena *arena,
                               wick_error *error) {
  *self = (wick_verifier){.network = network, .arena = arena};
  wick_status status = examine(self, &self->obstacle);
  if (status == WICK_OK)
    self->most_guesses =
        (size_t)wick_min((int64_t)network->decode.most_tokens - 1, WICK_MOST_GUESSES);
  return status == WICK_OUT_OF_MEMORY ? wick_memory_failure(arena->memory, error) : WICK_OK;
}

static wick_session_block *new_plans(const wick_verifier *self) {
  const wick_compiled_method *method = method_of(self)->method;
  wick_session_block *blocks =
      WICK_NEW(self->arena, wick_session_block, (size_t)method->block_count);
  for (int32_t i = 0; blocks && i < method->block_count; i++) {
    const wick_program *program =
        i < method->block_count - 1 ? &method->blocks[i].program : self->last;
    if (!wick_session_init_block(self->network->session, program, i, self->arena, &blocks[i]))
      return NULL;
  }
  return blocks;
}

// Sizes that were equal at their bounds may not be now.
static wick_status check_run(const wick_verifier *self, size_t guesses, wick_error *error) {
  const wick_compiled_method *method = method_of(self)->method;
  const wick_session_block *plans = self->plans[guesses];
  for (int32_t i = 0; i < method->block_count; i++)
    WICK_TRY(check_steps(&plans[i].plan, guesses + 1, error));
  if (guesses == 0) return WICK_OK;
  wick_arena scratch = wick_temporary_arena(self->arena->memory);
  wick_status status = wick_follow_positions(method, plans, guesses + 1, &scratch, error);
  wick_arena_free(&scratch);
  return status;
}

wick_status wick_verifier_run(wick_verifier *self, const int32_t *tokens, size_t start,
                              size_t guesses, wick_logits *rows, wick_error *error) {
  wick_session_method *method = method_of(self);
  wick_session_block *own = method->blocks, *plans = self->plans[guesses];
  if (!plans) plans = self->plans[guesses] = new_plans(self);
  if (!plans) return wick_memory_failure(self->arena->memory, error);

  wick_cpu_context *cpu = &self->network->session->cpu;
  method->blocks = plans;
  cpu->isolated_tokens = (int32_t)guesses + 1;
  wick_status status =
      wick_network_run_rows(self->network, tokens, start, guesses + 1, rows, error);
  cpu->isolated_tokens = 0;
  method->blocks = own;

  if (status == WICK_OK && !self->is_checked[guesses]) status = check_run(self, guesses, error);
  self->is_checked[guesses] |= status == WICK_OK;
  if (status == WICK_UNSUPPORTED) self->most_guesses = 0;
  return status;
}
