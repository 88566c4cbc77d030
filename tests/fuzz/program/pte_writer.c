#include "program/pte_writer.h"

#include <stdlib.h>
#include <string.h>

#include "base/poison.h"
#include "devtools/flat_writer.h"
#include "formats/pte_fields.h"
#include "harness.h"

enum { LINK = 4, GAP_BYTES = 64, MEMORIES = 3 };

typedef struct pte_writer {
  wick_flat_writer flat;
  const wick_pte_method *method;
  size_t constant_count;
} pte_writer;

static size_t add_table(wick_flat_writer *flat, size_t parent, size_t field, size_t field_count) {
  return wick_flat_add_table(flat, wick_flat_add_field(flat, parent, field), field_count);
}

static size_t add_vector(wick_flat_writer *flat, size_t table, size_t field, size_t count,
                         size_t item_size) {
  return wick_flat_add_vector(flat, wick_flat_add_field(flat, table, field), count, item_size);
}

static void add_string(wick_flat_writer *flat, size_t table, size_t field, const char *text) {
  wick_flat_add_string(flat, wick_flat_add_field(flat, table, field), text);
}

static void add_indices(wick_flat_writer *flat, size_t table, size_t field,
                        wick_pte_indices indices, size_t width) {
  size_t at = add_vector(flat, table, field, indices.count, width);
  for (size_t i = 0; i < indices.count; i++)
    wick_flat_put(flat, at + i * width, (uint64_t)indices.at[i], width);
}

static void write_tensor(pte_writer *self, size_t table, const wick_pte_tensor *declared) {
  wick_flat_writer *flat = &self->flat;
  size_t rank = (size_t)declared->tensor.rank;
  size_t sizes = add_vector(flat, table, TENSOR_SIZES, rank, 4),
         order = add_vector(flat, table, TENSOR_DIM_ORDER, rank, 1);
  for (size_t d = 0; d < rank; d++) {
    wick_flat_put(flat, sizes + 4 * d, (uint64_t)declared->tensor.sizes[d], 4);
    wick_flat_put(flat, order + d, (uint64_t)declared->order[d], 1);
  }
  wick_flat_add_scalar(flat, table, TENSOR_DTYPE, (uint64_t)declared->tensor.dtype);
  wick_flat_add_scalar(flat, table, TENSOR_DYNAMISM, declared->is_dynamic);
  if (declared->tensor.data)
    wick_flat_add_scalar(flat, table, TENSOR_DATA_INDEX, ++self->constant_count);
  if (!declared->is_planned) return;
  size_t allocation = add_table(flat, table, TENSOR_ALLOCATION, ALLOCATION_OFFSET_HIGH + 1);
  wick_flat_add_scalar(flat, allocation, ALLOCATION_MEMORY_ID, declared->memory_id);
  wick_flat_add_scalar(flat, allocation, ALLOCATION_OFFSET_LOW, declared->offset & UINT32_MAX);
  wick_flat_add_scalar(flat, allocation, ALLOCATION_OFFSET_HIGH, declared->offset >> 32);
}

static size_t add_union(wick_flat_writer *flat, size_t link, uint64_t tag, size_t field_count) {
  size_t table = wick_flat_add_table(flat, link, UNION_TABLE + 1);
  wick_flat_add_scalar(flat, table, UNION_TAG, tag);
  return add_table(flat, table, UNION_TABLE, field_count);
}

static void write_value(pte_writer *self, size_t link, const wick_pte_value *value) {
  wick_flat_writer *flat = &self->flat;
  size_t table =
      add_union(flat, link, value->kind, value->kind == WICK_PTE_TENSOR ? TENSOR_EXTRA : 1);
  if (value->kind == WICK_PTE_TENSOR) {
    write_tensor(self, table, value->tensor);
  } else if (value->kind == WICK_PTE_STRING) {
    add_string(flat, table, ONLY_FIELD, value->string);
  } else if (wick_pte_has_literals(value)) {
    size_t width = value->kind == WICK_PTE_BOOL_LIST ? 1 : 8,
           at = add_vector(flat, table, ONLY_FIELD, value->literals.count, width);
    for (size_t i = 0; i < value->literals.count; i++)
      wick_flat_put(flat, at + i * width, (uint64_t)value->literals.at[i].integer, width);
  } else if (value->kind >= WICK_PTE_INT_LIST) {
    add_indices(flat, table, ONLY_FIELD, value->items, value->kind == WICK_PTE_INT_LIST ? 8 : 4);
  } else {
    wick_flat_add_scalar(flat, table, ONLY_FIELD, (uint64_t)value->integer);
  }
}

