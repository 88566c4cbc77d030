// Jinja's filters of lists and dicts.
#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/text.h"

// Takes what comes before the separator from `*s`, which is none after its last part.
static value take_part(renderer *r, value *s, const char *separator) {
  size_t at = wick_str_find(r, *s, literal(separator), false);
  value part = at == SIZE_MAX ? *s : substring(*s, 0, at);
  *s = at == SIZE_MAX ? NONE : substring(*s, at + 1, s->size);
  return part;
}

// Follows a path such as "function.name" or "calls.0".
static value follow(renderer *r, value v, value path, value otherwise) {
  while (is_given(path) && spend(r, 1)) {
    value key = path;
    if (path.kind == V_STRING) {
      key = take_part(r, &path, ".");
      value number = wick_integer_parse(bytes_of(key), 10);
      if (number.kind == V_INT && digit_value(key.text[0]) < 10) key = number;
    } else {
      path = NONE;
    }
    v = wick_py_item(r, v, key);
    if (v.kind == V_UNDEFINED && is_given(otherwise)) v = otherwise;
  }
  return v;
}

static value attributes_of(renderer *r, value items, value path, value otherwise) {
  if (!is_given(path)) return items;
  value found = EMPTY(V_LIST);
  for (size_t i = 0; i < items.size && !r->status; i++)
    wick_list_push(r, &found, follow(r, items.items[i], path, otherwise));
  return found;
}

// What an item is compared by.
static value key_of(renderer *r, value item, value path, value is_case_sensitive) {
  value key = follow(r, item, path, NONE);
  return key.kind != V_STRING || wick_py_truth(is_case_sensitive) ? key
                                                                  : wick_str_recase(r, key, LOWER);
}

static value sort(renderer *r, const call *c) {
  value items = wick_py_list(r, c->self), keys = EMPTY(V_LIST);
  for (size_t i = 0; i < items.size && !r->status; i++) {
    value key = EMPTY(V_LIST), paths = c->arg[2];
    if (paths.kind != V_STRING)
      wick_list_push(r, &key, key_of(r, items.items[i], paths, c->arg[1]));
    while (paths.kind == V_STRING)
      wick_list_push(r, &key, key_of(r, items.items[i], take_part(r, &paths, ","), c->arg[1]));
    wick_list_push(r, &keys, key);
  }
  return wick_py_sorted(r, items, keys, wick_py_truth(c->arg[0]));
}

static value dict_sort(renderer *r, const call *c) {
  if (c->self.kind != V_DICT) return wick_render_reject(r, "dictsort", c->self);
  value by = given_or(c->arg[1], literal("key")), keys = EMPTY(V_LIST);
  if (!spells(by, "key") && !spells(by, "value")) return FAIL(r, "dictsort sorts by key or value");
  value pairs = wick_dict_view(r, c->self.owner, V_ITEMS);
  for (size_t i = 0; i < pairs.size && !r->status; i++)
    wick_list_push(r, &keys, key_of(r, pairs.items[i], integer(spells(by, "value")), c->arg[0]));
  return wick_py_sorted(r, pairs, keys, wick_py_truth(c->arg[2]));
}

static value unique(renderer *r, const call *c) {
  value items = wick_py_list(r, c->self), seen = wick_dict_new(r), kept = EMPTY(V_LIST);
  for (size_t i = 0; i < items.size && !r->status; i++) {
    wick_dict_set(r, seen.owner, key_of(r, items.items[i], c->arg[1], c->arg[0]), NONE);
    if (dict_size(seen.owner) > kept.size) wick_list_push(r, &kept, items.items[i]);
  }
  return wick_py_generator(r, kept);
}

static value extreme(renderer *r, const call *c) {
  value items = wick_py_list(r, c->self), best = UNDEFINED, best_key = UNDEFINED;
  for (size_t i = 0; i < items.size && spend(r, 1); i++) {
    value key = key_of(r, items.items[i], c->arg[1], c->arg[0]);
    if (i && !wick_py_compare(r, (operation)c->variant, key, best_key)) continue;
    best = items.items[i];
    best_key = key;
  }
  return best;
}

static value sum(renderer *r, const call *c) {
  value items = attributes_of(r, wick_py_list(r, c->self), c->arg[0], NONE);
  value total = given_or(c->arg[1], integer(0));
  if (total.kind == V_STRING) return wick_render_reject(r, "sum", total);
  for (size_t i = 0; i < items.size && spend(r, 1); i++)
    total = wick_py_calculate(r, OP_ADD, total, items.items[i]);
  return total;
}

static value join(renderer *r, const call *c) {
  return wick_py_join(r, wick_py_str(r, given_or(c->arg[0], EMPTY_STRING)),
                      attributes_of(r, wick_py_list(r, c->self), c->arg[1], NONE));
}

static value length(renderer *r, const call *c) { return integer(wick_py_length(r, c->self)); }

static value list(renderer *r, const call *c) { return wick_py_list(r, c->self); }

// The variant is the index.
static value first_or_last(renderer *r, const call *c) {
  value v = c->self;
  if (v.kind == V_GENERATOR)
    return c->variant ? wick_render_reject(r, "last", v) : given_or(wick_py_next(r, v), UNDEFINED);
  v.is_markup &= c->variant != 0;
  if (v.kind != V_STRING && v.kind != V_RANGE) v = wick_py_list(r, v);
  return wick_py_item(r, v, integer(c->variant));
}

