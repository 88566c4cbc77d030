// Users' operators, in models and by name.
#include <stdio.h>

#include "support/caller.h"

typedef struct tally {
  int64_t most_rows;  // it declines more
  int runs;
} tally;

static wick_status few_rows(const wick_operator_call *call) {
  wick_value x = call->arg(call, 0);
  REQUIRE(!x.data && !x.strides && !call->output(call, 0).data);
  return x.sizes[0] <= ((const tally *)call->context)->most_rows ? WICK_OK : WICK_DECLINED;
}

static wick_status relu_run(const wick_operator_call *call) {
  wick_value x = call->arg(call, 0);
  for (size_t i = 0; i < count_elements(&x); i++)
    ((float *)call->output(call, 0).data)[i] = fmaxf(((const float *)x.data)[i], 0);
  ((tally *)call->context)->runs++;
  return WICK_OK;
}

static wick_operator relu_for(tally *context) {
  return (wick_operator){sizeof(wick_operator), "aten::relu.out", .context = context,
                         .shape = few_rows, .run = relu_run};
}

static wick_status decline(const wick_operator_call *call) {
  (void)call;
  return WICK_DECLINED;
}

static wick_status succeed(const wick_operator_call *call) {
  (void)call;
  return WICK_OK;
}

static float xs[] = {1, -2, 3, -4, 5, -6};

TEST(a_replaced_relu_is_not_fused_away) {
  for (int i = 0; i < 4; i++) {
    tally count = {.most_rows = 1};
    wick_operator relu = relu_for(&count);
    wick_options *options = WITH_OPS(&relu);
    options->flags = i / 2 ? WICK_NO_OPTIMIZE : 0;
    const fixture *which = &fixtures[i % 2 ? CNN_XNNPACK : CNN];
    runner self = runner_of(which->path, options);
    assert_true(answers_right(self, which));
    assert_int_equal(count.runs, 1);
    runner_close(self);
  }
}

TEST(each_new_shape_goes_to_the_first_that_takes_it) {
  tally first = {.most_rows = 2}, second = {.most_rows = 8};
  wick_operator a = relu_for(&first), b = relu_for(&second);
  const wick_operator *const *const lists[] = {(const wick_operator *[]){&a, NULL},
                                               (const wick_operator *[]){NULL},
                                               (const wick_operator *[]){&b, NULL}, NULL};
  runner self =
      runner_of(METHODS, &(wick_options){.size = sizeof(wick_options), .op_lists = lists});
  static float x[64 * 32];
  for (size_t i = 0; i < WICK_COUNT(x); i++) x[i] = random_float();
  const struct {
    int rows, first_runs, second_runs;
  } runs[] = {{2, 1, 0}, {64, 1, 0}, {8, 1, 1}, {8, 1, 2}, {1, 2, 2}, {0, 2, 2}, {9, 2, 2}};
  for (size_t r = 0; r < WICK_COUNT(runs); r++) {
    assert_ok(wick_session_run(self.session, "dynamic", &FLOATS(x, runs[r].rows, 32), 1, NULL, 0,
                               &error));
    const float *out = wick_session_output(self.session, 0)->data;
    for (int i = 0; i < runs[r].rows * 32; i++) assert_same(out[i], fmaxf(2 * x[i], 0) * x[i]);
    assert_int_equal(first.runs, runs[r].first_runs);
    assert_int_equal(second.runs, runs[r].second_runs);
  }
  runner_close(self);
}

