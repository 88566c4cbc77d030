// Jinja's filters of strings and numbers, and transformers' tojson.
#include <math.h>

#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/text.h"

static value default_of(renderer *r, const call *c) {
  (void)r;
  bool is_lacking =
      wick_py_truth(c->arg[1]) ? !wick_py_truth(c->self) : c->self.kind == V_UNDEFINED;
  return is_lacking ? given_or(c->arg[0], EMPTY_STRING) : c->self;
}

enum { AS_IT_IS, SAFE, ESCAPED, ESCAPED_AGAIN };

static value string(renderer *r, const call *c) {
  value s = wick_py_str(r, c->self);
  if (c->variant == SAFE || c->variant == ESCAPED_AGAIN) s.is_markup = c->variant == SAFE;
  return c->variant >= ESCAPED ? wick_str_escape_html(r, s) : s;
}

static value trim(renderer *r, const call *c) {
  return wick_str_strip(r, wick_py_str(r, c->self), c->arg[0], LEFT | RIGHT);
}

static value recase(renderer *r, const call *c) {
  return wick_str_recase(r, wick_py_str(r, c->self), (letter_case)c->variant);
}

static value center(renderer *r, const call *c) {
  int64_t width = wick_py_index(r, c->arg[0], 80);
  return wick_str_pad(r, wick_py_str(r, c->self), width, literal(" "), LEFT | RIGHT);
}

static value replace(renderer *r, const call *c) {
  return wick_str_replace(r, wick_py_str(r, c->self), wick_py_str(r, c->arg[0]),
                          wick_py_str(r, c->arg[1]),
                          is_given(c->arg[2]) ? wick_py_index(r, c->arg[2], -1) : -1);
}

static value format(renderer *r, const call *c) {
  if (!dict_size(c->named)) return wick_py_percent(r, wick_py_str(r, c->self), c->rest);
  if (c->rest.size) return FAIL(r, "format takes positional or named arguments, not both");
  value named = {.kind = V_DICT, .owner = (object *)c->named};
  return wick_py_percent(r, wick_py_str(r, c->self), named);
}

// A string is itself, and a number that many spaces.
static value indentation(renderer *r, value width) {
  return width.kind == V_STRING ? width : wick_py_calculate(r, OP_MULTIPLY, literal(" "), width);
}

static value indent(renderer *r, const call *c) {
  if (c->self.kind != V_STRING) return wick_render_reject(r, "indent", c->self);
  value margin = indentation(r, given_or(c->arg[0], integer(4))), s = c->self, out = EMPTY_STRING;
  wick_str_add(r, &s, literal("\n"));
  value lines = wick_str_lines(r, s, false);
  for (size_t i = 0, at = 0; i < lines.size && !r->status; i++) {
    value line = lines.items[i];
    if (i) wick_str_put(r, &out, "\n", is_user_at(s, at));
    if (i ? line.size || wick_py_truth(c->arg[2]) : wick_py_truth(c->arg[1]))
      wick_str_add(r, &out, margin);
    wick_str_add(r, &out, line);
    at = (size_t)(line.text - s.text) + line.size;
  }
  out.is_markup = c->self.is_markup;
  return out;
}

static value truncate_text(renderer *r, const call *c) {
  value end = given_or(c->arg[2], literal("..."));
  int64_t length = wick_clamp(wick_py_index(r, c->arg[0], 255), -1, INT32_MAX);
  int64_t leeway = is_given(c->arg[3]) ? wick_py_index(r, c->arg[3], 0) : 5;
  int64_t kept = length - wick_py_length(r, end);
  if (kept < 0 || leeway < 0) return FAIL(r, "truncate: the length or the leeway is too small");
  if (wick_py_length(r, c->self) - length <= leeway) return c->self;
  if (c->self.kind != V_STRING) return wick_render_reject(r, "truncate", c->self);
  value s = wick_py_slice(r, c->self, NONE, integer(kept), NONE);
  size_t space = wick_py_truth(c->arg[1]) ? SIZE_MAX : wick_str_find(r, s, literal(" "), true);
  return wick_py_calculate(r, OP_ADD, space == SIZE_MAX ? s : substring(s, 0, space), end);
}

static value word_count(renderer *r, const call *c) {
  value s = wick_py_str(r, c->self);
  int64_t count = 0;
  bool was_word = false;
  for (size_t at = 0; at < s.size && spend(r, 1); at += character_at(s, at).size) {
    bool is_word = wick_is_word(character_at(s, at).code);
    count += is_word && !was_word;
    was_word = is_word;
  }
  return integer(count);
}

