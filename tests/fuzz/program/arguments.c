#include "program/arguments.h"

#include <stdlib.h>

#include "program/elements.h"

// A larger tensor is declared, but has no elements here.
enum { LARGEST_FILLED = 1 << 18, SHARED_MEMORY = 2 };

const char *words_take(words *self) {
  const char *taken = self->next;
  self->rest += strspn(self->rest, " \r\t");
  self->next = self->rest;
  self->rest += strcspn(self->rest, " \r\t");
  if (*self->rest) *self->rest++ = '\0';
  return taken;
}

wick_dtype listing_dtype(const char *word) {
  for (wick_dtype dtype = 0; dtype < WICK_DTYPE_LIMIT; dtype++) {
    if (wick_dtypes[dtype].name && strcmp(wick_dtypes[dtype].name, word) == 0) return dtype;
  }
  return -1;
}

void listing_order_from_number(uint64_t number, int rank, int *order) {
  for (int d = 0; d < rank; d++) {
    int at = d - (int)(number % (uint64_t)(d + 1));
    number /= (uint64_t)(d + 1);
    memmove(order + at + 1, order + at, (size_t)(d - at) * sizeof *order);
    order[at] = d;
  }
}

uint64_t listing_order_number(int rank, const int *order) {
  uint64_t number = 0;
  for (int d = rank - 1; d >= 0; d--) {
    number *= (uint64_t)(d + 1);
    for (int i = rank - 1; order[i] != d; i--) number += order[i] < d;
  }
  return number;
}

static int32_t add_value(listing *self, wick_pte_value declared, listing_value value) {
  size_t count = self->method.value_count;
  LISTING_APPEND(self, self->values, count, value);
  LISTING_APPEND(self, self->method.values, self->method.value_count, declared);
  return (int32_t)count - 1;
}

static int32_t add_scalar(listing *self, wick_value now, bool is_dynamic) {
  wick_pte_value declared = {WICK_PTE_NULL, .integer = now.integer};
  if (now.kind == WICK_KIND_INT) declared.kind = WICK_PTE_INT;
  if (now.kind == WICK_KIND_BOOL) declared.kind = WICK_PTE_BOOL;
  if (now.kind == WICK_KIND_DOUBLE) declared = (wick_pte_value){WICK_PTE_DOUBLE, .real = now.real};
  if (now.kind == WICK_KIND_STRING)
    declared = (wick_pte_value){WICK_PTE_STRING, .string = now.string};
  return add_value(self, declared, (listing_value){now, .is_dynamic = is_dynamic});
}

static void *take_elements(listing *self, const wick_tensor *t) {
  return wick_tensor_bytes(t) > LARGEST_FILLED
             ? NULL
             : listing_require_memory(wick_arena_data(self->arena, wick_tensor_bytes(t)));
}

static void plan(listing *self, wick_pte_tensor *declared, int64_t offset) {
  declared->is_planned = true;
  declared->memory_id += !declared->memory_id;
  declared->offset =
      (uint64_t)(offset < 0 ? wick_round_up(self->method.planned_bytes, 16) : offset);
  self->method.planned_bytes = wick_max(
      self->method.planned_bytes, (int64_t)declared->offset + wick_tensor_bytes(&declared->tensor));
}

static int32_t add_tensor(listing *self, wick_pte_tensor *declared, const int64_t *strides,
                          void *data) {
  const wick_tensor *t = &declared->tensor;
  wick_value now = {.dtype = t->dtype,
                    .rank = (size_t)t->rank,
                    .sizes = t->sizes,
                    .strides = strides,
                    .data = data};
  return add_value(self, (wick_pte_value){WICK_PTE_TENSOR, .tensor = declared},
                   (listing_value){now, .is_dynamic = declared->is_dynamic});
}

int32_t listing_add_result(listing *self, const wick_value *result, uint64_t order, int64_t offset,
                           bool is_dynamic) {
  if (result->kind != WICK_KIND_TENSOR) return add_scalar(self, *result, is_dynamic);
  wick_pte_tensor *declared = LISTING_NEW(self, wick_pte_tensor, 1);
  *declared = (wick_pte_tensor){.tensor = {.dtype = result->dtype, .rank = (int)result->rank},
                                .is_dynamic = is_dynamic};
  for (size_t d = 0; d < result->rank; d++) declared->tensor.sizes[d] = result->sizes[d];
  listing_order_from_number(order, declared->tensor.rank, declared->order);
  plan(self, declared, offset);
  void *data = result->data ? take_elements(self, &declared->tensor) : NULL;
  if (data) memcpy(data, result->data, (size_t)wick_tensor_bytes(&declared->tensor));
  return add_tensor(self, declared, NULL, data);
}

static wick_value read_number(const char *word) {
  if (word[strspn(word, "-0123456789")])
    return (wick_value){.kind = WICK_KIND_DOUBLE, .real = strtod(word, NULL)};
  int64_t integer = strtoll(word, NULL, 10);
  return (wick_value){.kind = WICK_KIND_INT, .integer = integer, .real = (double)integer};
}

static void read_elements(words *line, elements *found) {
  found->is_range = words_skip(line, "~") || !words_skip(line, "=");
  while (*line->next && !words_skip(line, "}")) {
    const char *word = words_take(line);
    uint32_t pattern = elements_pattern(word);
    found->patterns |= pattern;
    if (!pattern)
      found->numbers[found->count < ELEMENTS_MOST_NUMBERS ? found->count++ : 0] = read_number(word);
  }
  for (; found->count < (found->is_range ? 2 : 1); found->count++)
    found->numbers[found->count] = read_number(found->count ? "1" : "0");
}

