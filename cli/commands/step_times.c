#include "commands/step_times.h"

#include <stdlib.h>
#include <string.h>

#include "allocate.h"

enum { MOST_RANK = 16 };

typedef struct shapes {
  int64_t input[MOST_RANK], output[MOST_RANK];
} shapes;

typedef struct timed_step {
  wick_step_info info;  // with the costs of all runs together
  shapes sizes;
  double *times;  // for each run; NULL if none reached it
} timed_step;

typedef struct timer {
  timed_step *steps;
  size_t count, runs, run;
} timer;

static void keep_sizes(wick_value *value, int64_t *sizes) {
  if (value->rank) memcpy(sizes, value->sizes, value->rank * sizeof *sizes);
  value->sizes = value->strides = NULL;
  value->data = NULL;
}

static void note_step(void *context, const wick_step_info *info) {
  timer *self = context;
  for (; self->count <= info->index; self->count++) {
    self->steps = grow_list(self->steps, self->count, sizeof *self->steps);
    self->steps[self->count] = (timed_step){0};
  }
  timed_step *step = &self->steps[info->index];
  if (!step->times) step->times = allocate_zeroed(self->runs, sizeof *step->times);
  step->times[self->run] += info->nanoseconds;
  wick_step_info sum = *info;
  sum.multiplies += step->info.multiplies;
  sum.bytes += step->info.bytes;
  keep_sizes(&sum.input, step->sizes.input);
  keep_sizes(&sum.output, step->sizes.output);
  step->info = sum;
}

static int compare_times(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static wick_step_info summarize(timed_step *step, size_t runs, const shapes *sizes) {
  wick_step_info info = step->info;
  qsort(step->times, runs, sizeof *step->times, compare_times);
  info.nanoseconds = step->times[runs / 2];
  info.multiplies /= (double)runs;
  info.bytes /= (double)runs;
  info.input.sizes = sizes->input;
  info.output.sizes = sizes->output;
  return info;
}

bool time_steps(const runner *model, size_t runs, wick_step_info **steps, size_t *count) {
  timer self = {.runs = runs};
  wick_session_profile(model->session, note_step, &self);
  while (self.run < runs && runner_run(model)) self.run++;
  wick_session_profile(model->session, NULL, NULL);

  *count = 0;
  *steps = allocate_zeroed(self.count, sizeof **steps + sizeof(shapes));
  shapes *sizes = (shapes *)(*steps + self.count);
  for (size_t i = 0; i < self.count; i++) {
    sizes[i] = self.steps[i].sizes;
    if (self.steps[i].times) (*steps)[(*count)++] = summarize(&self.steps[i], runs, &sizes[i]);
    free(self.steps[i].times);
  }
  free(self.steps);
  return self.run == runs;
}