static value reverse(renderer *r, const call *c) {
  value v = c->self.kind == V_STRING ? c->self : wick_py_list(r, c->self);
  v = wick_py_slice(r, v, NONE, NONE, integer(-1));
  return c->self.kind == V_STRING || c->self.kind == V_GENERATOR ? v : wick_py_generator(r, v);
}

static value items_of(renderer *r, const call *c) {
  if (c->self.kind == V_UNDEFINED) return wick_py_generator(r, EMPTY(V_LIST));
  if (c->self.kind != V_DICT) return wick_render_reject(r, "items", c->self);
  return wick_py_generator(r, wick_dict_view(r, c->self.owner, V_ITEMS));
}

static value batch(renderer *r, const call *c) {
  value items = wick_py_list(r, c->self), rows = EMPTY(V_LIST);
  int64_t size = wick_min(wick_py_index(r, c->arg[0], 1), INT32_MAX);
  if (size < 1) return FAIL(r, "batch: the count must be above zero");
  for (int64_t at = 0; at < items.size && !r->status; at += size) {
    value row = wick_py_slice(r, items, integer(at), integer(at + size), NONE);
    while (is_given(c->arg[1]) && row.size < size && !r->status) wick_list_push(r, &row, c->arg[1]);
    wick_list_push(r, &rows, row);
  }
  return wick_py_generator(r, rows);
}

static value attribute(renderer *r, const call *c) {
  if (c->arg[0].kind != V_STRING) return wick_render_reject(r, "attr", c->arg[0]);
  if (c->self.kind == V_DICT && !wick_method_find(c->self, c->arg[0])) return UNDEFINED;
  return wick_py_attribute(r, c->self, c->arg[0]);
}

// Applies the filter or test that the argument at `index` names, with the arguments after it.
static value apply(renderer *r, const call *c, size_t index, bool is_test, value item) {
  value name = c->rest.items[index];
  const builtin *found = is_test ? wick_test_find(name) : wick_filter_find(name);
  if (!found) {
    name = wick_py_str(r, name);
    return REFUSE(r, "there is no %s '%.*s'", is_test ? "test" : "filter",
                  WICK_SHOWN(bytes_of(name)));
  }
  value arguments = wick_py_slice(r, c->rest, integer((int64_t)index + 1), NONE, NONE);
  return wick_builtin_call(r, found, item, arguments, c->named);
}

// `map` and `select` take whatever is false, such as none, for an empty list.
static value items_if_true(renderer *r, value v) {
  return wick_py_truth(v) ? wick_py_list(r, v) : EMPTY(V_LIST);
}

static value map(renderer *r, const call *c) {
  value items = items_if_true(r, c->self), mapped = EMPTY(V_LIST);
  if (!c->rest.size) {
    value path = wick_dict_get(r, c->named, literal("attribute"));
    value otherwise = wick_dict_get(r, c->named, literal("default"));
    if (items.size &&
        (path.kind == V_ABSENT || dict_size(c->named) > 1U + (otherwise.kind != V_ABSENT)))
      return FAIL(r, "map takes a filter, or an attribute and a default");
    return wick_py_generator(r, attributes_of(r, items, path, otherwise));
  }
  for (size_t i = 0; i < items.size && !r->status; i++)
    wick_list_push(r, &mapped, apply(r, c, 0, false, items.items[i]));
  return wick_py_generator(r, mapped);
}

enum { BY_ATTRIBUTE = 1, REJECTS = 2 };

static value select_items(renderer *r, const call *c) {
  value items = items_if_true(r, c->self), kept = EMPTY(V_LIST);
  size_t test = c->variant & BY_ATTRIBUTE;
  if (items.size && c->rest.size < test) return FAIL(r, "the attribute's name is missing");
  for (size_t i = 0; i < items.size && spend(r, 1); i++) {
    value v = test ? follow(r, items.items[i], c->rest.items[0], NONE) : items.items[i];
    if (c->rest.size > test) v = apply(r, c, test, true, v);
    if (wick_py_truth(v) == !(c->variant & REJECTS)) wick_list_push(r, &kept, items.items[i]);
  }
  return wick_py_generator(r, kept);
}

const builtin wick_sequence_filters[] = {{"length", length, "", 0},
                                         {"count", length, "", 0},
                                         {"list", list, "", 0},
                                         {"first", first_or_last, "", 0},
                                         {"last", first_or_last, "", -1},
                                         {"reverse", reverse, "", 0},
                                         {"items", items_of, "", 0},
                                         {"join", join, "d? attribute?", 0},
                                         {"map", map, "*", 0},
                                         {"select", select_items, "*", 0},
                                         {"reject", select_items, "*", REJECTS},
                                         {"selectattr", select_items, "*", BY_ATTRIBUTE},
                                         {"rejectattr", select_items, "*", BY_ATTRIBUTE | REJECTS},
                                         {"sort", sort, "reverse? case_sensitive? attribute?", 0},
                                         {"dictsort", dict_sort, "case_sensitive? by? reverse?", 0},
                                         {"unique", unique, "case_sensitive? attribute?", 0},
                                         {"min", extreme, "case_sensitive? attribute?", OP_LESS},
                                         {"max", extreme, "case_sensitive? attribute?", OP_GREATER},
                                         {"sum", sum, "attribute? start?", 0},
                                         {"batch", batch, "linecount fill_with?", 0},
                                         {"attr", attribute, "name", 0},
                                         {.name = "groupby"},
                                         {.name = "random"},
                                         {.name = "slice"},
                                         {0}};
