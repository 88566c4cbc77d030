#include "support/fixture.h"
#include "support/heap.h"
#include "wick/train.h"

// It fits x @ weight.T + bias to y by least squares. Both are in its .ptd file, and start as zeros.
#define TRAINING FIXTURES "training_external.pte"
static const wick_source first_weights = {.path = FIXTURES "training_external.ptd"};
static const wick_sgd_options descent = {sizeof descent, .learning_rate = 0.25, .momentum = 0.5};

typedef struct file {
  uint8_t bytes[1024];
  size_t size, limit;
} file;

static int append(void *context, const void *bytes, size_t count) {
  file *self = context;
  if (count > self->limit - self->size) return 1;
  memcpy(self->bytes + self->size, bytes, count);
  self->size += count;
  return 0;
}

static runner open_with(const wick_source *weights, wick_options options) {
  options.data = weights;
  options.data_count = 1;
  return runner_of(TRAINING, &options);
}

// Of y = 2 * x0 - x1 + 3.
static float loss_of(wick_session *session) {
  float x[] = {1, 0, 0, 1, -1, 0, 0, -1}, y[] = {5, 2, 1, 4};
  wick_value inputs[] = {FLOATS(x, 4, 2), FLOATS(y, 4, 1)};
  assert_ok(wick_session_run(session, NULL, inputs, 2, NULL, 0, &error));
  return *(float *)wick_session_output(session, 0)->data;
}

