#include "llm/template/value.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define STEPS_PER_OBJECT 4
#define UNHASHED_CAPACITY 16  // a larger dict has a hash table of `capacity` slots after its items

value wick_render_fail(renderer *r, wick_status status, const char *format, ...) {
  if (r->status) return EMPTY_STRING;
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  r->status = status;
  if (r->line)
    wick_error_set(r->error, status, "line %" PRIu32 " of the chat template: %s", r->line, message);
  else
    wick_error_set(r->error, status, "the chat template's variables: %s", message);
  return EMPTY_STRING;
}

const char *wick_kind_name(int kind) {
  static const char *const names[] = {
      "undefined", "nothing",   "none",      "bool",        "int",        "float", "str",
      "list",      "tuple",     "dict_keys", "dict_values", "dict_items", "range", "generator",
      "dict",      "namespace", "loop",      "macro",       "function"};
  return names[kind];
}

value wick_render_reject(renderer *r, const char *what, value v) {
  if (v.kind != V_UNDEFINED) return FAIL(r, "%s cannot take %s", what, wick_kind_name(v.kind));
  if (!v.size) return FAIL(r, "%s cannot take an undefined value", what);
  if (!v.holder) return FAIL(r, "'%.*s' is undefined", WICK_SHOWN(bytes_of(v)));
  return FAIL(r, "the %s has no attribute '%.*s' that a template may use", wick_kind_name(v.holder),
              WICK_SHOWN(bytes_of(v)));
}

static void *allocate(renderer *r, void *old, size_t old_bytes, size_t bytes) {
  if (bytes - old_bytes > MAX_MEMORY_BYTES - r->memory)
    REFUSE(r, "it needs more than the limit of %d MiB of memory", MAX_MEMORY_BYTES >> 20);
  if (r->status) return NULL;
  void *block = realloc(old, bytes);
  if (block)
    r->memory += bytes - old_bytes;
  else
    wick_render_fail(r, WICK_OUT_OF_MEMORY, "out of memory");
  return block;
}

value wick_render_hold(renderer *r, value v) {
  if (!v.owner) return v;
  // Should the list be full, the extra reference keeps the object until the end.
  retain(v.owner);
  object **place = wick_buffer_reserve(&r->held, sizeof(object *));
  if (!place) return wick_render_fail(r, WICK_OUT_OF_MEMORY, "out of memory");
  *place = v.owner;
  r->held.size += sizeof(object *);
  return v;
}

object *wick_object_new(renderer *r, size_t bytes) {
  object *self = spend(r, STEPS_PER_OBJECT) ? allocate(r, NULL, 0, sizeof *self) : NULL;
  if (!self) return NULL;
  *self = (object){.next = r->objects};
  if (r->objects) r->objects->previous = self;
  r->objects = self;
  wick_render_hold(r, (value){.owner = self});
  if (bytes) self->text = allocate(r, NULL, 0, bytes);
  if (self->text) self->bytes = bytes;
  return r->status ? NULL : self;
}

// Moves an object that nothing refers to any more to the list `dead`.
static void unreference(renderer *r, object *self, object **dead) {
  if (!self || --self->references) return;
  *(self->previous ? &self->previous->next : &r->objects) = self->next;
  if (self->next) self->next->previous = self->previous;
  self->next = *dead;
  *dead = self;
}

// No recursion, since a loop can nest lists to any depth.
void wick_object_release(renderer *r, object *self) {
  object *dead = NULL;
  unreference(r, self, &dead);
  while (dead) {
    object *first = dead;
    dead = first->next;
    unreference(r, first->parent, &dead);
    for (size_t i = 0; !first->is_text && i < first->end; i++)
      unreference(r, first->items[i].owner, &dead);
    r->memory -= sizeof *first + first->bytes;
    free(first->text);
    free(first);
  }
}

