// PCRE2 cannot tell whether the start of a string can still become a match, which a mask must know.
#include "llm/schema/pattern.h"

#include "llm/tokenizer/unicode.h"

enum { MOST_REPEATS = 1000000, MOST_GROUP_DEPTH = 64, NO_CODE = -1 };

typedef struct parser {
  wick_terms *terms;
  wick_bytes text;
  const char *where;
  size_t at, depth, groups;
  // The dialects differ on \d, \w, \s, the dot and $. They stand for what matches in both, but
  // under a negation for what may match in either.
  bool is_negated;
} parser;

static const wick_term *refuse(parser *self, wick_status status, const char *what) {
  WICK_WORK_FAIL(self->terms->work, status, "%s: the \"pattern\" %.*s has %s%s", self->where,
                 WICK_SHOWN(self->text), what,
                 status == WICK_UNSUPPORTED ? ", which is not supported" : "");
  self->at = self->text.size;
  return &wick_term_nothing;
}

static int peek(const parser *self) {
  return self->at < self->text.size ? self->text.data[self->at] : NO_CODE;
}

static bool take(parser *self, const char *word) {
  wick_bytes rest = wick_bytes_part(self->text, self->at, self->text.size);
  bool is_next = wick_bytes_start_with(rest, wick_bytes_of(word));
  if (is_next) self->at += strlen(word);
  return is_next;
}

static int32_t take_character(parser *self) {
  wick_character character = wick_character_at(self->text, self->at);
  self->at += character.size;
  return character.code;
}

static const wick_term *any(parser *self) {
  return wick_term_range(self->terms, 0, WICK_LAST_CODE);
}

static const wick_term *all_but(parser *self, const wick_term *set) {
  return wick_term_and(self->terms, any(self), wick_term_not(self->terms, set));
}

// Pairs of first and last codes, up to a 0.
static const wick_term *set_of(parser *self, const uint32_t *ranges) {
  const wick_term *set = &wick_term_nothing;
  for (; *ranges; ranges += 2)
    set = wick_term_or(self->terms, set, wick_term_range(self->terms, ranges[0], ranges[1]));
  return set;
}

// NULL if the letter names no class.
static const wick_term *named_class(parser *self, int letter) {
  static const struct {
    char letter;
    uint32_t sure[19], disputed[7];
  } classes[] = {{'d', {'0', '9'}, {0x660, WICK_LAST_CODE}},
                 {'w', {'0', '9', 'A', 'Z', '_', '_', 'a', 'z'}, {0xAA, WICK_LAST_CODE}},
                 {'s',
                  {'\t', '\r', ' ', ' ', 0xA0, 0xA0, 0x1680, 0x1680, 0x2000, 0x200A, 0x2028, 0x2029,
                   0x202F, 0x202F, 0x205F, 0x205F, 0x3000, 0x3000},
                  {0x1C, 0x1F, 0x85, 0x85, 0xFEFF, 0xFEFF}}};
  for (size_t i = 0; i < WICK_COUNT(classes); i++) {
    bool is_opposite = letter == classes[i].letter - 'a' + 'A';
    if (letter != classes[i].letter && !is_opposite) continue;
    const wick_term *set = set_of(self, classes[i].sure);
    if (self->is_negated != is_opposite)
      set = wick_term_or(self->terms, set, set_of(self, classes[i].disputed));
    return is_opposite ? all_but(self, set) : set;
  }
  return NULL;
}

static int32_t take_hex(parser *self, int digits) {
  int32_t code = 0;
  for (; digits > 0; digits--, self->at++) {
    int c = peek(self), lower = c | 0x20;
    if (!(c >= '0' && c <= '9') && !(lower >= 'a' && lower <= 'f')) return NO_CODE;
    code = code * 16 + (c <= '9' ? c - '0' : lower - 'a' + 10);
  }
  return code >= 0xD800 && code <= 0xDFFF ? NO_CODE : code;
}

static int32_t escaped_code(parser *self, int32_t letter) {
  switch (letter) {
    case 't': return '\t';
    case 'n': return '\n';
    case 'v': return '\v';
    case 'f': return '\f';
    case 'r': return '\r';
    case 'x': return take_hex(self, 2);
    case 'u': return take_hex(self, 4);
    case '0': return peek(self) >= '0' && peek(self) <= '9' ? NO_CODE : 0;
    default: break;
  }
  int32_t lower = letter | 0x20;
  return (letter >= '0' && letter <= '9') || (lower >= 'a' && lower <= 'z') ? NO_CODE : letter;
}