// With WICK_ANY_STRIDES the choice waits for the plan, and without it is made at load.
TEST(declined_calls_run_as_before) {
  const char *names[] = {"aten::convolution.out", "aten::max_pool2d_with_indices.out",
                         "aten::permute_copy.out", "aten::native_layer_norm.out", "aten::bmm.out"};
  wick_operator ops[WICK_COUNT(names)];
  for (size_t run = 0; run < 2 * FIXTURE_COUNT; run++) {
    for (size_t i = 0; i < WICK_COUNT(names); i++)
      ops[i] = (wick_operator){sizeof *ops, names[i], run % 2, .shape = decline, .run = decline};
    runner self =
        runner_of(fixtures[run / 2].path, WITH_OPS(ops, ops + 1, ops + 2, ops + 3, ops + 4));
    assert_true(answers_right(self, &fixtures[run / 2]));
    runner_close(self);
  }
}

static wick_status like_first_item(const wick_operator_call *call) {
  wick_value first = call->item(call, 0, 0);
  wick_status status = call->set_output(call, 0, &first);
  return status ? status : call->set_output(call, 1, &(wick_value){.dtype = WICK_INT64});
}

static size_t bytes_of_first_item(const wick_operator_call *call) {
  wick_value first = call->item(call, 0, 0);
  return count_elements(&first) * sizeof(float);
}

static wick_status weighted_sum(const wick_operator_call *call) {
  size_t bytes = bytes_of_first_item(call);
  float *sums = memset(call->scratch, 0, bytes);
  REQUIRE((uintptr_t)sums % 64 == 0 && call->arg_count == 4 && call->output_count == 2);
  for (size_t i = 0; i < (size_t)call->arg(call, 0).integer; i++) {
    wick_value part = call->item(call, 0, i);
    for (size_t at = 0; part.kind == WICK_KIND_TENSOR && at < bytes / sizeof(float); at++)
      sums[at] += (float)call->item(call, 1, i).integer * ((const float *)part.data)[at];
  }
  memcpy(call->output(call, 0).data, sums, bytes);
  *(int64_t *)call->output(call, 1).data = (int64_t)strlen(call->arg(call, 2).string);
  const wick_value absent[] = {call->arg(call, 3), call->arg(call, 4), call->item(call, 0, 3),
                               call->item(call, 2, 0), call->output(call, 2)};
  for (size_t i = 0; i < WICK_COUNT(absent); i++) assert_int_equal(absent[i].kind, WICK_KIND_NONE);
  return WICK_OK;
}

TEST(a_new_operator_gets_every_kind_of_argument) {
  const wick_operator op = {
      sizeof op,
      "demo::sum.out(Tensor?[] parts, SymInt[3] weights=[1, 1, 1], str mode=\"a, (b\", *, "
      "float? unused=None, Tensor(a!) sum, Tensor(b!) length) -> (Tensor(a!), Tensor(b!))",
      .shape = like_first_item, .scratch_size = bytes_of_first_item, .run = weighted_sum};
  wick_caller *caller = caller_of(WITH_OPS(&op));
  wick_value x = FLOATS(xs, 2, 2), mode = {.kind = WICK_KIND_STRING, .string = "four"};
  wick_value weights = LIST(INT(1), INT(0), INT(10));
  assert_ok(
      CALL(caller, "demo::sum.out", LIST(x, NONE, strided(x, SIZES(1, 2))), weights, mode, NONE));
  assert_output(caller, 0, float, 11, 28, -17, -44);
  assert_output(caller, 1, int64_t, 4);
  assert_null(wick_caller_output(caller, 2));
  assert_fails(CALL(caller, "demo::sum.out", LIST(x), weights, x, NONE), WICK_BAD_ARGUMENT,
               "argument 2 must be a string");
  assert_fails(CALL(caller, "demo::sum.out", LIST(NONE), weights, mode, NONE), WICK_BAD_ARGUMENT,
               "demo::sum.out: output 0 needs a known dtype");
  wick_caller_close(caller);
}

static wick_status like_input(const wick_operator_call *call) {
  wick_value x = call->arg(call, 0);
  return call->set_output(call, 0, &x);
}

