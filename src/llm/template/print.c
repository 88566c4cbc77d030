// str, repr and json.dumps.
#include "llm/template/print.h"

#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

#include "llm/template/operators.h"
#include "llm/template/text.h"

static void add(renderer *r, value *out, const char *text) { wick_str_add(r, out, literal(text)); }

static void add_integer(renderer *r, value *out, int64_t i) {
  char text[24];
  snprintf(text, sizeof text, "%" PRId64, i);
  spend(r, 4);
  wick_str_put(r, out, text, false);
}

// The fewest digits that read back as the same number.
static void add_real(renderer *r, value *out, double x) {
  int precision = 0;
  value text = wick_real_print(r, x, 'e', precision);
  while (isfinite(x) && !r->status && precision < 16 && wick_real_parse(bytes_of(text)).real != x)
    text = wick_real_print(r, x, 'e', ++precision);
  size_t e = wick_str_find(r, text, literal("e"), false);
  if (e != SIZE_MAX) {
    int64_t exponent = wick_integer_parse(bytes_of(substring(text, e + 1, text.size)), 10).integer;
    if (exponent >= -4 && exponent < 16)
      text = wick_real_print(r, x, 'f', (int)wick_max(precision - exponent, 1));
  }
  wick_str_add(r, out, text);
}

static bool is_printable(int32_t code) {
  if (code < 0x80) return code >= ' ' && code != 0x7F;
  utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS;
}

// How a character is written between quotes, or false if as itself. Python's has no `style`.
static bool escape(int32_t code, char quote, const json_style *style, char text[16]) {
  const char *named = style ? "\n\r\t\b\f" : "\n\r\t";
  unsigned u = (unsigned)code;
  if (code == quote || code == '\\')
    snprintf(text, 16, "\\%c", code);
  else if (style ? code >= ' ' && (code < 0x7F || !style->is_ascii) : is_printable(code))
    return false;
  else if (code && code < ' ' && strchr(named, code))
    snprintf(text, 16, "\\%c", "nrtbf"[strchr(named, code) - named]);
  else if (style && code > 0xFFFF)
    snprintf(text, 16, "\\u%04x\\u%04x", (0xD7C0 + (u >> 10)) & 0xFFFF, 0xDC00 + (u & 0x3FF));
  else
    snprintf(text, 16, code > 0xFFFF ? "\\U%08x" : style || code > 0xFF ? "\\u%04x" : "\\x%02x", u);
  return true;
}

static void add_quoted(renderer *r, value *out, value s, const json_style *style) {
  if (!spend(r, s.size / 4)) return;
  bool is_double = style || (memchr(s.text, '\'', s.size) && !memchr(s.text, '"', s.size));
  const char *quote = is_double ? "\"" : "'";
  size_t done = 0;
  add(r, out, quote);
  for (size_t at = 0; at < s.size && !r->status;) {
    wick_character c = character_at(s, at);
    char text[16];
    if (escape(c.code, *quote, style, text)) {
      wick_str_add(r, out, substring(s, done, at));
      wick_str_put(r, out, text, is_user_at(s, at));
      done = at + c.size;
    }
    at += c.size;
  }
  wick_str_add(r, out, substring(s, done, s.size));
  add(r, out, quote);
}

static void add_repr(renderer *r, value *out, value v);

// With `is_dict`, the items are keys and values by turns.
static void add_items(renderer *r, value *out, const char *open, const value *items, size_t count,
                      bool is_dict, const char *close) {
  if (!descend(r)) return;
  add(r, out, open);
  for (size_t i = 0; i < count && !r->status; i++) {
    if (i) add(r, out, is_dict && i % 2 ? ": " : ", ");
    add_repr(r, out, items[i]);
  }
  add(r, out, close);
  r->depth--;
}

