#include "llm/schema/rules.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "llm/schema/pattern.h"
#include "llm/tokenizer/json_fields.h"

typedef struct subschema {
  wick_interned interned;
  json_t *json;
  const struct subschema *document;
  wick_rule *rule;
} subschema;

// One keyword of a subschema.
typedef struct reader {
  wick_rules *rules;
  wick_workspace *work;
  const subschema *owner;
  wick_rule *plain;  // made by the first keyword that needs it
  const char *keyword;
  json_t *value;
} reader;

static bool require(const reader *self, bool condition, const char *what) {
  if (!condition)
    WICK_WORK_FAIL(self->work, WICK_BAD_ARGUMENT, "%s: \"%s\" must be %s", self->owner->rule->where,
                   self->keyword, what);
  return wick_work_is_ok(self->work);
}

static void refuse(const reader *self, const char *detail) {
  WICK_WORK_FAIL(self->work, WICK_UNSUPPORTED, "%s: the keyword \"%.80s\" is not supported%s",
                 self->owner->rule->where, self->keyword, detail);
}

static json_t *keep(const reader *self, json_t *value) {
  if (json_array_append_new(self->rules->kept, value) == 0) return value;
  WICK_WORK_FAIL(self->work, WICK_OUT_OF_MEMORY, "out of memory");
  return NULL;
}

static wick_rule *new_rule(wick_rules *self, wick_rule_kind kind, const char *where) {
  wick_rule *rule = WICK_WORK_NEW(self->terms.work, wick_rule, 1);
  if (rule) *rule = (wick_rule){.index = self->all.count, .kind = kind, .where = where};
  wick_list_add(self->terms.work, &self->all, rule);
  return rule;
}

wick_rule *wick_rule_plain(wick_rules *self, const char *where) {
  wick_rule *rule = new_rule(self, WICK_RULE_PLAIN, where);
  wick_keywords *keywords = WICK_WORK_NEW(self->terms.work, wick_keywords, 1);
  if (!rule || !keywords) return NULL;
  wick_extent any = {0, SIZE_MAX};
  *keywords = (wick_keywords){.types = WICK_TYPE_ANY,
                              .bounds = wick_bounds_widest(),
                              .length = any,
                              .item_count = any,
                              .member_count = any,
                              .pattern = &wick_term_all,
                              .format = &wick_term_all};
  rule->keywords = keywords;
  return rule;
}

// It is read later, so that no chain of references can exhaust the stack. The three texts make the
// name of its place.
static wick_rule *rule_of(wick_rules *self, json_t *json, const subschema *document,
                          const char *parent, const char *keyword, const char *name) {
  wick_workspace *work = self->terms.work;
  bool is_new = false;
  uintptr_t key = (uintptr_t)json;
  subschema *found = wick_intern(work, &self->subschemas, &key, sizeof key, sizeof *found, &is_new);
  if (!found || !is_new) return found ? found->rule : NULL;
  char path[300];
  snprintf(path, sizeof path, "%.200s%s%s%.40s%s%.40s", parent,
           *keyword && !strstr(parent, " at #") ? " at #" : "", *keyword ? "/" : "", keyword,
           *name ? "/" : "", name);
  char *where = WICK_WORK_NEW(work, char, strlen(path) + 1);
  if (!where) return NULL;
  found->json = json;
  found->document = document ? document : found;
  return found->rule = new_rule(self, WICK_RULE_ALL, memcpy(where, path, strlen(path) + 1));
}

static wick_rule *child(const reader *self, json_t *json, const char *name) {
  if (!json) return NULL;
  return rule_of(self->rules, json, self->owner->document, self->owner->rule->where, self->keyword,
                 name);
}

static void add_children(const reader *self, wick_list *list) {
  for (size_t i = 0; i < json_array_size(self->value); i++) {
    char name[24];
    snprintf(name, sizeof name, "%zu", i);
    wick_list_add(self->work, list, child(self, json_array_get(self->value, i), name));
  }
}

