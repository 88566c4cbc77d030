// The methods of Python's str.
#include <utf8proc.h>

#include "llm/template/builtins.h"
#include "llm/template/print.h"
#include "llm/template/text.h"

static value text_of(renderer *r, value v) {
  return v.kind == V_STRING ? v : wick_render_reject(r, "a string's method", v);
}

static value strip(renderer *r, const call *c) {
  return wick_str_strip(r, c->self, c->arg[0], c->variant);
}

static value recase(renderer *r, const call *c) {
  return wick_str_recase(r, c->self, (letter_case)c->variant);
}

static bool has_affix(renderer *r, value s, value affix, int side) {
  return affix.size <= s.size && spend(r, 1 + affix.size / BYTES_PER_STEP) &&
         !memcmp(s.text + (side == LEFT ? 0 : s.size - affix.size), affix.text, affix.size);
}

// The part between the arguments `start` and `end`.
static value searched(renderer *r, const call *c) {
  return wick_py_slice(r, c->self, c->arg[1], c->arg[2], NONE);
}

static value starts_or_ends(renderer *r, const call *c) {
  value s = searched(r, c), choices = c->arg[0];
  if (choices.kind != V_TUPLE) return boolean(has_affix(r, s, text_of(r, choices), c->variant));
  for (size_t i = 0; i < choices.size && spend(r, 1); i++)
    if (has_affix(r, s, text_of(r, choices.items[i]), c->variant)) return boolean(true);
  return boolean(false);
}

static value remove_affix(renderer *r, const call *c) {
  value s = c->self, affix = text_of(r, c->arg[0]);
  if (!has_affix(r, s, affix, c->variant)) return s;
  return c->variant == LEFT ? substring(s, affix.size, s.size)
                            : substring(s, 0, s.size - affix.size);
}

enum { MUST_FIND = 4 };

static value find(renderer *r, const call *c) {
  value s = searched(r, c);
  size_t at = wick_str_find(r, s, text_of(r, c->arg[0]), c->variant & RIGHT);
  if (at == SIZE_MAX || r->status)
    return c->variant & MUST_FIND ? FAIL(r, "index: the substring is not found") : integer(-1);
  at += (size_t)(s.text - c->self.text);
  return integer((int64_t)wick_str_length(r, substring(c->self, 0, at)));
}

static value count(renderer *r, const call *c) {
  value s = searched(r, c), part = text_of(r, c->arg[0]);
  if (!part.size) return integer((int64_t)wick_str_length(r, s) + 1);
  int64_t found = 0;
  for (size_t at = 0; (at = wick_str_find(r, s, part, false)) != SIZE_MAX; found++)
    s = substring(s, at + part.size, s.size);
  return integer(found);
}

static value replace(renderer *r, const call *c) {
  value with = text_of(r, c->arg[1]);
  if (c->self.is_markup) with = wick_str_escape_html(r, with);
  value out =
      wick_str_replace(r, c->self, text_of(r, c->arg[0]), with, wick_py_index(r, c->arg[2], -1));
  out.is_markup = c->self.is_markup;
  return out;
}

// Where the first or last white space is, or SIZE_MAX.
static size_t find_space(renderer *r, value s, bool is_last) {
  for (size_t done = 0; done < s.size && spend(r, 1);) {
    wick_character c =
        is_last ? wick_character_before(bytes_of(s), s.size - done) : character_at(s, done);
    if (is_space(c.code)) return is_last ? s.size - done - c.size : done;
    done += c.size;
  }
  return SIZE_MAX;
}

static value split(renderer *r, const call *c) {
  bool is_last = c->variant == RIGHT, by_space = !is_given(c->arg[0]);
  value s = c->self, separator = by_space ? EMPTY_STRING : text_of(r, c->arg[0]);
  value parts = EMPTY(V_LIST);
  int64_t most = wick_py_index(r, c->arg[1], -1);
  if (!by_space && !separator.size) return FAIL(r, "split: the separator is empty");
  while (!r->status) {
    if (by_space) s = wick_str_strip(r, s, NONE, c->variant);
    if (parts.size == most) break;
    size_t at = by_space ? find_space(r, s, is_last) : wick_str_find(r, s, separator, is_last);
    if (at == SIZE_MAX) break;
    size_t end = at + (by_space ? character_at(s, at).size : separator.size);
    value before = substring(s, 0, at), after = substring(s, end, s.size);
    wick_list_push(r, &parts, is_last ? after : before);
    s = is_last ? before : after;
  }
  if (s.size || !by_space) wick_list_push(r, &parts, s);
  return is_last ? wick_py_slice(r, parts, NONE, NONE, integer(-1)) : parts;
}

static value split_lines(renderer *r, const call *c) {
  return wick_str_lines(r, c->self, wick_py_truth(c->arg[0]));
}

static value partition(renderer *r, const call *c) {
  value s = c->self, separator = text_of(r, c->arg[0]);
  if (!separator.size) return FAIL(r, "partition: the separator is empty");
  size_t at = wick_str_find(r, s, separator, c->variant == RIGHT), end = at + separator.size;
  if (at == SIZE_MAX) at = end = c->variant == RIGHT ? 0 : s.size;
  value parts[] = {substring(s, 0, at), substring(s, at, end), substring(s, end, s.size)};
  return wick_list_of(r, V_TUPLE, 3, parts);
}

