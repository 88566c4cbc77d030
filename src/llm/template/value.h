// The values of a template, and the renderer that owns them and counts their cost.
//
// Errors are sticky. After the first, functions do nothing and give an empty string, which is safe
// to read as any sequence, so only loops need to look at `status`.
#ifndef WICK_LLM_TEMPLATE_VALUE_H
#define WICK_LLM_TEMPLATE_VALUE_H

#include "llm/tokenizer/buffer.h"

#ifndef WICK_TEMPLATE_STEPS  // the fuzzer allows fewer
#define WICK_TEMPLATE_STEPS (1 << 27)
#endif
#define STEPS_PER_INPUT_BYTE 32
#define MAX_PAIRS (1 << 26)  // each counts as a byte of input
#define BYTES_PER_STEP 32    // of a copy or a comparison
#define MAX_DEPTH 500        // which takes under 384 KiB of stack
#define MAX_STRING_BYTES (1 << 27)
#define MAX_MEMORY_BYTES (1 << 30)

// Python's types.
typedef enum value_kind {
  V_UNDEFINED,  // `text` is the name that was asked for
  V_ABSENT,     // an argument that was not given; templates never see it
  V_NONE,
  V_BOOL,
  V_INT,
  V_FLOAT,
  V_STRING,
  V_LIST,
  V_TUPLE,
  V_KEYS,
  V_VALUES,
  V_ITEMS,
  V_RANGE,      // fields: start, stop, step
  V_GENERATOR,  // fields: a list, and how much of it has been consumed
  V_DICT,
  V_NAMESPACE,
  V_LOOP,
  V_MACRO,     // `owner` is the scope that it was defined in
  V_FUNCTION,  // a method has one field, its receiver
} value_kind;

// Strings and lists are views of their owner, so a slice costs nothing.
typedef struct value {
  uint8_t kind;
  uint8_t holder;  // of an undefined attribute, the kind that lacks it
  bool is_user;    // of a string with no owner: all of it is a user's text
  bool is_markup;  // a string that `safe` has marked, to which + adds only escaped text
  uint32_t size;   // bytes or items
  union {
    int64_t integer;
    double real;
    const uint8_t *text;
    struct value *items;
    const struct node *node;
    const struct builtin *builtin;
  };
  struct object *owner;
} value;

// A counted block of the heap. That of a string has `capacity` bytes, then as many flags that say
// which are a user's. Any other has values: items, fields, or keys and values by turns.
typedef struct object {
  struct object *previous, *next;
  struct object *parent;  // of a scope
  union {
    uint8_t *text;
    value *items;
  };
  size_t references, bytes;
  uint32_t begin, end, capacity;  // what lies outside `begin` to `end` is free to grow into
  bool is_text;
  struct {
    uint32_t begin, size, characters;
  } counted;  // the last view whose length was asked
} object;

typedef struct renderer {
  wick_status status;
  wick_error *error;
  uint32_t line, depth;
  int64_t steps, step_limit;
  int64_t pairs;  // of items in the variables' lists, which have raised the limit
  size_t memory;
  object *objects;   // all of them, so that cycles are freed too
  wick_buffer held;  // objects that live at least until their statement ends
  object *scope;
  value output;
  int jump;  // the kind of a `break` or `continue` on its way to the loop, or 0
} renderer;

#define EMPTY_STRING ((value){.kind = V_STRING, .text = (const uint8_t *)""})
#define EMPTY(list_kind) ((value){.kind = (list_kind)})
#define UNDEFINED EMPTY(V_UNDEFINED)
#define NONE EMPTY(V_NONE)

static inline value boolean(bool b) { return (value){.kind = V_BOOL, .integer = b}; }
static inline value integer(int64_t i) { return (value){.kind = V_INT, .integer = i}; }
static inline value real(double x) { return (value){.kind = V_FLOAT, .real = x}; }
static inline value literal(const char *text) {
  return (value){.kind = V_STRING, .size = (uint32_t)strlen(text), .text = (const uint8_t *)text};
}

