// A language model's steps replay the commands of the first.
#include <stdlib.h>
#include <string.h>

#include "backends/vulkan/session.h"
#include "runtime/session.h"
#include "support/fixture.h"

enum { WIDTH = 64, POSITIONS = 64, PROMPT = 8 };

// Each position stores its own number, and gives the mean of those so far.
static void step(runner self, int64_t position, int64_t count) {
  static float zeros[PROMPT * WIDTH];
  wick_value inputs[] = {FLOATS(zeros, 1, count, 1, WIDTH),
                         {.dtype = WICK_INT64, .rank = 1, .sizes = SIZES(1), .data = &position}};
  assert_ok(wick_session_run(self.session, NULL, inputs, 2, NULL, 0, &error));
  const float *means = wick_session_output(self.session, 0)->data;
  assert_close(means[count * WIDTH - 1], (double)(position + count - 1) / 2, 1e-5);
}

TEST(a_decoding_step_records_nothing_again) {
  const char *name = getenv("WICK_TEST_GPU"), *colon = name ? strchr(name, ':') : NULL;
  wick_vulkan_options wanted = {sizeof wanted, .device = colon  ? colon + 1
                                                         : name ? NULL
                                                                : "llvmpipe"};
  wick_options options = {.size = sizeof options};
  assert_ok(wick_vulkan_open(&wanted, &options.gpu, &error));
  runner self = runner_of(FIXTURES "decoder.pte", &options);
  step(self, 0, PROMPT);
  for (int64_t position = PROMPT; position < POSITIONS; position++) step(self, position, 1);
  step(self, 2, 1);
  assert_int_equal(self.session->on_gpu->times_recorded, 2);
  runner_close(self);
  wick_vulkan_close(options.gpu);
}

int main(void) {
  // It stays open, since what a driver keeps in its globals looks leaked once it is unloaded.
  static wick_vk_instance driver;
  if (wick_vk_instance_open(&driver, NULL) != WICK_OK) return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_decoding_step_records_nothing_again)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
