// Jinja's tests, as in `x is defined`.
#include "llm/template/builtins.h"
#include "llm/template/print.h"

#define KIND(kind) (1 << (kind))
#define NUMBERS (KIND(V_BOOL) | KIND(V_INT) | KIND(V_FLOAT))
// What has both a length and subscripts, as an undefined value claims to.
#define SEQUENCES \
  (KIND(V_UNDEFINED) | KIND(V_STRING) | KIND(V_LIST) | KIND(V_TUPLE) | KIND(V_RANGE) | KIND(V_DICT))
#define ITERABLES \
  (SEQUENCES | KIND(V_KEYS) | KIND(V_VALUES) | KIND(V_ITEMS) | KIND(V_GENERATOR) | KIND(V_LOOP))
#define CALLABLES (KIND(V_UNDEFINED) | KIND(V_LOOP) | KIND(V_MACRO) | KIND(V_FUNCTION))

static value has_kind(renderer *r, const call *c) {
  (void)r;
  return boolean(KIND(c->self.kind) & c->variant);
}

static value is_constant(renderer *r, const call *c) {
  (void)r;
  return boolean(c->self.kind == V_BOOL && c->self.integer == c->variant);
}

static value is_escaped(renderer *r, const call *c) {
  (void)r;
  return boolean(c->self.kind == V_STRING && c->self.is_markup);
}

static value compare(renderer *r, const call *c) {
  return boolean(wick_py_compare(r, (operation)c->variant, c->self, c->arg[0]));
}

static value has_remainder(renderer *r, const call *c) {
  value rest = wick_py_calculate(r, OP_MODULO, c->self, given_or(c->arg[0], integer(2)));
  return boolean(wick_py_equal(r, rest, integer(c->variant)));
}

static value has_case(renderer *r, const call *c) {
  const builtin *method =
      wick_builtin_find(wick_string_methods, literal(c->variant ? "isupper" : "islower"));
  return wick_builtin_call(r, method, wick_py_str(r, c->self), EMPTY(V_LIST), NULL);
}

static value is_same(renderer *r, const call *c) {
  value a = c->self, b = c->arg[0];
  if (a.kind != b.kind || a.kind == V_UNDEFINED) return boolean(false);
  return boolean(a.kind <= V_STRING ? wick_py_equal(r, a, b)
                                    : a.owner == b.owner && a.items == b.items && a.size == b.size);
}

static value is_known(renderer *r, const call *c) {
  (void)r;
  return boolean(c->variant ? wick_test_find(c->self) : wick_filter_find(c->self));
}

const builtin *wick_test_find(value name) {
  static const builtin tests[] = {{"defined", has_kind, "", ~KIND(V_UNDEFINED)},
                                  {"undefined", has_kind, "", KIND(V_UNDEFINED)},
                                  {"none", has_kind, "", KIND(V_NONE)},
                                  {"boolean", has_kind, "", KIND(V_BOOL)},
                                  {"integer", has_kind, "", KIND(V_INT)},
                                  {"float", has_kind, "", KIND(V_FLOAT)},
                                  {"number", has_kind, "", NUMBERS},
                                  {"string", has_kind, "", KIND(V_STRING)},
                                  {"mapping", has_kind, "", KIND(V_DICT)},
                                  {"sequence", has_kind, "", SEQUENCES},
                                  {"iterable", has_kind, "", ITERABLES},
                                  {"callable", has_kind, "", CALLABLES},
                                  {"true", is_constant, "", true},
                                  {"false", is_constant, "", false},
                                  {"escaped", is_escaped, "", 0},
                                  {"odd", has_remainder, "", 1},
                                  {"even", has_remainder, "", 0},
                                  {"divisibleby", has_remainder, "num", 0},
                                  {"lower", has_case, "", false},
                                  {"upper", has_case, "", true},
                                  {"sameas", is_same, "other", 0},
                                  {"filter", is_known, "", false},
                                  {"test", is_known, "", true},
                                  {"in", compare, "seq", OP_IN},
                                  {"==", compare, "b", OP_EQUAL},
                                  {"eq", compare, "b", OP_EQUAL},
                                  {"equalto", compare, "b", OP_EQUAL},
                                  {"!=", compare, "b", OP_UNEQUAL},
                                  {"ne", compare, "b", OP_UNEQUAL},
                                  {"<", compare, "b", OP_LESS},
                                  {"lt", compare, "b", OP_LESS},
                                  {"lessthan", compare, "b", OP_LESS},
                                  {"<=", compare, "b", OP_AT_MOST},
                                  {"le", compare, "b", OP_AT_MOST},
                                  {">", compare, "b", OP_GREATER},
                                  {"gt", compare, "b", OP_GREATER},
                                  {"greaterthan", compare, "b", OP_GREATER},
                                  {">=", compare, "b", OP_AT_LEAST},
                                  {"ge", compare, "b", OP_AT_LEAST},
                                  {0}};
  return wick_builtin_find(tests, name);
}
