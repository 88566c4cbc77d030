// Well-formed programs, from listings (program/listing.h). Each is loaded with and without the
// passes and as a firmware would, and the runs must agree.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "host/queries.h"
#include "program/arguments.h"
#include "program/firmware.h"
#include "program/holding.h"
#include "program/judge.h"
#include "program/mutate.h"
#include "program/pte_writer.h"
#include "program/survey.h"
#include "support/refusal.h"

enum { MOST_OPERATORS = 4096 };

static bool is_for_want_of_room(wick_status status) {
  return status == WICK_OUT_OF_MEMORY || status == WICK_CANCELLED;
}

static wick_value *outputs_of(const contender *self, const listing *program) {
  wick_value *outputs = LISTING_NEW(program, wick_value, program->method.outputs.count);
  for (size_t i = 0; i < program->method.outputs.count; i++)
    outputs[i] = *wick_session_output(self->session, i);
  return outputs;
}

// `plain` is NULL if it has no first run to compare with.
static void try_firmware(const listing *program, const wick_source *file, const contender *plain,
                         firmware_run *run_firmware, const char *culprit) {
  size_t count = program->method.outputs.count;
  void **outputs = WICK_NEW(program->arena, void *, count);
  if (!outputs || !run_firmware(program, file, outputs) || !plain || program->is_random) return;
  wick_value *got = outputs_of(plain, program);
  for (size_t i = 0; i < count; i++) {
    if (outputs[i]) got[i].data = outputs[i];
  }
  judge_outputs((judged_run){program, file, 0}, plain, got, culprit);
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

static void report_operators(void) { wick_host_operators(report_operator, NULL); }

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
    if (turn > 0) wanted = contender_run(plain, program, turn, NULL);
    fuzz_setup_renew(&optimized->setup);
    wick_status got = contender_run(optimized, program, turn, NULL);
    if (got == WICK_CANCELLED || wanted == WICK_CANCELLED) return;
    if (wanted == WICK_OK) note_operators(&program->method);
    agree &= wanted == WICK_OK && !is_for_want_of_room(got);
    if (!agree) continue;
    judged_run run = {program, file, turn};
    FUZZ_REQUIRE(
        got == WICK_OK || survey_broadcast_by_chance(plain->session) || judge_excuses_failure(run),
        "run %zu fails only after the passes: %s", turn, optimized->error.message);
    agree = got == WICK_OK;
    if (agree) judge_outputs(run, plain, outputs_of(optimized, program), "the passes");
  }
}

// With rounds of one item, a run can be cut short almost anywhere.
static void cancel_a_run(contender *self, const listing *program) {
  self->session->cpu.threads.cancel->round_cycles = 1;
  const wick_region *workspace = &self->session->workspace;
  if (workspace->data) memset(workspace->data, 0x7F, (size_t)workspace->bytes);
  fuzz_setup_renew(&self->setup);
  self->setup.polls_left = wick_min(program->polls / 2, self->setup.polls_left);
  contender_run(self, program, 0, NULL);
}

static void refuse_a_request(const listing *program, const wick_source *file, size_t request) {
  contender refused;
  arena_requests = 0;
  refused_request = request;
  wick_status status = contender_open(&refused, program, file, true);
  refused_request = 0;
  FUZZ_REQUIRE(is_for_want_of_room(status), "request %zu was refused, but the status is %d",
               request, status);
  contender_close(&refused);
}

// `luck` is any number that the text fixes.
static void try_file(const listing *program, const wick_source *file, uint64_t luck) {
  contender plain, optimized;
  wick_status wanted = contender_open(&plain, program, file, false);
  bool is_open = wanted == WICK_OK;
  fuzz_setup_renew(&plain.setup);
  if (is_open) wanted = contender_run(&plain, program, 0, NULL);
  try_other_readers(program, file, wanted == WICK_OK ? &plain : NULL);
  arena_requests = 0;
  wick_status got = contender_open(&optimized, program, file, true);
  if (got == WICK_OK && luck % 2) refuse_a_request(program, file, 1 + luck / 2 % arena_requests);
  if (is_open && got == WICK_OK) {
    compare_runs(program, file, &plain, wanted, &optimized);
    contender *watched = luck >> 32 & 1 ? &plain : &optimized;
    watched->uses_tools = true;
    fuzz_setup_renew(&watched->setup);
    contender_run(watched, program, 0, NULL);
    watched->uses_tools = false;  // or they would use up the polls of the run that is cancelled
    cancel_a_run(program->polls % 2 ? &plain : &optimized, program);
  } else if (got == WICK_OK) {
    contender_run(&optimized, program, 0, NULL);
  } else if (wanted == WICK_OK) {
    FUZZ_REQUIRE(is_for_want_of_room(got) || program->is_random ||
                     judge_excuses_failure((judged_run){program, file, 0}),
                 "it loads only without the passes: %s", optimized.error.message);
  }
  contender_close(&plain);
  contender_close(&optimized);
  if (is_open) holding_compare(program, file, wick_mix(luck));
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
