// The part of Oniguruma's syntax that tokenizers use, written for PCRE2.
#include "llm/tokenizer/pattern.h"
#include "llm/tokenizer/unicode.h"

// PCRE2's \s also takes U+180E, which has not been white space since Unicode 6.3.
#define SPACES "\\t-\\r\\x{85}\\p{Z}"
#define NON_SPACES                                                                             \
  "\\x{0}-\\x{8}\\x{E}-\\x{1F}!-\\x{84}\\x{86}-\\x{9F}\\x{A1}-\\x{167F}\\x{1681}-\\x{1FFF}"    \
  "\\x{200B}-\\x{2027}\\x{202A}-\\x{202E}\\x{2030}-\\x{205E}\\x{2060}-\\x{2FFF}\\x{3001}-\\x{" \
  "10FFFF}"

typedef struct translator {
  const char *at;  // terminated
  wick_buffer *out;
  bool is_in_class;
  int depth, caseless_depth;  // of groups; the second is 0 outside (?i:...)
} translator;

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static bool starts_with(const char *text, const char *start) {
  return !strncmp(text, start, strlen(start));
}

// These return false for what they refuse.
static bool keep_syntax(translator *self, size_t size) {
  wick_buffer_append(self->out, (wick_bytes){(const uint8_t *)self->at, size});
  self->at += size;
  return true;
}

static bool swap_syntax(translator *self, size_t size, const char *text) {
  wick_buffer_append(self->out, wick_bytes_of(text));
  self->at += size;
  return true;
}

// Takes `size` bytes that name a category, and adds the characters that PCRE2's Unicode may lack.
// Within a class they cannot be taken away, and PCRE2 counts them as unassigned, in C.
static bool translate_category(translator *self, size_t size, wick_bytes name, bool is_negated) {
  if (name.data[0] == 'C' || (is_negated && self->is_in_class)) return keep_syntax(self, size);
  swap_syntax(self, size, self->is_in_class ? "" : is_negated ? "[^" : "[");
  swap_syntax(self, 0, "\\p{");
  wick_buffer_append(self->out, name);
  swap_syntax(self, 0, "}");
  wick_category_spell_recent(name, self->out);
  return swap_syntax(self, 0, self->is_in_class ? "" : "]");
}

static bool translate_escape(translator *self) {
  static const char hex[] = "0123456789ABCDEFabcdef";
  const char *rest = self->at + 2;
  char c = self->at[1];
  if (is_one_of(c, "rntf !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")) return keep_syntax(self, 2);
  if (!c || self->caseless_depth) return false;
  if (c == 's') return swap_syntax(self, 2, self->is_in_class ? SPACES : "[" SPACES "]");
  if (c == 'S') return swap_syntax(self, 2, self->is_in_class ? NON_SPACES : "[^" SPACES "]");
  if (is_one_of(c, "dD")) return translate_category(self, 2, wick_bytes_of("Nd"), c == 'D');
  if (!self->is_in_class && is_one_of(c, "Az")) return keep_syntax(self, 2);
  if (c == 'u' && strspn(rest, hex) >= 4)
    return swap_syntax(self, 2, "\\x{") && keep_syntax(self, 4) && swap_syntax(self, 0, "}");
  if (c == 'x' && is_one_of(rest[0], "01234567") && is_one_of(rest[1], hex))
    return keep_syntax(self, 4);
  if (rest[0] != '{') return false;
  // Only general categories: the two differ in what a script's name takes in.
  size_t name = c == 'x' ? strspn(rest + 1, hex) : 0;
  if (is_one_of(c, "pP") && is_one_of(rest[1], "CLMNPSZ"))
    name = rest[2] >= 'a' && rest[2] <= 'z' ? 2 : 1;
  if (!name || rest[name + 1] != '}') return false;
  if (c == 'x') return keep_syntax(self, name + 4);
  return translate_category(self, name + 4, (wick_bytes){(const uint8_t *)rest + 1, name},
                            c == 'P');
}

static bool translate_group(translator *self) {
  static const char *const openings[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:"};
  self->depth++;
  if (!self->caseless_depth && starts_with(self->at, "(?i:")) self->caseless_depth = self->depth;
  for (size_t i = 0; i < WICK_COUNT(openings); i++) {
    if (starts_with(self->at, openings[i])) return keep_syntax(self, strlen(openings[i]));
  }
  return !is_one_of(self->at[1], "?*") && keep_syntax(self, 1);
}

// To Oniguruma {,n} is a count, and the sign in {n,m}+ and {n}? is a second repetition.
static bool translate_count(translator *self) {
  const char *end = self->at + 1 + strspn(self->at + 1, "0123456789,");
  bool is_range = memchr(self->at, ',', (size_t)(end - self->at)) != NULL;
  return is_one_of(self->at[1], "0123456789") && *end == '}' &&
         !is_one_of(end[1], is_range ? "+" : "+?") && keep_syntax(self, 1);
}

// Oniguruma also matches one character that folds to several, such as U+00DF to "ss".
static bool folds_alike(const translator *self) {
  char first = (char)(self->at[0] | 0x20), second = (char)(self->at[1] | 0x20);
  if ((uint8_t)self->at[0] >= 0x80 || starts_with(self->at, "[^")) return false;
  return self->is_in_class || !is_one_of(second, first == 's' ? "st" : first == 'f' ? "fil" : "");
}

static bool translate_next(translator *self) {
  char c = *self->at;
  if (self->caseless_depth && !folds_alike(self)) return false;
  if (c == '\\') return translate_escape(self);
  if (self->is_in_class) {
    self->is_in_class = c != ']';
    return c != '[' && !starts_with(self->at, "&&") && keep_syntax(self, 1);
  }
  if (c == '(') return translate_group(self);
  if (c == '{') return translate_count(self);
  if (c == ')' && self->depth-- == self->caseless_depth) self->caseless_depth = 0;
  self->is_in_class = c == '[';
  return !starts_with(self->at, "[]") && !starts_with(self->at, "[^]") && keep_syntax(self, 1);
}

wick_status wick_pattern_translate(wick_bytes source, wick_buffer *out, wick_error *error) {
  wick_buffer copy = {0};
  wick_bytes nul = {(const uint8_t *)"", 1};
  wick_buffer_replace(&copy, source, nul, wick_bytes_of("\\x00"));
  wick_buffer_append(&copy, nul);
  translator self = {.at = copy.has_failed ? "" : (const char *)copy.data, .out = out};
  out->has_failed |= copy.has_failed;
  wick_status status = WICK_OK;
  while (*self.at && status == WICK_OK) {
    if (translate_next(&self)) continue;
    status =
        WICK_FAIL(error, WICK_UNSUPPORTED, "the syntax at \"%.12s\" is not supported", self.at);
  }
  wick_buffer_free(&copy);
  return status;
}
