// The plain C call that JavaCalls.java is compared with, timed in the same way.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wick/wick.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **arguments) {
  wick_options options = {.size = sizeof options, .threads = 1};
  wick_model *model = NULL;
  wick_session *session = NULL;
  wick_error error = {.message = "give a model"};
  if (count != 2 ||
      wick_model_load(&(wick_source){.path = arguments[1]}, &options, &model, &error) ||
      wick_session_open(model, &options, &session, &error))
    return fprintf(stderr, "%s\n", error.message), 1;
  wick_value input = *wick_model_method(model, 0)->inputs;
  float *ones = input.data = malloc((size_t)input.sizes[0] * sizeof *ones);
  if (!ones) return 1;
  for (int64_t i = 0; i < input.sizes[0]; i++) ones[i] = 1;

  double best = INFINITY;
  for (double end = now() + 2e9; now() < end;) {
    double start = now();
    long calls = 0;
    for (; now() - start < 1e8; calls += 16) {
      for (int i = 0; i < 16; i++) {
        if (wick_session_run(session, "forward", &input, 1, NULL, 0, &error))
          return fprintf(stderr, "%s\n", error.message), 1;
      }
    }
    best = fmin(best, (now() - start) / (double)calls);
  }
  printf("%f\n", best);
}
