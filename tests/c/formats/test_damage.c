// Damaged files give an error or a result. The sanitizers see whatever else they might do.
#include "formats/bpte.h"
#include "support/fixture.h"
#include "support/heap.h"

#ifdef CROSS_BUILT
enum { CHANGES = 3000 };
#else
enum { CHANGES = 6500 };  // for each of 16 files, which makes over 100,000
#endif
enum { MEMORY_LIMIT = 2 << 20, MOST_INPUTS = 8, LARGEST_INPUT = 1 << 16 };

#define RELEASES FIXTURES "../../releases/"

typedef struct victim {
  const char *pte, *ptd;
  bool damages_ptd;
} victim;

static void check_failure(wick_status status) {
  if (status == WICK_OK) return;
  assert_in_range(status, WICK_BAD_ARGUMENT, WICK_OUT_OF_MEMORY);
  assert_int_equal(error.status, status);
  assert_true(error.message[0] && !strchr(error.message, '\n'));
  error = (wick_error){0};
}

// Outputs and a bundle's tensors are dense, so all their bytes can be read.
static void read_elements(const wick_value *value) {
  if (value->kind != WICK_KIND_TENSOR) return;
  size_t bytes = count_elements(value) * wick_dtype_size(value->dtype);
  for (size_t at = 0; at < bytes; at += 4) (void)((const volatile char *)value->data)[at];
}

static void read_outputs(const wick_session *session) {
  const wick_value *output = NULL;
  for (size_t i = 0; (output = wick_session_output(session, i)); i++) read_elements(output);
}

static bool try_cases(wick_bytes file, const wick_options *options, wick_session *session) {
  wick_arena *arena = NULL;
  wick_bpte bundle;
  wick_status status = wick_arena_open(options, &arena, &error);
  if (status == WICK_OK) status = wick_bpte_read(file, arena, &bundle, &error);
  check_failure(status);
  for (size_t s = 0; status == WICK_OK && s < bundle.suite_count; s++) {
    for (size_t i = 0; i < bundle.suites[s].case_count; i++) {
      const wick_bpte_case *test = &bundle.suites[s].cases[i];
      for (size_t k = 0; k < test->outputs.count; k++) read_elements(&test->outputs.at[k]);
      check_failure(wick_session_run(session, bundle.suites[s].method, test->inputs.at,
                                     test->inputs.count, NULL, 0, &error));
    }
  }
  if (arena) wick_arena_free(arena);
  return status == WICK_OK;
}

static bool try_method(wick_session *session, const wick_method *method) {
  wick_value inputs[MOST_INPUTS];
  size_t count = 0;
  for (; count < method->input_count && count < MOST_INPUTS; count++) {
    inputs[count] = method->inputs[count];
    size_t bytes = count_elements(&inputs[count]) * wick_dtype_size(inputs[count].dtype);
    inputs[count].data = bytes <= LARGEST_INPUT ? malloc(bytes) : NULL;
    if (inputs[count].data) memset(inputs[count].data, 0x3F, bytes);
    for (size_t i = 0; inputs[count].data && inputs[count].dtype == WICK_INT64 && i < bytes / 8;
         i++)
      ((int64_t *)inputs[count].data)[i] = 3;  // which may be an index
  }
  wick_status status = wick_session_run(session, method->name, inputs, count, NULL, 0, &error);
  while (count) free(inputs[--count].data);
  check_failure(status);
  read_outputs(session);
  return status == WICK_OK;
}

// Whether the files, with `damaged` in place of one, load and run all their methods.
static bool try_file(const victim *files, const uint8_t *damaged, size_t size, size_t flags) {
  wick_source pte = {.path = files->pte}, ptd = {.path = files->ptd};
  *(files->damages_ptd ? &ptd : &pte) = (wick_source){.bytes = damaged, .byte_count = size};
  test_heap heap;
  heap_init(&heap);
  heap.limit_bytes = MEMORY_LIMIT;
  heap.options.flags = flags;
  heap.options.data = &ptd;
  heap.options.data_count = files->ptd != NULL;
  runner self = {0};
  wick_status status = wick_model_load(&pte, &heap.options, &self.model, &error);
  if (status == WICK_OK)
    status = wick_session_open(self.model, &heap.options, &self.session, &error);
  check_failure(status);
  bool has_run = status == WICK_OK;
  for (size_t i = 0; status == WICK_OK && wick_model_method(self.model, i); i++) {
    has_run &= try_method(self.session, wick_model_method(self.model, i));
  }
  wick_bytes file = {damaged, size};
  if (status == WICK_OK && wick_is_bpte(file))
    has_run &= try_cases(file, &heap.options, self.session);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
  return has_run;
}

