// From rules to nodes. A node's rules are multiplied out into alternatives of plain rules. Each set
// of rules is expanded once, which also closes the loops of a recursive schema.
//
// A oneOf is an anyOf if no value meets two of its branches. To show that, the node of each pair
// must be empty. Those nodes hold the rule `loose`, under which shapes allow at least all that a
// validator would, and not at most.
#include <stdlib.h>

#include "llm/schema/distinct.h"
#include "llm/schema/shapes.h"
#include "llm/tokenizer/read_json.h"
#include "llm/tokenizer/unicode.h"

enum { MOST_ALTERNATIVES = 1024, MOST_REFERENCE_DEPTH = 256 };

typedef struct alternative {
  wick_interned interned;
  wick_list shapes;
  const wick_list *listed_in;  // the latest list that took it
  bool is_built;
} alternative;

static int compare_indices(const void *a, const void *b) {
  uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
  return (first > second) - (first < second);
}

// Frees the indices.
static void *set_of(wick_schema *self, wick_interner *interner, wick_buffer *indices,
                    size_t record_size) {
  uint32_t *items = (uint32_t *)indices->data;
  size_t count = indices->size / sizeof *items, kept = 0;
  if (indices->has_failed) WICK_WORK_FAIL(&self->work, WICK_OUT_OF_MEMORY, "out of memory");
  if (count > 1 && wick_work_spend(&self->work, 4 * count))
    qsort(items, count, sizeof *items, compare_indices);
  for (size_t i = 0; i < count; i++) {
    if (!kept || items[kept - 1] != items[i]) items[kept++] = items[i];
  }
  void *set = wick_intern(&self->work, interner, items, kept * sizeof *items, record_size, NULL);
  wick_buffer_free(indices);
  return set;
}

static void add_index(wick_buffer *indices, const wick_rule *rule) {
  WICK_BUFFER_PUSH(indices, &(uint32_t){(uint32_t)rule->index});
}

wick_schema_node *wick_schema_node_of(wick_schema *self, const wick_list *rules) {
  wick_buffer indices = {0};
  for (size_t i = 0; i < rules->count; i++) add_index(&indices, rules->items[i]);
  return set_of(self, &self->nodes, &indices, sizeof(wick_schema_node));
}

static void add_alternative(wick_schema *self, wick_list *list, alternative *added,
                            const char *where) {
  if (!added || added->listed_in == list || !wick_work_spend(&self->work, 1)) return;
  if (list->count == MOST_ALTERNATIVES)
    WICK_WORK_FAIL(&self->work, WICK_BAD_ARGUMENT,
                   "%s is too complex: it multiplies out to more than %d alternatives", where,
                   MOST_ALTERNATIVES);
  added->listed_in = list;
  wick_list_add(&self->work, list, added);
}

// Of the rule, or with NULL of no rule.
static wick_list only_alternative(wick_schema *self, const wick_rule *rule) {
  wick_buffer indices = {0};
  wick_list list = {0};
  if (rule) add_index(&indices, rule);
  wick_list_add(&self->work, &list,
                set_of(self, &self->alternatives, &indices, sizeof(alternative)));
  return list;
}

static wick_list multiply(wick_schema *self, wick_list left, const wick_rule *rule) {
  const wick_list *right = &rule->alternatives;
  if (left.count == 1 && !wick_set_count(left.items[0])) return *right;
  wick_list *product = WICK_WORK_NEW(&self->work, wick_list, 1);  // its address tells it apart
  for (size_t i = 0; i < left.count * right->count && wick_work_is_ok(&self->work); i++) {
    wick_buffer indices = {0};
    wick_buffer_append(&indices, ((alternative *)left.items[i / right->count])->interned.key);
    wick_buffer_append(&indices, ((alternative *)right->items[i % right->count])->interned.key);
    add_alternative(self, product, set_of(self, &self->alternatives, &indices, sizeof(alternative)),
                    rule->where);
  }
  return product ? *product : (wick_list){0};
}