static wick_rule *add_choice(const reader *self) {
  wick_rule *choice = new_rule(self->rules, WICK_RULE_ANY, self->owner->rule->where);
  wick_list_add(self->work, &self->owner->rule->parts, choice);
  return choice;
}

static bool is(const reader *self, const char *keyword) {
  return strcmp(self->keyword, keyword) == 0;
}

static json_t *beside(const reader *self, const char *keyword) {
  return json_object_get(self->owner->json, keyword);
}

// The types that a name stands for, or 0.
static unsigned types_named(const json_t *name) {
  static const char *const names[] = {"null",   "boolean", "integer", "number",
                                      "string", "array",   "object"};
  for (unsigned i = 0; i < WICK_COUNT(names); i++) {
    if (wick_bytes_equal(wick_json_text(name), wick_bytes_of(names[i])))
      return 1u << i == WICK_TYPE_REAL ? WICK_TYPE_REAL | WICK_TYPE_INTEGER : 1u << i;
  }
  return 0;
}

static unsigned types_listed(const json_t *value) {
  unsigned types = types_named(value);
  for (size_t i = 0; i < json_array_size(value); i++) {
    unsigned more = types_named(json_array_get(value, i));
    if (!more) return 0;
    types |= more;
  }
  return types;
}

static void read_type(const reader *self, wick_keywords *out) {
  unsigned types = types_listed(self->value);
  require(self, types,
          "null, boolean, integer, number, string, array or object, or a list of them");
  out->types &= types;
}

static void read_extent(const reader *self, wick_keywords *out) {
  double count = json_number_value(self->value);
  require(self, json_is_number(self->value) && count >= 0 && wick_json_is_whole(self->value),
          "a whole number from 0 on");
  char subject = self->keyword[strlen("min")];
  wick_extent *extent = subject == 'L'   ? &out->length
                        : subject == 'I' ? &out->item_count
                                         : &out->member_count;
  // No context is as long as that.
  *(self->keyword[1] == 'i' ? &extent->least : &extent->most) =
      (size_t)fmin(fmax(count, 0), INT32_MAX);
}

// In draft 4 and in OpenAPI 3.0, the exclusive keywords are flags for the others.
static void read_bound(const reader *self, wick_keywords *out) {
  bool is_upper = strstr(self->keyword, "aximum"), is_exclusive = self->keyword[0] == 'e';
  if ((is_exclusive && json_is_boolean(self->value)) ||
      !require(self, json_is_number(self->value), "a number"))
    return;
  const json_t *flag = beside(self, is_upper ? "exclusiveMaximum" : "exclusiveMinimum");
  wick_bounds_limit(&out->bounds, self->value, is_upper, is_exclusive || json_is_true(flag));
}

// Validators divide by a real in floating point, which is exact only for whole numbers up to 2^53.
static void read_multiple(const reader *self, wick_keywords *out) {
  const int64_t exact = INT64_C(1) << 53;
  double step = json_number_value(self->value);
  if (!require(self, step > 0, "a number above 0")) return;
  if (!wick_json_is_whole(self->value) || step >= (double)exact) {
    refuse(self, ", except with a whole number below 2^53");
    return;
  }
  wick_bounds multiples = wick_bounds_widest();
  multiples.step = (int64_t)step;
  if (json_is_real(self->value)) multiples.low = -(multiples.high = exact);
  wick_bounds_intersect(&out->bounds, &multiples);
  out->types &= ~(unsigned)WICK_TYPE_REAL;
}

static void read_pattern(const reader *self, wick_keywords *out) {
  if (require(self, json_is_string(self->value), "a string"))
    out->pattern = wick_pattern_parse(&self->rules->terms, wick_json_text(self->value),
                                      self->owner->rule->where);
}