static void read_shape(words *line, wick_pte_tensor *declared) {
  wick_tensor *t = &declared->tensor;
  uint64_t order = 0;
  t->dtype = listing_dtype(line->next) < 0 ? WICK_FLOAT32 : listing_dtype(words_take(line));
  while (*line->next && !strchr("~=}", *line->next)) {
    const char *word = words_take(line);
    if (*word == '^') {
      order = strtoull(word + 1, NULL, 10);
    } else if (t->rank < WICK_MAX_RANK) {
      t->sizes[t->rank++] = wick_clamp(strtoll(word, NULL, 10), 0, WICK_MAX_SIZE);
      t->rank -= !wick_tensor_fits(t);
    }
  }
  listing_order_from_number(order, t->rank, declared->order);
  wick_tensor_lay_out(t, declared->order);
}

static int32_t read_tensor(listing *self, words *line) {
  const char *role = words_take(line);
  wick_pte_tensor *declared = LISTING_NEW(self, wick_pte_tensor, 1);
  read_shape(line, declared);
  elements given = {.seed = self->method.value_count};
  read_elements(line, &given);
  void *data = take_elements(self, &declared->tensor);
  if (data) elements_fill(&given, &declared->tensor, data);
  declared->is_dynamic = strcmp(role, "dynamic") == 0;
  declared->memory_id = strcmp(role, "shared") == 0 ? SHARED_MEMORY : 0;
  bool is_state = declared->memory_id || strcmp(role, "state") == 0;
  declared->tensor.data = strcmp(role, "constant") == 0 ? data : NULL;
  if (!declared->tensor.data) plan(self, declared, -1);
  int32_t index = add_tensor(self, declared, declared->tensor.strides, data);
  if (!is_state && !declared->tensor.data)
    LISTING_APPEND(self, self->method.inputs.at, self->method.inputs.count, index);
  return index;
}

// The first item that is not None tells the kind, and items of another kind are dropped.
int32_t listing_add_list(listing *self, wick_pte_indices given) {
  wick_pte_value declared = {WICK_PTE_INT_LIST, .items = {given.at, 0}};
  wick_pte_value *literals = LISTING_NEW(self, wick_pte_value, given.count);
  wick_value *items = LISTING_NEW(self, wick_value, given.count);
  wick_pte_kind kind = WICK_PTE_NULL;
  bool is_dynamic = false, has_none = false;
  for (size_t i = 0; i < given.count && kind == WICK_PTE_NULL; i++)
    kind = self->method.values[given.at[i]].kind;
  for (size_t i = 0; i < given.count; i++) {
    const wick_pte_value *item = &self->method.values[given.at[i]];
    bool is_none =
        item->kind == WICK_PTE_NULL && (kind == WICK_PTE_TENSOR || kind == WICK_PTE_NULL);
    if (item->kind > WICK_PTE_TENSOR || (item->kind != kind && !is_none)) continue;
    has_none |= is_none;
    is_dynamic |= self->values[given.at[i]].is_dynamic;
    literals[declared.items.count] = *item;
    items[declared.items.count] = self->values[given.at[i]].now;
    given.at[declared.items.count++] = is_none && i % 2 ? -1 : given.at[i];
  }
  size_t count = declared.items.count;
  if (kind == WICK_PTE_TENSOR || has_none)
    declared.kind = has_none ? WICK_PTE_OPTIONAL_TENSOR_LIST : WICK_PTE_TENSOR_LIST;
  if (kind == WICK_PTE_DOUBLE || kind == WICK_PTE_BOOL)
    declared = (wick_pte_value){kind == WICK_PTE_BOOL ? WICK_PTE_BOOL_LIST : WICK_PTE_DOUBLE_LIST,
                                .literals = {literals, count}};
  wick_value now = {.kind = WICK_KIND_LIST, .integer = (int64_t)count, .data = items};
  return add_value(self, declared, (listing_value){now, .is_dynamic = is_dynamic});
}

static int32_t read_item(listing *self, words *line) {
  if (words_skip(line, "{")) return read_tensor(self, line);
  const char *word = words_take(line);
  if (*word == '%' && self->named.count > 0) {
    int32_t index =
        self->named.at[self->named.count - 1 - strtoull(word + 1, NULL, 10) % self->named.count];
    self->values[index].is_read = true;
    return index;
  }
  if (*word == '?') {
    int32_t index = add_scalar(self, read_number(word + 1), true);
    LISTING_APPEND(self, self->method.inputs.at, self->method.inputs.count, index);
    return index;
  }
  if (*word == '\'')
    return add_scalar(self, (wick_value){.kind = WICK_KIND_STRING, .string = word + 1}, false);
  if (*word == 'T' || *word == 'F')
    return add_scalar(self, (wick_value){.kind = WICK_KIND_BOOL, .integer = *word == 'T'}, false);
  return add_scalar(
      self, *word == 'N' || !*word ? (wick_value){.kind = WICK_KIND_NONE} : read_number(word),
      false);
}

int32_t listing_read_argument(listing *self, words *line) {
  if (!words_skip(line, "[")) return read_item(self, line);
  wick_pte_indices items = {0};
  while (*line->next && !words_skip(line, "]")) {
    int32_t item = read_item(self, line);
    LISTING_APPEND(self, items.at, items.count, item);
  }
  return listing_add_list(self, items);
}
