// Well-formed programs, from listings (program/listing.h). Each is loaded with and without the
// passes and as a firmware would, and the runs must agree.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "guard.h"
#include "harness.h"
#include "program/firmware.h"
#include "program/listing.h"
#include "program/mutate.h"
#include "program/noise.h"
#include "program/pte_writer.h"
#include "support/refusal.h"
#include "tools/tools.h"

enum {
  MOST_INPUTS = 64,
  MOST_OPERATORS = 4096,
  NOISY_TRIALS = 40,
  MOST_EXCUSED = 3,
  SPREAD_FACTOR = 8
};
#define ROUNDING 1e-5  // of an output's largest element

typedef struct contender {
  fuzz_setup setup;
  wick_model *model;
  wick_session *session;
  fuzz_guard guard;
  wick_error error;
  bool uses_tools;  // before each run
} contender;

static wick_status note(contender *self, wick_status status) {
  self->error = fuzz_error;
  fuzz_succeeded(status);
  return status;
}

// Memory starts with other bytes for each, so that a result which depends on it shows.
static wick_status open_contender(contender *self, const listing *program, const wick_source *file,
                                  bool optimizes) {
  *self = (contender){0};
  fuzz_setup_init(&self->setup, optimizes ? program->workers : 1, optimizes ? 0xFF : 0x01);
  self->setup.options.flags = optimizes ? 0 : WICK_NO_OPTIMIZE;
  WICK_TRY(note(self, wick_model_load(file, &self->setup.options, &self->model, &fuzz_error)));
  WICK_TRY(note(self,
                wick_session_open(self->model, &self->setup.options, &self->session, &fuzz_error)));
  fuzz_guard_attach(&self->guard, self->session);
  return WICK_OK;
}

static void close_contender(contender *self) {
  wick_session_close(self->session);
  wick_model_close(self->model);
  fuzz_require_released(&self->setup);
}

// Run 0 has the declared sizes, and so has the last, for which the others may have left state.
static wick_status run(contender *self, const listing *program, size_t turn, noise *shaker) {
  const int64_t *change =
      turn > 0 && turn <= program->resize_count ? program->resizes[turn - 1] : (int64_t[]){0, 0};
  wick_value inputs[MOST_INPUTS] = {0};
  wick_tensor tensors[MOST_INPUTS];
  size_t count = (size_t)wick_min((int64_t)program->method.inputs.count, MOST_INPUTS);
  for (size_t i = 0; i < count; i++) {
    int32_t index = program->method.inputs.at[i];
    inputs[i] = program->values[index].now;
    if (inputs[i].integer == change[0]) inputs[i].integer = change[1];
    if (!inputs[i].data) continue;
    wick_tensor *t = &tensors[i];
    *t = program->method.values[index].tensor->tensor;
    t->data = inputs[i].data =
        fuzz_copy((wick_bytes){inputs[i].data, (size_t)wick_tensor_bytes(t)});
    if (shaker) noise_add(shaker, t, 0);
    for (int d = 0; d < t->rank && program->values[index].is_dynamic; d++) {
      if (t->sizes[d] == change[0]) t->sizes[d] = change[1];
    }
    inputs[i].sizes = t->sizes;
  }
  if (self->uses_tools) fuzz_run_with_tools(self->session, inputs, count);
  wick_status status =
      note(self, wick_session_run(self->session, NULL, inputs, count, NULL, 0, &fuzz_error));
  for (size_t i = 0; i < count; i++) free(inputs[i].data);
  for (size_t i = 0; wick_session_output(self->session, i); i++)
    fuzz_touch(wick_session_output(self->session, i));
  return status;
}

