// Turns exported files into seeds for the program fuzzer: list_programs FOLDER FILE...
//
// Each output of a method gives a listing of the instructions that it depends on. A method with
// jumps or state is listed whole.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "harness.h"
#include "import/check.h"
#include "import/delegates.h"
#include "import/executorch/flow.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "program/listing.h"

enum { MOST_WRITTEN_ELEMENTS = 12, LONGEST_LISTING = 6000, MOST_ELEMENTS = 30000 };

typedef struct lister {
  const wick_flow *flow;
  FILE *text;
  int32_t *places;  // for each value: one more than its place among the named ones, or 0
  bool *is_needed;
  int32_t named_count;
  bool is_too_large;
} lister;

static void write_real(FILE *text, double x) {
  fprintf(text, x == floor(x) && fabs(x) < 1e9 ? " %.1f" : " %.9g", x);
}

static void write_elements(FILE *text, const wick_tensor *stored) {
  wick_tensor t = *stored;
  int64_t count = wick_numel(&t), size = wick_item_size(&t);
  bool is_whole = wick_dtype_category(t.dtype) <= WICK_CATEGORY_INTEGER;
  if (!t.data || count == 0) {
    fputs(!is_whole                           ? " ~ -2.0 2.0"
          : size == 1 && t.dtype != WICK_BOOL ? " ~ 0 100"
                                              : " ~ 0 1",
          text);
    return;
  }
  t.data = fuzz_copy((wick_bytes){t.data, (size_t)(count * size)});  // a file's may be misaligned
  double numbers[MOST_WRITTEN_ELEMENTS] = {INFINITY, -INFINITY};
  bool is_range = count > MOST_WRITTEN_ELEMENTS;
  for (int64_t i = 0; i < count; i++) {
    double x = wick_load_real(&t, i);
    numbers[is_range ? 0 : i] = is_range ? fmin(numbers[0], x) : x;
    if (is_range) numbers[1] = fmax(numbers[1], x);
  }
  fputs(is_range ? " ~" : " =", text);
  for (int64_t i = 0; i < (is_range ? 2 : count); i++)
    fprintf(text, is_whole ? " %.0f" : " %#.6g", numbers[i]);
  free(t.data);
}

static void write_tensor(lister *self, int32_t index) {
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  const wick_flow_value *value = &self->flow->values[index];
  const char *role = value->is_input ? (declared->is_dynamic ? "dynamic" : "input")
                     : value->is_state || value->is_appended ? "shared"
                                                             : "constant";
  uint64_t order = listing_order_number(declared->tensor.rank, declared->order);
  fprintf(self->text, " { %s %s", role, wick_dtype_name(declared->tensor.dtype));
  if (order) fprintf(self->text, " ^%llu", (unsigned long long)order);
  for (int d = 0; d < declared->tensor.rank; d++)
    fprintf(self->text, " %lld", (long long)declared->tensor.sizes[d]);
  self->is_too_large |= wick_numel(&declared->tensor) > MOST_ELEMENTS;
  write_elements(self->text, &declared->tensor);
  fputs(" }", self->text);
}

static void write_value(lister *self, const wick_pte_value *value, int32_t index) {
  bool has_literals = wick_pte_has_literals(value);
  if (index >= 0 && self->places[index]) {
    fprintf(self->text, " %%%d", self->named_count - self->places[index]);
    return;
  }
  switch (value->kind) {
    case WICK_PTE_NULL: fputs(" None", self->text); return;
    case WICK_PTE_INT:
      fprintf(self->text, " %s%lld", index >= 0 && self->flow->values[index].is_input ? "?" : "",
              (long long)value->integer);
      return;
    case WICK_PTE_BOOL: fputs(value->integer ? " True" : " False", self->text); return;
    case WICK_PTE_DOUBLE: write_real(self->text, value->real); return;
    case WICK_PTE_STRING: fprintf(self->text, " '%s", value->string); return;
    case WICK_PTE_TENSOR: write_tensor(self, index); return;
    default: break;
  }
  fputs(" [", self->text);
  for (size_t i = 0; i < wick_pte_list_length(value); i++) {
    int32_t item = has_literals ? -1 : value->items.at[i];
    write_value(self,
                has_literals ? &value->literals.at[i]
                : item < 0   ? &(wick_pte_value){.kind = WICK_PTE_NULL}
                             : &self->flow->method->values[item],
                item);
  }
  fputs(" ]", self->text);
}

static void write_index(lister *self, int32_t index) {
  write_value(self, &self->flow->method->values[index], index);
}

static wick_pte_indices items_of(const lister *self, int32_t *slot) {
  const wick_pte_value *value = &self->flow->method->values[*slot];
  return wick_pte_has_items(value) ? value->items : (wick_pte_indices){slot, 1};
}

// Names the inputs and state in a slot, and the tensors that only lie where another was written.
static void introduce(lister *self, int32_t slot) {
  wick_pte_indices items = items_of(self, &slot);
  for (size_t i = 0; i < items.count; i++) {
    int32_t index = items.at[i];
    if (index < 0 || self->places[index] || self->flow->values[index].base < 0) continue;
    const wick_flow_value *value = &self->flow->values[index];
    if (value->base != index) {
      const wick_tensor *t = &wick_flow_tensor(self->flow, index)->tensor;
      introduce(self, value->base);
      fputs("aten::view_copy.out", self->text);
      write_index(self, value->base);
      fputs(" [", self->text);
      for (int d = 0; d < t->rank; d++) fprintf(self->text, " %lld", (long long)t->sizes[d]);
      fputs(" ]", self->text);
    } else if (value->variable >= 0) {
      fputs("let", self->text);
      write_index(self, index);
    } else {
      continue;
    }
    fputs("\n", self->text);
    self->places[index] = ++self->named_count;
  }
}