static value to_json(renderer *r, const call *c) {
  json_style style = {.indent = is_given(c->arg[1]) ? indentation(r, c->arg[1]) : NONE,
                      .comma = literal(is_given(c->arg[1]) ? "," : ", "),
                      .colon = literal(": "),
                      .is_ascii = wick_py_truth(c->arg[0]),
                      .is_sorted = wick_py_truth(c->arg[3])};
  if (is_given(c->arg[2])) {
    value pair = wick_py_list(r, c->arg[2]);
    if (pair.size != 2 || pair.items[0].kind != V_STRING || pair.items[1].kind != V_STRING)
      return FAIL(r, "tojson: the separators must be two strings");
    style.comma = pair.items[0];
    style.colon = pair.items[1];
  }
  return wick_py_json(r, c->self, &style);
}

value wick_py_truncate(renderer *r, double x) {
  return fabs(x) < 0x1p63 ? integer((int64_t)x) : REFUSE(r, "an integer needs more than 64 bits");
}

// `int` and `float`, which give their default for what is no number.
static value to_number(renderer *r, const call *c) {
  value v = c->self;
  bool is_int = c->variant == V_INT;
  if (v.kind == V_UNDEFINED) return wick_render_reject(r, wick_kind_name(c->variant), v);
  if (v.kind == V_STRING && spend(r, 16 + v.size / 4)) {
    wick_bytes text = bytes_of(wick_str_strip(r, v, NONE, LEFT | RIGHT));
    int64_t base = wick_py_index(r, c->arg[1], 10);
    if (is_int && base >= 0 && base <= 36) v = wick_integer_parse(text, (int)base);
    if (!is_number(v)) v = wick_real_parse(text);
  }
  if (!is_number(v) || (is_int && isnan(real_of(v))))
    return given_or(c->arg[0], is_int ? integer(0) : real(0));
  if (!is_int) return real(real_of(v));
  return is_integer(v) ? integer(v.integer) : wick_py_truncate(r, v.real);
}

static value absolute(renderer *r, const call *c) {
  if (c->self.kind == V_FLOAT) return real(fabs(c->self.real));
  if (!is_integer(c->self)) return wick_render_reject(r, "abs", c->self);
  return wick_py_calculate(r, OP_MULTIPLY, c->self, integer(c->self.integer < 0 ? -1 : 1));
}

static value round_number(renderer *r, const call *c) {
  if (!is_number(c->self)) return wick_render_reject(r, "round", c->self);
  value method = given_or(c->arg[1], literal("common"));
  int digits = (int)wick_clamp(wick_py_index(r, c->arg[0], 0), -300, 300);
  double x = real_of(c->self), scale = pow(10, digits);
  if (spells(method, "ceil")) return real(ceil(x * scale) / scale + 0.0);
  if (spells(method, "floor")) return real(floor(x * scale) / scale + 0.0);
  if (!spells(method, "common")) return FAIL(r, "round: the method must be common, ceil or floor");
  if (digits >= 0) {  // printf rounds the exact value half to even, as Python does
    if (is_integer(c->self)) return integer(c->self.integer);
    return wick_real_parse(bytes_of(wick_real_print(r, x, 'f', digits)));
  }
  x = nearbyint(x / pow(10, -digits)) * pow(10, -digits);
  return is_integer(c->self) ? wick_py_truncate(r, x) : real(x);
}

const builtin *wick_filter_find(value name) {
  static const builtin filters[] = {
      {"default", default_of, "default_value? boolean?", 0},
      {"d", default_of, "default_value? boolean?", 0},
      {"string", string, "", AS_IT_IS},
      {"safe", string, "", SAFE},
      {"escape", string, "", ESCAPED},
      {"e", string, "", ESCAPED},
      {"forceescape", string, "", ESCAPED_AGAIN},
      {"trim", trim, "chars?", 0},
      {"lower", recase, "", LOWER},
      {"upper", recase, "", UPPER},
      {"capitalize", recase, "", CAPITALIZED},
      {"title", recase, "", JINJA_TITLE},
      {"center", center, "width?", 0},
      {"replace", replace, "old new count?", 0},
      {"format", format, "*", 0},
      {"indent", indent, "width? first? blank?", 0},
      {"truncate", truncate_text, "length? killwords? end? leeway?", 0},
      {"wordcount", word_count, "", 0},
      {"tojson", to_json, "ensure_ascii? indent? separators? sort_keys?", 0},
      {"int", to_number, "default? base?", V_INT},
      {"float", to_number, "default?", V_FLOAT},
      {"abs", absolute, "", 0},
      {"round", round_number, "precision? method?", 0},
      {.name = "filesizeformat"},
      {.name = "pprint"},
      {.name = "striptags"},
      {.name = "urlencode"},
      {.name = "urlize"},
      {.name = "wordwrap"},
      {.name = "xmlattr"},
      {0}};
  const builtin *found = wick_builtin_find(filters, name);
  return found ? found : wick_builtin_find(wick_sequence_filters, name);
}
