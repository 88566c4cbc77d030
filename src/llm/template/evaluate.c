// Expressions and calls.
#include "llm/template/print.h"
#include "llm/template/render.h"

static value look_up(renderer *r, value name) {
  value found = wick_scope_find(r, name);
  if (found.kind != V_ABSENT) return wick_render_hold(r, found);
  const builtin *function = wick_function_find(name);
  return function ? (value){.kind = V_FUNCTION, .builtin = function} : undefined_name(name);
}

static value evaluate_items(renderer *r, const node *n) {
  value list = EMPTY(n->kind == N_TUPLE ? V_TUPLE : V_LIST);
  for (const node *item = n->a; item && !r->status; item = item->next)
    wick_list_push(r, &list, wick_render_expression(r, item));
  if (n->kind != N_DICT) return list;
  value dict = wick_dict_new(r);
  for (size_t i = 0; i + 1 < list.size; i += 2)
    wick_dict_set(r, dict.owner, list.items[i], list.items[i + 1]);
  return dict;
}

typedef struct arguments {
  value positional;
  object *named;
} arguments;

static void add_named(renderer *r, arguments *given, value name, value v) {
  if (!given->named) given->named = wick_dict_new(r).owner;
  wick_dict_set(r, given->named, name, v);
}

WICK_NOINLINE static void spread(renderer *r, arguments *given, int op, value v) {
  if (op == OP_POWER && v.kind != V_DICT) wick_render_reject(r, "**", v);
  value items = wick_py_list(r, v);
  for (size_t i = 0; i < items.size && !r->status; i++) {
    if (op == OP_POWER)
      add_named(r, given, items.items[i], wick_dict_get(r, v.owner, items.items[i]));
    else
      wick_list_push(r, &given->positional, items.items[i]);
  }
}

static arguments evaluate_arguments(renderer *r, const node *n) {
  arguments given = {.positional = EMPTY(V_TUPLE)};
  for (const node *each = n->b; each && !r->status; each = each->next) {
    if (each->kind == N_KEYWORD)
      add_named(r, &given, each->value, wick_render_expression(r, each->a));
    else if (each->kind == N_SPREAD)
      spread(r, &given, each->op, wick_render_expression(r, each->a));
    else
      wick_list_push(r, &given.positional, wick_render_expression(r, each));
  }
  r->line = n->line;
  return given;
}

// Gives the scope `varargs`, `kwargs` and `caller`, if the macro reads them.
WICK_NOINLINE static void bind_extras(renderer *r, const node *macro, const arguments *given,
                                      size_t count) {
  value extras = macro->flags & USES_KWARGS ? wick_dict_new(r) : NONE;
  value caller = undefined_name(literal("caller"));
  for (size_t i = 0; i < dict_size(given->named) && !r->status; i++) {
    const value *pair = given->named->items + 2 * i;
    size_t index = 0;
    for (const node *each = macro->a; each && !wick_py_equal(r, each->value, pair[0]);
         each = each->next)
      index++;
    if (index < count && index >= given->positional.size) continue;
    if (macro->flags & USES_CALLER && spells(pair[0], "caller")) {
      caller = pair[1];
    } else if (extras.owner) {
      wick_dict_set(r, extras.owner, pair[0], pair[1]);
    } else {
      value name = wick_py_str(r, pair[0]);
      FAIL(r, "%.*s takes no argument '%.*s'", WICK_SHOWN(bytes_of(macro->value)),
           WICK_SHOWN(bytes_of(name)));
    }
  }
  if (macro->flags & USES_CALLER) wick_dict_set(r, r->scope, literal("caller"), caller);
  if (macro->flags & USES_KWARGS) wick_dict_set(r, r->scope, literal("kwargs"), extras);
  if (macro->flags & USES_VARARGS)
    wick_dict_set(r, r->scope, literal("varargs"),
                  wick_py_slice(r, given->positional, integer((int64_t)count), NONE, NONE));
  else if (given->positional.size > count)
    FAIL(r, "%.*s takes at most %zu arguments", WICK_SHOWN(bytes_of(macro->value)), count);
}

WICK_NOINLINE static void bind_parameters(renderer *r, const node *macro, const arguments *given) {
  size_t count = 0;
  for (const node *each = macro->a; each; each = each->next) count++;
  bind_extras(r, macro, given, count);
  // A default may read any parameter, so all are bound before the first is computed.
  for (int pass = 0; pass < 2; pass++) {
    size_t i = 0;
    for (const node *each = macro->a; each && !r->status; each = each->next, i++) {
      value v = i < given->positional.size ? given->positional.items[i]
                                           : wick_dict_get(r, given->named, each->value);
      if (!pass)
        wick_dict_set(r, r->scope, each->value, given_or(v, undefined_name(each->value)));
      else if (v.kind == V_ABSENT && each->a)
        wick_dict_set(r, r->scope, each->value, wick_render_expression(r, each->a));
    }
  }
}

static value call_macro(renderer *r, value macro, const arguments *given) {
  object *outer = wick_scope_open(r, macro.owner);
  bind_parameters(r, macro.node, given);
  value output = wick_capture_begin(r);
  wick_render_statements(r, macro.node->b);
  r->scope = outer;
  return wick_capture_end(r, output);
}

