// Tells a wrong result from one that rounding explains. Passes reorder sums, and a random program
// may magnify that without bound. So where two runs differ, the plain one is repeated with a little
// noise on every input, constant and result. How far an element then moves is what rounding can do
// to it.
#ifndef WICK_FUZZ_JUDGE_H
#define WICK_FUZZ_JUDGE_H

#include "program/contender.h"

// One run of a listing's file, as `contender_run` counts them.
typedef struct judged_run {
  const listing *program;
  const wick_source *file;
  size_t turn;
} judged_run;

// Reports a finding unless rounding explains each element in which `got` differs from the outputs
// that `plain` has now.
void judge_outputs(judged_run run, const contender *plain, const wick_value *got,
                   const char *culprit);

// Whether rounding, or an extreme magnitude, may make the run fail.
bool judge_excuses_failure(judged_run run);

#endif
