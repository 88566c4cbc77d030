#include "devtools/profile.h"

#include <stdlib.h>

#include "ops/core/call.h"
#include "ops/ops.h"
#include "runtime/execute.h"

static int compare_times(const void *a, const void *b) {
  int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

typedef struct profiler {
  size_t runs, run;
  size_t *first_step;  // for each block: how many steps those before it have
  int64_t *times;      // a row of `runs` entries for each step
  int64_t *passes;     // for each step: how often all runs together have reached it
} profiler;

static wick_status time_step(void *context, const wick_plan *plan, int32_t step,
                             const wick_call *call) {
  profiler *self = context;
  size_t index = self->first_step[plan->block] + (size_t)step;
  int64_t start = wick_platform_nanoseconds();
  WICK_TRY(wick_call_run(call));
  self->times[index * self->runs + self->run] += wick_platform_nanoseconds() - start;
  self->passes[index]++;
  return WICK_OK;
}

// A concatenation or a lookup reads as much as it writes.
static double bytes_moved(const wick_call *call) {
  const wick_op *op = call->step->op;
  int64_t bytes = op->pack ? op->packed_size(call) : 0;
  for (int i = 0; i < call->step->outs.count; i++) bytes += wick_tensor_bytes(wick_out(call, i));
  if (op->concatenates || op == &wick_op_embedding || op == &wick_op_index ||
      op == &wick_op_index_select)
    return 2 * (double)bytes;
  for (int i = 0; i < call->step->args.count; i++) {
    const wick_tensor *arg = wick_arg_tensor_or_null(call, i);
    bool is_read = !wick_arg_is_in(op->packed_args | op->shape_only, i);
    if (arg && is_read) bytes += wick_min(wick_tensor_bytes(arg), wick_tensor_span(arg));
  }
  return (double)bytes;
}

// A step in a loop counts with all its passes, at the shapes of the last.
static void report_block(const profiler *self, const wick_plan *plan, wick_step_report *report,
                         void *context) {
  for (int32_t i = 0; i < plan->active_count; i++) {
    size_t index = self->first_step[plan->block] + (size_t)plan->active[i];
    double passes = (double)self->passes[index] / (double)self->runs;
    if (passes == 0) continue;
    int64_t *times = self->times + index * self->runs;
    qsort(times, self->runs, sizeof *times, compare_times);
    int64_t median = times[self->runs / 2];
    wick_call call = wick_plan_call(plan, plan->active[i], NULL);
    const wick_step *step = call.step;
    wick_step_info info = wick_step_describe(&call);
    info.multiplies = step->op->multiplies ? passes * (double)step->op->multiplies(&call) : 0;
    info.bytes = passes * bytes_moved(&call);
    info.nanoseconds = (double)median;
    report(context, &info);
  }
}

static wick_status time_runs(wick_session *session, profiler *self, wick_arena *arena,
                             wick_error *error) {
  const wick_compiled_method *method = session->last_run->method;
  size_t steps = 0;
  self->first_step = WICK_NEW(arena, size_t, (size_t)method->block_count);
  for (int32_t i = 0; self->first_step && i < method->block_count; i++) {
    self->first_step[i] = steps;
    steps += (size_t)method->blocks[i].program.step_count;
  }
  self->times = WICK_NEW(arena, int64_t, steps * self->runs);
  self->passes = WICK_NEW(arena, int64_t, steps);
  if (!self->first_step || !self->times || !self->passes)
    return wick_memory_failure(arena->memory, error);
  wick_step_hook hook = {.run_step = time_step, .context = self};
  for (; self->run < self->runs; self->run++)
    WICK_TRY(wick_session_execute(session, session->last_run, &hook, error));
  return WICK_OK;
}

wick_status wick_tools_profile(wick_session *session, size_t runs, wick_step_report *report,
                               void *context, wick_error *error) {
  const wick_session_method *method = session->last_run;
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  profiler self = {.runs = runs};
  wick_status status = time_runs(session, &self, &arena, error);
  for (int32_t i = 0; status == WICK_OK && i < method->method->block_count; i++)
    report_block(&self, &method->blocks[i].plan, report, context);
  wick_arena_free(&arena);
  return status;
}
