// Values as text, as Python writes them, and numbers from text. No locale has a say.
#ifndef WICK_LLM_TEMPLATE_PRINT_H
#define WICK_LLM_TEMPLATE_PRINT_H

#include "llm/template/value.h"

value wick_py_str(renderer *r, value v);
value wick_py_repr(renderer *r, value v);

// Each item of `list` goes through wick_py_str.
value wick_py_join(renderer *r, value separator, value list);

// The arguments of json.dumps.
typedef struct json_style {
  value indent;  // a string, or none for one line
  value comma, colon;
  bool is_ascii, is_sorted;
} json_style;

value wick_py_json(renderer *r, value v, const json_style *style);

// `format % arguments` and `format.format(*positional, **named)`.
value wick_py_percent(renderer *r, value format, value arguments);
value wick_py_format(renderer *r, value format, value positional, const object *named);

// As printf's conversion `type`, which is e, f or g.
value wick_real_print(renderer *r, double x, char type, int precision);

// Python's float() and int() of text without white space. They give V_ABSENT if it is no number.
// Base 0 goes by the prefix. An integer beyond 64 bits becomes a float.
value wick_real_parse(wick_bytes text);
value wick_integer_parse(wick_bytes text, int base);

// 36 for a character that is no digit or letter.
static inline int digit_value(int c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 32) >= 'a' && (c | 32) <= 'z' ? (c | 32) - 'a' + 10 : 36;
}

#endif
