#include "llm/schema/shapes.h"

#include <math.h>
#include <stdio.h>

#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/unicode.h"

typedef struct merger {
  wick_schema *schema;
  wick_workspace *work;
  const wick_interned *rules;
  size_t count;
  bool is_loose;
  wick_keywords all;  // those that merge without looking into parts
  wick_list *shapes;
} merger;

static const wick_keywords *keywords_at(const merger *self, size_t i) {
  return wick_set_rule(self->schema, self->rules, i)->keywords;
}

static void narrow(wick_extent *extent, wick_extent other) {
  if (other.least > extent->least) extent->least = other.least;
  if (other.most < extent->most) extent->most = other.most;
}

static void merge_keywords(merger *self) {
  wick_terms *terms = &self->schema->rules.terms;
  wick_keywords *all = &self->all;
  *all = *self->schema->loose->keywords;
  for (size_t i = 0; i < self->count && wick_work_spend(self->work, 1); i++) {
    const wick_keywords *each = keywords_at(self, i);
    all->types &= each->types;
    if (!all->values) all->values = each->values;
    wick_bounds_intersect(&all->bounds, &each->bounds);
    narrow(&all->length, each->length);
    narrow(&all->item_count, each->item_count);
    narrow(&all->member_count, each->member_count);
    if (self->is_loose) continue;
    if (each->unique) all->unique = each->unique;
    if (each->distinct_at) all->distinct_at = each->distinct_at;
    all->pattern = wick_term_and(terms, all->pattern, each->pattern);
    all->format = wick_term_and(terms, all->format, each->format);
  }
}

// Equal values are told by their text, so each must have only one.
static void refuse_unique(const merger *self, const char *where) {
  WICK_WORK_FAIL(
      self->work, WICK_UNSUPPORTED,
      "%s: the keyword \"uniqueItems\" is not supported, except with \"items\" that are "
      "strings, integers or an enum of scalars, in an array that is no tuple or constant",
      where);
}

static void add_shape(const merger *self, wick_schema_shape shape) {
  shape.is_distinct = self->all.distinct_at != NULL;
  if (shape.is_distinct && (shape.kind == WICK_SHAPE_REAL || shape.kind >= WICK_SHAPE_ARRAY))
    refuse_unique(self, self->all.distinct_at);
  wick_schema_shape *kept = WICK_WORK_NEW(self->work, wick_schema_shape, 1);
  if (!kept) return;
  *kept = shape;
  kept->index = self->schema->shapes.count;
  kept->depth = shape.kind >= WICK_SHAPE_ARRAY ? WICK_IMPOSSIBLE : 0;
  wick_list_add(self->work, &self->schema->shapes, kept);
  wick_list_add(self->work, self->shapes, kept);
}

static uint64_t hash_of(uint64_t hash, wick_bytes name) {
  for (size_t at = 0; at < name.size; at += wick_character_at(name, at).size)
    hash = wick_name_hash(hash, (uint32_t)wick_character_at(name, at).code);
  return hash;
}

static void add_names(const merger *self, wick_schema_kind kind, wick_name *names, size_t count) {
  for (size_t i = 0; i < count && wick_work_spend(self->work, names[i].text.size / 32); i++)
    names[i].hash = hash_of(kind == WICK_SHAPE_WORDS ? WICK_WORD_HASH : 0, names[i].text);
  if (count)
    add_shape(self, (wick_schema_shape){.kind = kind, .names = wick_names_sort(names, count)});
}

static bool is_listed(const merger *self, const json_t *value, const json_t *values) {
  for (size_t i = 0; i < json_array_size(values) && wick_work_spend(self->work, 1); i++) {
    const json_t *other = json_array_get(values, i);
    if (json_is_number(value) && json_is_number(other) ? wick_json_numbers_equal(value, other)
                                                       : json_equal(value, other))
      return true;
  }
  return false;
}

// A format is not asked: its pattern leaves out spellings that a schema may well list.
static bool allows_string(const merger *self, wick_bytes text) {
  const wick_term *rest = self->all.pattern;
  size_t length = 0;
  for (size_t at = 0; at < text.size && wick_work_spend(self->work, 1); length++) {
    wick_character character = wick_character_at(text, at);
    rest = wick_term_derive(&self->schema->rules.terms, rest, (uint32_t)character.code,
                            &(uint32_t){0});
    at += character.size;
  }
  return rest->is_nullable && length >= self->all.length.least && length <= self->all.length.most;
}