// Whether noise moves output `index` of a run by `enough`, or nothing can be told. With no
// `output`, only the latter counts.
static bool noise_explains(const listing *program, const wick_source *file, size_t turn,
                           size_t index, const wick_value *output, double enough) {
  bool explains = false;
  noise shaker = {0};
  for (int trial = 0; trial < NOISY_TRIALS && !explains; trial++) {
    shaker.kind = (noise_kind)wick_min(trial, NOISE_RANDOM);
    contender noisy;
    wick_status status = open_contender(&noisy, program, file, false);
    noisy.guard.after_step = noise_after_step;
    noisy.guard.context = &shaker;
    for (size_t i = 0; i <= turn && status == WICK_OK; i++)
      status = run(&noisy, program, i, &shaker);
    explains =
        status != WICK_OK || shaker.has_met_extremes ||
        (output &&
         distance_between(output, wick_session_output(noisy.session, index)).largest >= enough);
    close_contender(&noisy);
  }
  return explains;
}

static bool is_for_want_of_room(wick_status status) {
  return status == WICK_OUT_OF_MEMORY || status == WICK_CANCELLED;
}

// Gives whether it needed an excuse, which takes time.
static bool compare_output(const listing *program, const wick_source *file, size_t turn,
                           size_t index, const wick_value *wanted, const wick_value *got,
                           const char *culprit) {
  distance found = distance_between(wanted, got);
  if (found.largest <= ROUNDING * found.scale) return false;
  FUZZ_REQUIRE(noise_explains(program, file, turn, index, wanted, found.largest / SPREAD_FACTOR),
               "with %s, output %zu of run %zu moves by %g, where it reaches %g", culprit, index,
               turn, found.largest, found.scale);
  return true;
}

static void compare_outputs(const listing *program, const wick_source *file, size_t turn,
                            const contender *plain, const contender *optimized) {
  for (size_t i = 0, excused = 0; i < program->method.outputs.count && excused < MOST_EXCUSED;
       i++) {
    excused += compare_output(program, file, turn, i, wick_session_output(plain->session, i),
                              wick_session_output(optimized->session, i), "the passes");
  }
}

// `plain` is NULL if it has no first run to compare with.
static void try_firmware(const listing *program, const wick_source *file, const contender *plain,
                         firmware_run *run_firmware, const char *culprit) {
  size_t count = program->method.outputs.count;
  void **outputs = WICK_NEW(program->arena, void *, count);
  if (!outputs || !run_firmware(program, file, outputs) || !plain || program->is_random) return;
  for (size_t i = 0, excused = 0; i < count && excused < MOST_EXCUSED; i++) {
    const wick_value *wanted = wick_session_output(plain->session, i);
    wick_value got = *wanted;
    got.data = outputs[i];
    if (got.data) excused += compare_output(program, file, 0, i, wanted, &got, culprit);
  }
}

static void try_other_readers(const listing *program, const wick_source *file,
                              const contender *plain) {
  try_firmware(program, file, plain, firmware_load_and_run, "the loader for firmware");
  try_firmware(program, file, plain, firmware_embed_and_run, "wick embed");
  fuzz_setup setup;
  fuzz_setup_init(&setup, 1, 0x01);
  setup.options.flags = WICK_NO_OPTIMIZE;
  fuzz_inspect(file, &setup);
  fuzz_require_released(&setup);
}

static wick_table operators_run;

static void report_operator(void *context, const char *name, const char *signature,
                            size_t output_count) {
  (void)context, (void)signature, (void)output_count;
  if (wick_table_get(&operators_run, wick_hash_text(name)) < 0) printf("not run: %s\n", name);
}

static void report_operators(void) { wick_tools_operators(report_operator, NULL); }

// A fuzzer ends by naming the operators that no program has run.
static void note_operators(const wick_pte_method *method) {
  static wick_arena *arena;
  if (!arena) {
    FUZZ_REQUIRE(wick_heap_arena_open(&arena, NULL) == WICK_OK &&
                     wick_table_init(&operators_run, arena, MOST_OPERATORS),
                 "out of memory");
    if (getenv("WICK_FUZZ_REPORT")) atexit(report_operators);
  }
  for (size_t i = 0; i < method->operator_count; i++)
    wick_table_set(&operators_run, wick_hash_text(method->operators[i]), 0);
}