static value evaluate_call(renderer *r, const node *n) {
  value callee = wick_render_expression(r, n->a);
  arguments given = evaluate_arguments(r, n);
  if (r->status) return EMPTY_STRING;
  if (callee.kind == V_MACRO) return call_macro(r, callee, &given);
  if (callee.kind == V_LOOP && given.positional.size == 1)
    return wick_loop_recurse(r, callee, given.positional.items[0]);
  if (callee.kind != V_FUNCTION) return wick_render_reject(r, "a call", callee);
  return wick_builtin_call(r, callee.builtin, callee.owner ? fields_of(callee)[0] : NONE,
                           given.positional, given.named);
}

value wick_render_unknown(renderer *r, const node *n) {
  r->line = n->line;
  return REFUSE(r, "there is no %s '%.*s'", n->kind == N_TEST ? "test" : "filter",
                WICK_SHOWN(bytes_of(n->value)));
}

// The name under which a block's text waits for its filters. No template can spell it.
#define BLOCK_TEXT literal("|")

static value evaluate_builtin(renderer *r, const node *n) {
  value operand = n->a ? wick_render_expression(r, n->a) : look_up(r, BLOCK_TEXT);
  arguments given = evaluate_arguments(r, n);
  if (!n->builtin) return wick_render_unknown(r, n);
  return wick_builtin_call(r, n->builtin, operand, given.positional, given.named);
}

static value evaluate_capture(renderer *r, const node *n) {
  object *outer = wick_scope_open(r, r->scope);
  value text = wick_capture_begin(r);
  wick_render_statements(r, n->a);
  text = wick_capture_end(r, text);
  if (n->b && !r->jump) {
    wick_dict_set(r, r->scope, BLOCK_TEXT, text);
    text = wick_render_expression(r, n->b);
  }
  r->scope = outer;
  return text;
}

static value evaluate_chain(renderer *r, const node *n) {
  value left = wick_render_expression(r, n->a);
  for (const node *each = n->b; each && !r->status; each = each->next) {
    value right = wick_render_expression(r, each->a);
    r->line = each->line;
    if (n->kind == N_CALCULATE) {
      left = wick_py_calculate(r, each->op, left, right);
    } else {
      if (!wick_py_compare(r, each->op, left, right)) return boolean(false);
      left = right;
    }
  }
  return n->kind == N_CALCULATE ? left : boolean(true);
}

static value evaluate_access(renderer *r, const node *n) {
  const node *nodes[] = {n->a, n->b, n->c, n->d};
  value parts[4];
  for (size_t i = 0; i < 4; i++) parts[i] = nodes[i] ? wick_render_expression(r, nodes[i]) : NONE;
  r->line = n->line;
  if (n->kind == N_ATTRIBUTE) return wick_py_attribute(r, parts[0], n->value);
  if (n->kind == N_ITEM) return wick_py_item(r, parts[0], parts[1]);
  return wick_py_slice(r, parts[0], parts[1], parts[2], parts[3]);
}

static value evaluate_logic(renderer *r, const node *n) {
  value first = wick_render_expression(r, n->a);
  bool is_true = wick_py_truth(first);
  if (n->kind == N_NOT) return boolean(!is_true);
  if (n->kind != N_CONDITIONAL && is_true == (n->kind == N_OR)) return first;
  const node *next = n->kind == N_CONDITIONAL && !is_true ? n->c : n->b;
  return next ? wick_render_expression(r, next) : UNDEFINED;
}

static value evaluate_sign(renderer *r, const node *n) {
  value v = wick_render_expression(r, n->a);
  if (!is_number(v)) return wick_render_reject(r, "a sign", v);
  return wick_py_calculate(r, OP_MULTIPLY, v, integer(n->op == OP_ADD ? 1 : -1));
}

static value evaluate_leaf(renderer *r, const node *n) {
  if (n->kind == N_MACRO) return (value){.kind = V_MACRO, .node = n, .owner = r->scope};
  return n->kind == N_NAME ? look_up(r, n->value) : n->value;
}

// A table, where a switch would let the compiler make one large frame of all these functions.
value wick_render_expression(renderer *r, const node *n) {
  static value (*const evaluators[])(renderer *, const node *) = {
      [N_CONSTANT] = evaluate_leaf,    [N_NAME] = evaluate_leaf,
      [N_MACRO] = evaluate_leaf,       [N_LIST] = evaluate_items,
      [N_TUPLE] = evaluate_items,      [N_DICT] = evaluate_items,
      [N_ATTRIBUTE] = evaluate_access, [N_ITEM] = evaluate_access,
      [N_SLICE] = evaluate_access,     [N_CALL] = evaluate_call,
      [N_FILTER] = evaluate_builtin,   [N_TEST] = evaluate_builtin,
      [N_NOT] = evaluate_logic,        [N_AND] = evaluate_logic,
      [N_OR] = evaluate_logic,         [N_CONDITIONAL] = evaluate_logic,
      [N_SIGN] = evaluate_sign,        [N_CALCULATE] = evaluate_chain,
      [N_COMPARE] = evaluate_chain,    [N_CAPTURE] = evaluate_capture};
  r->line = n->line;
  if (!descend(r)) return EMPTY_STRING;
  value result = evaluators[n->kind](r, n);
  r->depth--;
  return r->status ? EMPTY_STRING : result;
}