static bool allows_scalar(const merger *self, const json_t *value) {
  for (size_t i = 0; i < self->count && wick_work_spend(self->work, 1); i++) {
    const json_t *values = keywords_at(self, i)->values;
    if (values && values != self->all.values && !is_listed(self, value, values)) return false;
  }
  unsigned types = self->all.types;
  if (json_is_string(value))
    return types & WICK_TYPE_STRING && allows_string(self, wick_json_text(value));
  if (json_is_number(value))
    return types & (wick_json_is_whole(value) ? WICK_TYPE_INTEGER : WICK_TYPE_REAL) &&
           wick_bounds_hold(&self->all.bounds, value);
  return types & (json_is_null(value)      ? WICK_TYPE_NULL
                  : json_is_boolean(value) ? WICK_TYPE_BOOLEAN
                                           : 0);
}

// A real gets the fewest digits that give it back. Under uniqueItems, 1.0 is spelled as 1 is.
static wick_bytes spell(const merger *self, const json_t *value) {
  enum { ROOM = 32 };
  char *text = WICK_WORK_NEW(self->work, char, ROOM);
  double real = json_real_value(value);
  if (text && self->all.distinct_at && json_is_real(value) && wick_json_is_whole(value) &&
      real >= -0x1p63 && real < 0x1p63) {
    snprintf(text, ROOM, "%lld", (long long)real);
    return wick_bytes_of(text);
  }
  for (int digits = 15; text && digits <= 17; digits++) {
    size_t size = json_dumpb(value, text, ROOM, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
    json_t *read = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    bool is_same = json_equal(read, value);
    json_decref(read);
    if (is_same) return (wick_bytes){(const uint8_t *)text, size};
  }
  WICK_WORK_FAIL(self->work, WICK_OUT_OF_MEMORY, "out of memory");
  return wick_bytes_of("");
}

static void add_values(const merger *self) {
  size_t count = json_array_size(self->all.values), counts[2] = {0};
  wick_name *names = NULL;  // the words from the start, and the strings from the end
  for (size_t i = 0; i < count && wick_work_is_ok(self->work); i++) {
    const json_t *value = json_array_get(self->all.values, i);
    if (!allows_scalar(self, value)) continue;
    if (!names) names = WICK_WORK_NEW(self->work, wick_name, count);
    if (!names) return;
    if (json_is_string(value)) names[count - ++counts[1]].text = wick_json_text(value);
    if (!json_is_string(value)) names[counts[0]++].text = spell(self, value);
  }
  if (!names) return;
  add_names(self, WICK_SHAPE_WORDS, names, counts[0]);
  add_names(self, WICK_SHAPE_NAMES, names + count - counts[1], counts[1]);
}

static void add_words(const merger *self) {
  wick_name *words = WICK_WORK_NEW(self->work, wick_name, 3);
  size_t count = 0;
  if (words && self->all.types & WICK_TYPE_NULL) words[count++].text = wick_bytes_of("null");
  if (words && self->all.types & WICK_TYPE_BOOLEAN) {
    words[count++].text = wick_bytes_of("true");
    words[count++].text = wick_bytes_of("false");
  }
  add_names(self, WICK_SHAPE_WORDS, words, count);
}

static void add_numbers(const merger *self) {
  const wick_bounds *bounds = &self->all.bounds;
  if (wick_bounds_have_integer(bounds))
    add_shape(self, (wick_schema_shape){.kind = WICK_SHAPE_INTEGER, .bounds = *bounds});
  // Validators take a large real, such as 1e30, for an integer.
  bool has_large = self->is_loose && fmax(-bounds->least, bounds->most) >= 0x1p53;
  if ((self->all.types & WICK_TYPE_REAL || has_large) && bounds->least <= bounds->most)
    add_shape(self, (wick_schema_shape){.kind = WICK_SHAPE_REAL, .bounds = *bounds});
}

// The least length is a part of the automaton, and the most is checked against its distances.
static void add_string(const merger *self) {
  wick_terms *terms = &self->schema->rules.terms;
  wick_schema_shape shape = {.kind = WICK_SHAPE_STRING, .size = self->all.length};
  if (shape.size.least > shape.size.most) return;
  const wick_term *term = wick_term_and(terms, self->all.pattern, self->all.format);
  if (term != &wick_term_all) {
    const wick_term *long_enough =
        wick_term_repeat(terms, wick_term_range(terms, 0, WICK_LAST_CODE),
                         (uint32_t)shape.size.least, WICK_UNBOUNDED);
    shape.start = wick_automaton_build(terms, wick_term_and(terms, term, long_enough));
    if (!shape.start || shape.start->shortest > shape.size.most) return;
  }
  add_shape(self, shape);
}

static wick_schema_node *node_of(const merger *self, wick_list *rules) {
  if (self->is_loose) wick_list_add(self->work, rules, self->schema->loose);
  return wick_schema_node_of(self->schema, rules);
}

static wick_schema_node *item_node(const merger *self, size_t index, bool is_unique) {
  wick_list rules = {0};
  if (is_unique) wick_list_add(self->work, &rules, self->all.unique);
  for (size_t i = 0; i < self->count && wick_work_spend(self->work, 1); i++) {
    const wick_keywords *each = keywords_at(self, i);
    wick_list_add(self->work, &rules,
                  index < each->prefix.count ? each->prefix.items[index] : each->items);
  }
  return node_of(self, &rules);
}

static void add_array(const merger *self) {
  wick_schema_shape shape = {.kind = WICK_SHAPE_ARRAY, .size = self->all.item_count};
  if (shape.size.least > shape.size.most) return;
  for (size_t i = 0; i < self->count; i++) {
    while (shape.prefix.count < keywords_at(self, i)->prefix.count && wick_work_is_ok(self->work))
      wick_list_add(self->work, &shape.prefix, item_node(self, shape.prefix.count, false));
  }
  shape.is_unique = self->all.unique && shape.size.most > 1;
  if (shape.is_unique && shape.prefix.count) refuse_unique(self, self->all.unique->where);
  shape.rest = item_node(self, SIZE_MAX, shape.is_unique);
  add_shape(self, shape);
}

typedef struct property {
  wick_interned interned;
  const char *name;
  wick_list rules;  // from the schemas that list it
  bool is_required;
} property;

static property *property_named(const merger *self, wick_interner *properties, const char *name) {
  property *found = wick_intern(self->work, properties, name, strlen(name), sizeof *found, NULL);
  if (found) found->name = name;
  return found;
}

static void require_property(const merger *self, wick_interner *properties, const json_t *name) {
  property *found = name ? property_named(self, properties, json_string_value(name)) : NULL;
  if (found) found->is_required = true;
}

static void list_properties(const merger *self, wick_interner *properties) {
  for (size_t i = 0; i < self->count && wick_work_is_ok(self->work); i++) {
    const wick_keywords *each = keywords_at(self, i);
    const char *name = NULL;
    json_t *unused = NULL;
    size_t index = 0;
    json_object_foreach(each->properties, name, unused) {
      property *found = property_named(self, properties, name);
      if (found) wick_list_add(self->work, &found->rules, each->property_rules.items[index++]);
    }
  }
  for (size_t i = 0; i < self->count && wick_work_is_ok(self->work); i++) {
    const wick_keywords *each = keywords_at(self, i);
    if (!self->is_loose || each->is_discriminator_certain)
      require_property(self, properties, each->discriminator);
    for (size_t r = 0; r < json_array_size(each->required); r++)
      require_property(self, properties, json_array_get(each->required, r));
  }
}

// With no name, that of the members which no schema lists.
static wick_schema_node *member_node(const merger *self, const char *name, wick_list *rules) {
  size_t steps = 1 + (name ? strlen(name) / 32 : 0);
  for (size_t i = 0; i < self->count && wick_work_spend(self->work, steps); i++) {
    const wick_keywords *each = keywords_at(self, i);
    if (each->patterned) {
      if (!self->is_loose) wick_list_add(self->work, rules, each->patterned);
    } else if (each->additional && (!name || !json_object_get(each->properties, name))) {
      wick_list_add(self->work, rules, each->additional);
    }
  }
  return node_of(self, rules);
}

// A schema that lists properties and is silent on others allows them, but nobody wants a model to
// make some up.
static bool takes_unlisted(const merger *self) {
  bool lists_properties = false;
  for (size_t i = 0; i < self->count; i++) {
    if (keywords_at(self, i)->additional || keywords_at(self, i)->patterned) return true;
    lists_properties |= keywords_at(self, i)->properties != NULL;
  }
  return !lists_properties || self->is_loose || self->all.member_count.least > 0;
}

static void add_object(const merger *self) {
  wick_schema_shape shape = {.kind = WICK_SHAPE_OBJECT, .size = self->all.member_count};
  wick_interner properties = {0};
  list_properties(self, &properties);
  size_t count = properties.records.count;
  wick_name *names = WICK_WORK_NEW(self->work, wick_name, count);
  if (!names) return;
  for (size_t i = 0; i < count; i++) {
    property *each = properties.records.items[i];
    names[i] = (wick_name){each->interned.key, hash_of(0, each->interned.key),
                           member_node(self, each->name, &each->rules), shape.required_count,
                           each->is_required};
    shape.required_count += each->is_required;
  }
  shape.names = wick_names_sort(names, count);
  if (takes_unlisted(self)) shape.rest = member_node(self, NULL, &(wick_list){0});
  wick_list keys = {0};
  for (size_t i = 0; i < self->count && !self->is_loose; i++) {
    const wick_rule *rule = keywords_at(self, i)->keys;
    wick_list_add(self->work, &keys, rule);
    if (rule) shape.where = rule->where;
  }
  if (keys.count) shape.keys = node_of(self, &keys);
  if (shape.size.least <= shape.size.most && shape.required_count <= shape.size.most)
    add_shape(self, shape);
}

static bool spells(wick_schema *schema, const wick_schema_shape *shape, wick_bytes text) {
  if (shape->kind != WICK_SHAPE_STRING && shape->kind != WICK_SHAPE_NAMES) return false;
  wick_names names = shape->names;
  const wick_dfa_state *state = shape->start;
  size_t length = 0;
  for (size_t at = 0; at < text.size && wick_work_spend(&schema->work, 1); length++) {
    wick_character character = wick_character_at(text, at);
    names = wick_names_after(names, (uint32_t)character.code);
    if (state) state = wick_dfa_next(state, (uint32_t)character.code);
    at += character.size;
  }
  if (shape->kind == WICK_SHAPE_NAMES) return wick_names_ended(names) != NULL;
  return (!shape->start || (state && !state->shortest)) && length >= shape->size.least &&
         length <= shape->size.most;
}

static bool is_key(wick_schema *schema, const wick_list *keys, wick_bytes text) {
  for (size_t i = 0; i < keys->count && wick_work_spend(&schema->work, 1); i++) {
    if (spells(schema, keys->items[i], text)) return true;
  }
  return false;
}

void wick_shape_apply_keys(wick_schema *schema, wick_schema_shape *object) {
  static const wick_schema_node nothing = {.depth = WICK_IMPOSSIBLE};
  const wick_list *keys = &object->keys->shapes;
  size_t count = object->names.count, most = count;
  for (size_t i = 0; i < keys->count; i++)
    most += ((const wick_schema_shape *)keys->items[i])->names.count;
  wick_name *names = WICK_WORK_NEW(&schema->work, wick_name, most);
  if (!names || !wick_work_spend(&schema->work, keys->count + 4 * most)) return;
  for (size_t i = 0; i < count; i++) {
    names[i] = object->names.items[i];
    if (!is_key(schema, keys, names[i].text)) names[i].value = &nothing;
  }
  const wick_schema_shape listed = {.kind = WICK_SHAPE_NAMES, .names = object->names};
  for (size_t i = 0; i < keys->count && object->rest; i++) {
    const wick_schema_shape *key = keys->items[i];
    if (key->kind == WICK_SHAPE_STRING && object->free_key)
      WICK_WORK_FAIL(&schema->work, WICK_UNSUPPORTED,
                     "%s: \"propertyNames\" is supported with only one alternative that is no enum",
                     object->where);
    if (key->kind == WICK_SHAPE_STRING) object->free_key = key;
    for (size_t n = 0; key->kind == WICK_SHAPE_NAMES && n < key->names.count; n++) {
      wick_name name = key->names.items[n];
      if (spells(schema, &listed, name.text) || memchr(name.text.data, 0, name.text.size)) continue;
      names[count++] =
          (wick_name){name.text, name.hash, object->rest, object->required_count, false};
    }
  }
  object->names = wick_names_sort(names, count);
  if (!object->free_key) object->rest = NULL;
}

void wick_shapes_build(wick_schema *schema, const wick_interned *rules, wick_list *shapes) {
  merger self = {schema, &schema->work, rules, wick_set_count(rules), .shapes = shapes};
  self.is_loose = self.count && wick_set_rule(schema, rules, 0) == schema->loose;
  merge_keywords(&self);
  if (self.all.values) {
    add_values(&self);
    return;
  }
  if (self.all.types & (WICK_TYPE_NULL | WICK_TYPE_BOOLEAN)) add_words(&self);
  if (self.all.types & WICK_TYPE_INTEGER) add_numbers(&self);
  if (self.all.types & WICK_TYPE_STRING) add_string(&self);
  if (self.all.types & WICK_TYPE_ARRAY) add_array(&self);
  if (self.all.types & WICK_TYPE_OBJECT) add_object(&self);
}