static wick_status copy_in_place_order(const wick_operator_call *call) {
  wick_value x = call->arg(call, 0), out = call->output(call, 0);
  assert_ptr_equal(x.data, xs);
  assert_memory_equal(x.strides, out.strides, x.rank * sizeof(int64_t));
  memcpy(out.data, x.data, count_elements(&x) * wick_dtype_size(x.dtype));
  return WICK_OK;
}

TEST(a_full_schema_extends_a_built_in_operator) {
  const wick_operator op = {sizeof op,
                            "aten::remainder.Tensor_out(Tensor a, Tensor b, *, Tensor(a!) out)",
                            WICK_ANY_STRIDES, .shape = like_input, .run = copy_in_place_order};
  wick_caller *caller = caller_of(WITH_OPS(&op));
  const char *name = "aten::remainder.Tensor_out";
  wick_value x = strided(FLOATS(xs, 3, 2), SIZES(1, 3)), z = typed(FLOATS(xs, 1), WICK_COMPLEX64);
  assert_ok(CALL(caller, name, x, x));
  assert_output(caller, 0, float, 1, -4, -2, 5, 3, -6);
  assert_ok(CALL(caller, name, z, z));  // which the built-in one refuses
  assert_output(caller, 0, float, 1, -2);
  assert_ok(CALL(caller, name, FLOATS(xs, 2), INT(5)));  // which this schema does not take
  assert_output(caller, 0, float, 1, 3);
  wick_caller_close(caller);
}

static wick_status fail_with_message(const wick_operator_call *call) {
  return call->set_error(call, "no %s\n%d", "luck", 7);
}

static wick_status fail_silently(const wick_operator_call *call) {
  (void)call;
  return 99;
}

static wick_status set_negative_size(const wick_operator_call *call) {
  call->set_output(call, 0, &FLOATS(NULL, -3));
  return WICK_OK;
}

static size_t all_memory(const wick_operator_call *call) {
  (void)call;
  return SIZE_MAX;
}

TEST(an_operators_faults_are_errors) {
  const struct {
    wick_operator op;
    wick_status status;
    const char *words;
  } cases[] = {
      {{.shape = like_input, .run = fail_with_message}, WICK_BAD_ARGUMENT, "a::b: no luck?7"},
      {{.shape = fail_with_message, .run = succeed}, WICK_BAD_ARGUMENT, "a::b: no luck?7"},
      {{.shape = like_input, .run = fail_silently}, WICK_BAD_ARGUMENT, "failed with status 99"},
      {{.shape = like_input, .run = decline}, WICK_BAD_ARGUMENT, "its run declined"},
      {{.shape = like_input, .run = like_input}, WICK_BAD_ARGUMENT, "not one that it may set"},
      {{.shape = succeed, .run = succeed}, WICK_BAD_ARGUMENT, "did not set output 0"},
      {{.shape = set_negative_size, .run = succeed}, WICK_BAD_ARGUMENT, "cannot have shape [-3]"},
      {{.shape = decline, .run = succeed}, WICK_UNSUPPORTED, "argument 0 is float32 [3]"},
      {{.shape = like_input, .scratch_size = all_memory, .run = succeed},
       WICK_OUT_OF_MEMORY,
       "memory"},
  };
  for (size_t i = 0; i < WICK_COUNT(cases); i++) {
    wick_operator op = cases[i].op;
    op.size = sizeof op;
    op.schema = "a::b(Tensor x, *, Tensor(a!) out)";
    wick_caller *caller = caller_of(WITH_OPS(&op));
    assert_fails(CALL(caller, "a::b", FLOATS(xs, 3)), cases[i].status, cases[i].words);
    assert_int_equal(wick_caller_run(caller, "a::b", VALUES(FLOATS(xs, 3)), NULL, 0, NULL),
                     cases[i].status);
    wick_caller_close(caller);
  }
  const wick_operator relu = {sizeof relu, "aten::relu.out", .run = fail_with_message};
  runner self = runner_of(METHODS, WITH_OPS(&relu));
  static float x[32];
  assert_fails(wick_session_run(self.session, "dynamic", &FLOATS(x, 1, 32), 1, NULL, 0, &error),
               WICK_BAD_ARGUMENT, "instruction 1 (aten::relu.out): no luck");
  runner_close(self);
}

