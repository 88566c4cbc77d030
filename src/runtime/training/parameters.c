// A training method gives its results, its gradients and its weights. The exporter adds constant
// methods that say where the last two begin, and name the weights.
#include "runtime/training/parameters.h"

#include <string.h>

#include "ops/ops.h"
#include "runtime/parsed_model.h"
#include "wick/train.h"

const wick_tensor *wick_state_of(const wick_session_method *method, const wick_flow *flow,
                                 int32_t value) {
  int32_t base = flow->values[value].base;
  bool is_state = base >= 0 && flow->values[base].is_state && flow->values[base].variable >= 0;
  return is_state ? &method->variables[flow->values[base].variable].tensor : NULL;
}

void *wick_state_output(const wick_session_method *method, const wick_flow *flow, size_t output) {
  int32_t value = flow->method->outputs.at[output];
  const wick_tensor *whole = wick_state_of(method, flow, value);
  const wick_pte_tensor *declared = wick_flow_tensor(flow, value);
  if (!whole || !declared) return NULL;
  const wick_tensor *view = &declared->tensor;
  bool is_reshape = view->dtype == whole->dtype && wick_numel(view) == wick_numel(whole) &&
                    (wick_same_shape(view, whole)
                         ? wick_same_layout(view, whole)
                         : wick_tensor_is_contiguous(view) && wick_tensor_is_contiguous(whole));
  return is_reshape ? whole->data : NULL;
}

// NULL unless it gives at least one value, and all are of that kind.
static const wick_method *find_helper(const wick_model *model, const char *prefix,
                                      const char *method, wick_kind kind) {
  size_t length = strlen(prefix);
  const wick_method *info = NULL;
  for (size_t i = 0; (info = wick_model_method(model, i)); i++) {
    if (strncmp(info->name, prefix, length) == 0 &&
        strcmp(info->name + length, method ? method : "forward") == 0)
      break;
  }
  for (size_t i = 0; info && i < info->output_count; i++) {
    if (info->outputs[i].kind != kind) return NULL;
  }
  return info && info->output_count ? info : NULL;
}

// The names of the parameters, or NULL.
static const wick_method *find_names(const wick_model *model, const char *method,
                                     size_t *first_gradient) {
  const wick_method *whole = NULL, *info = NULL;
  for (size_t i = 0; !whole && (info = wick_model_method(model, i)); i++) {
    if (strcmp(info->name, method ? method : "forward") == 0) whole = info;
  }
  const wick_method *names = find_helper(model, "__et_training_fqn_", method, WICK_KIND_STRING);
  const wick_method *first =
      find_helper(model, "__et_training_gradients_index_", method, WICK_KIND_INT);
  if (!whole || !names || !first || names->output_count > whole->output_count ||
      (uint64_t)first->outputs[0].integer > whole->output_count - names->output_count)
    return NULL;
  *first_gradient = (size_t)first->outputs[0].integer;
  return names;
}

size_t wick_model_parameter_count(const wick_model *model, const char *method,
                                  size_t *result_count) {
  size_t first_gradient = 0;
  const wick_method *names = find_names(model, method, &first_gradient);
  if (result_count) *result_count = first_gradient;
  return names ? names->output_count : 0;
}

static void mark(const wick_flow *flow, wick_pte_indices values, bool *is_used) {
  for (size_t i = 0; i < values.count; i++) {
    int32_t index = values.at[i];
    if (index < 0) continue;
    const wick_pte_value *value = &flow->method->values[index];
    if (wick_pte_has_items(value)) mark(flow, value->items, is_used);  // which are no lists
    if (flow->values[index].base >= 0) is_used[flow->values[index].base] = true;
  }
}

// XNNPACK's partitioner builds a convolution's weights into its blob, and leaves the method
// nothing, or a copy that only the backward pass reads.
static wick_status find_weights(const wick_session_method *self, const wick_flow *flow,
                                size_t first_weight, wick_named_tensor *parameters, size_t count,
                                wick_arena *arena, wick_error *error) {
  const wick_pte_method *method = flow->method;
  bool *is_used = WICK_NEW(arena, bool, method->value_count);
  if (!is_used) return wick_memory_failure(arena->memory, error);
  for (size_t i = 0; i < method->instruction_count; i++) {
    const wick_pte_instruction *call = &method->instructions[i];
    bool is_backward = call->opcode == WICK_PTE_KERNEL &&
                       wick_op_builtin(flow->ops[call->target].op) == &wick_op_convolution_backward;
    if (!is_backward) mark(flow, call->args, is_used);
  }
  size_t live = 0;
  for (size_t i = first_weight; i < self->method->info.output_count && live < count; i++) {
    int32_t value = method->outputs.at[i];
    const wick_pte_tensor *declared = wick_flow_tensor(flow, value);
    void *data = wick_state_output(self, flow, i);
    if (data ? method->delegate_count && !is_used[flow->values[value].base]
             : !declared || wick_numel(&declared->tensor))
      continue;
    parameters[live].value = self->method->info.outputs[i];
    parameters[live++].value.data = data;
  }
  WICK_CHECK(error, live == count, WICK_UNSUPPORTED,
             "%.100s cannot learn, since %zu of its %zu weights are built into a back end's blob; "
             "export it with no partitioner",
             method->name, count - live, count);
  return WICK_OK;
}

wick_status wick_session_parameters(wick_session *session, const char *method,
                                    wick_named_tensor *parameters, size_t count,
                                    wick_error *error) {
  wick_session_method *self = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  WICK_TRY(wick_require_cpu(session->model->gpu, error));
  const wick_model *model = session->model;
  size_t first_gradient = 0;
  method = self->method->info.name;
  const wick_method *names = find_names(model, method, &first_gradient);
  WICK_CHECK(error, names, WICK_BAD_ARGUMENT,
             "%.100s has no backward graph; export it with _export_forward_backward", method);
  WICK_CHECK(error, parameters && count == names->output_count, WICK_BAD_ARGUMENT,
             "%.100s needs room for exactly %zu parameters", method, names->output_count);
  for (size_t i = 0; i < count; i++) parameters[i].name = names->outputs[i].string;
  const wick_method *first =
      find_helper(model, "__et_training_parameters_index_", method, WICK_KIND_INT);
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_parsed_method file;
  wick_status status =
      wick_parse_method(model, (size_t)(self - session->methods), &arena, &file, error);
  if (status == WICK_OK)
    status = find_weights(self, &file.flow, first ? (size_t)first->outputs[0].integer : SIZE_MAX,
                          parameters, count, &arena, error);
  wick_arena_free(&arena);
  return status;
}
