// A JSON schema, compiled. A node is what a value may be: a choice of shapes, each of one type with
// all its constraints merged. Every shape knows how deep its smallest value is, so a matcher never
// begins a value that it cannot end.
#ifndef WICK_LLM_SCHEMA_SCHEMA_H
#define WICK_LLM_SCHEMA_SCHEMA_H

#include "base/table.h"
#include "llm/schema/automaton.h"
#include "llm/schema/rules.h"

#define WICK_MOST_SCHEMA_BYTES (1 << 20)
#define WICK_MOST_NESTING 64  // of the arrays and objects of a value
#define WICK_IMPOSSIBLE 255   // as a depth

typedef struct wick_schema_node {
  wick_interned interned;
  wick_list shapes;
  uint8_t depth;
} wick_schema_node;

// A string of an enum, a word such as null or 2.5, or a property.
typedef struct wick_name {
  wick_bytes text;
  uint64_t hash;
  const wick_schema_node *value;
  size_t required_before;  // how many required properties the schema lists before it
  bool is_required;
} wick_name;

// They are sorted, and share their first `offset` bytes.
typedef struct wick_names {
  const wick_name *items;
  uint32_t count, offset;
} wick_names;

// Those that go on with a character from `first` to `last`.
wick_names wick_names_within(wick_names names, uint32_t first, uint32_t last);

// Those that go on with this character, moved past it.
wick_names wick_names_after(wick_names names, uint32_t code);

// The one that ends here, or NULL.
static inline const wick_name *wick_names_ended(wick_names names) {
  return names.count && names.items->text.size == names.offset ? names.items : NULL;
}

// Sorts them, and drops repeats.
wick_names wick_names_sort(wick_name *items, size_t count);

// A string's hash starts at 0, and a word's or a number's here. It takes characters one by one.
#define WICK_WORD_HASH (UINT64_C(1) << 63)
static inline uint64_t wick_name_hash(uint64_t hash, uint32_t code) {
  return wick_mix(hash + code + 1);
}

typedef enum wick_schema_kind {
  WICK_SHAPE_WORDS,
  WICK_SHAPE_INTEGER,
  WICK_SHAPE_REAL,
  WICK_SHAPE_NAMES,
  WICK_SHAPE_STRING,
  WICK_SHAPE_ARRAY,
  WICK_SHAPE_OBJECT,
} wick_schema_kind;

typedef struct wick_schema_shape {
  size_t index;
  wick_schema_kind kind;
  uint8_t depth;
  wick_extent size;  // in characters, items or members
  wick_bounds bounds;
  wick_names names;
  size_t required_count;
  const wick_dfa_state *start;   // of a string's automaton, or NULL
  wick_list prefix;              // the nodes of the first items
  const wick_schema_node *rest;  // of other items or members; NULL if an object has none
  const wick_schema_node *keys;  // that an object's keys must meet, or NULL
  const struct wick_schema_shape *free_key;  // the string among those that is not a name, or NULL
  const char *where;                         // of `keys`
  bool is_unique;                            // its items differ
  bool is_distinct;                          // it is such an item
} wick_schema_shape;

static inline const wick_schema_node *wick_item_node(const wick_schema_shape *shape, size_t index) {
  return index < shape->prefix.count ? shape->prefix.items[index] : shape->rest;
}

// It starts zeroed. Its names point into the JSON that it was made of, which it holds on to.
typedef struct wick_schema {
  wick_workspace work;
  wick_rules rules;
  wick_interner nodes, alternatives;
  wick_list shapes;
  size_t built_count;      // of the nodes
  size_t checked_count;    // of the rules
  const wick_rule *loose;  // see compile.c
} wick_schema;

// Checks the text's size and syntax.
wick_status wick_schema_parse(wick_bytes text, json_t **json, wick_error *error);

// Compiles one more schema. The references within it start from it, and `name` begins its errors.
// It may hold schemas that were compiled before. Call wick_schema_free after a failure too.
wick_status wick_schema_add(wick_schema *schema, json_t *json, const char *name,
                            const wick_schema_node **node, wick_error *error);
void wick_schema_free(wick_schema *schema);

#endif
