// Python's two ways to fill a format: the operator % and the method `format`.
#include <math.h>
#include <stdio.h>

#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/text.h"

typedef struct field {
  value fill;
  int align, sign, grouping, type;  // their characters, or 0
  int width, precision;             // -1 if not given
} field;

// Takes the first character if it is one of `choices`, and gives it or 0.
static int take(value *s, const char *choices) {
  if (!s->size || !s->text[0] || !strchr(choices, s->text[0])) return 0;
  *s = substring(*s, 1, s->size);
  return s->text[-1];
}

static int take_number(value *s) {
  int64_t number = -1;
  for (int digit = 0; (digit = take(s, "0123456789"));)
    number = wick_min(10 * wick_max(number, 0) + digit - '0', INT32_MAX);
  return (int)number;
}

// Takes what comes before the first of `ends`.
static value take_until(value *s, const char *ends) {
  size_t at = 0;
  while (at < s->size && !(s->text[at] && strchr(ends, s->text[at]))) at++;
  value before = substring(*s, 0, at);
  *s = substring(*s, at, s->size);
  return before;
}

static value grouped(renderer *r, value digits, int separator) {
  value out = EMPTY_STRING, whole = take_until(&digits, ".einf%");
  for (size_t i = 0; i < whole.size; i++) {
    if (i && (whole.size - i) % 3 == 0) wick_str_put_code(r, &out, separator, false);
    wick_str_add(r, &out, substring(whole, i, i + 1));
  }
  wick_str_add(r, &out, digits);
  return out;
}

static value unsigned_digits(renderer *r, value v, const field *f) {
  value out = EMPTY_STRING;
  if (f->type && strchr("dxXo", f->type)) {
    if (!is_integer(v)) return wick_render_reject(r, "an integer's format", v);
    char text[24];
    snprintf(text, sizeof text,
             f->type == 'd'   ? "%" PRIu64
             : f->type == 'o' ? "%" PRIo64
                              : "%" PRIx64,
             v.integer < 0 ? 0 - (uint64_t)v.integer : (uint64_t)v.integer);
    wick_str_put(r, &out, text, false);
    return wick_str_pad(r, out, f->precision, literal("0"), LEFT);
  }
  double x = fabs(real_of(v));
  int precision = f->precision < 0 ? 6 : f->precision;
  if (!f->type && f->precision >= 0) return REFUSE(r, "Wick lacks a precision without a type");
  if (!f->type) return wick_py_repr(r, real(x));
  if (f->type != '%') return wick_real_print(r, x, (char)(f->type | 32), precision);
  out = wick_real_print(r, 100 * x, 'f', precision);
  wick_str_add(r, &out, literal("%"));
  return out;
}

static void add_field(renderer *r, value *out, value v, field f) {
  value text = EMPTY_STRING;
  if (f.type == 's') {
    text = wick_py_slice(r, v, NONE, f.precision < 0 ? NONE : integer(f.precision), NONE);
  } else if (is_number(v)) {
    bool is_negative = signbit(real_of(v)) && !isnan(real_of(v));
    value digits = unsigned_digits(r, v, &f);
    if (f.type >= 'A' && f.type <= 'Z') digits = wick_str_recase(r, digits, UPPER);
    if (f.grouping) digits = grouped(r, digits, f.grouping);
    if (is_negative || f.sign) wick_str_put_code(r, &text, is_negative ? '-' : f.sign, false);
    if (f.align == '=')
      digits = wick_str_pad(r, digits, (int64_t)f.width - text.size, f.fill, LEFT);
    wick_str_add(r, &text, digits);
  } else {
    wick_render_reject(r, "a number's format", v);
  }
  if (f.align == '^') {
    int64_t length = (int64_t)wick_str_length(r, text);
    text = wick_str_pad(r, text, length + (f.width - length) / 2, f.fill, LEFT);
  }
  bool is_left = f.align ? f.align == '<' || f.align == '^' : f.type == 's';
  wick_str_add(r, out, wick_str_pad(r, text, f.width, f.fill, is_left ? RIGHT : LEFT));
}

static field take_percent_field(renderer *r, value *format) {
  field f = {.fill = literal(" "), .align = '>', .precision = -1};
  for (int flag = 0; (flag = take(format, "-0+ "));) {
    if (flag == '-' || (flag == '0' && f.align != '<')) f.align = flag == '-' ? '<' : '=';
    if (flag == '+' || (flag == ' ' && !f.sign)) f.sign = flag;
  }
  f.width = take_number(format);
  if (take(format, ".")) f.precision = (int)wick_max(take_number(format), 0);
  f.type = take(format, "srdiuxXoeEfFgG");
  if (!f.type) REFUSE(r, "Wick lacks the conversion at '%.*s'", WICK_SHOWN(bytes_of(*format)));
  if (f.type == 'i' || f.type == 'u') f.type = 'd';
  if (f.align == '=' && f.type != 's' && f.type != 'r') f.fill = literal("0");
  return f;
}