void wick_render_drop(renderer *r, size_t mark) {
  while (r->held.size > mark) {
    r->held.size -= sizeof(object *);
    wick_object_release(r, ((object **)r->held.data)[r->held.size / sizeof(object *)]);
  }
}

void wick_render_free(renderer *r) {
  for (object *each = r->objects, *next = NULL; each; each = next) {
    next = each->next;
    free(each->text);
    free(each);
  }
  wick_buffer_free(&r->held);
}

static void append(object *self, value v) {
  retain(v.owner);
  self->items[self->end++] = v;
}

static value copy_list(renderer *r, int kind, size_t count, const value *items, size_t capacity) {
  object *owner = spend(r, count / 2) ? wick_object_new(r, capacity * sizeof(value)) : NULL;
  if (!owner) return EMPTY_STRING;
  owner->capacity = (uint32_t)capacity;
  for (size_t i = 0; i < count; i++) append(owner, items[i]);
  return (value){.kind = kind, .size = owner->end, .items = owner->items, .owner = owner};
}

value wick_list_of(renderer *r, value_kind kind, size_t count, const value *items) {
  return copy_list(r, (int)kind, count, items, count);
}

void wick_list_push(renderer *r, value *list, value item) {
  if (!spend(r, 1)) return;
  const object *owner = list->owner;
  if (!owner || owner->end == owner->capacity ||
      list->items + list->size != owner->items + owner->end)
    *list = copy_list(r, list->kind, list->size, list->items, 2 * (size_t)list->size + 2);
  if (r->status || !list->owner) return;
  append(list->owner, item);
  list->size++;
}

void wick_field_set(renderer *r, value *field, value v) {
  object *old = field->owner;
  retain(v.owner);
  *field = v;
  wick_object_release(r, old);
}

value wick_dict_new(renderer *r) {
  object *owner = wick_object_new(r, 0);
  return owner ? (value){.kind = V_DICT, .owner = owner} : EMPTY_STRING;
}

static bool strings_are_equal(renderer *r, value a, value b) {
  return a.size == b.size && spend(r, a.size / BYTES_PER_STEP) && !memcmp(a.text, b.text, a.size);
}

size_t wick_list_common_start(renderer *r, value a, value b) {
  size_t i = 0;
  if (!descend(r)) return 0;
  while (i < a.size && i < b.size && wick_py_equal(r, item_at(a, i), item_at(b, i))) i++;
  r->depth--;
  return i;
}

size_t wick_list_find(renderer *r, value list, value item) {
  for (size_t i = 0; i < list.size && !r->status; i++)
    if (wick_py_equal(r, item_at(list, i), item)) return i;
  return SIZE_MAX;
}

static bool dicts_are_equal(renderer *r, const object *a, const object *b) {
  if (dict_size(a) != dict_size(b) || !descend(r)) return false;
  size_t i = 0;
  while (i < a->end && wick_py_equal(r, a->items[i + 1], wick_dict_get(r, b, a->items[i]))) i += 2;
  r->depth--;
  return i == a->end;
}

bool wick_py_equal(renderer *r, value a, value b) {
  if (!spend(r, 1)) return false;
  if (is_integer(a) && is_integer(b)) return a.integer == b.integer;
  if (is_number(a) && is_number(b)) return real_of(a) == real_of(b);
  if (a.kind != b.kind) return false;
  switch (a.kind) {
    case V_UNDEFINED:
    case V_NONE: return true;
    case V_STRING: return strings_are_equal(r, a, b);
    case V_LIST:
    case V_TUPLE:
    case V_RANGE: return a.size == b.size && wick_list_common_start(r, a, b) == a.size;
    case V_KEYS:
    case V_ITEMS:
      for (size_t i = 0; i < a.size && a.size == b.size; i++) {
        bool is_found = descend(r) && wick_list_find(r, b, a.items[i]) != SIZE_MAX;
        if (!r->status) r->depth--;
        if (!is_found) return false;
      }
      return a.size == b.size;
    case V_DICT: return a.owner == b.owner || dicts_are_equal(r, a.owner, b.owner);
    default: return a.owner == b.owner && a.node == b.node;
  }
}

