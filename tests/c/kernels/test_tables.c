// The tables of the integer kernels, on the variants that this machine runs.
#include "kernels/tables/tables.h"
#include "support/test.h"

static void *blocks[16];
static size_t block_count;

void *table_new(int64_t bytes) {
  REQUIRE(block_count < WICK_COUNT(blocks));
  return blocks[block_count++] = calloc(1, (size_t)bytes);
}

void table_free_all(void) {
  while (block_count > 0) free(blocks[--block_count]);
}

static void passes_the_tables(void **state) {
  const table_variant *variant = *state;
  if (!wick_dot_is_supported(variant->dot)) skip();
  for (const table_test *test = table_tests; test->name; test++) {
    int line = test->run(variant);
    if (line) fail_msg("%s fails at line %d", test->name, line);
  }
}

int main(void) {
  struct CMUnitTest tests[WICK_DOT_COUNT];
  for (int i = 0; i < WICK_DOT_COUNT; i++) {
    tests[i] = (struct CMUnitTest){.name = table_variants[i].name,
                                   .test_func = passes_the_tables,
                                   .initial_state = (void *)&table_variants[i]};
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