static void read_format(const reader *self, wick_keywords *out) {
  const json_t *type = beside(self, "type");
  if (!require(self, json_is_string(self->value), "a string") ||
      (type && !(types_listed(type) & WICK_TYPE_STRING)))
    return;
  // Zod puts several patterns in an allOf.
  bool is_spelled_out = beside(self, "pattern") ||
                        json_object_get(json_array_get(beside(self, "allOf"), 0), "pattern");
  const char *pattern = wick_format_pattern(wick_json_text(self->value), is_spelled_out);
  const char *where = self->owner->rule->where;
  if (pattern) {
    out->format = wick_pattern_parse(&self->rules->terms, wick_bytes_of(pattern), where);
  } else {
    WICK_WORK_FAIL(self->work, WICK_UNSUPPORTED, "%s: the \"format\" %.80s is not supported", where,
                   json_string_value(self->value));
  }
}

static void read_prefix(const reader *self, wick_keywords *out) {
  if (require(self, json_is_array(self->value) && !out->prefix.count, "the only list of schemas"))
    add_children(self, &out->prefix);
}

// Up to draft 2019, a list of `items` was the prefix, and `additionalItems` followed it.
static void read_items(const reader *self, wick_keywords *out) {
  if (is(self, "items") && json_is_array(self->value)) {
    read_prefix(self, out);
  } else if (is(self, "items") || json_is_array(beside(self, "items"))) {
    out->items = child(self, self->value, "");
  }
}

static void read_properties(const reader *self, wick_keywords *out) {
  if (!require(self, json_is_object(self->value), "an object")) return;
  const char *name = NULL;
  json_t *schema = NULL;
  out->properties = self->value;
  json_object_foreach(self->value, name, schema) {
    wick_list_add(self->work, &out->property_rules, child(self, schema, name));
  }
}

static void read_additional(const reader *self, wick_keywords *out) {
  out->additional = child(self, self->value, "");
}

static void read_unique(const reader *self, wick_keywords *out) {
  if (!require(self, json_is_boolean(self->value), "true or false") || json_is_false(self->value))
    return;
  out->unique = wick_rule_plain(self->rules, self->owner->rule->where);
  if (out->unique) out->unique->keywords->distinct_at = self->owner->rule->where;
}

static void add_key_rule(const reader *self, wick_keywords *out, json_t *schema) {
  if (!out->keys) out->keys = new_rule(self->rules, WICK_RULE_ALL, self->owner->rule->where);
  if (out->keys) wick_list_add(self->work, &out->keys->parts, child(self, schema, ""));
}

static void read_keys(const reader *self, wick_keywords *out) {
  add_key_rule(self, out, self->value);
}

// The form of a dictionary. Its keys are all held to the pattern.
static void read_patterned(const reader *self, wick_keywords *out) {
  if (json_object_size(self->value) != 1 || json_object_size(beside(self, "properties"))) {
    refuse(self, ", except with one pattern and no \"properties\"");
    return;
  }
  const char *pattern = json_object_iter_key(json_object_iter(self->value));
  out->patterned = child(self, json_object_get(self->value, pattern), pattern);
  add_key_rule(self, out, keep(self, json_pack("{s:s}", "pattern", pattern)));
}

// Zod writes {"not": {}} for a value that is left out.
static void read_not(const reader *self, wick_keywords *out) {
  if (!json_is_true(self->value) && (!json_is_object(self->value) || json_object_size(self->value)))
    refuse(self, ", except with {} or true");
  out->types = 0;
}

static bool is_name(const json_t *name) {
  return json_is_string(name) && strlen(json_string_value(name)) == json_string_length(name);
}

static void read_required(const reader *self, wick_keywords *out) {
  bool are_names = json_is_array(self->value);
  for (size_t i = 0; i < json_array_size(self->value); i++)
    are_names &= is_name(json_array_get(self->value, i));
  if (require(self, are_names, "a list of names without NULs")) out->required = self->value;
}

// OpenAPI's. The property that it names must be there, even if it has a default.
static void read_discriminator(const reader *self, wick_keywords *out) {
  const json_t *name = json_object_get(self->value, "propertyName");
  if (require(self, is_name(name), "an object with a propertyName")) out->discriminator = name;
}

