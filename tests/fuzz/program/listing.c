// The statements of a listing.
#include <stdlib.h>

#include "import/executorch/split.h"
#include "ops/ops.h"
#include "program/arguments.h"

enum { CALLER_MEMORY = 1 << 20, MOST_OUTPUTS = 64 };

// What follows the arrow, for one output.
typedef struct output_wish {
  wick_dtype dtype;
  uint64_t order;
  int64_t offset;
  int32_t value;  // or -1 for a new one
} output_wish;

static fuzz_setup caller_setup;

static bool is_in_place(const char *name) { return name[strlen(name) - 1] == '_'; }

size_t listing_result_count(const wick_op *op, const char *name) {
  size_t count = 1 + (size_t)(op->functional ? op->functional : op)->extra_outputs;
  for (uint32_t bits = is_in_place(name) ? 1 : op->writes_args; bits; bits >>= 1) count -= bits & 1;
  return op == &wick_op_append_row ? 0 : count;
}

static void name_value(listing *self, int32_t index) {
  LISTING_APPEND(self, self->named.at, self->named.count, index);
}

static void add_output(listing *self, int32_t index) {
  if (self->method.values[index].kind < WICK_PTE_INT_LIST)
    LISTING_APPEND(self, self->method.outputs.at, self->method.outputs.count, index);
}

static void add_instruction(listing *self, wick_pte_opcode opcode, size_t target,
                            wick_pte_indices args) {
  LISTING_APPEND(self, self->method.instructions, self->method.instruction_count,
                 ((wick_pte_instruction){opcode, target, args}));
}

static wick_pte_indices read_arguments(listing *self, words *line, size_t count) {
  wick_pte_indices args = {LISTING_NEW(self, int32_t, count + WICK_MAX_ARGS), count};
  for (size_t i = 0; i < count; i++) {
    args.at[i] =
        listing_read_argument(self, strcmp(line->next, "->") == 0 ? &(words){"", ""} : line);
  }
  return args;
}

static void read_wishes(listing *self, words *line, output_wish *wishes) {
  output_wish wish = {-1, 0, -1, -1};
  size_t count = 0;
  while (*line->next && !words_skip(line, "->")) words_take(line);
  while (*line->next && count < MOST_OUTPUTS) {
    if (strchr("%{", *line->next)) {
      wishes[count] = wish;
      wishes[count++].value = listing_read_argument(self, line);
      continue;
    }
    const char *word = words_take(line);
    if (*word == '^') wish.order = strtoull(word + 1, NULL, 10);
    if (*word == '@') wish.offset = wick_clamp(strtoll(word + 1, NULL, 10), 0, WICK_MAX_ELEMENTS);
    if (listing_dtype(word) < 0) continue;
    wish.dtype = listing_dtype(word);
    wishes[count++] = wish;
  }
  while (count < MOST_OUTPUTS) wishes[count++] = wish;
}

// Without elements, or where they are refused, the shapes will do.
static bool call_by_name(listing *self, const wick_op *op, const char *name, wick_pte_indices slots,
                         const output_wish *wishes) {
  wick_value args[WICK_MAX_ARGS], dtypes[WICK_MAX_ARGS];
  size_t count = 1 + (size_t)op->extra_outputs;
  for (size_t i = 0; i < slots.count; i++) args[i] = self->values[slots.at[i]].now;
  for (size_t i = 0; i < count; i++)
    dtypes[i] = (wick_value){.kind = wishes[i].dtype < 0 ? WICK_KIND_NONE : WICK_KIND_TENSOR,
                             .dtype = wishes[i].dtype};
  fuzz_setup_renew(&caller_setup);
  return fuzz_succeeded(
             wick_caller_run(self->caller, name, args, slots.count, dtypes, count, &fuzz_error)) ||
         fuzz_succeeded(
             wick_caller_shape(self->caller, name, args, slots.count, dtypes, count, &fuzz_error));
}

static wick_pte_indices add_results(listing *self, const wick_op *op, size_t count,
                                    wick_pte_indices args, const output_wish *wishes) {
  wick_pte_indices results = {LISTING_NEW(self, int32_t, MOST_OUTPUTS), 0};
  bool is_dynamic = op->shape_reads && op->gives_scalar;
  for (size_t i = 0; i < args.count; i++) {
    const listing_value *arg = &self->values[args.at[i]];
    is_dynamic |= arg->is_dynamic ||
                  (i < 32 && op->shape_reads >> i & 1 && arg->now.kind == WICK_KIND_TENSOR);
  }
  for (size_t i = 0; i < count; i++) {
    const wick_value *output = wick_caller_output(self->caller, i);
    if (!output && wishes[i].value < 0) break;
    int32_t index = wishes[i].value >= 0 ? wishes[i].value
                                         : listing_add_result(self, output, wishes[i].order,
                                                              wishes[i].offset, is_dynamic);
    self->values[index].is_result = true;
    self->values[index].is_read = false;
    name_value(self, results.at[results.count++] = index);
  }
  return results;
}

static size_t find_operator(listing *self, const char *name) {
  size_t index = 0;
  while (index < self->method.operator_count && self->method.operators[index] != name) index++;
  if (index == self->method.operator_count)
    LISTING_APPEND(self, self->method.operators, self->method.operator_count, name);
  return index;
}