static inline bool is_integer(value v) { return v.kind == V_BOOL || v.kind == V_INT; }
static inline bool is_number(value v) { return is_integer(v) || v.kind == V_FLOAT; }
static inline bool is_array(value v) { return v.kind == V_LIST || v.kind == V_TUPLE; }
static inline bool is_given(value v) { return v.kind != V_ABSENT && v.kind != V_NONE; }
static inline double real_of(value v) { return v.kind == V_FLOAT ? v.real : (double)v.integer; }
static inline wick_bytes bytes_of(value v) { return (wick_bytes){v.text, v.size}; }
static inline value *fields_of(value v) { return v.owner->items; }
static inline value given_or(value v, value otherwise) {
  return v.kind == V_ABSENT ? otherwise : v;
}
static inline value undefined_name(value name) {
  name.kind = V_UNDEFINED;
  return name;
}
static inline bool spells(value v, const char *text) {
  return v.kind == V_STRING && wick_bytes_equal(bytes_of(v), wick_bytes_of(text));
}

// Of a list, a tuple, a view of a dict or a range.
static inline value item_at(value list, size_t i) {
  if (list.kind != V_RANGE) return list.items[i];
  const value *range = fields_of(list);
  return integer((int64_t)((uint64_t)range[0].integer + i * (uint64_t)range[2].integer));
}

// Keeps the first error, with the present line before it.
value wick_render_fail(renderer *r, wick_status status, const char *format, ...) WICK_PRINTF(3, 4);
#define FAIL(r, ...) wick_render_fail(r, WICK_BAD_ARGUMENT, __VA_ARGS__)
#define REFUSE(r, ...) wick_render_fail(r, WICK_UNSUPPORTED, __VA_ARGS__)

// Fails because `what` cannot take `v`. An undefined value is reported by its name.
value wick_render_reject(renderer *r, const char *what, value v);
const char *wick_kind_name(int kind);

// False after any error.
static inline bool spend(renderer *r, size_t steps) {
  r->steps += (int64_t)steps;
  if (r->steps > r->step_limit)
    REFUSE(r, "it takes more than the limit of %" PRId64 " steps", r->step_limit);
  return r->status == WICK_OK;
}

// Guards a recursion. If it gives true, the caller decrements `depth` when it is done.
static inline bool descend(renderer *r) {
  if (r->depth >= MAX_DEPTH) REFUSE(r, "it nests deeper than the limit of %d", MAX_DEPTH);
  if (!spend(r, 1)) return false;
  r->depth++;
  return true;
}

// A new object is held. It is NULL after an error, which all functions here take.
object *wick_object_new(renderer *r, size_t bytes);
void wick_object_release(renderer *r, object *self);
static inline void retain(object *self) {
  if (self) self->references++;
}

// Keeps a value alive until its statement ends, whatever happens to the variable it came from.
value wick_render_hold(renderer *r, value v);

// Lets go of what was held since `held.size` was `mark`.
void wick_render_drop(renderer *r, size_t mark);
void wick_render_free(renderer *r);

// Other views of the same list do not see the new item.
void wick_list_push(renderer *r, value *list, value item);
value wick_list_of(renderer *r, value_kind kind, size_t count, const value *items);
void wick_field_set(renderer *r, value *field, value v);

// Python's ==, by which a dict also finds its keys.
bool wick_py_equal(renderer *r, value a, value b);
size_t wick_list_find(renderer *r, value list, value item);    // SIZE_MAX if no item equals it
size_t wick_list_common_start(renderer *r, value a, value b);  // how many first items are equal

// Also for namespaces and scopes. Keys keep their order.
value wick_dict_new(renderer *r);
void wick_dict_set(renderer *r, object *dict, value key, value v);
value wick_dict_get(renderer *r, const object *dict, value key);  // V_ABSENT if it has none
value wick_dict_view(renderer *r, const object *dict, value_kind kind);
static inline size_t dict_size(const object *dict) { return dict ? dict->end / 2 : 0; }

#endif
