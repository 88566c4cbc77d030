// A program as one session runs it: its shapes for the present inputs, where each tensor lies in
// the workspace, and the steps that have work to do.
#ifndef WICK_RUNTIME_PLAN_H
#define WICK_RUNTIME_PLAN_H

#include "runtime/allocations.h"
#include "runtime/program.h"
#include "runtime/region.h"

// A tensor lies `offset` bytes into the memory of `owner`, which may be a constant.
typedef struct wick_place {
  wick_id owner;
  int64_t offset;
} wick_place;

typedef struct wick_plan {
  const wick_program *program;
  wick_cpu_context *cpu;
  int32_t block;            // which of its method's
  wick_operand **operands;  // the program's constants, and values of this plan's own
  wick_place *places;       // for each value
  int32_t *reads,
      *writers;  // for each owner: how often it is read, and its step, or -1 as for a view
  wick_allocations allocations;  // for each value, and then for each step's scratch
  int32_t *active;               // the steps to run
  int32_t active_count;
  const bool *skipped;  // for each step: its results are there from an earlier run; or NULL
  int64_t times_planned;
  char *workspace;     // NULL until the tensors are bound
  bool *keeps_input;   // for each input: it must be copied to its allocation, since an output is a
                       // view of it
  wick_region *spare;  // memory that shape rules may use and grow
  bool at_bounds;  // deferred steps take their largest shapes; such a plan gives a size, and cannot
                   // run
  void **borrowed;  // for each value: the caller's memory in place of its allocation, or NULL
} wick_plan;

// Starts with the largest shapes, and nothing planned.
bool wick_plan_init(wick_plan *plan, const wick_program *program, wick_cpu_context *cpu,
                    wick_arena *arena);

static inline wick_operand *wick_plan_input(const wick_plan *plan, size_t index) {
  return plan->operands[plan->program->inputs.at[index]];
}

static inline wick_place wick_plan_place(const wick_plan *plan, wick_id id) {
  return id < plan->program->value_count ? plan->places[id] : (wick_place){id, 0};
}

// Whether the step's shape rule is skipped, so that nothing has checked its arguments.
static inline bool wick_plan_guesses(const wick_plan *plan, const wick_step *step) {
  return plan->at_bounds && step->is_deferred;
}

// Finds the shapes, views and lifetimes for the shapes that the inputs have now, and for the
// elements of those that are borrowed. wick_session_plan then shares and places the memory.
wick_status wick_plan_shape(wick_plan *plan, wick_error *error);

// Points each tensor at its place in `workspace` or in borrowed memory.
void wick_plan_bind(wick_plan *plan, void *workspace);

wick_call wick_plan_call(const wick_plan *plan, int32_t step, wick_error *error);

// How a tool times, watches or guards a run. A failure of either function ends the run.
typedef struct wick_step_hook {
  // Optional. It is called each time that a block has been planned and is about to run.
  wick_status (*begin_block)(void *context, const wick_plan *plan, wick_error *error);
  // Stands in for wick_call_run, which it calls. `step` is an index into the program's steps.
  wick_status (*run_step)(void *context, const wick_plan *plan, int32_t step,
                          const wick_call *call);
  void *context;
  // Optional. A step that a GPU has timed comes here in place of `run_step`. Without it, a GPU runs
  // one step at a time, and `run_step` finds the outputs on the host.
  void (*report_step)(void *context, const wick_plan *plan, int32_t step, const wick_call *call,
                      double nanoseconds);
} wick_step_hook;

// Runs the steps that have work to do. `hook` may be NULL.
wick_status wick_plan_run(const wick_plan *plan, const wick_step_hook *hook, wick_error *error);

#endif
