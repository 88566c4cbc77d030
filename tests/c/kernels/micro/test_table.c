// The portable kernels for microcontrollers. tests/targets runs the same table on emulated boards.
#include "kernels/micro/table.h"
#include "support/test.h"

static void passes_the_table(void **state) {
  (void)state;
  micro_failure failure = micro_table_run(WICK_MICRO_PORTABLE);
  if (failure.test)
    fail_msg("%s: round %d fails at line %d", failure.test, failure.round, failure.line);
  const char *untried = micro_untried(WICK_MICRO_PORTABLE);
  if (untried) fail_msg("no case ran %s", untried);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(passes_the_table)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
