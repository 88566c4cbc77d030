#include "base/cpu.h"
#include "runtime/model.h"
#include "support/fixture.h"
#include "support/kernel.h"

#define OPTIONS(...) (&(wick_options){.size = sizeof(wick_options), __VA_ARGS__})

// For loads that must fail, with and without a place for the message.
static wick_status load(const wick_source *source, const wick_options *options) {
  wick_model *model = (wick_model *)&error;
  wick_status status = wick_model_load(source, options, &model, &error);
  assert_null(model);
  assert_int_equal(wick_model_load(source, options, &model, NULL), status);
  return status;
}

static wick_status load_path(const char *path, const wick_options *options) {
  return load(&(wick_source){.path = path}, options);
}

static wick_status load_bytes(const void *bytes, size_t count) {
  return load(&(wick_source){.bytes = bytes, .byte_count = count}, NULL);
}

static void check_answers(wick_source source, const wick_options *options, int which) {
  runner self = runner_open(source, options);
  assert_true(answers_right(self, &fixtures[which]));
  runner_close(self);
}

static void paths_load_and_match_eager(void **state) {
  wick_isa isa = isa_or_skip(state);
  setenv("WICK_CPU", wick_isa_name(isa), 1);
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    runner self = runner_of(fixtures[i].path, NULL);
    assert_int_equal(self.model->isa, isa);
    assert_true(answers_right(self, &fixtures[i]));
    runner_close(self);
    check_answers((wick_source){.path = fixtures[i].path}, OPTIONS(.flags = WICK_NO_OPTIMIZE), i);
    check_answers((wick_source){.path = fixtures[i].path}, OPTIONS(.flags = WICK_MMAP), i);
  }
  unsetenv("WICK_CPU");
}

TEST(each_choice_of_cpu_has_other_kernels_and_the_last_is_the_default) {
  wick_isa isa = WICK_ISA_SCALAR, best_isa = isa;
  wick_dot dot = WICK_DOT_SCALAR, best_dot = dot;
  assert_ok(wick_isa_choose(NULL, &best_isa, &best_dot, &error));
  assert_string_equal(wick_cpu_choice(0), "scalar");
  for (size_t i = 1; wick_cpu_choice(i); i++) {
    wick_dot before = dot;
    setenv("WICK_CPU", wick_cpu_choice(i), 1);
    assert_ok(wick_isa_choose(NULL, &isa, &dot, &error));
    assert_true(dot > before);
  }
  unsetenv("WICK_CPU");
  assert_true(isa == best_isa && dot == best_dot);
}

TEST(wick_cpu_only_caps) {
  wick_isa isa = WICK_ISA_SCALAR;
  setenv("WICK_CPU", wick_isa_name(WICK_ISA_COUNT - 1), 1);
  assert_ok(wick_isa_choose(NULL, &isa, &(wick_dot){0}, &error));
  assert_int_equal(isa, wick_isa_detect());
  setenv("WICK_CPU", "sse", 1);
  assert_fails(load_path(METHODS, NULL), WICK_BAD_ARGUMENT,
               WICK_X86 ? "\"sse\", but must be scalar, avx2" : "\"sse\", but must be scalar");
  unsetenv("WICK_CPU");
}

TEST(the_option_caps_the_instruction_set_before_wick_cpu) {
  setenv("WICK_CPU", "sse", 1);
  runner self = runner_of(fixtures[CNN].path, OPTIONS(.cpu = "scalar"));
  unsetenv("WICK_CPU");
  assert_string_equal(wick_model_cpu(self.model), "scalar");
  assert_true(answers_right(self, &fixtures[CNN]));
  runner_close(self);
  assert_fails(load_path(METHODS, OPTIONS(.cpu = "mmx")), WICK_BAD_ARGUMENT,
               "the instruction set is \"mmx\", but must be scalar");
}

TEST(a_load_names_its_back_ends_and_the_library_its_version) {
  runner self = runner_of(fixtures[CNN_XNNPACK].path, NULL);
  const wick_method *method = wick_model_method(self.model, 0);
  assert_true(method->backend_count > 0 && !method->refusal);
  assert_string_equal(method->backends[0], "XnnpackBackend");
  runner_close(self);
  assert_string_equal(wick_version(), WICK_VERSION);
}