static void check_refused(wick_operator op, wick_status status, const char *words) {
  const wick_operator earlier = {sizeof op, "a::first(*, Tensor(a!) out)", .shape = succeed,
                                 .run = succeed};
  wick_model *model = NULL;
  assert_fails(
      wick_model_load(&(wick_source){.path = METHODS}, WITH_OPS(&earlier, &op), &model, &error),
      status, words);
}

TEST(bad_descriptors_are_refused) {
  char long_schema[500] = "a::b(";
  for (int i = 0; i < 41; i++) snprintf(long_schema + strlen(long_schema), 9, "int x, ");
  const char *schemas[][2] = {
      {NULL, "operator 1 of a list has no schema"},
      {"relu", "operator \"relu\": its name must have the form"},
      {"aten::rleu.out", "Wick has no operator of this name"},
      {"a::b(Tensor x", "lacks a closing parenthesis"},
      {"a::b(Tensor x,", "lacks a closing parenthesis"},
      {"a::b() -> Tensor", "has no output"},
      {"a::b(Device d, *, Tensor(a!) out)", "\"Device d\" has no type"},
      {"a::b(Tensor, *, Tensor(a!) out)", "\"Tensor\" has no type"},
      {"a::b(str[] s, *, Tensor(a!) out)", "has no type"},
      {"a::b(Tensor(a!) x, *, Tensor(b!) out)", "\"Tensor(a!) x\" is written"},
      {"a::b(*, Tensor(a!)[] out)", "is written"},
      {"a::b(*, Tensor(a!) out, int n)", "\"int n\" follows an output"},
      {"aten::relu.out(*, Tensor(a!) out)", "but the built-in operator has 1 and 1"},
      {"a::first(int n, *, Tensor(a!) out)", "but the earlier operator has 0 and 1"},
      {long_schema, "more than 40"},
  };
  wick_operator op = {sizeof op, .shape = succeed, .run = succeed};
  for (size_t i = 0; i < WICK_COUNT(schemas); i++) {
    op.schema = schemas[i][0];
    check_refused(op, WICK_BAD_ARGUMENT, schemas[i][1]);
  }
  op.schema = "aten::sym_size.int";
  check_refused(op, WICK_UNSUPPORTED, "cannot be replaced");
  op.schema = "aten::copy_";
  check_refused(op, WICK_UNSUPPORTED, "cannot be replaced");
  check_refused((wick_operator){0}, WICK_BAD_ARGUMENT, "wick_operator has size 0");
  check_refused((wick_operator){sizeof op, .schema = "aten::relu.out"}, WICK_BAD_ARGUMENT,
                "its run is NULL");
  check_refused((wick_operator){sizeof op, "aten::relu.out", 16, .run = succeed}, WICK_UNSUPPORTED,
                "flags 0x10");
  op.schema = "aten::relu.out";
  op.flags = WICK_SHAPE_READS_DATA;
  check_refused(op, WICK_BAD_ARGUMENT, "needs WICK_ANY_STRIDES");
  op.flags |= WICK_ANY_STRIDES;
  check_refused(op, WICK_BAD_ARGUMENT, "only a new operator");
  check_refused((wick_operator){sizeof op, "a::b(*, Tensor(a!) out)", .run = succeed},
                WICK_BAD_ARGUMENT, "its shape is NULL");
  check_refused((wick_operator){sizeof op, "aten::relu.out", .run = succeed, .written_args = 1},
                WICK_BAD_ARGUMENT, "may write its arguments");
  op.flags = WICK_NO_SCHEMA;
  op.schema = "a::b(*, Tensor(a!) out)";
  check_refused(op, WICK_BAD_ARGUMENT, "takes a name alone");
  op.schema = "a::first";
  check_refused(op, WICK_BAD_ARGUMENT, "only one of them has WICK_NO_SCHEMA");
  op.schema = "aten::sym_size.int";
  check_refused(op, WICK_UNSUPPORTED, "cannot be replaced");
}