static value join(renderer *r, const call *c) {
  value items = wick_py_list(r, c->arg[0]), texts = EMPTY(V_LIST);
  for (size_t i = 0; i < items.size && !r->status; i++) {
    value each = items.items[i];
    wick_list_push(
        r, &texts,
        c->self.is_markup ? wick_str_escape_html(r, wick_py_str(r, each)) : text_of(r, each));
  }
  value out = wick_py_join(r, c->self, texts);
  out.is_markup = c->self.is_markup;
  return out;
}

static value format(renderer *r, const call *c) {
  return wick_py_format(r, c->self, c->rest, c->named);
}

static value pad(renderer *r, const call *c) {
  value fill = text_of(r, given_or(c->arg[1], literal(" ")));
  if (wick_str_length(r, fill) != 1) return FAIL(r, "the fill must be one character");
  return wick_str_pad(r, c->self, wick_py_index(r, c->arg[0], 0), fill, c->variant);
}

static value zfill(renderer *r, const call *c) {
  value s = c->self;
  size_t sign = s.size && (s.text[0] == '-' || s.text[0] == '+');
  int64_t width = wick_max(wick_py_index(r, c->arg[0], 0), 0) - (int64_t)sign;
  value out = substring(s, 0, sign);
  wick_str_add(r, &out, wick_str_pad(r, substring(s, sign, s.size), width, literal("0"), LEFT));
  out.is_markup = s.is_markup;
  return out;
}

enum { LETTER = 1, DECIMAL = 2, DIGIT = 4, NUMERIC = 8, SPACE = 16, ASCII = 32 };

static int classes_of(int32_t code) {
  const utf8proc_property_t *property = utf8proc_get_property(code);
  int category = property->category, form = property->decomp_type;
  bool is_raised = form == UTF8PROC_DECOMP_TYPE_SUPER || form == UTF8PROC_DECOMP_TYPE_SUB;
  int classes = (code < 0x80 ? ASCII : 0) | (is_space(code) ? SPACE : 0);
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) return classes | LETTER;
  if (category == UTF8PROC_CATEGORY_ND) return classes | DECIMAL | DIGIT | NUMERIC;
  if (category == UTF8PROC_CATEGORY_NL || category == UTF8PROC_CATEGORY_NO)
    return NUMERIC | (is_raised ? DIGIT : 0);
  return classes;
}

static value is_all(renderer *r, const call *c) {
  for (size_t at = 0; at < c->self.size && spend(r, 1); at += character_at(c->self, at).size)
    if (!(classes_of(character_at(c->self, at).code) & c->variant)) return boolean(false);
  return boolean(c->self.size || c->variant == ASCII);
}

static value has_case(renderer *r, const call *c) {
  bool has_letter = false;
  for (size_t at = 0; at < c->self.size && spend(r, 1); at += character_at(c->self, at).size) {
    int found = wick_case_of(character_at(c->self, at).code);
    if (found >= 0 && found != c->variant) return boolean(false);
    has_letter |= found >= 0;
  }
  return boolean(has_letter);
}

const builtin wick_string_methods[] = {{"strip", strip, "chars?", LEFT | RIGHT},
                                       {"lstrip", strip, "chars?", LEFT},
                                       {"rstrip", strip, "chars?", RIGHT},
                                       {"split", split, "sep? maxsplit?", LEFT},
                                       {"rsplit", split, "sep? maxsplit?", RIGHT},
                                       {"splitlines", split_lines, "keepends?", 0},
                                       {"partition", partition, "sep", LEFT},
                                       {"rpartition", partition, "sep", RIGHT},
                                       {"startswith", starts_or_ends, "prefix start? end?", LEFT},
                                       {"endswith", starts_or_ends, "suffix start? end?", RIGHT},
                                       {"removeprefix", remove_affix, "prefix", LEFT},
                                       {"removesuffix", remove_affix, "suffix", RIGHT},
                                       {"find", find, "sub start? end?", LEFT},
                                       {"rfind", find, "sub start? end?", RIGHT},
                                       {"index", find, "sub start? end?", LEFT | MUST_FIND},
                                       {"rindex", find, "sub start? end?", RIGHT | MUST_FIND},
                                       {"count", count, "sub start? end?", 0},
                                       {"replace", replace, "old new count?", 0},
                                       {"join", join, "iterable", 0},
                                       {"format", format, "*", 0},
                                       {"lower", recase, "", LOWER},
                                       {"upper", recase, "", UPPER},
                                       {"capitalize", recase, "", CAPITALIZED},
                                       {"title", recase, "", PYTHON_TITLE},
                                       {"ljust", pad, "width fillchar?", RIGHT},
                                       {"rjust", pad, "width fillchar?", LEFT},
                                       {"center", pad, "width fillchar?", LEFT | RIGHT},
                                       {"zfill", zfill, "width", 0},
                                       {"isalpha", is_all, "", LETTER},
                                       {"isalnum", is_all, "", LETTER | NUMERIC},
                                       {"isascii", is_all, "", ASCII},
                                       {"isdecimal", is_all, "", DECIMAL},
                                       {"isdigit", is_all, "", DIGIT},
                                       {"isnumeric", is_all, "", NUMERIC},
                                       {"isspace", is_all, "", SPACE},
                                       {"islower", has_case, "", LOWER},
                                       {"isupper", has_case, "", UPPER},
                                       {.name = "casefold"},
                                       {.name = "encode"},
                                       {.name = "expandtabs"},
                                       {.name = "format_map"},
                                       {.name = "isidentifier"},
                                       {.name = "isprintable"},
                                       {.name = "istitle"},
                                       {.name = "maketrans"},
                                       {.name = "swapcase"},
                                       {.name = "translate"},
                                       {0}};
