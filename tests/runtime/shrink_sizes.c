// shrink_sizes FILE THREADS SIZE...
// Plans a method at its bounds, as a fixed buffer does, and then with the inputs' dimensions of
// those sizes smaller. Prints each step's operator, and fails if one then needs more scratch.
#include <stdio.h>
#include <stdlib.h>

#include "base/table.h"
#include "runtime/options.h"
#include "runtime/session.h"

enum { TRIES = 3000, MOST_STEPS = 64, MOST_INPUTS = 8 };

static int64_t scratch_of(const wick_plan *plan, int32_t step) {
  return plan->allocations.needs[plan->program->value_count + step].bytes;
}

static wick_tensor *input_of(const wick_plan *plan, int index) {
  return plan->operands[plan->program->inputs.at[index]]->tensor;
}

// As often just below the bound as anywhere, or among the smallest.
static int64_t smaller(int64_t bound, uint64_t turn) {
  uint64_t random = wick_mix(wick_mix(turn) + (uint64_t)bound);
  int64_t any = (int64_t)(random >> 8) % bound;
  int64_t choices[] = {bound - any % wick_min(bound, 4), 1 + any, 1 + any / 8, 1 + any / 64};
  return choices[random % WICK_COUNT(choices)];
}

static void shrink(wick_tensor *input, char **sizes, uint64_t turn) {
  for (int d = 0; d < input->rank; d++) {
    char **size = sizes;
    while (*size && strtoll(*size, NULL, 10) != input->sizes[d]) size++;
    if (*size) input->sizes[d] = smaller(input->sizes[d], turn);
  }
  wick_tensor_lay_out(input, NULL);
}

static bool stays_within_bounds(wick_plan *plan, char **sizes) {
  const wick_program *program = plan->program;
  int64_t room[MOST_STEPS], planned = 0;
  wick_tensor bounds[MOST_INPUTS];
  int32_t steps = program->step_count, inputs = program->inputs.count;
  if (steps > MOST_STEPS || inputs > MOST_INPUTS) return false;
  for (int i = 0; i < inputs; i++) bounds[i] = *input_of(plan, i);
  for (int32_t i = 0; i < steps; i++) {
    room[i] = scratch_of(plan, i);
    puts(program->steps[i].op->names[0]);
  }
  for (uint64_t turn = 0; turn < TRIES; turn++) {
    for (int i = 0; i < inputs; i++) {
      *input_of(plan, i) = bounds[i];
      shrink(input_of(plan, i), sizes, turn);
    }
    if (wick_plan_shape(plan, NULL) != WICK_OK) continue;
    planned++;
    for (int32_t i = 0; i < steps; i++) {
      if (scratch_of(plan, i) <= room[i]) continue;
      fprintf(stderr, "%s needs %lld bytes for %s, and has %lld\n", program->steps[i].op->names[0],
              (long long)scratch_of(plan, i), wick_shape(input_of(plan, 0)).text,
              (long long)room[i]);
      return false;
    }
  }
  return planned > TRIES / 10;
}

int main(int count, char **words) {
  if (count < 4) return 2;
  wick_options options = {.size = sizeof options, .threads = strtoul(words[2], NULL, 10)}, checked;
  wick_model *model = NULL;
  wick_session *session = NULL;
  wick_error error;
  bool opened =
      wick_options_read(&options, &checked, &error) == WICK_OK &&
      wick_model_load(&(wick_source){.path = words[1]}, &options, &model, &error) == WICK_OK &&
      wick_session_start(model, &checked, true, &session, &error) == WICK_OK;
  if (!opened) fprintf(stderr, "%s\n", error.message);
  bool holds = opened && stays_within_bounds(&session->methods->blocks->plan, words + 3);
  wick_session_close(session);
  wick_model_close(model);
  return !holds;
}
