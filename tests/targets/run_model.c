// run_model MODEL INPUTS OUTPUTS THREADS FLAGS: runs a model on another target. Each file holds all
// the tensors' elements, one tensor after the other.
#include <stdio.h>

#include "base/cpu.h"
#include "support/fixture.h"

static size_t byte_count(const wick_value *tensor) {
  return count_elements(tensor) * wick_dtype_size(tensor->dtype);
}

static wick_status run(runner self, const char *from, const char *to) {
  const wick_method *method = wick_model_method(self.model, 0);
  wick_value inputs[16];
  size_t size = 0, at = 0;
  uint8_t *bytes = read_file(from, &size);
  REQUIRE(method->input_count <= WICK_COUNT(inputs));
  for (size_t i = 0; i < method->input_count; i++) {
    inputs[i] = method->inputs[i];
    inputs[i].data = bytes + at;
    at += byte_count(&inputs[i]);
  }
  REQUIRE(at == size);
  wick_status status =
      wick_session_run(self.session, NULL, inputs, method->input_count, NULL, 0, &error);
  free(bytes);
  FILE *file = fopen(to, "wb");
  REQUIRE(file);
  const wick_value *output = NULL;
  for (size_t i = 0; (output = wick_session_output(self.session, i)); i++)
    fwrite(output->data, 1, byte_count(output), file);
  REQUIRE(fclose(file) == 0);
  return status;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 6);
  wick_options options = {.size = sizeof options,
                          .threads = strtoul(argv[4], NULL, 10),
                          .flags = strtoul(argv[5], NULL, 10)};
  wick_isa isa = WICK_ISA_SCALAR;
  wick_dot dot = WICK_DOT_SCALAR;
  runner self = {0};
  bool has_run =
      wick_isa_choose(NULL, &isa, &dot, &error) == WICK_OK &&
      wick_model_load(&(wick_source){.path = argv[1]}, &options, &self.model, &error) == WICK_OK &&
      wick_session_open(self.model, &options, &self.session, &error) == WICK_OK &&
      run(self, argv[2], argv[3]) == WICK_OK;
  runner_close(self);
  if (has_run) printf("isa %s, dot %d\n", wick_isa_name(isa), (int)dot);
  if (!has_run) puts(error.message);
  return !has_run;
}
