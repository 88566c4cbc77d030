#include "host/attributes.h"

#include "host/parsed_model.h"
#include "ops/ops.h"

static void mark(const wick_flow *flow, wick_pte_indices values, bool *is_used) {
  for (size_t i = 0; i < values.count; i++) {
    int32_t index = values.at[i];
    if (index < 0) continue;
    const wick_pte_value *value = &flow->method->values[index];
    if (wick_pte_has_items(value)) mark(flow, value->items, is_used);  // which are no lists
    if (flow->values[index].base >= 0) is_used[flow->values[index].base] = true;
  }
}

static wick_status check_weights(const wick_flow *flow, size_t first_weight, size_t weight_count,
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
  for (size_t i = first_weight; i < method->outputs.count; i++) {
    int32_t base = flow->values[method->outputs.at[i]].base;
    live += flow->values[base].is_state && is_used[base];
  }
  WICK_CHECK(error, method->delegate_count == 0 || live >= weight_count, WICK_UNSUPPORTED,
             "%.100s cannot learn, since %zu of its %zu weights are built into a back end's blob; "
             "export it with no partitioner",
             method->name, weight_count - live, weight_count);
  return WICK_OK;
}

wick_status wick_host_check_training(const wick_model *model, size_t method, size_t first_weight,
                                     size_t weight_count, wick_error *error) {
  wick_arena *arena = NULL;
  wick_parsed_method file;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_status status = wick_parse_method(model, method, arena, &file, error);
  if (status == WICK_OK)
    status = check_weights(&file.flow, first_weight, weight_count, arena, error);
  wick_arena_free(arena);
  return status;
}
