// Arithmetic on numbers, and the same operators on strings and lists.
#include <math.h>

#include "llm/template/operators.h"
#include "llm/template/print.h"
#include "llm/template/text.h"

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
    if (piece.kind != V_STRING) return wick_py_mismatch(r, op, a, b);
    wick_str_repeat(r, &repeated, piece, times);
    repeated.is_markup = piece.is_markup;
    return repeated;
  }
  return wick_py_mismatch(r, op, a, b);
}