// An array or an object is matched part by part, as the schema that only it meets.
static json_t *schema_of_constant(json_t *value) {
  bool is_array = json_is_array(value), has_failed = false;
  json_t *parts = is_array ? json_array() : json_object(), *names = json_array(), *part = NULL;
  const char *name = NULL;
  size_t i = 0;
  json_array_foreach(value, i, part) {
    has_failed |= json_array_append_new(parts, json_pack("{s:O}", "const", part));
  }
  json_object_foreach(value, name, part) {
    has_failed |= json_object_set_new(parts, name, json_pack("{s:O}", "const", part));
    has_failed |= json_array_append_new(names, json_string(name));
  }
  json_t *schema = has_failed ? NULL
                   : is_array
                       ? json_pack("{s:s, s:O, s:I, s:b}", "type", "array", "prefixItems", parts,
                                   "minItems", (json_int_t)json_array_size(value), "items", false)
                       : json_pack("{s:s, s:O, s:O, s:b}", "type", "object", "properties", parts,
                                   "required", names, "additionalProperties", false);
  json_decref(parts);
  json_decref(names);
  return schema;
}

static void read_values(const reader *self) {
  json_t *values = is(self, "enum") ? self->value : keep(self, json_pack("[O]", self->value));
  if (!require(self, json_is_array(values), "a list")) return;
  wick_rule *choice = add_choice(self);
  wick_rule *scalars = wick_rule_plain(self->rules, self->owner->rule->where);
  if (!choice || !scalars) return;
  scalars->keywords->values = values;
  wick_list_add(self->work, &choice->parts, scalars);
  for (size_t i = 0; i < json_array_size(values) && wick_work_spend(self->work, 1); i++) {
    json_t *value = json_array_get(values, i);
    if (json_is_array(value) || json_is_object(value))
      wick_list_add(self->work, &choice->parts,
                    child(self, keep(self, schema_of_constant(value)), ""));
  }
}

static void read_combination(const reader *self) {
  if (!require(self, json_array_size(self->value) > 0, "a list of one or more schemas")) return;
  wick_rule *rule = is(self, "allOf") ? self->owner->rule : add_choice(self);
  if (!rule) return;
  rule->is_exclusive = is(self, "oneOf");
  add_children(self, &rule->parts);
}

// Undoes the escapes of a URI in place.
static void decode_percents(char *text) {
  static const char hex[] = "0123456789abcdefABCDEF";
  char *out = text;
  for (; *text; text++) {
    bool is_escape = *text == '%' && text[1] && text[2] && strchr(hex, text[1]) &&
                     strchr(hex, text[2]) && (text[1] != '0' || text[2] != '0');
    *out++ = (char)(is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text);
    if (is_escape) text += 2;
  }
  *out = '\0';
}

// Follows a JSON pointer, which it overwrites.
static json_t *follow(json_t *json, char *pointer) {
  for (bool has_more = *pointer == '/'; json && has_more;) {
    char *name = ++pointer, *out = name, *end = NULL;
    for (; *pointer && *pointer != '/'; pointer++) {
      bool is_escape = *pointer == '~' && (pointer[1] == '0' || pointer[1] == '1');
      *out++ = (char)(!is_escape ? *pointer : *++pointer == '0' ? '~' : '/');
    }
    has_more = *pointer == '/';
    *out = '\0';
    size_t index = strtoul(name, &end, 10);
    json = json_is_array(json) && *name && !*end ? json_array_get(json, index)
                                                 : json_object_get(json, name);
  }
  return json;
}

static void read_reference(const reader *self) {
  if (!require(self, is_name(self->value), "a string")) return;
  const char *text = json_string_value(self->value);
  if (text[0] != '#' || (text[1] && text[1] != '/')) {
    refuse(self, ", except with a pointer into the same schema, such as #/$defs/name");
    return;
  }
  char *pointer = WICK_WORK_NEW(self->work, char, strlen(text) + 1);
  if (!pointer) return;
  decode_percents(memcpy(pointer, text, strlen(text) + 1));
  const subschema *document = self->owner->document;
  json_t *target = follow(document->json, pointer + 1);
  if (!target)
    WICK_WORK_FAIL(self->work, WICK_BAD_ARGUMENT, "%s: the \"$ref\" %.200s leads nowhere",
                   self->owner->rule->where, text);
  const char *path = text + (text[1] ? 2 : 1);
  wick_list_add(self->work, &self->owner->rule->parts,
                rule_of(self->rules, target, document, document->rule->where, path, ""));
}

