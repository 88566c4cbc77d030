// Numbers to and from text.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "llm/template/print.h"
#include "llm/template/text.h"

#define MAX_PRECISION 300

value wick_real_print(renderer *r, double x, char type, int precision) {
  if (!isfinite(x)) return literal(isnan(x) ? "nan" : x < 0 ? "-inf" : "inf");
  if (precision > MAX_PRECISION)
    return REFUSE(r, "a precision is above the limit of %d", MAX_PRECISION);
  char text[MAX_PRECISION + 330];
  int size = snprintf(text, sizeof text,
                      type == 'e'   ? "%.*e"
                      : type == 'f' ? "%.*f"
                                    : "%.*g",
                      precision, x);
  spend(r, 16 + (size_t)size);
  char *point = text + strspn(text, "-0123456789");
  if (*point && *point != 'e') {  // the locale's decimal point, of any length
    const char *fraction = point + strcspn(point, "0123456789");
    *point = '.';
    memmove(point + 1, fraction, strlen(fraction) + 1);
  }
  value out = EMPTY_STRING;
  wick_str_put(r, &out, text, false);
  return out;
}

static bool take_sign(wick_bytes *text) {
  bool is_negative = text->size && text->data[0] == '-';
  if (is_negative || (text->size && text->data[0] == '+'))
    *text = wick_bytes_part(*text, 1, text->size);
  return is_negative;
}

static bool is_separator(wick_bytes text, size_t at, int base) {
  return text.data[at] == '_' && at && digit_value(text.data[at - 1]) < base &&
         at + 1 < text.size && digit_value(text.data[at + 1]) < base;
}

value wick_integer_parse(wick_bytes text, int base) {
  bool is_negative = take_sign(&text), is_large = false;
  int letter = text.size > 2 && text.data[0] == '0' ? text.data[1] | 32 : 0;
  int prefix = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
  if (!base) base = prefix ? prefix : 10;
  if (base == prefix) text = wick_bytes_part(text, 2, text.size);
  int64_t exact = 0;
  double rough = 0;
  for (size_t at = 0; at < text.size; at++) {
    if (is_separator(text, at, base)) continue;
    int digit = digit_value(text.data[at]);
    if (digit >= base) return EMPTY(V_ABSENT);
    is_large |= exact > (INT64_MAX - digit) / base;
    if (!is_large) exact = exact * base + digit;
    rough = rough * base + digit;
  }
  if (!text.size) return EMPTY(V_ABSENT);
  return is_large ? real(is_negative ? -rough : rough) : integer(is_negative ? -exact : exact);
}

static bool is_word(wick_bytes text, const char *lower) {
  size_t i = 0;
  while (i < text.size && lower[i] && (text.data[i] | 32) == lower[i]) i++;
  return i == text.size && !lower[i];
}

// strtod is given digits and an exponent, but no decimal point, which is the locale's.
value wick_real_parse(wick_bytes text) {
  enum { KEPT = 780 };  // no later digit changes a double
  double sign = take_sign(&text) ? -1 : 1;
  if (is_word(text, "inf") || is_word(text, "infinity")) return real(sign * INFINITY);
  if (is_word(text, "nan")) return real(NAN);
  char digits[KEPT + 32] = "0";
  size_t count = 1, at = 0;
  int64_t exponent = 0;
  bool has_point = false, has_digit = false;
  for (; at < text.size && (text.data[at] | 32) != 'e'; at++) {
    if (is_separator(text, at, 10)) continue;
    if (text.data[at] == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (digit_value(text.data[at]) > 9) return EMPTY(V_ABSENT);
    has_digit = true;
    exponent += (count == KEPT) - has_point;
    if (count < KEPT && (count > 1 || text.data[at] != '0')) digits[count++] = (char)text.data[at];
  }
  value power = integer(0);
  if (at < text.size) power = wick_integer_parse(wick_bytes_part(text, at + 1, text.size), 10);
  if (!has_digit || power.kind == V_ABSENT) return EMPTY(V_ABSENT);
  exponent += (int64_t)fmax(-1e9, fmin(real_of(power), 1e9));
  snprintf(digits + count, sizeof digits - count, "e%" PRId64, exponent);
  return real(sign * strtod(digits, NULL));
}