static void read_call(listing *self, words *line, const wick_op *op, const char *name) {
  wick_pte_indices slots = read_arguments(self, line, strlen(op->signature));
  output_wish wishes[MOST_OUTPUTS];
  read_wishes(self, line, wishes);
  size_t count = wick_is_split(op) ? MOST_OUTPUTS : listing_result_count(op, name);
  bool is_made = call_by_name(self, op, name, slots, wishes) || wishes[0].value >= 0 ||
                 op == &wick_op_append_row;
  if (count == 0 || !is_made)
    name_value(self, slots.at[count == 0 && op->updates_part ? wick_updated_arg(op) : 0]);
  if (!is_made) return;
  wick_pte_indices results = add_results(self, op, count, slots, wishes);
  if (wick_is_split(op)) {
    slots.at[slots.count++] = listing_add_list(self, results);
  } else if (count == 0 && op != &wick_op_append_row) {
    slots.at[slots.count++] = self->named.at[self->named.count - 1];
    add_output(self, slots.at[slots.count - 1]);
  } else {
    for (size_t i = 0; i < results.count; i++) slots.at[slots.count++] = results.at[i];
  }
  self->is_random |= op->is_random;
  add_instruction(self, WICK_PTE_KERNEL, find_operator(self, name), slots);
}

static int64_t read_integer(words *line) { return strtoll(words_take(line), NULL, 10); }

static void read_resize(words *line, listing_resize *resize) {
  for (resize->count = 0; *line->next && resize->count < LISTING_MOST_CHANGES; resize->count++) {
    struct listing_change *change = &resize->changes[resize->count];
    change->from = read_integer(line);
    change->to = read_integer(line);
    change->input = *line->next ? read_integer(line) : -1;
    change->dim = *line->next ? read_integer(line) : -1;
  }
}

int64_t listing_resized(const listing *self, size_t turn, size_t input, int dim, int64_t size) {
  if (turn == 0 || turn > self->resize_count) return size;
  const listing_resize *resize = &self->resizes[turn - 1];
  for (size_t i = 0; i < resize->count; i++) {
    const struct listing_change *change = &resize->changes[i];
    if (change->from == size && (change->input < 0 || change->input == (int64_t)input) &&
        (change->dim < 0 || change->dim == dim))
      return change->to;
  }
  return size;
}

static void read_statement(listing *self, words *line) {
  const char *name = NULL;
  if (words_skip(line, "let")) {
    name_value(self, listing_read_argument(self, line));
  } else if (words_skip(line, "move")) {
    add_instruction(self, WICK_PTE_MOVE, 0, read_arguments(self, line, 2));
  } else if (words_skip(line, "free")) {
    add_instruction(self, WICK_PTE_FREE, 0, read_arguments(self, line, 1));
  } else if (words_skip(line, "jump")) {
    wick_pte_indices condition = read_arguments(self, line, 1);
    add_instruction(self, WICK_PTE_JUMP_FALSE, (size_t)read_integer(line), condition);
  } else if (words_skip(line, "return")) {
    while (*line->next) add_output(self, listing_read_argument(self, line));
  } else if (words_skip(line, "resize")) {
    read_resize(line,
                &self->resizes[self->resize_count < LISTING_MOST_RUNS ? self->resize_count++ : 0]);
  } else if (words_skip(line, "machine")) {
    self->isa = words_take(line);
    self->workers = (size_t)wick_clamp(read_integer(line), 1, 17);
    self->polls = read_integer(line);
  } else {
    const wick_op *op = wick_op_find(wick_all_ops, words_take(line), &name);
    if (op) read_call(self, line, op, name);
  }
}

void listing_read(listing *self, wick_bytes text) {
  *self = (listing){
      .method.name = "forward", .workers = 1, .isa = "", .polls = (int64_t)(text.size % 16)};
  fuzz_setup_init(&caller_setup, 1, 0xFF);
  caller_setup.options.memory_limit = CALLER_MEMORY;
  FUZZ_REQUIRE(wick_heap_arena_open(&self->arena, NULL) == WICK_OK &&
                   wick_caller_open(&caller_setup.options, &self->caller, NULL) == WICK_OK,
               "the harness is out of memory");
  char *rest = LISTING_NEW(self, char, text.size + 1);
  if (text.size) memcpy(rest, text.data, text.size);
  while (rest) {
    words line = {strsep(&rest, "\n"), ""};
    words_take(&line);
    read_statement(self, &line);
  }
  wick_caller_close(self->caller);
  FUZZ_REQUIRE(caller_setup.live_bytes == 0, "a caller has not released its memory");
  for (size_t i = 0; i < self->method.value_count; i++) {
    if (self->values[i].is_result && !self->values[i].is_read) add_output(self, (int32_t)i);
  }
  for (size_t i = 0; i < self->method.instruction_count; i++) {
    wick_pte_instruction *jump = &self->method.instructions[i];
    if (jump->opcode == WICK_PTE_JUMP_FALSE) jump->target %= self->method.instruction_count + 1;
  }
}

void listing_close(listing *self) { wick_arena_free(self->arena); }