// The passes may drop a call that would fail, but may not make one fail. `wanted` is the status of
// the first run of `plain`, which has been made.
static void compare_runs(const listing *program, const wick_source *file, contender *plain,
                         wick_status wanted, contender *optimized) {
  bool agree = !program->is_random;
  for (size_t turn = 0; turn < program->resize_count + 2; turn++) {
    fuzz_setup_renew(&plain->setup);
    if (turn > 0) wanted = run(plain, program, turn, NULL);
    fuzz_setup_renew(&optimized->setup);
    wick_status got = run(optimized, program, turn, NULL);
    if (got == WICK_CANCELLED || wanted == WICK_CANCELLED) return;
    if (wanted == WICK_OK) note_operators(&program->method);
    agree &= wanted == WICK_OK && !is_for_want_of_room(got);
    if (!agree) continue;
    FUZZ_REQUIRE(got == WICK_OK || noise_explains(program, file, turn, 0, NULL, 0),
                 "run %zu fails only after the passes: %s", turn, optimized->error.message);
    agree = got == WICK_OK;
    if (agree) compare_outputs(program, file, turn, plain, optimized);
  }
}

// With rounds of one item, a run can be cut short almost anywhere.
static void cancel_a_run(contender *self, const listing *program) {
  self->session->machine.threads.cancel->round_cycles = 1;
  const wick_region *workspace = &self->session->workspace;
  if (workspace->data) memset(workspace->data, 0x7F, (size_t)workspace->bytes);
  fuzz_setup_renew(&self->setup);
  self->setup.polls_left = wick_min(program->polls / 2, self->setup.polls_left);
  run(self, program, 0, NULL);
}

static void refuse_a_request(const listing *program, const wick_source *file, size_t request) {
  contender refused;
  arena_requests = 0;
  refused_request = request;
  wick_status status = open_contender(&refused, program, file, true);
  refused_request = 0;
  FUZZ_REQUIRE(is_for_want_of_room(status), "request %zu was refused, but the status is %d",
               request, status);
  close_contender(&refused);
}

// `luck` is any number that the text fixes.
static void try_file(const listing *program, const wick_source *file, uint64_t luck) {
  contender plain, optimized;
  wick_status wanted = open_contender(&plain, program, file, false);
  bool is_open = wanted == WICK_OK;
  fuzz_setup_renew(&plain.setup);
  if (is_open) wanted = run(&plain, program, 0, NULL);
  try_other_readers(program, file, wanted == WICK_OK ? &plain : NULL);
  arena_requests = 0;
  wick_status got = open_contender(&optimized, program, file, true);
  if (got == WICK_OK && luck % 2) refuse_a_request(program, file, 1 + luck / 2 % arena_requests);
  if (is_open && got == WICK_OK) {
    compare_runs(program, file, &plain, wanted, &optimized);
    contender *watched = luck >> 32 & 1 ? &plain : &optimized;
    watched->uses_tools = true;
    fuzz_setup_renew(&watched->setup);
    run(watched, program, 0, NULL);
    watched->uses_tools = false;  // or they would use up the polls of the run that is cancelled
    cancel_a_run(program->polls % 2 ? &plain : &optimized, program);
  } else if (got == WICK_OK) {
    run(&optimized, program, 0, NULL);
  } else if (wanted == WICK_OK) {
    FUZZ_REQUIRE(is_for_want_of_room(got) || program->is_random ||
                     noise_explains(program, file, 0, 0, NULL, 0),
                 "it loads only without the passes: %s", optimized.error.message);
  }
  close_contender(&plain);
  close_contender(&optimized);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  listing program;
  unsetenv("WICK_CPU");
  listing_read(&program, (wick_bytes){data, size});
  if (*program.isa) setenv("WICK_CPU", program.isa, 1);
  wick_source file = pte_write(&program.method);
  try_file(&program, &file, fuzz_hash((wick_bytes){data, size}));
  free((void *)file.bytes);
  listing_close(&program);
  return 0;
}

// Defined here, since a linker takes from a library only what is asked for.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  return listing_mutate(data, size, most, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t most, unsigned seed) {
  return listing_cross((wick_bytes){first, first_size}, (wick_bytes){second, second_size}, out,
                       most, seed);
}
