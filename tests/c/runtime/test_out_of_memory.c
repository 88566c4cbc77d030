// Every request for memory fails in turn: in a measurement, a load, an opening and each run.
#include <glob.h>
#include <stdio.h>

#include "support/fixture.h"
#include "support/heap.h"
#include "support/refusal.h"
#include "wick/op.h"

enum { MOST_INPUTS = 8 };

// Ones, which serve as indices and as counts too.
static wick_status run_method(wick_session *session, const wick_method *method,
                              int64_t shrunk_rows) {
  wick_value inputs[MOST_INPUTS];
  int64_t sizes[MOST_INPUTS][16];
  REQUIRE(method->input_count <= MOST_INPUTS);
  for (size_t i = 0; i < method->input_count; i++) {
    wick_value *input = &inputs[i];
    *input = method->inputs[i];
    size_t count = count_elements(input), size = wick_dtype_size(input->dtype);
    uint8_t *data = input->data = calloc(count + 1, size);
    REQUIRE(data);
    for (size_t j = 0; j < count; j++) data[j * size] = 1;
    if (!shrunk_rows) continue;
    input->sizes = memcpy(sizes[i], input->sizes, input->rank * sizeof(int64_t));
    sizes[i][0] = shrunk_rows;
  }
  wick_status status =
      wick_session_run(session, method->name, inputs, method->input_count, NULL, 0, &error);
  for (size_t i = 0; i < method->input_count; i++) free(inputs[i].data);
  return status;
}

// A session that a run has failed in must go on.
static wick_status run_methods(runner self) {
  wick_status worst = WICK_OK;
  const wick_method *method = NULL;
  for (size_t i = 0; (method = wick_model_method(self.model, i)); i++) {
    for (int64_t rows = strcmp(method->name, "dynamic") == 0 ? 2 : 0; rows >= 0; rows -= 2) {
      wick_status status = run_method(self.session, method, rows);
      if (status == WICK_OK) continue;
      worst = status;
      assert_null(wick_session_output(self.session, 0));
      assert_int_equal(run_method(self.session, method, rows), WICK_OK);
    }
  }
  return worst;
}

static wick_status use(const wick_source *source, const wick_options *options, bool measures) {
  runner self = {0};
  size_t sizes[2];
  if (measures) return wick_model_measure(source, options, &sizes[0], &sizes[1], &error);
  wick_status status = wick_model_load(source, options, &self.model, &error);
  if (status == WICK_OK) status = wick_session_open(self.model, options, &self.session, &error);
  if (status == WICK_OK) status = run_methods(self);
  runner_close(self);
  return status;
}

static void refuse_each(const char *path, size_t flags, bool measures) {
  char data_path[1024];
  snprintf(data_path, sizeof data_path, "%.*sptd", (int)strlen(path) - 3, path);
  test_heap heap;
  heap_init(&heap);
  heap.options.flags = flags;
  heap.options.data = &(wick_source){.path = data_path};
  heap.options.data_count = strstr(path, "external") != NULL;
  for (refused_request = 1;; refused_request++) {
    arena_requests = 0;
    wick_status status = use(&(wick_source){.path = path}, &heap.options, measures);
    assert_int_equal(heap.live_bytes, 0);
    if (arena_requests < refused_request) {
      assert_ok(status);
      break;
    }
    assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
  }
  assert_true(refused_request > 50);
  refused_request = 0;
}

TEST(each_gives_an_error_and_leaves_other_models_alone) {
  runner bystander = runner_of(fixtures[CNN].path, NULL);
  glob_t files;
  REQUIRE(glob(FIXTURES "*.pte", 0, NULL, &files) == 0);
  REQUIRE(glob(FIXTURES "../../releases/0.6/*external.pte", GLOB_APPEND, NULL, &files) == 0);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    refuse_each(files.gl_pathv[i], 0, false);
    refuse_each(files.gl_pathv[i], WICK_NO_OPTIMIZE, i % 2);
    assert_true(answers_right(bystander, &fixtures[CNN]));
  }
  globfree(&files);
  runner_close(bystander);
}

TEST(a_caller_survives_each) {
  float x[] = {3, 1, 2};
  wick_value args[] = {FLOATS(x, 3), {.kind = WICK_KIND_INT}, {.kind = WICK_KIND_BOOL}};
  for (size_t request = 1, was_refused = true; was_refused; request++) {
    wick_caller *caller = NULL;
    arena_requests = 0;
    refused_request = request;
    wick_status status = wick_caller_open(NULL, &caller, &error);
    if (caller) status = wick_caller_run(caller, "aten::sort.values", args, 3, NULL, 0, &error);
    was_refused = arena_requests >= request;
    refused_request = 0;
    if (was_refused) assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
    if (!caller) continue;
    assert_ok(wick_caller_run(caller, "aten::sort.values", args, 3, NULL, 0, &error));
    assert_memory_equal(wick_caller_output(caller, 0)->data, ((float[]){1, 2, 3}), sizeof x);
    wick_caller_close(caller);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_gives_an_error_and_leaves_other_models_alone),
      cmocka_unit_test(a_caller_survives_each),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
