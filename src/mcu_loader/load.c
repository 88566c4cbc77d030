// Loads a method into the caller's buffer: its operands, its planned memory and its steps.
#include <string.h>

#include "import/import.h"
#include "mcu_loader/loader.h"
#include "ops/core/value.h"
#include "runtime/options.h"

enum { MOST_MEMORIES = 8, FILE_ALIGNMENT = 16 };

static wick_status out_of_memory(const wick_device_loader *self) {
  return wick_memory_failure(self->arena->memory, self->error);
}

static wick_pte_tensor *tensor_at(const wick_device_loader *self, size_t index) {
  const wick_pte_value *value = &self->method->values[index];
  return value->kind == WICK_PTE_TENSOR ? value->tensor : NULL;
}

// The items of a list that are no values of the file become operands too.
static bool make_list(wick_device_loader *self, const wick_pte_value *value, wick_operand *list) {
  static const wick_operand none = {.kind = WICK_NONE};
  size_t count = wick_pte_list_length(value);
  wick_operand *items =
      WICK_NEW(self->arena, wick_operand, wick_pte_has_literals(value) ? count : 0);
  wick_id *ids =
      wick_pte_has_literals(value) ? WICK_NEW(self->arena, wick_id, count) : value->items.at;
  if (!items || !ids) return false;
  *list = (wick_operand){.kind = WICK_LIST, .items = {ids, (int32_t)count}};
  for (size_t i = 0; i < count; i++) {
    if (wick_pte_has_literals(value)) {
      items[i] = wick_import_scalar(&value->literals.at[i]);
      ids[i] = wick_device_add_operand(self, &items[i]);
    } else if (ids[i] < 0) {
      ids[i] = wick_device_add_operand(self, (wick_operand *)&none);
    }
  }
  return true;
}

static bool make_operands(wick_device_loader *self) {
  const wick_pte_method *method = self->method;
  size_t most = method->value_count;  // each slot of a call may get a stand-in
  for (size_t i = 0; i < method->instruction_count; i++)
    most += method->instructions[i].args.count + 1;
  for (size_t i = 0; i < method->value_count; i++) {
    const wick_pte_value *value = &method->values[i];
    if (wick_pte_has_literals(value)) most += value->literals.count;
    if (value->kind == WICK_PTE_OPTIONAL_TENSOR_LIST) most += value->items.count;
  }
  wick_operand *operands = WICK_NEW(self->arena, wick_operand, method->value_count);
  self->model->operands = WICK_NEW(self->arena, wick_operand *, most);
  self->operand_count = (int32_t)method->value_count;
  if (!operands || !self->model->operands) return false;
  for (size_t i = 0; i < method->value_count; i++) {
    const wick_pte_value *value = &method->values[i];
    wick_operand *operand = self->model->operands[i] = &operands[i];
    *operand = wick_import_scalar(value);
    if (value->kind == WICK_PTE_TENSOR)
      *operand = (wick_operand){.kind = WICK_TENSOR, .tensor = &value->tensor->tensor};
    if (value->kind >= WICK_PTE_INT_LIST && !make_list(self, value, operand)) return false;
  }
  return true;
}

// The file's memories follow each other, and after them come the variables that it has not planned.
// Any first values move to `initial`.
static wick_status place_variables(const wick_device_loader *self, const void **initial,
                                   int64_t *total) {
  int64_t starts[MOST_MEMORIES + 1] = {0};
  for (size_t i = 0; i < self->method->value_count; i++) {
    const wick_pte_tensor *t = tensor_at(self, i);
    if (!t) continue;
    WICK_CHECK(self->error, !t->external_name && t->memory_id < MOST_MEMORIES, WICK_UNSUPPORTED,
               "a device takes neither external weights nor more than 7 memories");
    size_t size = wick_dtypes[wick_dtypes[t->tensor.dtype].component].size;
    WICK_CHECK(self->error,
               ((t->is_planned ? (size_t)t->offset : (uintptr_t)t->tensor.data) & (size - 1)) == 0,
               WICK_UNSUPPORTED, "a tensor is not aligned in the file");
    int64_t *end = &starts[t->memory_id + 1];
    if (t->is_planned)
      *end = wick_max(*end, wick_device_align((int64_t)t->offset + wick_tensor_bytes(&t->tensor)));
  }
  for (int i = 0; i < MOST_MEMORIES; i++) starts[i + 1] = wick_size_add(starts[i + 1], starts[i]);
  *total = starts[MOST_MEMORIES];
  for (size_t i = 0; i < self->method->value_count; i++) {
    wick_pte_tensor *t = tensor_at(self, i);
    if (!t || (t->tensor.data && !t->is_planned)) continue;
    t->offset += (uint64_t)(t->is_planned ? starts[t->memory_id] : *total);
    if (!t->is_planned)
      *total = wick_size_add(*total, wick_device_align(wick_tensor_bytes(&t->tensor)));
    t->is_planned = true;
    initial[i] = t->tensor.data;
    t->tensor.data = NULL;
  }
  return WICK_OK;
}