// A character or an escape. `*code` is NO_CODE if it stands for several.
static const wick_term *parse_character(parser *self, int32_t *code) {
  *code = NO_CODE;
  bool is_escaped = take(self, "\\");
  if (peek(self) == NO_CODE) return refuse(self, WICK_BAD_ARGUMENT, "an unfinished end");
  int32_t letter = take_character(self);
  const wick_term *named = is_escaped ? named_class(self, letter) : NULL;
  if (named) return named;
  *code = is_escaped ? escaped_code(self, letter) : letter;
  if (*code != NO_CODE) return wick_term_range(self->terms, (uint32_t)*code, (uint32_t)*code);
  char what[] = "the escape \\?";
  what[sizeof what - 2] = (char)letter;
  return refuse(self, WICK_UNSUPPORTED, what);
}

static const wick_term *parse_class(parser *self) {
  bool is_opposite = take(self, "^");
  if (peek(self) == ']') return refuse(self, WICK_UNSUPPORTED, "a class that begins with ]");
  self->is_negated ^= is_opposite;
  const wick_term *set = &wick_term_nothing;
  while (wick_work_is_ok(self->terms->work) && !take(self, "]")) {
    int32_t first = 0, last = 0;
    const wick_term *item = parse_character(self, &first);
    if (peek(self) == '-' && self->at + 1 < self->text.size &&
        self->text.data[self->at + 1] != ']' && first != NO_CODE) {
      self->at++;
      parse_character(self, &last);
      if (last < first) return refuse(self, WICK_BAD_ARGUMENT, "a range that is out of order");
      item = wick_term_range(self->terms, (uint32_t)first, (uint32_t)last);
    }
    set = wick_term_or(self->terms, set, item);
  }
  self->is_negated ^= is_opposite;
  return is_opposite ? all_but(self, set) : set;
}

static const wick_term *parse_choice(parser *self);

static const wick_term *parse_group(parser *self) {
  bool is_refused = take(self, "?!"), looks_ahead = is_refused || take(self, "?=");
  if (!looks_ahead) {
    if (take(self, "?<=") || take(self, "?<!"))
      return refuse(self, WICK_UNSUPPORTED, "a lookbehind");
    if (take(self, "?<") || take(self, "?P<")) {
      while (peek(self) != NO_CODE && !take(self, ">")) self->at++;
    } else if (!take(self, "?:") && peek(self) == '?') {
      return refuse(self, WICK_UNSUPPORTED, "flags or a special group");
    }
  }
  if (++self->groups > MOST_GROUP_DEPTH)
    return refuse(self, WICK_BAD_ARGUMENT, "groups more than 64 deep");
  self->is_negated ^= is_refused;
  const wick_term *inner = parse_choice(self);
  self->is_negated ^= is_refused;
  self->groups--;
  if (!take(self, ")")) return refuse(self, WICK_BAD_ARGUMENT, "a ( without a )");
  return looks_ahead ? wick_term_assert(self->terms, WICK_TERM_AHEAD, inner, !is_refused) : inner;
}

static bool take_number(parser *self, uint32_t *number) {
  size_t start = self->at;
  for (*number = 0; peek(self) >= '0' && peek(self) <= '9'; self->at++) {
    if (*number <= MOST_REPEATS) *number = *number * 10 + (uint32_t)(peek(self) - '0');
  }
  return self->at > start;
}

static bool take_quantifier(parser *self, uint32_t *least, uint32_t *most) {
  *least = peek(self) == '+';
  *most = peek(self) == '?' ? 1 : WICK_UNBOUNDED;
  if (take(self, "*") || take(self, "+") || take(self, "?")) return true;
  size_t start = self->at;
  if (take(self, "{,")) refuse(self, WICK_UNSUPPORTED, "a count without a minimum");
  if (take(self, "{") && take_number(self, least)) {
    *most = *least;
    if (take(self, ",") && !take_number(self, most)) *most = WICK_UNBOUNDED;
    if (take(self, "}")) return true;
  }
  if (wick_work_is_ok(self->terms->work)) self->at = start;
  return false;
}

