// A schema's keywords, read and checked. Each subschema becomes a tree of conjunctions and
// disjunctions, whose leaves hold the plain keywords.
#ifndef WICK_LLM_SCHEMA_RULES_H
#define WICK_LLM_SCHEMA_RULES_H

#include "llm/schema/numbers.h"
#include "llm/schema/terms.h"

enum {
  WICK_TYPE_NULL = 1,
  WICK_TYPE_BOOLEAN = 2,
  WICK_TYPE_INTEGER = 4,
  WICK_TYPE_REAL = 8,
  WICK_TYPE_STRING = 16,
  WICK_TYPE_ARRAY = 32,
  WICK_TYPE_OBJECT = 64,
  WICK_TYPE_ANY = 127,
};

typedef struct wick_extent {
  size_t least, most;
} wick_extent;

typedef struct wick_keywords {
  unsigned types;
  const json_t *values;  // or NULL; only the scalars among them count
  wick_bounds bounds;
  wick_extent length, item_count, member_count;
  const wick_term *pattern, *format;
  wick_list prefix;                        // of wick_rule
  struct wick_rule *items, *additional;    // or NULL
  json_t *properties;                      // or NULL
  wick_list property_rules;                // in the order of `properties`
  const json_t *required, *discriminator;  // a list of names and a name, or NULL
  bool is_discriminator_certain;           // although validators do not ask for it
  struct wick_rule *keys;                  // or NULL
  struct wick_rule *patterned;  // the values of patternProperties, whose pattern is in `keys`
  struct wick_rule *unique;     // for uniqueItems: a rule for the items, with `distinct_at`
  const char *distinct_at;      // the place of that keyword
} wick_keywords;

typedef enum wick_rule_kind { WICK_RULE_PLAIN, WICK_RULE_ALL, WICK_RULE_ANY } wick_rule_kind;

typedef struct wick_rule {
  size_t index;
  wick_rule_kind kind;
  const char *where;
  wick_keywords *keywords;         // of a plain rule
  wick_list parts;                 // of the others
  bool is_exclusive;               // it is a oneOf
  const struct wick_rule *beside;  // the plain keywords next to that, or NULL
  // For the compiler.
  wick_list alternatives;
  bool is_being_expanded, is_expanded;
} wick_rule;

typedef struct wick_rules {
  wick_terms terms;
  wick_interner subschemas;
  size_t read_count;
  wick_list all;
  json_t *kept;  // a list of the values that were made while reading
} wick_rules;

// A plain rule that allows everything, or NULL after a failure.
wick_rule *wick_rule_plain(wick_rules *rules, const char *where);

// Reads a schema and all that it refers to. `name` begins its errors. NULL after a failure.
wick_rule *wick_rules_read(wick_rules *rules, json_t *schema, const char *name);

#endif
