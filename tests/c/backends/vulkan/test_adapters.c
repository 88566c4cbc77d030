#include "backends/vulkan/driver/instance.h"
#include "support/fixture.h"

static wick_vk_adapter adapters[] = {
    {.info = {.index = 0, .name = "llvmpipe", .type = "software"}},
    {.info = {.index = 1, .name = "Old", .type = "discrete", .obstacle = "Vulkan 1.1"}},
    {.info = {.index = 2, .name = "Mali-G78", .type = "integrated"}},
    {.info = {.index = 3, .name = "Radeon 7600", .type = "discrete"}}};
static const wick_vk_adapter *chosen;

// Among the first `count`.
static wick_status choose(size_t count, const char *wanted) {
  wick_vk_instance instance = {.adapters = adapters, .adapter_count = count};
  return wick_vk_choose_adapter(&instance, wanted, &chosen, &error);
}

TEST(a_software_driver_is_taken_only_by_name_or_alone) {
  assert_fails(choose(0, NULL), WICK_GPU_ERROR, "Vulkan has no device");
  assert_ok(choose(1, NULL));
  assert_fails(choose(2, NULL), WICK_GPU_ERROR, "Old lacks Vulkan 1.1");
  assert_ok(choose(4, "LLVM"));
  assert_ptr_equal(chosen, &adapters[0]);
}

TEST(the_best_usable_gpu_is_the_default) {
  assert_ok(choose(3, NULL));
  assert_ptr_equal(chosen, &adapters[2]);
  assert_ok(choose(4, ""));
  assert_ptr_equal(chosen, &adapters[3]);
}

TEST(digits_are_an_index) {
  assert_ok(choose(4, "2"));
  assert_ptr_equal(chosen, &adapters[2]);
  assert_fails(choose(4, "7600"), WICK_BAD_ARGUMENT, "it has 0: llvmpipe, 1: Old");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_software_driver_is_taken_only_by_name_or_alone),
      cmocka_unit_test(the_best_usable_gpu_is_the_default),
      cmocka_unit_test(digits_are_an_index),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