static void write_instruction(wick_flat_writer *flat, size_t link,
                              const wick_pte_instruction *instruction) {
  size_t table = add_union(flat, link, instruction->opcode, 2);
  if (instruction->opcode == WICK_PTE_KERNEL) {
    wick_flat_add_scalar(flat, table, CALL_TARGET, instruction->target);
    add_indices(flat, table, CALL_ARGS, instruction->args, 4);
    return;
  }
  for (size_t i = 0; i < instruction->args.count; i++)
    wick_flat_add_scalar(flat, table, i, (uint64_t)instruction->args.at[i]);
  if (instruction->opcode == WICK_PTE_JUMP_FALSE)
    wick_flat_add_scalar(flat, table, JUMP_DESTINATION, instruction->target);
}

// An operator's whole name may stand in the place of its stem.
static void write_plan(pte_writer *self, size_t plan) {
  wick_flat_writer *flat = &self->flat;
  const wick_pte_method *method = self->method;
  add_string(flat, plan, PLAN_NAME, method->name);
  add_indices(flat, plan, PLAN_INPUTS, method->inputs, 4);
  add_indices(flat, plan, PLAN_OUTPUTS, method->outputs, 4);
  size_t at = add_vector(flat, plan, PLAN_BUFFER_SIZES, MEMORIES, 8);
  for (size_t i = 1; i < MEMORIES; i++)
    wick_flat_put(flat, at + 8 * i, (uint64_t)method->planned_bytes, 8);
  at = add_vector(flat, plan, PLAN_VALUES, method->value_count, LINK);
  for (size_t i = 0; i < method->value_count; i++)
    write_value(self, at + LINK * i, &method->values[i]);
  at = add_vector(flat, plan, PLAN_OPERATORS, method->operator_count, LINK);
  for (size_t i = 0; i < method->operator_count; i++)
    add_string(flat, wick_flat_add_table(flat, at + LINK * i, 1), OPERATOR_NAME,
               method->operators[i]);
  size_t chain = wick_flat_add_table(flat, add_vector(flat, plan, PLAN_CHAINS, 1, LINK),
                                     CHAIN_INSTRUCTIONS + 1);
  at = add_vector(flat, chain, CHAIN_INSTRUCTIONS, method->instruction_count, LINK);
  for (size_t i = 0; i < method->instruction_count; i++)
    write_instruction(flat, at + LINK * i, &method->instructions[i]);
}

static void write_constants(pte_writer *self, size_t program, size_t *gaps) {
  wick_flat_writer *flat = &self->flat;
  size_t link = add_vector(flat, program, PROGRAM_CONSTANT_BUFFERS, self->constant_count + 1, LINK);
  wick_flat_add_table(flat, link, 1);
  for (const wick_pte_value *value = self->method->values;
       value && value < self->method->values + self->method->value_count; value++) {
    if (value->kind != WICK_PTE_TENSOR || !value->tensor->tensor.data) continue;
    size_t bytes = (size_t)wick_tensor_bytes(&value->tensor->tensor);
    size_t at = add_vector(flat, wick_flat_add_table(flat, link += LINK, 1), ONLY_FIELD, bytes, 1);
    FUZZ_REQUIRE(!flat->is_full, "the harness is out of memory");
    memcpy(flat->data + at, value->tensor->tensor.data, bytes);
    *gaps++ = wick_flat_append(flat, NULL, GAP_BYTES, 1);
  }
}

wick_source pte_write(const wick_pte_method *method) {
  pte_writer self = {.method = method};
  wick_flat_writer *flat = &self.flat;
  size_t program = wick_flat_add_table(flat, wick_flat_append(flat, "\0\0\0\0ET12", 8, 1),
                                       PROGRAM_CONSTANT_BUFFERS + 1);
  write_plan(&self, wick_flat_add_table(flat, add_vector(flat, program, PROGRAM_PLANS, 1, LINK),
                                        PLAN_BUFFER_SIZES + 1));
  size_t *gaps = calloc(self.constant_count + 1, sizeof *gaps);
  FUZZ_REQUIRE(gaps && !flat->is_full, "the harness is out of memory");
  write_constants(&self, program, gaps);
  for (size_t i = 0; i < self.constant_count; i++) WICK_POISON(flat->data + gaps[i], GAP_BYTES);
  free(gaps);
  return (wick_source){.bytes = flat->data, .byte_count = flat->size};
}
