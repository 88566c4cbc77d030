// Truth, comparison and arithmetic.
#include "llm/template/operators.h"

#include <math.h>

#include "llm/template/print.h"
#include "llm/template/text.h"

const char *wick_operation_name(operation op) {
  static const char *const names[] = {"+",  "-",  "*", "/",  "//", "%",  "**", "~",
                                      "==", "!=", "<", "<=", ">",  ">=", "in", "not in"};
  return names[op];
}

bool wick_py_truth(value v) {
  if (v.kind <= V_NONE) return false;
  if (is_number(v)) return real_of(v) != 0;
  if (v.kind == V_DICT) return dict_size(v.owner);
  return v.kind > V_RANGE || v.size;
}

static value mismatch(renderer *r, operation op, value a, value b) {
  if (a.kind == V_UNDEFINED || b.kind == V_UNDEFINED)
    return wick_render_reject(r, wick_operation_name(op), a.kind == V_UNDEFINED ? a : b);
  return FAIL(r, "%s cannot take %s and %s", wick_operation_name(op), wick_kind_name(a.kind),
              wick_kind_name(b.kind));
}

// The number of items with which two lists start alike.
static size_t common_start(renderer *r, value a, value b) {
  size_t i = 0;
  if (!descend(r)) return 0;
  while (i < a.size && i < b.size && wick_py_equal(r, item_at(a, i), item_at(b, i))) i++;
  r->depth--;
  return i;
}

static bool dicts_are_equal(renderer *r, const object *a, const object *b) {
  if (dict_size(a) != dict_size(b) || !descend(r)) return false;
  size_t i = 0;
  while (i < a->end && wick_py_equal(r, a->items[i + 1], wick_dict_get(r, b, a->items[i]))) i += 2;
  r->depth--;
  return i == a->end;
}

static bool contains(renderer *r, value whole, value part) {
  if (whole.kind == V_DICT) return wick_dict_get(r, whole.owner, part).kind != V_ABSENT;
  if (whole.kind == V_STRING) {
    if (part.kind != V_STRING) mismatch(r, OP_IN, part, whole);
    return !r->status && wick_str_find(r, whole, part, false) != SIZE_MAX;
  }
  if (whole.kind == V_GENERATOR) {
    for (value each; (each = wick_py_next(r, whole)).kind != V_ABSENT;)
      if (wick_py_equal(r, each, part)) return true;
    return false;
  }
  value items = wick_py_iterate(r, whole);
  for (size_t i = 0; i < items.size && !r->status; i++)
    if (wick_py_equal(r, item_at(items, i), part)) return true;
  return false;
}

bool wick_py_equal(renderer *r, value a, value b) {
  if (!spend(r, 1)) return false;
  if (is_integer(a) && is_integer(b)) return a.integer == b.integer;
  if (is_number(a) && is_number(b)) return real_of(a) == real_of(b);
  if (a.kind != b.kind) return false;
  switch (a.kind) {
    case V_UNDEFINED:
    case V_NONE: return true;
    case V_STRING:
      return a.size == b.size && spend(r, a.size / BYTES_PER_STEP) &&
             !memcmp(a.text, b.text, a.size);
    case V_LIST:
    case V_TUPLE:
    case V_RANGE: return a.size == b.size && common_start(r, a, b) == a.size;
    case V_KEYS:
    case V_ITEMS:
      for (size_t i = 0; i < a.size && a.size == b.size; i++) {
        bool is_found = descend(r) && contains(r, b, a.items[i]);
        if (!r->status) r->depth--;
        if (!is_found) return false;
      }
      return a.size == b.size;
    case V_DICT: return a.owner == b.owner || dicts_are_equal(r, a.owner, b.owner);
    default: return a.owner == b.owner && a.node == b.node;
  }
}

// Below, at or above zero, or NaN if they have no order.
static double order(renderer *r, operation op, value a, value b) {
  while (is_array(a) && a.kind == b.kind && !r->status) {
    size_t i = common_start(r, a, b);
    if (i == a.size || i == b.size) return (double)a.size - b.size;
    a = a.items[i];
    b = b.items[i];
  }
  if (is_integer(a) && is_integer(b)) return (a.integer > b.integer) - (a.integer < b.integer);
  if (is_number(a) && is_number(b)) return real_of(a) == real_of(b) ? 0 : real_of(a) - real_of(b);
  if (a.kind != V_STRING || b.kind != V_STRING) mismatch(r, op, a, b);
  size_t size = (size_t)wick_min(a.size, b.size);
  if (!spend(r, 1 + size / BYTES_PER_STEP)) return NAN;
  int sign = memcmp(a.text, b.text, size);
  return sign ? sign : (double)a.size - b.size;
}