static void add_repr(renderer *r, value *out, value v) {
  switch (v.kind) {
    case V_UNDEFINED: add(r, out, "Undefined"); break;
    case V_NONE: add(r, out, "None"); break;
    case V_BOOL: add(r, out, v.integer ? "True" : "False"); break;
    case V_INT: add_integer(r, out, v.integer); break;
    case V_FLOAT: add_real(r, out, v.real); break;
    case V_STRING:
      if (v.is_markup) add(r, out, "Markup(");
      add_quoted(r, out, v, NULL);
      if (v.is_markup) add(r, out, ")");
      break;
    case V_LIST: add_items(r, out, "[", v.items, v.size, false, "]"); break;
    case V_TUPLE: add_items(r, out, "(", v.items, v.size, false, v.size == 1 ? ",)" : ")"); break;
    case V_KEYS:
    case V_VALUES:
    case V_ITEMS:
      add(r, out, wick_kind_name(v.kind));
      add_items(r, out, "([", v.items, v.size, false, "])");
      break;
    case V_RANGE:
      add_items(r, out, "range(", fields_of(v), fields_of(v)[2].integer == 1 ? 2 : 3, false, ")");
      break;
    case V_DICT: add_items(r, out, "{", fields_of(v), v.owner->end, true, "}"); break;
    case V_NAMESPACE:
      add_items(r, out, "<Namespace {", fields_of(v), v.owner->end, true, "}>");
      break;
    default: REFUSE(r, "Wick does not print a %s", wick_kind_name(v.kind));
  }
}

value wick_py_repr(renderer *r, value v) {
  value out = EMPTY_STRING;
  add_repr(r, &out, v);
  return out;
}

value wick_py_str(renderer *r, value v) {
  return v.kind == V_STRING ? v : v.kind == V_UNDEFINED ? EMPTY_STRING : wick_py_repr(r, v);
}

value wick_py_join(renderer *r, value separator, value list) {
  value out = EMPTY_STRING;
  for (size_t i = 0; i < list.size && spend(r, 1); i++) {
    if (i) wick_str_add(r, &out, separator);
    wick_str_add(r, &out, wick_py_str(r, item_at(list, i)));
  }
  return out;
}

static void add_json_scalar(renderer *r, value *out, value v, const json_style *style) {
  if (v.kind == V_STRING)
    add_quoted(r, out, v, style);
  else if (v.kind == V_NONE || v.kind == V_BOOL)
    add(r, out, v.kind == V_NONE ? "null" : v.integer ? "true" : "false");
  else if (v.kind == V_FLOAT && !isfinite(v.real))
    add(r, out, isnan(v.real) ? "NaN" : v.real < 0 ? "-Infinity" : "Infinity");
  else if (is_number(v))
    add_repr(r, out, v);
  else
    wick_render_reject(r, "tojson", v);
}

static void add_json_line(renderer *r, value *out, const json_style *style, int level) {
  if (!is_given(style->indent)) return;
  add(r, out, "\n");
  for (int i = 0; i < level && spend(r, 1); i++) wick_str_add(r, out, style->indent);
}

static void add_json(renderer *r, value *out, value v, const json_style *style, int level) {
  bool is_dict = v.kind == V_DICT;
  if (!is_dict && !is_array(v)) {
    add_json_scalar(r, out, v, style);
    return;
  }
  if (!descend(r)) return;
  value items = is_dict ? wick_dict_view(r, v.owner, V_KEYS) : v;
  if (is_dict && style->is_sorted) items = wick_py_sorted(r, items, items, false);
  add(r, out, is_dict ? "{" : "[");
  for (size_t i = 0; i < items.size && !r->status; i++) {
    value item = items.items[i];
    if (i) wick_str_add(r, out, style->comma);
    add_json_line(r, out, style, level + 1);
    if (is_dict) {
      if (item.kind != V_STRING) add(r, out, "\"");
      add_json_scalar(r, out, item, style);
      if (item.kind != V_STRING) add(r, out, "\"");
      wick_str_add(r, out, style->colon);
      item = wick_dict_get(r, v.owner, item);
    }
    add_json(r, out, item, style, level + 1);
  }
  if (items.size) add_json_line(r, out, style, level);
  add(r, out, is_dict ? "}" : "]");
  r->depth--;
}

value wick_py_json(renderer *r, value v, const json_style *style) {
  value out = EMPTY_STRING;
  add_json(r, &out, v, style, 0);
  return out;
}
