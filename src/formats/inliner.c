#include "formats/inliner.h"

#include <string.h>

enum { NAMES_SEARCHED = 256 };  // later operators may be listed twice, but cost no quadratic time

#define APPEND(self, items, count, item)                                          \
  do {                                                                            \
    (items) = wick_arena_grow((self)->base.arena, items, count, sizeof *(items)); \
    if (!(items) || (count) >= INT32_MAX)                                         \
      return wick_memory_failure((self)->base.arena->memory, (self)->base.error); \
    (items)[(count)++] = (item);                                                  \
  } while (0)

wick_status wick_inline_value(wick_inliner *self, wick_pte_value value, int32_t *index) {
  *index = (int32_t)self->method->value_count;
  APPEND(self, self->method->values, self->method->value_count, value);
  return WICK_OK;
}

static wick_status add_instruction(wick_inliner *self, wick_pte_instruction instruction) {
  APPEND(self, self->method->instructions, self->method->instruction_count, instruction);
  return WICK_OK;
}

static wick_status list_operator(wick_inliner *self, const char *name) {
  const char **grown = (const char **)wick_arena_grow(
      self->base.arena, (void *)self->method->operators, self->method->operator_count, sizeof name);
  if (!grown) return wick_memory_failure(self->base.arena->memory, self->base.error);
  self->method->operators = grown;
  grown[self->method->operator_count++] = name;
  return WICK_OK;
}

static wick_status find_operator(wick_inliner *self, const char *name, size_t *index) {
  const wick_pte_method *method = self->method;
  for (*index = 0; *index < method->operator_count && *index < NAMES_SEARCHED; ++*index) {
    if (strcmp(method->operators[*index], name) == 0) return WICK_OK;
  }
  size_t size = strlen(name) + 1;
  char *copy = NULL;
  WICK_READER_NEW(&self->base, copy, char, size);
  *index = method->operator_count;
  return list_operator(self, memcpy(copy, name, size));
}

wick_status wick_inline_tensor(wick_inliner *self, wick_pte_tensor tensor, int32_t *index) {
  wick_pte_tensor *out = NULL;
  WICK_EXPECT(&self->base, wick_tensor_fits(&tensor.tensor), "a tensor has the impossible shape %s",
              wick_shape(&tensor.tensor).text);
  WICK_READER_NEW(&self->base, out, wick_pte_tensor, 1);
  *out = tensor;
  for (int d = 0; d < out->tensor.rank; d++) out->order[d] = d;
  wick_tensor_lay_out(&out->tensor, NULL);
  return wick_inline_value(self, (wick_pte_value){WICK_PTE_TENSOR, .tensor = out}, index);
}

static wick_status add_with_args(wick_inliner *self, wick_pte_instruction instruction,
                                 const int32_t *args, size_t count) {
  WICK_READER_NEW(&self->base, instruction.args.at, int32_t, count);
  for (; instruction.args.count < count; args++)
    instruction.args.at[instruction.args.count++] = *args;
  return add_instruction(self, instruction);
}

wick_status wick_inline_call(wick_inliner *self, const char *name, const int32_t *args,
                             size_t count) {
  wick_pte_instruction call = {.opcode = WICK_PTE_KERNEL};
  WICK_TRY(find_operator(self, name, &call.target));
  return add_with_args(self, call, args, count);
}

wick_status wick_inline_move(wick_inliner *self, int32_t from, int32_t to) {
  return add_with_args(self, (wick_pte_instruction){.opcode = WICK_PTE_MOVE}, (int32_t[]){from, to},
                       2);
}

static wick_status replace_call(wick_inliner *self, wick_blob_inliner *inline_blob,
                                wick_pte_delegate *delegate, wick_pte_indices args,
                                uint64_t *items_left) {
  self->obstacle = NULL;
  WICK_TRY(inline_blob(self, delegate, args));
  if (self->obstacle) delegate->obstacle = self->obstacle;
  WICK_TRY(wick_reader_status(&self->base));
  return wick_reader_spend(&self->base, items_left, wick_flat_items_opened(&self->base.flat));
}

// `places` gets the new index of each of the file's instructions, and of their end.
static wick_status rewrite(wick_inliner *self, const wick_pte_method *original,
                           wick_blob_inliner *inline_blob, uint64_t *items_left, size_t *places) {
  int32_t index = 0;
  for (size_t i = 0; i < original->value_count; i++)
    WICK_TRY(wick_inline_value(self, original->values[i], &index));
  for (size_t i = 0; i < original->operator_count; i++)
    WICK_TRY(list_operator(self, original->operators[i]));
  for (size_t i = 0; i < original->instruction_count; i++) {
    wick_pte_instruction instruction = original->instructions[i];
    wick_pte_delegate *delegate =
        instruction.opcode == WICK_PTE_DELEGATE ? &original->delegates[instruction.target] : NULL;
    WICK_TRY(delegate && delegate->is_inlined
                 ? replace_call(self, inline_blob, delegate, instruction.args, items_left)
                 : add_instruction(self, instruction));
    places[i + 1] = self->method->instruction_count;
  }
  return WICK_OK;
}

wick_status wick_inline_blobs(wick_pte_method *method, wick_blob_inliner *inline_blob,
                              uint64_t *items_left, wick_arena *arena, wick_error *error) {
  bool has_blobs = false;
  for (size_t i = 0; i < method->delegate_count; i++) has_blobs |= method->delegates[i].is_inlined;
  if (!has_blobs) return WICK_OK;
  wick_inliner self = {.base = {.arena = arena, .error = error}, .method = method};
  wick_pte_method original = *method;
  size_t *places = NULL;
  WICK_READER_NEW(&self.base, places, size_t, original.instruction_count + 1);
  method->value_count = method->operator_count = method->instruction_count = 0;
  WICK_TRY(rewrite(&self, &original, inline_blob, items_left, places));
  for (size_t i = 0; i < method->instruction_count; i++) {
    wick_pte_instruction *jump = &method->instructions[i];
    if (jump->opcode == WICK_PTE_JUMP_FALSE) jump->target = places[jump->target];
  }
  return WICK_OK;
}