TEST(contents_load_from_any_address_and_are_left_alone) {
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    size_t size = 0;
    uint8_t *whole = read_file(fixtures[i].path, &size);
    for (size_t offset = 0; offset <= 8; offset++) {
      uint8_t *block = malloc(offset + size);
      REQUIRE(block);
      wick_source source = {.bytes = memcpy(block + offset, whole, size), .byte_count = size};
      check_answers(source, NULL, i);
      check_answers(source, OPTIONS(.flags = WICK_NO_OPTIMIZE), i);
      assert_memory_equal(source.bytes, whole, size);
      free(block);
    }
    free(whole);
  }
}

TEST(a_path_comes_before_contents) {
  check_answers((wick_source){fixtures[CNN].path, "junk", 4}, NULL, CNN);
}

TEST(external_weights_come_from_data_files) {
  const char *pte = FIXTURES "cnn_external.pte", *ptd = FIXTURES "cnn_external.ptd";
  wick_source data[] = {{.path = ptd}, {.path = ptd}, {.path = METHODS}};
  check_answers((wick_source){.path = pte}, OPTIONS(.data = data, .data_count = 1), CNN);
  assert_fails(load_path(pte, NULL), WICK_BAD_ARGUMENT, ".ptd");
  assert_fails(load_path(pte, OPTIONS(.data = data, .data_count = 2)), WICK_BAD_ARGUMENT,
               "is in an earlier .ptd file too");
  assert_fails(load_path(pte, OPTIONS(.data = data + 2, .data_count = 1)), WICK_BAD_FILE,
               "methods.pte: this is not a .ptd file");
  assert_fails(load_path(ptd, NULL), WICK_BAD_FILE, "not a .pte file but a .ptd file");
}

TEST(bad_files_are_explained) {
  assert_fails(load_path(FIXTURES "no\nsuch", NULL), WICK_IO_ERROR, "no?such: No such file");
  assert_fails(load_path(FIXTURES, NULL), WICK_IO_ERROR, "Is a directory");
  assert_fails(load_path(WICK_WINDOWS ? "NUL" : "/dev/null", NULL), WICK_IO_ERROR,
               "not a regular file");
  assert_fails(load_path(fixtures[CNN].answers, NULL), WICK_BAD_FILE,
               "cnn.f32: this is not a .pte");
  assert_fails(load_bytes("", 0), WICK_BAD_FILE, "the file is empty");
  assert_fails(load_bytes("PK\3\4", 4), WICK_BAD_FILE, "torch.save");
  assert_fails(load_bytes("version https", 13), WICK_BAD_FILE, "Git LFS");
  size_t size = 0;
  uint8_t *bytes = read_file(fixtures[CNN].path, &size);
  assert_fails(load_bytes(bytes, size / 2), WICK_BAD_FILE, "cut off");
  free(bytes);
}

static void misspell(uint8_t *bytes, size_t size, const char *name) {
  size_t at = 0, length = strlen(name);
  while (at + length <= size && memcmp(bytes + at, name, length) != 0) at++;
  REQUIRE(at + length <= size);
  bytes[at + length - 1] = 'Z';
}

TEST(all_that_is_missing_is_named) {
  size_t size = 0;
  uint8_t *bytes = read_file(fixtures[CNN].path, &size);
  misspell(bytes, size, "aten::relu");
  misspell(bytes, size, "aten::mean");
  assert_fails(load_bytes(bytes, size), WICK_UNSUPPORTED, "aten::relZ.out");
  assert_fails(load_bytes(bytes, size), WICK_UNSUPPORTED, "aten::meaZ.out");
  free(bytes);
  bytes = read_file(fixtures[CNN_XNNPACK].path, &size);
  misspell(bytes, size, "XnnpackBackend");
  assert_fails(load_bytes(bytes, size), WICK_UNSUPPORTED, "XnnpackBackenZ");
  free(bytes);
}