static wick_status resizing_relu_run(const wick_operator_call *call) {
  wick_value x = call->arg(call, 0);
  REQUIRE(call->arg_count == 1 && call->output_count == 1 && x.integer == 0x10);
  REQUIRE(call->output(call, 0).sizes[0] == 64);
  relu_run(call);
  memset(x.data, 0xFF, count_elements(&x) * sizeof(float));
  x.sizes = (int64_t[]){((const tally *)call->context)->most_rows, 32};
  return call->set_output(call, 0, &x);
}

TEST(an_operator_with_no_schema_sizes_its_output_in_its_one_run) {
  tally count = {0};
  wick_operator declining = {sizeof declining, "aten::relu.out", WICK_NO_SCHEMA, .shape = decline,
                             .run = succeed};
  wick_operator relu = {sizeof relu, "aten::relu.out",         WICK_NO_SCHEMA,
                        &count,      .run = resizing_relu_run, .written_args = 1};
  runner self = runner_of(METHODS, WITH_OPS(&declining, &relu));
  static float x[64 * 32];
  for (size_t i = 0; i < WICK_COUNT(x); i++) x[i] = random_float();
  const int rows[] = {2, 64, 8, 8, 0, 1};
  for (size_t r = 0; r < WICK_COUNT(rows); r++) {
    wick_value input = FLOATS(x, rows[r], 32);
    count.most_rows = 65;
    assert_int_equal(wick_session_run(self.session, "dynamic", &input, 1, NULL, 0, &error),
                     WICK_BAD_ARGUMENT);
    REQUIRE(strstr(error.message, "[65, 32], but was exported as float32 at most [64, 32]"));
    count.most_rows = rows[r];
    assert_ok(wick_session_run(self.session, "dynamic", &input, 1, NULL, 0, &error));
    const float *out = wick_session_output(self.session, 0)->data;
    for (int i = 0; i < rows[r] * 32; i++) assert_same(out[i], fmaxf(2 * x[i], 0) * x[i]);
    assert_int_equal(count.runs, 2 * r + 2);
  }
  runner_close(self);
}

TEST(operators_from_before_written_args_still_work) {
  tally count = {.most_rows = 1};
  wick_operator relu = relu_for(&count);
  relu.size = offsetof(wick_operator, written_args);
  relu.written_args = SIZE_MAX;
  runner self = runner_of(fixtures[CNN].path, WITH_OPS(&relu));
  assert_true(answers_right(self, &fixtures[CNN]));
  assert_int_equal(count.runs, 1);
  runner_close(self);
}

TEST(options_from_before_the_lists_still_work) {
  wick_options options = {.size = offsetof(wick_options, op_lists)};
  memset((void *)&options.op_lists, 0xFF, sizeof options.op_lists);
  runner self = runner_of(fixtures[CNN].path, &options);
  assert_true(answers_right(self, &fixtures[CNN]));
  runner_close(self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_replaced_relu_is_not_fused_away),
      cmocka_unit_test(each_new_shape_goes_to_the_first_that_takes_it),
      cmocka_unit_test(declined_calls_run_as_before),
      cmocka_unit_test(a_new_operator_gets_every_kind_of_argument),
      cmocka_unit_test(a_full_schema_extends_a_built_in_operator),
      cmocka_unit_test(an_operators_faults_are_errors),
      cmocka_unit_test(bad_descriptors_are_refused),
      cmocka_unit_test(an_operator_with_no_schema_sizes_its_output_in_its_one_run),
      cmocka_unit_test(operators_from_before_written_args_still_work),
      cmocka_unit_test(options_from_before_the_lists_still_work),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