static size_t argument_count(const lister *self, const wick_pte_instruction *instruction) {
  return instruction->opcode == WICK_PTE_KERNEL ? self->flow->ops[instruction->target].arg_count
                                                : instruction->args.count;
}

static void write_outputs(lister *self, const wick_flow_op *op, int32_t *slots) {
  fputs(" ->", self->text);
  int32_t named_count = self->named_count + (op->result_count == 0);
  if (op->result_count == 0 && op->out_count) self->places[slots[0]] = named_count;
  for (size_t i = 0; i < op->result_count; i++) {
    wick_pte_indices items = items_of(self, &slots[i]);
    for (size_t j = 0; j < items.count; j++) {
      const wick_pte_tensor *declared = wick_flow_tensor(self->flow, items.at[j]);
      if (self->places[items.at[j]]) {
        write_index(self, items.at[j]);
      } else if (declared) {
        uint64_t order = listing_order_number(declared->tensor.rank, declared->order);
        if (order) fprintf(self->text, " ^%llu", (unsigned long long)order);
        fprintf(self->text, " %s", wick_dtype_name(declared->tensor.dtype));
      }
      self->places[items.at[j]] = ++named_count;
    }
  }
  self->named_count = named_count;
}

static void write_instruction(lister *self, const wick_pte_instruction *instruction) {
  static const char *const statements[] = {[WICK_PTE_MOVE] = "move", "jump", "free"};
  const wick_flow_op *op =
      instruction->opcode == WICK_PTE_KERNEL ? &self->flow->ops[instruction->target] : NULL;
  size_t count = argument_count(self, instruction);
  for (size_t i = 0; i < count; i++) introduce(self, instruction->args.at[i]);
  fputs(op ? op->name : statements[instruction->opcode], self->text);
  for (size_t i = 0; i < count; i++) write_index(self, instruction->args.at[i]);
  if (op) write_outputs(self, op, instruction->args.at + count);
  if (instruction->opcode == WICK_PTE_JUMP_FALSE) fprintf(self->text, " %zu", instruction->target);
  fputs("\n", self->text);
}

// Whether a slot has a value that is needed, after marking them all if `marks`.
static bool needs(lister *self, int32_t slot, bool marks) {
  wick_pte_indices items = items_of(self, &slot);
  bool found = false;
  for (size_t i = 0; i < items.count; i++) {
    int32_t base = items.at[i] < 0 ? -1 : self->flow->values[items.at[i]].base;
    if (base >= 0) found |= self->is_needed[base] |= marks;
  }
  return found;
}

// `output` is negative for the whole method.
static void write_listing(const wick_flow *flow, int32_t output, wick_arena *arena,
                          const char *folder) {
  const wick_pte_method *method = flow->method;
  char *text = NULL, path[4096];
  size_t size = 0;
  lister self = {flow,
                 open_memstream(&text, &size),
                 WICK_NEW(arena, int32_t, method->value_count),
                 WICK_NEW(arena, bool, method->value_count),
                 0,
                 false};
  bool *is_kept = WICK_NEW(arena, bool, method->instruction_count);
  FUZZ_REQUIRE(self.text && self.places && self.is_needed && is_kept, "out of memory");
  if (output >= 0) needs(&self, output, true);
  for (size_t i = method->instruction_count; i-- > 0;) {
    const wick_pte_instruction *instruction = &method->instructions[i];
    size_t count = argument_count(&self, instruction);
    is_kept[i] = output < 0;
    for (size_t j = count; j < instruction->args.count; j++)
      is_kept[i] |= needs(&self, instruction->args.at[j], false);
    for (size_t j = 0; j < count; j++) needs(&self, instruction->args.at[j], is_kept[i]);
  }
  for (size_t i = 0; i < method->instruction_count; i++) {
    if (is_kept[i]) write_instruction(&self, &method->instructions[i]);
  }
  fclose(self.text);
  snprintf(path, sizeof path, "%s/%016llx", folder, (unsigned long long)wick_hash_text(text));
  if (size > 0 && size <= LONGEST_LISTING && !self.is_too_large) {
    FILE *file = fopen(path, "w");
    FUZZ_REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
  }
  free(text);
}

static void list_file(wick_bytes file, wick_arena *arena, const char *folder) {
  wick_pte pte;
  wick_flow flow;
  wick_import import = {.pte = &pte, .ops = wick_all_ops};
  if (wick_import_read_file(file, arena, &pte, NULL) != WICK_OK ||
      wick_import_check(&import, NULL, NULL, arena, NULL) != WICK_OK)
    return;
  for (const wick_pte_method *method = pte.methods; method < pte.methods + pte.method_count;
       method++) {
    if (method->delegate_count > 0 ||
        wick_flow_find(&import, method, arena, &flow, NULL) != WICK_OK)
      continue;
    if ((size_t)flow.variable_count > method->inputs.count) write_listing(&flow, -1, arena, folder);
    for (size_t i = 0; i < method->outputs.count; i++)
      write_listing(&flow, method->outputs.at[i], arena, folder);
  }
}

int main(int argc, char **argv) {
  for (int i = 2; i < argc; i++) {
    wick_bytes file;
    wick_arena *arena = NULL;
    FUZZ_REQUIRE(wick_platform_map(argv[i], &file, &fuzz_error) == WICK_OK &&
                     wick_heap_arena_open(&arena, &fuzz_error) == WICK_OK,
                 "%s", fuzz_error.message);
    list_file(file, arena, argv[1]);
    wick_arena_free(arena);
    wick_platform_unmap(file);
  }
  return 0;
}
