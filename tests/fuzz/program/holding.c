#include "program/holding.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS = 6, RESET_BEFORE = 2, REPLACED_BEFORE = 4 };

static bool is_same(const wick_value *a, const wick_value *b) {
  if (a->kind != WICK_KIND_TENSOR) return a->integer == b->integer;
  size_t bytes = fuzz_element_count(a) * wick_dtype_size(a->dtype);
  return a->rank == b->rank &&
         (!a->rank || !memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes)) &&
         (!bytes || !memcmp(a->data, b->data, bytes));
}

static bool runs(contender *self, const wick_value *inputs, size_t count) {
  fuzz_setup_renew(&self->setup);
  return wick_session_run(self->session, NULL, inputs, count, NULL, 0, &self->error) == WICK_OK;
}

static void compare(const listing *program, contender *handed, contender *holding, uint64_t mask) {
  wick_value inputs[MOST_INPUTS] = {0}, rest[MOST_INPUTS] = {0};
  wick_tensor tensors[MOST_INPUTS];
  size_t count = contender_input_count(program);
  noise shaker = {.kind = NOISE_RANDOM};
  bool goes_on = true;
  for (size_t run = 0; goes_on && run < RUNS; run++) {
    for (size_t i = 0; i < count; i++) {
      bool is_held = mask >> i & 1 && program->values[program->method.inputs.at[i]].now.data;
      if (is_held && run % REPLACED_BEFORE) continue;
      free(inputs[i].data);
      inputs[i] =
          contender_input(program, i, run % (program->resize_count + 1), &shaker, &tensors[i]);
      rest[i] = is_held ? (wick_value){.kind = WICK_KIND_NONE} : inputs[i];
      if (is_held)
        goes_on &=
            fuzz_succeeded(wick_session_hold(holding->session, NULL, i, &inputs[i], &fuzz_error));
    }
    if (run == RESET_BEFORE)
      wick_session_reset(handed->session), wick_session_reset(holding->session);
    goes_on = goes_on && runs(handed, inputs, count);
    if (goes_on && !runs(holding, rest, count)) {
      FUZZ_REQUIRE(
          holding->error.status == WICK_OUT_OF_MEMORY || holding->error.status == WICK_CANCELLED,
          "run %zu fails only with held inputs: %s", run, holding->error.message);
      goes_on = false;
    }
    for (size_t i = 0; goes_on && i < program->method.outputs.count; i++) {
      FUZZ_REQUIRE(is_same(wick_session_output(handed->session, i),
                           wick_session_output(holding->session, i)),
                   "held inputs change output %zu of run %zu", i, run);
    }
  }
  for (size_t i = 0; i < count; i++) free(inputs[i].data);
}

void holding_compare(const listing *program, const wick_source *file, uint64_t luck) {
  contender handed, holding;
  bool optimizes = luck % 4;
  wick_status first = contender_open(&handed, program, file, optimizes);
  if (contender_open(&holding, program, file, optimizes) == WICK_OK && first == WICK_OK)
    compare(program, &handed, &holding, luck >> 2 | luck >> 24);
  contender_close(&handed);
  contender_close(&holding);
}
