// The statement `for`, and its variable `loop`.
#include "llm/template/render.h"

// A loop's fields. Its condition is tried only as items are needed, since the body may change what
// the condition reads.
enum { SOURCE, TRIED, KEPT, INDEX, DEPTH, SCOPE, LAST_SEEN, FIELD_COUNT };

// Whether there is an item with this index.
static bool reaches(renderer *r, value loop, int64_t index) {
  value *fields = fields_of(loop);
  const node *head = loop.node->a;
  while (fields[KEPT].size <= index && fields[TRIED].integer < fields[SOURCE].size && !r->status) {
    size_t mark = r->held.size;
    value item = item_at(fields[SOURCE], (size_t)fields[TRIED].integer++);
    object *outer = wick_scope_open(r, fields[SCOPE].owner);
    wick_render_assign(r, head->a, item);
    if (wick_py_truth(wick_render_expression(r, head->c))) {
      value kept = fields[KEPT];
      wick_list_push(r, &kept, item);
      wick_field_set(r, &fields[KEPT], kept);
    }
    r->scope = outer;
    wick_render_drop(r, mark);
  }
  return index >= 0 && index < fields[KEPT].size && !r->status;
}

static value item_or_undefined(renderer *r, value loop, int64_t index) {
  return reaches(r, loop, index) ? item_at(fields_of(loop)[KEPT], (size_t)index) : UNDEFINED;
}

value wick_loop_attribute(renderer *r, value loop, value name) {
  const value *fields = fields_of(loop);
  int64_t index = fields[INDEX].integer;
  if (spells(name, "index0")) return integer(index);
  if (spells(name, "index")) return integer(index + 1);
  if (spells(name, "first")) return boolean(!index);
  if (spells(name, "last")) return boolean(!reaches(r, loop, index + 1));
  if (spells(name, "previtem")) return item_or_undefined(r, loop, index - 1);
  if (spells(name, "nextitem")) return item_or_undefined(r, loop, index + 1);
  if (spells(name, "depth0")) return fields[DEPTH];
  if (spells(name, "depth")) return integer(fields[DEPTH].integer + 1);
  int64_t done = spells(name, "length")      ? 0
                 : spells(name, "revindex")  ? index
                 : spells(name, "revindex0") ? index + 1
                                             : -1;
  if (done < 0) return EMPTY(V_ABSENT);
  reaches(r, loop, INT64_MAX);
  return integer(fields[KEPT].size - done);
}

static value cycle(renderer *r, const call *c) {
  if (!c->rest.size) return FAIL(r, "cycle needs items");
  return c->rest.items[fields_of(c->self)[INDEX].integer % c->rest.size];
}

static value changed(renderer *r, const call *c) {
  value *last = &fields_of(c->self)[LAST_SEEN];
  bool is_same = wick_py_equal(r, *last, c->rest);
  wick_field_set(r, last, c->rest);
  return boolean(!is_same);
}

const builtin wick_loop_methods[] = {{"cycle", cycle, "*", 0}, {"changed", changed, "*", 0}, {0}};

void wick_loop_run(renderer *r, const node *n, value sequence, int64_t depth) {
  object *outer = r->scope;
  value items = wick_py_iterate(r, sequence);
  value fields[FIELD_COUNT] = {[SOURCE] = items,
                               [TRIED] = integer(n->a->c ? 0 : items.size),
                               [KEPT] = n->a->c ? EMPTY(V_LIST) : items,
                               [INDEX] = integer(0),
                               [DEPTH] = integer(depth),
                               [SCOPE] = {.kind = V_DICT, .owner = outer}};
  value loop = wick_list_of(r, V_LOOP, FIELD_COUNT, fields);
  if (r->status) return;
  loop.node = n;
  // As in Jinja, `else` runs unless some pass has reached the end of the body.
  bool has_passed = false;
  for (int64_t i = 0; r->jump != N_BREAK && reaches(r, loop, i); i++) {
    size_t mark = r->held.size;
    r->line = n->line;
    fields_of(loop)[INDEX].integer = i;
    wick_scope_open(r, outer);
    wick_dict_set(r, r->scope, literal("loop"), loop);
    wick_render_assign(r, n->a->a, item_at(fields_of(loop)[KEPT], (size_t)i));
    wick_render_statements(r, n->b);
    has_passed |= !r->jump;
    if (r->jump == N_CONTINUE) r->jump = 0;
    r->scope = outer;
    wick_render_drop(r, mark);
  }
  r->jump = 0;
  if (has_passed || !n->c) return;
  wick_scope_open(r, outer);
  wick_render_statements(r, n->c);
  r->scope = outer;
}

value wick_loop_recurse(renderer *r, value loop, value sequence) {
  if (!(loop.node->flags & IS_RECURSIVE)) return FAIL(r, "only a recursive loop can be called");
  object *outer = r->scope;
  value output = wick_capture_begin(r);
  r->scope = fields_of(loop)[SCOPE].owner;
  wick_loop_run(r, loop.node, sequence, fields_of(loop)[DEPTH].integer + 1);
  r->scope = outer;
  return wick_capture_end(r, output);
}