value wick_py_percent(renderer *r, value format, value arguments) {
  value out = EMPTY_STRING;
  const value *items = arguments.kind == V_TUPLE ? arguments.items : &arguments;
  size_t count = arguments.kind == V_TUPLE ? arguments.size : 1, used = 0;
  spend(r, format.size / 4);
  while (format.size && spend(r, 1)) {
    wick_str_add(r, &out, take_until(&format, "%"));
    if (!take(&format, "%")) break;
    value v, percent = format;
    if (take(&format, "%")) {
      wick_str_add(r, &out, substring(percent, 0, 1));
      continue;
    }
    if (take(&format, "(")) {
      value key = take_until(&format, ")");
      v = arguments.kind == V_DICT ? wick_dict_get(r, arguments.owner, key) : EMPTY(V_ABSENT);
      take(&format, ")");
    } else {
      v = used < count ? items[used++] : EMPTY(V_ABSENT);
    }
    if (v.kind == V_ABSENT) return FAIL(r, "an argument of the format is missing");
    field f = take_percent_field(r, &format);
    if (f.type == 's' || f.type == 'r') {
      v = f.type == 's' ? wick_py_str(r, v) : wick_py_repr(r, v);
      if (format.is_markup) v = wick_str_escape_html(r, v);
      f.type = 's';
    }
    if (f.type == 'd' && v.kind == V_FLOAT) v = wick_py_truncate(r, v.real);
    add_field(r, &out, v, f);
  }
  // Python lets whatever has subscripts go unused.
  bool may_be_unused = arguments.kind == V_DICT || arguments.kind == V_LIST ||
                       arguments.kind == V_RANGE || arguments.kind == V_UNDEFINED;
  if (used < count && !may_be_unused) return FAIL(r, "the format has too many arguments");
  out.is_markup = format.is_markup;
  return out;
}

static void add_specified(renderer *r, value *out, value v, value spec) {
  if (!spec.size) {
    wick_str_add(r, out, wick_py_str(r, v));
    return;
  }
  field f = {.precision = -1};
  value rest = substring(spec, character_at(spec, 0).size, spec.size);
  if ((f.align = take(&rest, "<>^=")))
    f.fill = substring(spec, 0, character_at(spec, 0).size);
  else
    f.align = (rest = spec, take(&rest, "<>^="));
  f.sign = take(&rest, "+ ");
  if (take(&rest, "0")) {
    if (!f.fill.size) f.fill = literal("0");
    if (!f.align && is_number(v)) f.align = '=';
  }
  if (!f.fill.size) f.fill = literal(" ");
  f.width = take_number(&rest);
  f.grouping = take(&rest, ",_");
  if (take(&rest, ".")) f.precision = take_number(&rest);
  f.type = take(&rest, "sdxXoeEfFgG%");
  if (!f.type) f.type = v.kind == V_STRING ? 's' : is_integer(v) ? 'd' : 0;
  if (rest.size || (f.grouping && f.align == '='))
    REFUSE(r, "Wick lacks the format '%.*s'", WICK_SHOWN(bytes_of(spec)));
  if (f.type == 's' && v.kind != V_STRING) wick_render_reject(r, "a string's format", v);
  add_field(r, out, v, f);
}

static value key_of(value text) {
  value rest = text;
  int number = take_number(&rest);
  return number >= 0 && !rest.size ? integer(number) : text;
}

value wick_py_format(renderer *r, value format, value positional, const object *named) {
  value out = EMPTY_STRING;
  int64_t next = 0;
  spend(r, format.size / 4);
  while (format.size && spend(r, 1)) {
    wick_str_add(r, &out, take_until(&format, "{}"));
    int brace = take(&format, "{}");
    value second = format;
    if (!brace) break;
    if (take(&format, brace == '{' ? "{" : "}")) {
      wick_str_add(r, &out, substring(second, 0, 1));
      continue;
    }
    value inside = take_until(&format, "{}");
    if (take(&format, "{")) return REFUSE(r, "Wick lacks a field within a format's field");
    if (brace == '}' || !take(&format, "}")) return FAIL(r, "the format has a single '%c'", brace);
    value name = take_until(&inside, ".[!:"), key = name.size ? key_of(name) : integer(next++);
    value v = EMPTY(V_ABSENT);
    if (key.kind == V_STRING) v = wick_dict_get(r, named, key);
    if (key.kind == V_INT && key.integer < positional.size) v = positional.items[key.integer];
    if (v.kind == V_ABSENT) return FAIL(r, "an argument of the format is missing");
    for (int access = 0; (access = take(&inside, ".["));) {
      v = access == '.' ? wick_py_attribute(r, v, take_until(&inside, ".[!:"))
                        : wick_py_item(r, v, key_of(take_until(&inside, "]")));
      take(&inside, "]");
    }
    int conversion = take(&inside, "!") ? take(&inside, "rs") : 0;
    if (conversion) v = conversion == 'r' ? wick_py_repr(r, v) : wick_py_str(r, v);
    take(&inside, ":");
    add_specified(r, &out, v, inside);
  }
  return out;
}
