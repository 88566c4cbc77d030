#include "commands/placement.h"

#include <stdlib.h>

#include "allocate.h"
#include "report/messages.h"

static void keep_step(void *context, const wick_step_info *step) {
  placed_method *self = context;
  self->steps = grow_list(self->steps, self->step_count, sizeof *step);
  wick_step_info *kept = &self->steps[self->step_count++];
  *kept = *step;
  kept->input = kept->output = (wick_value){.kind = WICK_KIND_NONE};
}

static int compare_steps(const void *left, const void *right) {
  size_t a = ((const wick_step_info *)left)->index, b = ((const wick_step_info *)right)->index;
  return (a > b) - (a < b);
}

// A step in a loop is kept once.
static void put_in_order(placed_method *self) {
  size_t kept = 0;
  if (self->steps) qsort(self->steps, self->step_count, sizeof *self->steps, compare_steps);
  for (size_t i = 0; self->steps && i < self->step_count; i++) {
    if (kept == 0 || self->steps[kept - 1].index != self->steps[i].index)
      self->steps[kept++] = self->steps[i];
  }
  self->step_count = kept;
}

bool placement_find(const arguments *given, placement *self) {
  if (!runner_load(given, &self->model)) return false;
  wick_session *session = self->model.session;
  const wick_method *method = NULL;
  for (size_t i = 0; (method = wick_model_method(self->model.model, i)); i++) {
    if (method->input_count == 0) continue;
    if (!runner_may_make_up_inputs(given, method)) return false;
    self->methods = grow_list(self->methods, self->method_count, sizeof *self->methods);
    placed_method *placed = &self->methods[self->method_count++];
    *placed = (placed_method){.name = method->name};
    inputs made = inputs_make_up(method, true);
    wick_session_profile(session, keep_step, placed);
    wick_session_run(session, method->name, made.values, made.count, NULL, 0, &placed->failure);
    wick_session_profile(session, NULL, NULL);
    inputs_free(&made);
    put_in_order(placed);
  }
  return true;
}

void placement_free(placement *self) {
  for (size_t i = 0; i < self->method_count; i++) free(self->methods[i].steps);
  free(self->methods);
  runner_close(&self->model);
}

void placement_print(const placement *self, const char *device) {
  for (const placed_method *m = self->methods; m < self->methods + self->method_count; m++) {
    size_t on_gpu = 0;
    for (size_t i = 0; i < m->step_count; i++) on_gpu += m->steps[i].is_on_gpu != 0;
    print_line("%s runs %zu of its %zu step%s on %s", m->name, on_gpu, m->step_count,
               plural(m->step_count), device);
    for (size_t i = 0; i < m->step_count; i++)
      print_line("  %4zu  %s  %s", i, m->steps[i].is_on_gpu ? "GPU" : "CPU", m->steps[i].op);
    if (m->failure.status != WICK_OK)
      print_line("  and then fails on made-up inputs: %s", m->failure.message);
  }
}

#ifdef WICK_HAS_JSON
json_t *placement_as_json(const placement *self) {
  json_t *methods = json_array();
  for (const placed_method *m = self->methods; m < self->methods + self->method_count; m++) {
    json_t *steps = json_array();
    for (const wick_step_info *step = m->steps; step < m->steps + m->step_count; step++) {
      json_array_append_new(
          steps, json_pack("{so si ss}", "kernel", sanitized_json_string(step->op), "instruction",
                           (int)step->instruction, "device", step->is_on_gpu ? "gpu" : "cpu"));
    }
    json_array_append_new(
        methods,
        json_pack("{so so so}", "name", sanitized_json_string(m->name), "steps", steps, "failure",
                  text_as_json(m->failure.status == WICK_OK ? NULL : m->failure.message)));
  }
  return methods;
}
#endif