bool wick_py_compare(renderer *r, operation op, value a, value b) {
  switch (op) {
    case OP_EQUAL: return wick_py_equal(r, a, b);
    case OP_UNEQUAL: return !wick_py_equal(r, a, b);
    case OP_LESS: return order(r, op, a, b) < 0;
    case OP_AT_MOST: return order(r, op, a, b) <= 0;
    case OP_GREATER: return order(r, op, a, b) > 0;
    case OP_AT_LEAST: return order(r, op, a, b) >= 0;
    default: return contains(r, b, a) == (op == OP_IN);
  }
}

static value calculate_reals(renderer *r, operation op, double a, double b) {
  if (op == OP_ADD) return real(a + b);
  if (op == OP_SUBTRACT) return real(a - b);
  if (op == OP_MULTIPLY) return real(a * b);
  if (op == OP_POWER) {
    double power = pow(a, b);
    if (isfinite(power) || !isfinite(a) || !isfinite(b)) return real(power);
    return FAIL(r, "the power is no real number");
  }
  if (op == OP_DIVIDE) return real(a / b);
  double rest = fmod(a, b), quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  if (op == OP_MODULO) return real(rest != 0 ? rest : copysign(0, b));
  return real(quotient != 0 ? round(quotient) : copysign(0, a / b));
}

static value overflow(renderer *r) { return REFUSE(r, "an integer needs more than 64 bits"); }

static value multiply(renderer *r, int64_t a, int64_t b) {
  int64_t product = (int64_t)((uint64_t)a * (uint64_t)b);
  if (a == -1 ? b == INT64_MIN : a && product / a != b) return overflow(r);
  return integer(product);
}

static value calculate_integers(renderer *r, operation op, int64_t a, int64_t b) {
  switch (op) {
    case OP_ADD:
      return (b < 0 ? a < INT64_MIN - b : a > INT64_MAX - b) ? overflow(r) : integer(a + b);
    case OP_SUBTRACT:
      return (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) ? overflow(r) : integer(a - b);
    case OP_MULTIPLY: return multiply(r, a, b);
    case OP_POWER: {
      value power = integer(1);
      for (int64_t i = b > 64 ? 64 + b % 2 : b; i > 0 && !r->status; i--)
        power = multiply(r, power.integer, a);
      return power;
    }
    default: {
      if (b == -1) return op == OP_MODULO ? integer(0) : multiply(r, a, b);
      bool is_short = a % b != 0 && (a < 0) != (b < 0);
      return integer(op == OP_MODULO ? a % b + (is_short ? b : 0) : a / b - is_short);
    }
  }
}

static value extend(renderer *r, value list, value more, int64_t times) {
  for (; times > 0 && more.size && !r->status; times--)
    for (size_t i = 0; i < more.size; i++) wick_list_push(r, &list, more.items[i]);
  return list;
}

static value add_strings(renderer *r, value a, value b) {
  bool is_markup = a.is_markup || b.is_markup;
  if (is_markup) a = wick_str_escape_html(r, a);
  wick_str_add(r, &a, is_markup ? wick_str_escape_html(r, b) : b);
  a.is_markup = is_markup;
  return a;
}

value wick_py_calculate(renderer *r, operation op, value a, value b) {
  if (op == OP_CONCATENATE) {
    value joined = wick_py_str(r, a);
    wick_str_add(r, &joined, wick_py_str(r, b));
    return joined;
  }
  if (is_number(a) && is_number(b)) {
    if (op >= OP_DIVIDE && op <= OP_MODULO && real_of(b) == 0) return FAIL(r, "division by zero");
    if (is_integer(a) && is_integer(b) && op != OP_DIVIDE && (op != OP_POWER || b.integer >= 0))
      return calculate_integers(r, op, a.integer, b.integer);
    return calculate_reals(r, op, real_of(a), real_of(b));
  }
  if (op == OP_MODULO && a.kind == V_STRING) return wick_py_percent(r, a, b);
  if (op == OP_ADD && a.kind == V_STRING && b.kind == V_STRING) return add_strings(r, a, b);
  if (op == OP_ADD && is_array(a) && a.kind == b.kind) return extend(r, a, b, 1);
  if (op == OP_MULTIPLY && (is_integer(a) || is_integer(b))) {
    value piece = is_integer(a) ? b : a, repeated = EMPTY_STRING;
    int64_t times = is_integer(a) ? a.integer : b.integer;
    if (is_array(piece)) return extend(r, EMPTY(piece.kind), piece, times);
    if (piece.kind != V_STRING) return mismatch(r, op, a, b);
    wick_str_repeat(r, &repeated, piece, times);
    repeated.is_markup = piece.is_markup;
    return repeated;
  }
  return mismatch(r, op, a, b);
}