// Most of what steers a reader is a small, aligned integer.
static void damage(uint8_t *bytes, size_t size) {
  static const uint32_t words[] = {0, 1, 2, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x10000};
  size_t at = random_bits() % (size - 3), word = at / 4 * 4;
  switch (random_bits() % 4) {
    case 0: bytes[at] = (uint8_t)random_bits(); break;
    case 1: bytes[at] ^= 1 << random_bits() % 8; break;
    case 2: bytes[word] += (uint8_t)random_between(-4, 4); break;
    default: memcpy(bytes + word, &words[random_bits() % WICK_COUNT(words)], 4);
  }
}

static void check_truncations(const victim *files, const uint8_t *whole, size_t size) {
  for (size_t length = 1; length < size; length++) {
    uint8_t *cut = malloc(length);
    REQUIRE(cut);
    bool has_run = try_file(files, memcpy(cut, whole, length), length, 0);
    free(cut);
    // Only padding may go unmissed.
    for (size_t i = length; has_run && i < size; i++) assert_int_equal(whole[i], 0);
  }
}

static void check_damage(victim files) {
  size_t size = 0, runs = 0;
  uint8_t *whole = read_file(files.damages_ptd ? files.ptd : files.pte, &size),
          *copy = malloc(size);
  REQUIRE(copy && size > 4);
  assert_true(try_file(&files, whole, size, 0));
  check_truncations(&files, whole, size);
  for (int trial = 0; trial < CHANGES; trial++) {
    memcpy(copy, whole, size);
    for (int i = 0; i <= trial % 3; i++) damage(copy, size);
    runs += try_file(&files, copy, size, trial % 4 ? 0 : WICK_NO_OPTIMIZE);
  }
  assert_in_range(runs, CHANGES / 20, CHANGES - CHANGES / 20);  // both ends were reached
  free(copy);
  free(whole);
}

TEST(plain_cnn) { check_damage((victim){.pte = fixtures[CNN].path}); }
TEST(xnnpack_cnn) { check_damage((victim){.pte = fixtures[CNN_XNNPACK].path}); }
TEST(plain_attention) { check_damage((victim){.pte = fixtures[ATTENTION].path}); }
TEST(xnnpack_attention) { check_damage((victim){.pte = fixtures[ATTENTION_XNNPACK].path}); }
TEST(many_methods) { check_damage((victim){.pte = METHODS}); }
TEST(loops_and_state) { check_damage((victim){.pte = PROGRAMS}); }

TEST(external_weights) {
  check_damage((victim){FIXTURES "cnn_external.pte", FIXTURES "cnn_external.ptd", false});
  check_damage((victim){FIXTURES "cnn_external.pte", FIXTURES "cnn_external.ptd", true});
}

TEST(old_external_weights) {
  check_damage(
      (victim){RELEASES "0.6/encoder.external.pte", RELEASES "0.6/encoder.external.ptd", true});
}

TEST(old_xnnpack_cnn) { check_damage((victim){.pte = RELEASES "0.4/cnn.xnnpack.pte"}); }
TEST(native_blob) { check_damage((victim){.pte = FIXTURES "native.pte"}); }
TEST(vulkan_blob) { check_damage((victim){.pte = FIXTURES "vulkan.pte"}); }
TEST(bundle) { check_damage((victim){.pte = RELEASES "1.0/rows.bpte"}); }

TEST(static_int8) {
  check_damage((victim){.pte = FIXTURES "static_int8.pte"});
  check_damage((victim){.pte = FIXTURES "static_int8_xnnpack.pte"});
}

TEST(dynamic_int8) {
  check_damage((victim){.pte = FIXTURES "dynamic_int8.pte"});
  check_damage((victim){.pte = FIXTURES "dynamic_int8_xnnpack.pte"});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_cnn),        cmocka_unit_test(xnnpack_cnn),
      cmocka_unit_test(plain_attention),  cmocka_unit_test(xnnpack_attention),
      cmocka_unit_test(many_methods),     cmocka_unit_test(loops_and_state),
      cmocka_unit_test(external_weights), cmocka_unit_test(old_external_weights),
      cmocka_unit_test(old_xnnpack_cnn),  cmocka_unit_test(bundle),
      cmocka_unit_test(native_blob),      cmocka_unit_test(static_int8),
      cmocka_unit_test(dynamic_int8),     cmocka_unit_test(vulkan_blob),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
