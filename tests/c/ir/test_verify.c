// The verifier, on a small graph that each test breaks as a faulty pass would.
#include "ir/build.h"
#include "ir/pass.h"
#include "ops/ops.h"
#include "support/test.h"

// relu(sqrt(input))
typedef struct sample {
  wick_cpu_context cpu;
  wick_graph graph;
  wick_error error;
  wick_id input, output;
} sample;

static int build(void **state) {
  static sample self;
  self = (sample){.graph = {.cpu = &self.cpu, .error = &self.error, .instruction = -1}};
  wick_graph *graph = &self.graph;
  assert_int_equal(wick_arena_open(&(wick_options){0}, &graph->arena, NULL), WICK_OK);
  wick_ir_value *input = wick_graph_tensor(
      graph, &(wick_tensor){.dtype = WICK_FLOAT32, .rank = 1, .sizes = {4}, .strides = {1}});
  wick_ir_value *output = WICK_ADD(graph, &wick_op_relu, WICK_ADD(graph, &wick_op_sqrt, input));
  REQUIRE(input && output);
  wick_graph_retain(graph, output);
  self.input = input->id, self.output = output->id;
  graph->inputs = (wick_ids){&self.input, 1};
  graph->outputs = (wick_ids){&self.output, 1};
  assert_int_equal(wick_graph_verify(graph, "import"), WICK_OK);
  *state = graph;
  return 0;
}

static void assert_broken(wick_graph *graph, const char *cause) {
  assert_int_not_equal(wick_graph_verify(graph, "some_pass"), WICK_OK);
  assert_contains(graph->error->message, "after some_pass");
  assert_contains(graph->error->message, cause);
  wick_arena_free(graph->arena);
}

TEST(a_node_stands_after_its_reader) {
  wick_graph *graph = *state;
  wick_graph_move(graph, graph->first);
  assert_broken(graph, "is read before it is made");
}

TEST(an_argument_changes_behind_the_counts) {
  wick_graph *graph = *state;
  graph->last->step.args.at[0] = graph->inputs.at[0];
  assert_broken(graph, "has 2 uses, but counts 1");
}

TEST(an_output_has_another_producer) {
  wick_graph *graph = *state;
  wick_node_out(graph, graph->last, 0)->producer = graph->first;
  assert_broken(graph, "is made by more than one node");
}

TEST(a_shape_is_stale) {
  wick_graph *graph = *state;
  wick_node_out(graph, graph->first, 0)->operand.tensor->sizes[0] = 3;
  assert_broken(graph, "gives float32 [4], but its output is float32 [3]");
}

TEST(an_op_gets_other_arguments_than_it_takes) {
  wick_graph *graph = *state;
  graph->last->step.op = &wick_op_mul;
  assert_broken(graph, "argument");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(a_node_stands_after_its_reader, build),
      cmocka_unit_test_setup(an_argument_changes_behind_the_counts, build),
      cmocka_unit_test_setup(an_output_has_another_producer, build),
      cmocka_unit_test_setup(a_shape_is_stale, build),
      cmocka_unit_test_setup(an_op_gets_other_arguments_than_it_takes, build)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
