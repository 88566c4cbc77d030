#include "support/fixture.h"

typedef struct tally {
  size_t steps, last_index, repeats;
  double multiplies, nanoseconds;
} tally;

static void add_step(void *context, const wick_step_info *step) {
  tally *self = context;
  assert_true(step->op && step->exported);
  self->repeats += self->steps > 0 && step->index <= self->last_index;
  self->last_index = step->index;
  self->steps++;
  self->multiplies += step->multiplies;
  self->nanoseconds += step->nanoseconds;
}

TEST(each_step_is_reported_in_order_until_the_profile_ends) {
  runner self = runner_of(fixtures[CNN].path, NULL);
  tally seen = {0};
  wick_session_profile(self.session, add_step, &seen);
  assert_true(answers_right(self, &fixtures[CNN]));
  assert_true(seen.steps > 1 && seen.repeats == 0 && seen.multiplies > 0 && seen.nanoseconds > 0);
  size_t steps = seen.steps;
  wick_session_profile(self.session, NULL, NULL);
  assert_true(answers_right(self, &fixtures[CNN]));
  assert_int_equal(seen.steps, steps);
  runner_close(self);
}

TEST(a_loop_s_steps_come_once_for_each_pass) {
  float rows[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  runner self = runner_of(PROGRAMS, NULL);
  tally seen = {0};
  wick_session_profile(self.session, add_step, &seen);
  assert_ok(wick_session_run(self.session, "loop", &FLOATS(rows, 4, 2), 1, NULL, 0, &error));
  assert_int_equal(seen.repeats, 3);
  runner_close(self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_step_is_reported_in_order_until_the_profile_ends),
      cmocka_unit_test(a_loop_s_steps_come_once_for_each_pass),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