static uint64_t hash(renderer *r, value key) {
  uint64_t h = 0;
  if (key.kind == V_STRING && spend(r, key.size / 8)) {
    for (size_t i = 0; i < key.size; i++) h = (h ^ key.text[i]) * 0x100000001B3U;
  } else if (is_number(key)) {
    double x = real_of(key) + 0.0;  // 1 equals 1.0, and -0.0 equals 0.0
    memcpy(&h, &x, sizeof h);
  } else if (key.kind == V_TUPLE && descend(r)) {
    for (size_t i = 0; i < key.size; i++) h = 31 * h + hash(r, key.items[i]);
    r->depth--;
  }
  return (h ^ h >> 32) * 0x9E3779B97F4A7C15U >> 32;
}

static bool is_key(renderer *r, value a, value b) {
  if (a.kind != V_STRING) return wick_py_equal(r, a, b);
  return b.kind == V_STRING && strings_are_equal(r, a, b);
}

// The slot that has the index of the key's value, or the empty one where it would go.
static uint32_t *slot_of(renderer *r, const object *dict, value key) {
  uint32_t *slots = (uint32_t *)(dict->items + dict->capacity);
  for (uint64_t i = hash(r, key);; i++) {
    uint32_t *slot = &slots[i & (dict->capacity - 1)];
    if (!*slot || !spend(r, 1) || is_key(r, key, dict->items[*slot - 1])) return slot;
  }
}

static size_t index_of(renderer *r, const object *dict, value key) {
  if (key.kind == V_LIST || key.kind == V_DICT) wick_render_reject(r, "a dict's key", key);
  if (!dict || r->status) return 0;
  if (dict->capacity > UNHASHED_CAPACITY) return *slot_of(r, dict, key);
  for (size_t i = 0; i < dict->end; i += 2)
    if (is_key(r, key, dict->items[i])) return i + 1;
  return 0;
}

value wick_dict_get(renderer *r, const object *dict, value key) {
  size_t i = index_of(r, dict, key);
  return i ? dict->items[i] : EMPTY(V_ABSENT);
}

static void grow(renderer *r, object *dict) {
  uint32_t capacity = dict->capacity ? 2 * dict->capacity : 4;
  size_t table_bytes = capacity > UNHASHED_CAPACITY ? capacity * sizeof(uint32_t) : 0;
  size_t bytes = capacity * sizeof(value) + table_bytes;
  value *items = allocate(r, dict->items, dict->bytes, bytes);
  if (!items) return;
  dict->items = items;
  dict->bytes = bytes;
  dict->capacity = capacity;
  memset(items + capacity, 0, table_bytes);
  for (uint32_t i = 0; table_bytes && i < dict->end; i += 2) *slot_of(r, dict, items[i]) = i + 1;
}

void wick_dict_set(renderer *r, object *dict, value key, value v) {
  size_t i = index_of(r, dict, key);
  if (!dict || !spend(r, 1)) return;
  if (i) {
    wick_field_set(r, &dict->items[i], v);
    return;
  }
  if (dict->end == dict->capacity) grow(r, dict);
  if (r->status) return;
  if (dict->capacity > UNHASHED_CAPACITY) *slot_of(r, dict, key) = dict->end + 1;
  append(dict, key);
  append(dict, v);
}

value wick_dict_view(renderer *r, const object *dict, value_kind kind) {
  value list = EMPTY(kind);
  for (size_t i = 0; i < dict_size(dict) && !r->status; i++) {
    const value *pair = dict->items + 2 * i;
    wick_list_push(r, &list,
                   kind == V_ITEMS ? wick_list_of(r, V_TUPLE, 2, pair) : pair[kind == V_VALUES]);
  }
  return list;
}