// `memory` holds the variables, the packed weights and the scratch.
static void bind(const wick_device_loader *self, const void *const *initial, char *memory,
                 size_t variable_bytes) {
  wick_device_model *model = self->model;
  char *packed = (char *)memset(memory, 0, variable_bytes) + variable_bytes;
  model->scratch = packed + self->packed_bytes;
  for (size_t i = 0; i < self->method->value_count; i++) {
    wick_pte_tensor *t = tensor_at(self, i);
    if (t && t->is_planned) t->tensor.data = memory + t->offset;
    if (t && initial[i]) memcpy(t->tensor.data, initial[i], (size_t)wick_tensor_bytes(&t->tensor));
  }
  for (wick_device_step *step = model->steps; step < model->steps + model->step_count; step++) {
    for (wick_device_move *move = step->moves; move; move = move->next)
      move->own.data = (move->base ? (char *)move->base->data : model->scratch) + move->offset;
    if (!step->runs || !step->step.op->pack) continue;
    step->step.op->pack(&(wick_call){&step->step, model->operands, &model->cpu, NULL, NULL},
                        packed + step->packed_offset);
    step->step.packed = packed + step->packed_offset;
  }
  for (size_t i = 0; i < model->input_count + model->output_count; i++) {
    int32_t id = i < model->input_count ? self->method->inputs.at[i]
                                        : self->method->outputs.at[i - model->input_count];
    model->ports[i] = wick_value_of(model->operands[id]);
  }
}

// A number is built into the calls that were checked with it, and a constant may lie in flash.
static wick_status check_inputs(const wick_device_loader *self) {
  for (size_t i = 0; i < self->method->inputs.count; i++) {
    const wick_pte_tensor *t = tensor_at(self, (size_t)self->method->inputs.at[i]);
    WICK_CHECK(self->error, t && t->is_planned && !t->is_dynamic, WICK_UNSUPPORTED,
               "input %d is no tensor of a fixed shape, as a device needs", (int)i);
  }
  return WICK_OK;
}

static wick_status load_method(wick_device_loader *self, size_t *needed) {
  const wick_pte_method *method = self->method;
  wick_device_model *model = self->model;
  *model = (wick_device_model){
      .cpu.threads.hook.workers = 1,
      .steps = WICK_NEW(self->arena, wick_device_step, method->instruction_count),
      .step_count = method->instruction_count,
      .ports = WICK_NEW(self->arena, wick_value, method->inputs.count + method->outputs.count),
      .input_count = method->inputs.count,
      .output_count = method->outputs.count};
  const void **initial = WICK_NEW(self->arena, const void *, method->value_count);
  if (!model->steps || !model->ports || !initial || !make_operands(self))
    return out_of_memory(self);
  int64_t variable_bytes = 0;
  WICK_TRY(place_variables(self, initial, &variable_bytes));
  WICK_TRY(check_inputs(self));
  for (size_t i = 0; i < model->step_count; i++) WICK_TRY(wick_device_prepare(self, i));

  int64_t bytes = wick_size_add(variable_bytes, self->packed_bytes + self->scratch_bytes);
  wick_memory *memory = self->arena->memory;
  void *block = NULL;
  memory->measuring = true;
  *needed = wick_arena_reserve(self->arena, bytes, &block) ? wick_memory_needed(memory) : SIZE_MAX;
  memory->measuring = false;
  WICK_CHECK(self->error, wick_arena_reserve(self->arena, bytes, &block), WICK_OUT_OF_MEMORY,
             "the buffer has %zu bytes, but the model needs %zu", memory->buffer_size, *needed);
  bind(self, initial, block, (size_t)variable_bytes);
  return WICK_OK;
}

wick_status wick_device_load(const wick_device_options *options, wick_device_model **model,
                             size_t *needed, wick_error *error) {
  WICK_CHECK(error, options && model && needed, WICK_BAD_ARGUMENT, "an argument is NULL");
  *model = NULL;
  WICK_TRY(wick_check_size(options, options->size, sizeof *options, "wick_device_options", error));
  WICK_CHECK(error, options->pte && options->operators && options->buffer, WICK_BAD_ARGUMENT,
             "the file, the operators or the buffer is NULL");
  WICK_CHECK(error, (uintptr_t)options->pte % FILE_ALIGNMENT == 0, WICK_BAD_ARGUMENT,
             "the file must be aligned to 16 bytes");
  *needed = options->buffer_size < SIZE_MAX / 2 ? 2 * options->buffer_size : SIZE_MAX;
  wick_device_loader self = {.operators = options->operators, .error = error};
  wick_options memory = {.buffer = options->buffer, .buffer_size = options->buffer_size};
  wick_pte pte;
  WICK_TRY(wick_arena_open(&memory, &self.arena, error));
  self.model = WICK_NEW(self.arena, wick_device_model, 1);  // the first block has room for it
  WICK_TRY(
      wick_pte_read((wick_bytes){options->pte, options->pte_size}, NULL, self.arena, &pte, error));
  const char *name = options->method ? options->method : "forward";
  for (size_t i = pte.method_count; i-- > 0;) {
    if (strcmp(pte.methods[i].name, name) == 0) self.method = &pte.methods[i];
  }
  WICK_CHECK(error, self.method, WICK_BAD_ARGUMENT, "the model has no method \"%.100s\"", name);
  WICK_TRY(load_method(&self, needed));
  *model = self.model;
  return WICK_OK;
}
