// Merges plain rules that must all hold into the shapes of the values that they allow.
#ifndef WICK_LLM_SCHEMA_SHAPES_H
#define WICK_LLM_SCHEMA_SHAPES_H

#include "llm/schema/schema.h"

// The key of a node or of an alternative is a sorted set of the indices of rules.
static inline size_t wick_set_count(const wick_interned *set) {
  return set->key.size / sizeof(uint32_t);
}

static inline wick_rule *wick_set_rule(const wick_schema *schema, const wick_interned *set,
                                       size_t i) {
  uint32_t index = 0;
  memcpy(&index, set->key.data + i * sizeof index, sizeof index);
  return schema->rules.all.items[index];
}

// The node of the values that meet all these rules. It is built later. NULL after a failure.
wick_schema_node *wick_schema_node_of(wick_schema *schema, const wick_list *rules);

void wick_shapes_build(wick_schema *schema, const wick_interned *rules, wick_list *shapes);

// Once an object's `keys` is built: forbids the properties that do not meet it, and makes optional
// ones of the names that it lists.
void wick_shape_apply_keys(wick_schema *schema, wick_schema_shape *object);

#endif