static bool is_annotation(const reader *self) {
  static const char *const annotations[] = {
      "title",    "description", "default",          "examples",        "example",
      "$comment", "$schema",     "deprecated",       "readOnly",        "writeOnly",
      "$defs",    "definitions", "contentMediaType", "contentEncoding", "contentSchema",
      "nullable"};
  for (size_t i = 0; i < WICK_COUNT(annotations); i++) {
    if (is(self, annotations[i])) return true;
  }
  return strncmp(self->keyword, "x-", 2) == 0 ||
         (is(self, "$id") && self->owner == self->owner->document);
}

static const struct {
  const char *name;
  void (*read)(const reader *self, wick_keywords *out);
} plain_keywords[] = {{"type", read_type},
                      {"minimum", read_bound},
                      {"maximum", read_bound},
                      {"exclusiveMinimum", read_bound},
                      {"exclusiveMaximum", read_bound},
                      {"multipleOf", read_multiple},
                      {"minLength", read_extent},
                      {"maxLength", read_extent},
                      {"pattern", read_pattern},
                      {"format", read_format},
                      {"minItems", read_extent},
                      {"maxItems", read_extent},
                      {"prefixItems", read_prefix},
                      {"items", read_items},
                      {"additionalItems", read_items},
                      {"uniqueItems", read_unique},
                      {"not", read_not},
                      {"propertyNames", read_keys},
                      {"patternProperties", read_patterned},
                      {"minProperties", read_extent},
                      {"maxProperties", read_extent},
                      {"properties", read_properties},
                      {"additionalProperties", read_additional},
                      {"required", read_required},
                      {"discriminator", read_discriminator}};

static void read_keyword(reader *self) {
  for (size_t i = 0; i < WICK_COUNT(plain_keywords); i++) {
    if (!is(self, plain_keywords[i].name)) continue;
    if (!self->plain) self->plain = wick_rule_plain(self->rules, self->owner->rule->where);
    if (self->plain) plain_keywords[i].read(self, self->plain->keywords);
    return;
  }
  if (is(self, "enum") || is(self, "const")) {
    read_values(self);
  } else if (is(self, "allOf") || is(self, "anyOf") || is(self, "oneOf")) {
    read_combination(self);
  } else if (is(self, "$ref")) {
    read_reference(self);
  } else if (!is_annotation(self)) {
    refuse(self, "");
  }
}

static void read_subschema(wick_rules *rules, const subschema *owner) {
  reader self = {.rules = rules, .work = rules->terms.work, .owner = owner};
  wick_rule *rule = owner->rule;
  if (json_is_false(owner->json)) rule->kind = WICK_RULE_ANY;  // of no alternatives
  if (!json_is_object(owner->json) && !json_is_boolean(owner->json))
    WICK_WORK_FAIL(self.work, WICK_BAD_ARGUMENT, "%s must be an object, true or false",
                   rule->where);
  json_object_foreach(owner->json, self.keyword, self.value) {
    if (wick_work_spend(self.work, 1)) read_keyword(&self);
  }
  for (size_t i = 0; i < rule->parts.count; i++) {
    wick_rule *part = rule->parts.items[i];
    if (part->is_exclusive) part->beside = self.plain;
  }
  wick_list_add(self.work, &rule->parts, self.plain);
}

wick_rule *wick_rules_read(wick_rules *self, json_t *schema, const char *name) {
  wick_rule *rule = rule_of(self, schema, NULL, name, "", "");
  const wick_list *found = &self->subschemas.records;
  while (self->read_count < found->count && wick_work_is_ok(self->terms.work))
    read_subschema(self, found->items[self->read_count++]);
  return wick_work_is_ok(self->terms.work) ? rule : NULL;
}