TEST(bad_options_are_explained) {
  wick_allocator allocator = {.size = sizeof allocator};
  wick_thread_hook hook = {.size = sizeof hook, .workers = 2};
  assert_fails(load_path(METHODS, &(wick_options){0}), WICK_BAD_ARGUMENT, "sizeof(wick_options)");
  assert_fails(load_path(METHODS, OPTIONS(.threads = 257)), WICK_BAD_ARGUMENT, "limit of 256");
  assert_fails(load_path(METHODS, OPTIONS(.flags = 10)), WICK_UNSUPPORTED, "flags 0xa");
  assert_fails(load_path(METHODS, OPTIONS(.data_count = 1)), WICK_BAD_ARGUMENT, "data is NULL");
  assert_fails(load_path(METHODS, OPTIONS(.allocator = &allocator)), WICK_BAD_ARGUMENT, "release");
  assert_fails(load_path(METHODS, OPTIONS(.thread_hook = &hook)), WICK_BAD_ARGUMENT, "needs run");
}

TEST(a_later_release_s_options_are_taken_if_new_fields_are_zero) {
  struct {
    wick_options known;
    size_t added;
  } later = {.known.size = sizeof later};
  check_answers((wick_source){.path = fixtures[CNN].path}, &later.known, CNN);
  later.added = 1;
  assert_fails(load_path(METHODS, &later.known), WICK_UNSUPPORTED, "sets a field");
}

TEST(null_is_refused_or_ignored) {
  wick_source source = {.path = METHODS};
  wick_session *session = (wick_session *)&error;
  assert_fails(load(NULL, NULL), WICK_BAD_ARGUMENT, "neither a path nor bytes");
  assert_fails(load_bytes(NULL, 9), WICK_BAD_ARGUMENT, "neither a path nor bytes");
  assert_fails(wick_model_load(&source, NULL, NULL, &error), WICK_BAD_ARGUMENT, "NULL");
  assert_fails(wick_model_measure(&source, NULL, NULL, NULL, &error), WICK_BAD_ARGUMENT, "NULL");
  assert_fails(wick_session_open(NULL, NULL, &session, &error), WICK_BAD_ARGUMENT, "model is NULL");
  assert_null(session);
  assert_fails(wick_session_run(NULL, NULL, NULL, 0, NULL, 0, &error), WICK_BAD_ARGUMENT, "NULL");
  assert_null(wick_model_method(NULL, 0));
  assert_null(wick_session_output(NULL, 0));
  runner_close((runner){0});
}

TEST(methods_are_listed_as_exported) {
  static const char *const names[] = {"dropout", "dynamic",   "forward",
                                      "image",   "remainder", "scale"};
  runner self = runner_of(METHODS, NULL);
  const wick_method *methods[WICK_COUNT(names)];
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    methods[i] = wick_model_method(self.model, i);
    assert_string_equal(methods[i]->name, names[i]);
    assert_null(methods[i]->inputs[0].data);
    assert_null(methods[i]->outputs[0].data);
  }
  assert_null(wick_model_method(self.model, WICK_COUNT(names)));
  assert_true(methods[0]->input_count == 1 && methods[0]->output_count == 2);
  assert_int_equal(methods[0]->outputs[1].dtype, WICK_BOOL);
  assert_memory_equal(methods[1]->inputs[0].sizes, SIZES(64, 32), 2 * sizeof(int64_t));
  assert_memory_equal(methods[3]->inputs[0].strides, SIZES(12, 1, 6, 3), 4 * sizeof(int64_t));
  assert_true(methods[5]->inputs[1].kind == WICK_KIND_INT && methods[5]->inputs[1].integer == 3);
  runner_close(self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(paths_load_and_match_eager),
      cmocka_unit_test(each_choice_of_cpu_has_other_kernels_and_the_last_is_the_default),
      cmocka_unit_test(wick_cpu_only_caps),
      cmocka_unit_test(the_option_caps_the_instruction_set_before_wick_cpu),
      cmocka_unit_test(a_load_names_its_back_ends_and_the_library_its_version),
      cmocka_unit_test(contents_load_from_any_address_and_are_left_alone),
      cmocka_unit_test(a_path_comes_before_contents),
      cmocka_unit_test(external_weights_come_from_data_files),
      cmocka_unit_test(bad_files_are_explained),
      cmocka_unit_test(all_that_is_missing_is_named),
      cmocka_unit_test(bad_options_are_explained),
      cmocka_unit_test(a_later_release_s_options_are_taken_if_new_fields_are_zero),
      cmocka_unit_test(null_is_refused_or_ignored),
      cmocka_unit_test(methods_are_listed_as_exported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
