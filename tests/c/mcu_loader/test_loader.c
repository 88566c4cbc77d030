// The loader of wick/device.h. Each buffer is a heap block, so the sanitizers see its ends.
#include "base/table.h"
#include "ops/ops.h"
#include "support/fixture.h"
#include "wick/device.h"

enum { CHANGES = 1500, LARGEST_BUFFER = 1 << 20 };

static wick_device_options options_for(const char *path) {
  wick_device_options options = {.size = sizeof options, .operators = wick_all_ops};
  options.pte = read_file(path, &options.pte_size);
  return options;
}

static wick_status load_in(wick_device_options *options, size_t bytes, wick_device_model **model,
                           size_t *needed) {
  free(options->buffer);
  options->buffer = malloc(options->buffer_size = bytes);
  return wick_device_load(options, model, needed, &error);
}

static void release(const wick_device_options *options) {
  free(options->buffer);
  free((void *)options->pte);
}

TEST(it_gives_eagers_answers_in_the_size_that_it_reports) {
  for (int which = CNN; which <= ATTENTION; which += ATTENTION - CNN) {
    wick_device_options options = options_for(fixtures[which].path);
    wick_device_model *model = NULL;
    size_t needed = 0, again = 0, size = 0;
    assert_ok(load_in(&options, LARGEST_BUFFER, &model, &needed));
    assert_fails(load_in(&options, needed - 128, &model, &again), WICK_OUT_OF_MEMORY, "needs");
    assert_null(model);
    assert_int_equal(again, needed);
    assert_ok(load_in(&options, needed, &model, &again));
    const float *numbers = (const float *)read_file(fixtures[which].answers, &size);
    const wick_value *x = wick_device_input(model, 0), *y = wick_device_output(model, 0);
    REQUIRE(x && y);
    assert_true(!wick_device_input(model, 1) && !wick_device_output(model, 1));
    for (int run = 0; run < 2; run++) {
      memcpy(x->data, numbers, count_elements(x) * sizeof(float));
      assert_ok(wick_device_run(model, &error));
      for (size_t i = 0; i < count_elements(y); i++)
        assert_close(((float *)y->data)[i], numbers[count_elements(x) + i], 1e-5);
    }
    free((void *)numbers);
    release(&options);
  }
}

TEST(it_says_what_it_cannot_load) {
  wick_device_options options = options_for(fixtures[CNN_XNNPACK].path);
  wick_device_model *model = NULL;
  size_t needed = 0;
  assert_fails(load_in(&options, LARGEST_BUFFER, &model, &needed), WICK_UNSUPPORTED, "delegate");
  release(&options);
  options = options_for(fixtures[CNN].path);
  options.operators = (const wick_op *const[]){&wick_op_relu, NULL};
  assert_fails(load_in(&options, LARGEST_BUFFER, &model, &needed), WICK_UNSUPPORTED,
               "the firmware lacks the operator aten::convolution.out");
  assert_fails(load_in(&options, 100, &model, &needed), WICK_OUT_OF_MEMORY, "too small");
  options.method = "backward";
  assert_fails(load_in(&options, LARGEST_BUFFER, &model, &needed), WICK_BAD_ARGUMENT, "backward");
  release(&options);
}

TEST(a_damaged_file_gives_an_error_or_a_result) {
  wick_device_options options = options_for(fixtures[ATTENTION].path);
  uint8_t *bytes = (uint8_t *)options.pte;
  int runs = 0;
  for (uint64_t i = 0; i < CHANGES; i++) {
    uint64_t drawn = wick_mix(i + 1);
    uint8_t *at = &bytes[(drawn >> 8) % options.pte_size], saved = *at;
    wick_device_model *model = NULL;
    size_t needed = 0;
    *at ^= (uint8_t)(1 << drawn % 8);
    if (load_in(&options, LARGEST_BUFFER, &model, &needed) == WICK_OK) {
      assert_ok(load_in(&options, needed, &model, &needed));
      runs += wick_device_run(model, &error) == WICK_OK;
    }
    *at = saved;
  }
  assert_in_range(runs, CHANGES / 10, CHANGES - CHANGES / 20);
  release(&options);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_gives_eagers_answers_in_the_size_that_it_reports),
      cmocka_unit_test(it_says_what_it_cannot_load),
      cmocka_unit_test(a_damaged_file_gives_an_error_or_a_result)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
