// Runs the table on a board, with the kernels for the best instructions that it is compiled for.
#include <stdio.h>

#include "kernels/micro/table.h"

int main(void) {
  wick_micro_target target = WICK_HAS_HELIUM ? WICK_MICRO_HELIUM
                             : WICK_HAS_DSP  ? WICK_MICRO_DSP
                                             : WICK_MICRO_PORTABLE;
  micro_failure failure = micro_table_run(target);
  const char *untried = micro_untried(target);
  if (failure.test) {
    printf("%s: round %d fails at line %d\n", failure.test, failure.round, failure.line);
  } else if (untried) {
    printf("no case ran %s\n", untried);
  } else {
    printf("target %d passes\n", (int)target);
  }
  return failure.test || untried;
}