static const wick_term *parse_atom(parser *self) {
  static const uint32_t newline[] = {'\n', '\n', 0};
  static const uint32_t line_ends[] = {'\n', '\n', '\r', '\r', 0x2028, 0x2029, 0};
  uint32_t least = 0, most = 0;
  if (take_quantifier(self, &least, &most))
    return refuse(self, WICK_BAD_ARGUMENT, "a quantifier with nothing to repeat");
  if (take(self, "(")) return parse_group(self);
  if (take(self, "[")) return parse_class(self);
  if (take(self, ".")) return all_but(self, set_of(self, self->is_negated ? newline : line_ends));
  if (take(self, "^"))
    return wick_term_assert(self->terms, WICK_TERM_START, &wick_term_empty, true);
  if (take(self, "$")) {
    const wick_term *rest =
        wick_term_repeat(self->terms, set_of(self, newline), 0, self->is_negated);
    return wick_term_assert(self->terms, WICK_TERM_REST, rest, true);
  }
  int32_t code = 0;
  return parse_character(self, &code);
}

static const wick_term *parse_repeat(parser *self) {
  const wick_term *atom = parse_atom(self);
  uint32_t least = 0, most = 0;
  if (!take_quantifier(self, &least, &most)) return atom;
  take(self, "?");
  if (least > most || least > MOST_REPEATS || (most > MOST_REPEATS && most != WICK_UNBOUNDED))
    return refuse(self, WICK_BAD_ARGUMENT, "a count that is out of order or above a million");
  if (!atom->has_assertion) return wick_term_repeat(self->terms, atom, least, most);
  if (most != 1) return refuse(self, WICK_UNSUPPORTED, "a repeated anchor or lookahead");
  return least ? atom : wick_term_or(self->terms, atom, &wick_term_empty);
}

static const wick_term *parse_sequence(parser *self) {
  if (peek(self) == NO_CODE || peek(self) == '|' || peek(self) == ')') return &wick_term_empty;
  if (self->depth == WICK_MOST_TERM_DEPTH)
    return refuse(self, WICK_BAD_ARGUMENT, "more than 1000 parts");
  self->depth++;
  const wick_term *first = parse_repeat(self), *rest = parse_sequence(self);
  self->depth--;
  return wick_term_sequence(self->terms, first, rest);
}

static const wick_term *parse_choice(parser *self) {
  const wick_term *choice = parse_sequence(self);
  while (take(self, "|")) choice = wick_term_or(self->terms, choice, parse_sequence(self));
  return choice;
}

typedef enum place { AT_START, PAST_START, ANYWHERE } place;

// The term without assertions for `a` and then `rest`, which reaches the end of the text.
static const wick_term *resolve(parser *self, const wick_term *a, const wick_term *rest, place at) {
  wick_terms *terms = self->terms;
  if (!a->has_assertion || !wick_work_spend(terms->work, 1))
    return wick_term_sequence(terms, a, rest);
  if (a->kind == WICK_TERM_START) {
    if (at == ANYWHERE) return refuse(self, WICK_UNSUPPORTED, "a ^ after other parts");
    return at == AT_START ? rest : &wick_term_nothing;
  }
  if (a->kind == WICK_TERM_REST) return wick_term_and(terms, a->left, rest);
  if (a->kind == WICK_TERM_AHEAD) {
    const wick_term *ahead = resolve(self, a->left, &wick_term_all, at);
    return wick_term_and(terms, a->least ? ahead : wick_term_not(terms, ahead), rest);
  }
  if (a->kind == WICK_TERM_OR) {
    const wick_term *left = resolve(self, a->left, rest, at);
    return wick_term_or(terms, left, resolve(self, a->right, rest, at));
  }
  place next = a->left->kind >= WICK_TERM_START || at == PAST_START ? at : ANYWHERE;
  return resolve(self, a->left, resolve(self, a->right, rest, next), at);
}

const wick_term *wick_pattern_parse(wick_terms *terms, wick_bytes pattern, const char *where) {
  parser self = {.terms = terms, .text = pattern, .where = where};
  const wick_term *parsed = parse_choice(&self);
  if (peek(&self) != NO_CODE) return refuse(&self, WICK_BAD_ARGUMENT, "a ) without a (");
  const wick_term *at_start = resolve(&self, parsed, &wick_term_all, AT_START);
  const wick_term *later = resolve(&self, parsed, &wick_term_all, PAST_START);
  later = wick_term_sequence(terms, &wick_term_all, later);
  return wick_term_or(terms, at_start, wick_term_sequence(terms, any(&self), later));
}
