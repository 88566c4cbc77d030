#include "program/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/core/rules.h"
#include "program/survey.h"

// An element that hangs on several near ties moves in few trials. Most need one or two.
enum { MOST_TRIALS = 120, SPREAD_FACTOR = 8, SLOWDOWN_NANOSECONDS = 500000000 };
#define ROUNDING 1e-5  // of an element itself

// An element that differs, or a whole output whose shape does.
typedef struct doubt {
  size_t output, element;
  double distance, wanted;
} doubt;

typedef struct doubts {
  doubt *at;
  size_t count;
} doubts;

static bool has_same_form(const wick_value *a, const wick_value *b) {
  return a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank &&
         (a->rank == 0 || memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0);
}

// A scalar has one, and a complex element two.
static size_t number_count(const wick_value *value) {
  if (value->kind != WICK_KIND_TENSOR) return 1;
  return fuzz_element_count(value) << wick_dtype_is_complex(value->dtype);
}

static double number_at(const wick_value *value, size_t index) {
  if (value->kind != WICK_KIND_TENSOR)
    return value->kind == WICK_KIND_DOUBLE ? value->real : (double)value->integer;
  wick_tensor t = {.data = value->data, .dtype = wick_dtypes[value->dtype].component};
  return wick_load_real(&t, (int64_t)index);
}

// Infinite where infinities or NaNs differ.
static double distance_between(double x, double y) {
  if (x == y || (isnan(x) && isnan(y))) return 0;
  return isfinite(x) && isfinite(y) ? fabs(x - y) : INFINITY;
}

static void add_doubts(doubts *self, size_t output, const wick_value *wanted,
                       const wick_value *got) {
  bool fits = has_same_form(wanted, got);
  size_t count = fits ? number_count(wanted) : 1;
  if (count == 0 || (fits && wanted->kind == WICK_KIND_TENSOR &&
                     memcmp(wanted->data, got->data,
                            fuzz_element_count(wanted) * wick_dtype_size(wanted->dtype)) == 0))
    return;
  doubt *grown = realloc(self->at, (self->count + count) * sizeof *self->at);
  FUZZ_REQUIRE(grown, "the harness is out of memory");
  self->at = grown;
  for (size_t i = 0; i < count; i++) {
    double x = fits ? number_at(wanted, i) : NAN;
    double distance = fits ? distance_between(x, number_at(got, i)) : INFINITY;
    if (distance > SURVEY_SMALLEST_TAME)
      self->at[self->count++] = (doubt){output, fits ? i : SIZE_MAX, distance, x};
  }
}

static bool noise_explains(const doubt *self, const wick_value *wanted, const wick_value *noisy) {
  if (!has_same_form(wanted, noisy)) return true;
  return self->element != SIZE_MAX &&
         SPREAD_FACTOR * distance_between(self->wanted, number_at(noisy, self->element)) >=
             self->distance;
}

// Makes the run again, and those before it if they may have left state. Gives whether all succeed.
// `again` must be closed either way.
static bool repeat(judged_run run, contender *again, fuzz_step_hook *after_step, void *context,
                   noise *shaker) {
  if (contender_open(again, run.program, run.file, false) != WICK_OK) return false;
  again->guard.after_step = after_step;
  again->guard.context = context;
  const wick_compiled_method *method = again->session->methods->method;
  bool has_state = (size_t)method->variable_count > method->info.input_count;
  for (size_t turn = has_state ? 0 : run.turn; turn <= run.turn; turn++) {
    fuzz_setup_renew(&again->setup);
    again->setup.deadline += SLOWDOWN_NANOSECONDS;
    if (contender_run(again, run.program, turn, shaker) != WICK_OK) return false;
  }
  return true;
}

// Keeps the doubts that are more than an element's own rounding, and that `noisy` does not explain,
// unless that is NULL.
static void sift(doubts *self, const contender *plain, const contender *noisy) {
  size_t kept = 0;
  for (const doubt *each = self->at; each < self->at + self->count; each++) {
    if (isfinite(each->distance) && each->distance <= ROUNDING * fabs(each->wanted)) continue;
    if (noisy && noise_explains(each, wick_session_output(plain->session, each->output),
                                wick_session_output(noisy->session, each->output)))
      continue;
    self->at[kept++] = *each;
  }
  self->count = kept;
}

// These two give false if nothing can be told, since the run fails or meets extremes.
static bool take_survey(judged_run run, survey *found) {
  contender again;
  bool succeeds = repeat(run, &again, survey_after_step, found, NULL);
  contender_close(&again);
  return succeeds && !found->has_met_extremes;
}

static bool try_noise(judged_run run, int trial, const contender *plain, doubts *left) {
  noise shaker = {.kind = trial == 2       ? NOISE_COARSE
                          : trial % 4 == 3 ? NOISE_FAINT
                                           : NOISE_RANDOM,
                  .draws = (uint64_t)trial << 32};
  wick_source file = noise_write_file(&shaker, &run.program->method);
  run.file = &file;
  contender noisy;
  bool succeeds = repeat(run, &noisy, noise_after_step, &shaker, &shaker);
  if (succeeds && left) sift(left, plain, &noisy);
  contender_close(&noisy);
  free((void *)file.bytes);
  return succeeds;
}

static bool rounding_explains(judged_run run, const contender *plain, doubts *left) {
  survey found = {0};
  if (!take_survey(run, &found)) return true;
  if (!found.may_round) return false;
  sift(left, plain, NULL);
  for (int trial = 0; left->count > 0 && trial < MOST_TRIALS; trial++) {
    if (!try_noise(run, trial, plain, left)) return true;
  }
  return left->count == 0;
}

void judge_outputs(judged_run run, const contender *plain, const wick_value *got,
                   const char *culprit) {
  doubts left = {0};
  for (size_t i = 0; i < run.program->method.outputs.count; i++)
    add_doubts(&left, i, wick_session_output(plain->session, i), &got[i]);
  if (left.count > 0 && !rounding_explains(run, plain, &left)) {
    const doubt *first = left.at;
    FUZZ_REQUIRE(first->element != SIZE_MAX, "with %s, output %zu of run %zu has another shape",
                 culprit, first->output, run.turn);
    fuzz_fail("with %s, element %zu of output %zu of run %zu moves by %g from %.9g (%zu are wrong)",
              culprit, first->element, first->output, run.turn, first->distance, first->wanted,
              left.count);
  }
  free(left.at);
}

bool judge_excuses_failure(judged_run run) {
  bool can_tell = take_survey(run, &(survey){0});
  for (int trial = 0; can_tell && trial < MOST_TRIALS; trial++)
    can_tell = try_noise(run, trial, NULL, NULL);
  return !can_tell;
}