static void expand(wick_schema *self, wick_rule *rule, size_t depth) {
  if (rule->is_expanded || !wick_work_spend(&self->work, 1)) return;
  if (rule->is_being_expanded || depth > MOST_REFERENCE_DEPTH) {
    WICK_WORK_FAIL(&self->work, WICK_BAD_ARGUMENT, "%s %s, with no array or object between",
                   rule->where,
                   rule->is_being_expanded ? "refers to itself"
                                           : "lies more than 256 references or combinations deep");
    return;
  }
  rule->is_being_expanded = true;
  for (size_t i = 0; i < rule->parts.count; i++) expand(self, rule->parts.items[i], depth + 1);
  if (rule->kind != WICK_RULE_ANY)
    rule->alternatives = only_alternative(self, rule->kind == WICK_RULE_PLAIN ? rule : NULL);
  for (size_t i = 0; i < rule->parts.count && wick_work_is_ok(&self->work); i++) {
    const wick_rule *part = rule->parts.items[i];
    if (rule->kind == WICK_RULE_ALL) rule->alternatives = multiply(self, rule->alternatives, part);
    for (size_t a = 0; rule->kind == WICK_RULE_ANY && a < part->alternatives.count; a++)
      add_alternative(self, &rule->alternatives, part->alternatives.items[a], rule->where);
    wick_work_spend(&self->work, part->alternatives.count);
  }
  rule->is_expanded = true;
}

static void build_node(wick_schema *self, wick_schema_node *node) {
  wick_list alternatives = only_alternative(self, NULL);
  node->depth = WICK_IMPOSSIBLE;
  for (size_t i = 0; i < wick_set_count(&node->interned); i++) {
    wick_rule *rule = wick_set_rule(self, &node->interned, i);
    expand(self, rule, 0);
    alternatives = multiply(self, alternatives, rule);
  }
  for (size_t i = 0; i < alternatives.count && wick_work_spend(&self->work, 1); i++) {
    alternative *each = alternatives.items[i];
    if (!each->is_built) wick_shapes_build(self, &each->interned, &each->shapes);
    each->is_built = true;
    for (size_t s = 0; s < each->shapes.count; s++)
      wick_list_add(&self->work, &node->shapes, each->shapes.items[s]);
  }
}

// Whether that many items of a unique array, or unlisted keys of an object, can differ.
static bool has_enough(wick_schema *self, const wick_schema_shape *shape, size_t wanted) {
  wick_buffer hashes = {0};
  wick_taken taken = {.names = shape->names};
  while (taken.count < wanted && !hashes.has_failed &&
         (shape->free_key ? wick_shape_has_new(&taken, shape->free_key)
                          : wick_node_has_new(&taken, shape->rest)) &&
         wick_work_spend(&self->work, 1 + taken.steps / 8)) {
    WICK_BUFFER_PUSH(&hashes, &taken.found);
    taken = (wick_taken){(const uint64_t *)hashes.data, hashes.size / sizeof taken.found,
                         .names = shape->names};
  }
  wick_work_spend(&self->work, taken.steps / 8);
  if (hashes.has_failed) WICK_WORK_FAIL(&self->work, WICK_OUT_OF_MEMORY, "out of memory");
  wick_buffer_free(&hashes);
  return taken.count >= wanted;
}

// Whether it has a value whose parts are all less deep than `depth`.
static bool has_value(wick_schema *self, const wick_schema_shape *shape, uint8_t depth) {
  if (!wick_work_spend(&self->work, 1 + shape->prefix.count + shape->names.count)) return false;
  if (shape->kind == WICK_SHAPE_ARRAY) {
    for (size_t i = 0; i < shape->size.least && i <= shape->prefix.count; i++) {
      if (wick_item_node(shape, i)->depth >= depth) return false;
    }
    return !shape->is_unique || has_enough(self, shape, shape->size.least);
  }
  size_t possible = 0;
  for (size_t i = 0; i < shape->names.count; i++) {
    const wick_name *name = &shape->names.items[i];
    if (name->is_required && name->value->depth >= depth) return false;
    possible += name->value->depth < depth;
  }
  if (possible >= shape->size.least) return true;
  return shape->rest && shape->rest->depth < depth &&
         (!shape->free_key || has_enough(self, shape, shape->size.least - possible));
}

// Finds the depths of the new nodes and shapes, the lowest first.
static void measure(wick_schema *self, size_t first_node, size_t first_shape) {
  size_t open = self->nodes.records.count - first_node;
  for (uint8_t depth = 0; depth <= WICK_MOST_NESTING && wick_work_spend(&self->work, open);
       depth++) {
    for (size_t i = first_shape; depth && i < self->shapes.count; i++) {
      wick_schema_shape *shape = self->shapes.items[i];
      if (shape->depth == WICK_IMPOSSIBLE && has_value(self, shape, depth)) shape->depth = depth;
    }
    for (size_t i = first_node; i < self->nodes.records.count; i++) {
      wick_schema_node *node = self->nodes.records.items[i];
      for (size_t s = 0; node->depth == WICK_IMPOSSIBLE && s < node->shapes.count; s++) {
        self->work.steps++;
        if (((wick_schema_shape *)node->shapes.items[s])->depth <= depth) node->depth = depth;
      }
    }
  }
}