TEST(a_line_is_fitted_and_saved_and_steps_allocate_once) {
  test_heap heap;
  heap_init(&heap);
  runner self = open_with(&first_weights, heap.options);
  size_t results = 0, calls = 0;
  assert_int_equal(wick_model_parameter_count(self.model, NULL, &results), 2);
  wick_named_tensor parameters[2], gradients[2];
  wick_sgd *sgd = NULL;
  assert_ok(wick_session_parameters(self.session, NULL, parameters, 2, &error));
  assert_ok(wick_sgd_open(parameters, 2, &heap.options, &sgd, &error));
  for (int step = 0; step < 60; step++) {
    loss_of(self.session);
    for (size_t i = 0; i < 2; i++) {
      gradients[i].name = parameters[i].name;
      gradients[i].value = *wick_session_output(self.session, results + i);
    }
    assert_ok(wick_sgd_step(sgd, &descent, gradients, 2, &error));
    if (step == 0) calls = heap.calls;
  }
  assert_int_equal(heap.calls, calls);
  assert_string_equal(parameters[0].name, "line.weight");
  assert_close(((float *)parameters[0].value.data)[1], -1, 1e-5);
  assert_close(*(float *)parameters[1].value.data, 3, 1e-5);

  file saved = {.limit = sizeof saved.bytes};
  assert_ok(wick_ptd_write(parameters, 2, 0, append, &saved, &error));
  wick_source trained = {.bytes = saved.bytes, .byte_count = saved.size};
  runner again = open_with(&trained, heap.options);
  assert_same(loss_of(again.session), loss_of(self.session));
  wick_session_reset(self.session);
  assert_same(loss_of(self.session), 11.5);
  wick_sgd_close(sgd);
  runner_close(again);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

TEST(only_a_training_method_has_parameters) {
  runner self = open_with(&first_weights, (wick_options){.size = sizeof(wick_options)});
  runner plain = runner_of(METHODS, NULL);
  wick_named_tensor parameters[2];
  assert_int_equal(wick_model_parameter_count(plain.model, "forward", NULL), 0);
  assert_int_equal(wick_model_parameter_count(self.model, "backward", NULL), 0);
  assert_int_equal(wick_model_parameter_count(NULL, NULL, NULL), 0);
  assert_fails(wick_session_parameters(plain.session, NULL, parameters, 0, &error),
               WICK_BAD_ARGUMENT, "no backward graph");
  assert_fails(wick_session_parameters(self.session, NULL, parameters, 1, &error),
               WICK_BAD_ARGUMENT, "exactly 2 parameters");
  assert_fails(wick_session_parameters(NULL, NULL, parameters, 2, &error), WICK_BAD_ARGUMENT,
               "NULL");
  runner_close(plain);
  runner_close(self);
}

static void count_constant(void *count, const wick_named_tensor *attribute, int is_state) {
  assert_false(is_state);
  assert_non_null(attribute->value.data);
  ++*(int *)count;
}

TEST(constants_are_reported_only_if_they_were_kept) {
  wick_source source = {.path = FIXTURES "cnn_external.pte"};
  wick_options options = {.size = sizeof options,
                          .data = &(wick_source){.path = FIXTURES "cnn_external.ptd"},
                          .data_count = 1};
  runner self = runner_open(source, &options);
  int count = 0;
  assert_fails(wick_session_attributes(self.session, NULL, NULL, count_constant, &count, &error),
               WICK_UNSUPPORTED, "keeps no constants");
  runner_close(self);
  assert_ok(wick_model_load_with_attributes(&source, &options, &self.model, &error));
  assert_ok(wick_session_open(self.model, NULL, &self.session, &error));
  assert_ok(wick_session_attributes(self.session, NULL, NULL, count_constant, &count, &error));
  assert_int_equal(count, 13);
  assert_ok(
      wick_session_attributes(self.session, NULL, "head.bias", count_constant, &count, &error));
  assert_int_equal(count, 14);
  runner_close(self);
}

TEST(bad_tensors_are_refused_before_anything_is_written) {
  float x[4] = {0};
  const wick_value good = FLOATS(x, 4), huge = FLOATS(x, INT32_MAX, INT32_MAX, INT32_MAX);
  const wick_named_tensor wrong[] = {
      {"a", good},
      {NULL, good},
      {"b", {.kind = WICK_KIND_INT}},
      {"b", {.dtype = 99}},
      {"b", {.rank = 17}},
      {"b", {.rank = 1}},
      {"b", FLOATS(x, -1)},
      {"b", huge},
      {"b", FLOATS(NULL, 4)},
      {"b", FLOATS((char *)x + 1, 2)},
  };
  for (size_t i = 0; i < WICK_COUNT(wrong); i++) {
    wick_named_tensor both[] = {{"a", good}, wrong[i]};
    file saved = {.limit = sizeof saved.bytes};
    wick_sgd *sgd = NULL;
    assert_int_equal(wick_ptd_write(both, 2, 16, append, &saved, &error), WICK_BAD_ARGUMENT);
    assert_int_equal(saved.size, 0);
    assert_int_equal(wick_sgd_open(both, 2, NULL, &sgd, &error), WICK_BAD_ARGUMENT);
    assert_null(sgd);
    assert_ok(
        wick_sgd_open((wick_named_tensor[]){{"a", good}, {"b", good}}, 2, NULL, &sgd, &error));
    assert_int_equal(wick_sgd_step(sgd, &descent, both, 2, &error), WICK_BAD_ARGUMENT);
    wick_sgd_close(sgd);
  }
}

TEST(the_writer_aligns_and_reports_a_failure) {
  float x[] = {1, 2, 3, 4, 5, 6};
  wick_named_tensor tensors[] = {{"all", FLOATS(x, 3, 2)}, {"odd", FLOATS(x, 3)}};
  tensors[1].value.strides = SIZES(2);
  file saved = {.limit = sizeof saved.bytes};
  assert_ok(wick_ptd_write(tensors, 2, 256, append, &saved, &error));
  assert_int_equal(saved.size, 1024);
  assert_memory_equal(saved.bytes + 512, x, sizeof x);
  assert_memory_equal(saved.bytes + 768, ((float[]){1, 3, 5, 0}), 16);
  for (size_t limit = 0; limit < 1024; limit += 100) {
    assert_fails(wick_ptd_write(tensors, 2, 256, append, &(file){.limit = limit}, &error),
                 WICK_IO_ERROR, "could not be written");
  }
  assert_fails(wick_ptd_write(tensors, 2, 24, append, &saved, &error), WICK_BAD_ARGUMENT,
               "power of two");
}

TEST(a_step_without_room_for_momentum_changes_nothing) {
  static float weights[2][1 << 14], ones[1 << 14] = {1};
  wick_named_tensor parameters[] = {{"a", FLOATS(weights[0], 1 << 14)},
                                    {"b", FLOATS(weights[1], 1 << 14)}};
  wick_named_tensor gradients[] = {{"a", FLOATS(ones, 1 << 14)}, {"b", FLOATS(ones, 1 << 14)}};
  wick_options options = {.size = sizeof options, .memory_limit = 100000};
  wick_sgd *sgd = NULL;
  assert_ok(wick_sgd_open(parameters, 2, &options, &sgd, &error));
  assert_int_equal(wick_sgd_step(sgd, &descent, gradients, 2, &error), WICK_OUT_OF_MEMORY);
  assert_same(weights[0][0], 0);
  assert_ok(wick_sgd_step(sgd, &descent, gradients, 1, &error));
  assert_same(weights[0][0], -0.25);
  wick_sgd_close(sgd);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_line_is_fitted_and_saved_and_steps_allocate_once),
      cmocka_unit_test(only_a_training_method_has_parameters),
      cmocka_unit_test(constants_are_reported_only_if_they_were_kept),
      cmocka_unit_test(bad_tensors_are_refused_before_anything_is_written),
      cmocka_unit_test(the_writer_aligns_and_reports_a_failure),
      cmocka_unit_test(a_step_without_room_for_momentum_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
