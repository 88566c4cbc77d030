#include "runtime/variables.h"

#include "ops/core/copy.h"
#include "runtime/shapes.h"

bool wick_held_init(wick_held *held, const wick_variable *variable, char *state, bool reserves,
                    wick_arena *arena) {
  const wick_tensor *bound = wick_operand_tensor(&variable->first);
  *held = (wick_held){.memory = wick_empty_region(arena->memory)};
  if (!bound || !(variable->is_state || reserves)) return true;
  void *data = variable->is_state && state ? state + variable->state_offset : NULL;
  if (!variable->is_state && !wick_arena_reserve(arena, wick_tensor_bytes(bound), &data))
    return false;
  held->tensor = *bound;
  held->tensor.data = held->memory.data = data;
  held->memory.bytes = wick_tensor_bytes(bound);
  return true;
}

void wick_held_restart(wick_held *held, const wick_variable *variable) {
  held->value = variable->first;
  if (variable->is_state) {
    held->value.tensor = &held->tensor;
  } else if (variable->first.kind == WICK_TENSOR && wick_numel(variable->first.tensor) > 0) {
    held->value.kind = WICK_NONE;
  }
}

// Memory follows the shapes in use. Rows that are to be kept double it, so that a loop is linear.
static wick_status resize(wick_held *held, const wick_variable *variable, const wick_tensor *like,
                          int64_t kept_bytes, wick_error *error) {
  const wick_tensor *bound = variable->first.tensor;
  if (!wick_lies_within(like, bound, variable->port.is_dynamic))
    return wick_refuse_shape(like, bound, variable->port.is_dynamic, error);
  int64_t bytes = wick_tensor_bytes(like);
  if (bytes > held->memory.bytes)
    bytes = wick_clamp(2 * kept_bytes, bytes, wick_tensor_bytes(bound));
  WICK_TRY(wick_region_grow(&held->memory, bytes, kept_bytes, error));
  held->tensor = *like;
  held->tensor.data = held->memory.data;
  wick_tensor_lay_out(&held->tensor, variable->port.order);
  held->value = (wick_operand){.kind = WICK_TENSOR, .tensor = &held->tensor};
  return WICK_OK;
}

wick_status wick_held_store(wick_held *held, const wick_variable *variable,
                            const wick_operand *value, const wick_cpu_context *cpu,
                            wick_error *error) {
  held->value = *value;
  if (value->kind != WICK_TENSOR) return WICK_OK;
  WICK_TRY(resize(held, variable, value->tensor, 0, error));
  if (held->tensor.data != value->tensor->data) wick_copy(cpu, &held->tensor, value->tensor);
  return WICK_OK;
}

// Its memory is taken either way, so that a change of layout alone allocates nothing.
wick_status wick_held_borrow(wick_held *held, const wick_variable *variable,
                             const wick_tensor *input, const wick_cpu_context *cpu,
                             wick_error *error) {
  WICK_TRY(resize(held, variable, input, 0, error));
  if (wick_same_layout(&held->tensor, input)) {
    held->tensor.data = input->data;
  } else {
    wick_copy(cpu, &held->tensor, input);
  }
  return WICK_OK;
}

wick_status wick_held_append(wick_held *held, const wick_variable *variable, const wick_tensor *row,
                             int64_t index, const wick_cpu_context *cpu, wick_error *error) {
  bool is_own = held->value.tensor == &held->tensor && held->tensor.data == held->memory.data;
  int64_t rows = held->value.kind == WICK_TENSOR && is_own ? held->tensor.sizes[0] : 0;
  WICK_CHECK(error, index >= 0 && index <= rows, WICK_BAD_ARGUMENT,
             "row %" PRId64 " cannot follow %" PRId64 " rows", index, rows);
  wick_tensor whole = *row;
  wick_tensor_insert_dim(&whole, 0, rows, 0);
  WICK_CHECK(error, index == 0 || wick_same_shape(&whole, &held->tensor), WICK_BAD_ARGUMENT,
             "a row of shape %s cannot join %s", wick_shape(row).text,
             wick_shape(&held->tensor).text);
  whole.sizes[0] = index + 1;
  WICK_TRY(resize(held, variable, &whole, index * wick_tensor_bytes(row), error));
  wick_tensor last = wick_narrow(&held->tensor, 0, index, 1);
  wick_copy(cpu, &last, row);
  return WICK_OK;
}