static void build_new_nodes(wick_schema *self) {
  size_t first_node = self->built_count, first_shape = self->shapes.count;
  while (self->built_count < self->nodes.records.count && wick_work_is_ok(&self->work))
    build_node(self, self->nodes.records.items[self->built_count++]);
  for (size_t i = first_shape; i < self->shapes.count && wick_work_is_ok(&self->work); i++) {
    wick_schema_shape *shape = self->shapes.items[i];
    if (shape->keys) wick_shape_apply_keys(self, shape);
  }
  measure(self, first_node, first_shape);
}

static void check_exclusive(wick_schema *self, const wick_rule *rule) {
  // The values that are in question meet the keywords beside it as a matcher does.
  wick_rule *given = wick_rule_plain(&self->rules, rule->where);
  if (!given) return;
  if (rule->beside) *given->keywords = *rule->beside->keywords;
  given->keywords->is_discriminator_certain = true;
  for (size_t i = 0; i < rule->parts.count; i++) {
    for (size_t j = 0; j < i && wick_work_is_ok(&self->work); j++) {
      const void *both[] = {self->loose, rule->parts.items[i], rule->parts.items[j], given};
      const wick_schema_node *node =
          wick_schema_node_of(self, &(wick_list){(void **)both, WICK_COUNT(both)});
      build_new_nodes(self);
      if (node && node->depth != WICK_IMPOSSIBLE)
        WICK_WORK_FAIL(&self->work, WICK_UNSUPPORTED,
                       "%s: \"oneOf\" is supported only if no value can meet two branches, but one "
                       "may meet %zu and %zu; use \"anyOf\"",
                       rule->where, j, i);
    }
  }
}

static wick_status open_schema(wick_schema *self, wick_error *error) {
  WICK_TRY(wick_heap_arena_open(&self->work.arena, error));
  self->rules.terms.work = &self->work;
  self->rules.kept = json_array();
  self->loose = wick_rule_plain(&self->rules, "the schema");
  return WICK_OK;
}

wick_status wick_schema_add(wick_schema *self, json_t *json, const char *name,
                            const wick_schema_node **node, wick_error *error) {
  wick_workspace *work = &self->work;
  if (!work->arena) WICK_TRY(open_schema(self, error));
  WICK_CHECK_MEMORY(error, json_array_append(self->rules.kept, json) == 0);
  wick_list root = {0};
  wick_list_add(work, &root, wick_rules_read(&self->rules, json, name));
  *node = wick_schema_node_of(self, &root);
  build_new_nodes(self);
  for (; self->checked_count < self->rules.all.count; self->checked_count++) {
    const wick_rule *rule = self->rules.all.items[self->checked_count];
    if (rule->is_exclusive) check_exclusive(self, rule);
  }
  WICK_CHECK(error, wick_work_is_ok(work), work->error.status, "%s", work->error.message);
  WICK_CHECK(error, *node && (*node)->depth != WICK_IMPOSSIBLE, WICK_BAD_ARGUMENT,
             "%s cannot be met by any value of at most %d levels", name, WICK_MOST_NESTING);
  return WICK_OK;
}

void wick_schema_free(wick_schema *self) {
  json_decref(self->rules.kept);
  if (self->work.arena) wick_arena_free(self->work.arena);
}

wick_status wick_schema_parse(wick_bytes text, json_t **json, wick_error *error) {
  *json = NULL;
  WICK_CHECK(error, text.size <= WICK_MOST_SCHEMA_BYTES, WICK_BAD_ARGUMENT,
             "the schema has %zu bytes, above the limit of %d", text.size, WICK_MOST_SCHEMA_BYTES);
  wick_error problem;
  wick_status status = wick_json_parse(wick_without_bom(text), JSON_DECODE_ANY, json, &problem);
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  WICK_CHECK(error, status == WICK_OK, WICK_BAD_ARGUMENT, "the schema: %.900s", problem.message);
  return WICK_OK;
}
