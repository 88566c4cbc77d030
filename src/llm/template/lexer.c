// Cuts a template into tokens, with Jinja's trim_blocks and lstrip_blocks.
#include <utf8proc.h>

#include "llm/template/print.h"
#include "llm/template/syntax.h"
#include "llm/template/text.h"

typedef struct lexer {
  renderer *r;
  value source;
  size_t at;
  wick_buffer *tokens;
} lexer;

static int peek(const lexer *l, size_t at) { return at < l->source.size ? l->source.text[at] : -1; }

static bool is_at(const lexer *l, size_t at, const char *text) {
  return at <= l->source.size &&
         wick_bytes_start_with(bytes_of(substring(l->source, at, l->source.size)),
                               wick_bytes_of(text));
}

static size_t find(const lexer *l, size_t from, const char *text) {
  return wick_bytes_find(bytes_of(l->source), from, wick_bytes_of(text));
}

static size_t after_space(const lexer *l, size_t at) {
  while (at < l->source.size && is_space(character_at(l->source, at).code))
    at += character_at(l->source, at).size;
  return at;
}

static void move_to(lexer *l, size_t at) {
  for (; l->at < at; l->at++) l->r->line += l->source.text[l->at] == '\n';
}

static void emit(lexer *l, token_kind kind, value v, size_t end) {
  WICK_BUFFER_PUSH(l->tokens, &((token){kind, l->r->line, v}));
  move_to(l, end);
}

static bool is_sign(int c) { return c == '-' || c == '+'; }

// Emits the text before the tag that opens at `open`, less the white space that the tag removes.
static void emit_data(lexer *l, size_t open) {
  value text = substring(l->source, l->at, open);
  if (peek(l, open + 2) == '-') {
    text = wick_str_strip(l->r, text, NONE, RIGHT);
  } else if (open < l->source.size && peek(l, open + 2) != '+' && peek(l, open + 1) != '{') {
    size_t line = open;
    while (line > l->at && peek(l, line - 1) != '\n') line--;
    if ((!line || peek(l, line - 1) == '\n') && after_space(l, line) == open)
      text = substring(l->source, l->at, line);
  }
  if (text.size) emit(l, T_DATA, text, open);
  move_to(l, open);
}

// If `close` is at `at`, perhaps after a sign, where the text goes on after it. Otherwise 0.
static size_t after_close(const lexer *l, size_t at, const char *close) {
  bool is_block = *close != '}';
  if (peek(l, at) == '-' && is_at(l, at + 1, close)) return after_space(l, at + 3);
  if (is_block && peek(l, at) == '+' && is_at(l, at + 1, close)) return at + 3;
  return is_at(l, at, close) ? at + 2 + (is_block && peek(l, at + 2) == '\n') : 0;
}

// Likewise for a whole tag that has only this name.
static size_t after_tag(const lexer *l, size_t open, const char *name) {
  size_t at = after_space(l, open + 2 + is_sign(peek(l, open + 2)));
  return is_at(l, at, name) ? after_close(l, after_space(l, at + strlen(name)), "%}") : 0;
}

// Reads the escape whose letter is at `*at`, as Python does.
static void add_escape(lexer *l, value *out, size_t *at) {
  static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
  int c = peek(l, *at), digits = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
  int64_t code = 0;
  if (c == '\n') {
    ++*at;
    return;
  }
  if (c > 0 && strchr(letters, c)) {
    code = (uint8_t)meanings[strchr(letters, c) - letters];
    ++*at;
  } else if (digits) {
    for (++*at; digits && digit_value(peek(l, *at)) < 16; digits--)
      code = 16 * code + digit_value(peek(l, (*at)++));
    if (digits || code > 0x10FFFF || !utf8proc_codepoint_valid((int32_t)code))
      SYNTAX_ERROR(l->r, "the escape \\%c gives no character", c);
  } else if (digit_value(c) < 8) {
    for (int i = 0; i < 3 && digit_value(peek(l, *at)) < 8; i++)
      code = 8 * code + digit_value(peek(l, (*at)++));
  } else {
    if (c == 'N') REFUSE(l->r, "Wick's templates lack the escape \\N");
    code = '\\';
  }
  if (!l->r->status) wick_str_put_code(l->r, out, (int32_t)code, false);
}

static void lex_string(lexer *l) {
  value text = EMPTY_STRING;
  size_t at = l->at + 1, done = at;
  while (peek(l, at) != peek(l, l->at) && !l->r->status) {
    if (at >= l->source.size) SYNTAX_ERROR(l->r, "a string has no closing quote");
    if (peek(l, at++) != '\\') continue;
    wick_str_add(l->r, &text, substring(l->source, done, at - 1));
    add_escape(l, &text, &at);
    done = at;
  }
  if (l->r->status) return;
  wick_str_add(l->r, &text, substring(l->source, done, at));
  emit(l, T_STRING, text, at + 1);
}

static size_t after_digits(const lexer *l, size_t at, int base) {
  while (digit_value(peek(l, at)) < base ||
         (peek(l, at) == '_' && digit_value(peek(l, at + 1)) < base))
    at++;
  return at;
}

static void lex_number(lexer *l) {
  bool has_prefix =
      peek(l, l->at) == '0' && peek(l, l->at + 1) > 0 && strchr("xXoObB", peek(l, l->at + 1));
  size_t whole = has_prefix ? after_digits(l, l->at + 2, 16) : after_digits(l, l->at, 10),
         end = whole;
  if (!has_prefix && peek(l, l->at - 1) != '.') {  // in a.0.1 they are subscripts
    if (peek(l, end) == '.' && digit_value(peek(l, end + 1)) < 10)
      end = after_digits(l, end + 1, 10);
    size_t power = end + 1 + is_sign(peek(l, end + 1));
    if ((peek(l, end) | 32) == 'e' && digit_value(peek(l, power)) < 10)
      end = after_digits(l, power, 10);
  }
  wick_bytes text = bytes_of(substring(l->source, l->at, end));
  value number = end == whole ? wick_integer_parse(text, 0) : wick_real_parse(text);
  if (end == whole && number.kind != V_INT)
    SYNTAX_ERROR(l->r, "'%.*s' is no integer of 64 bits", WICK_SHOWN(text));
  emit(l, T_NUMBER, number, end);
}

// Gives the change in the number of open brackets.
static int lex_token(lexer *l) {
  static const char *const pairs[] = {"//", "**", "==", "!=", "<=", ">="};
  int c = peek(l, l->at);
  size_t end = l->at;
  while (digit_value(c) > 9 && end < l->source.size &&
         wick_is_word(character_at(l->source, end).code))
    end += character_at(l->source, end).size;
  if (end > l->at) {
    emit(l, T_NAME, substring(l->source, l->at, end), end);
  } else if (digit_value(c) < 10) {
    lex_number(l);
  } else if (c == '\'' || c == '"') {
    lex_string(l);
  } else {  // the parser refuses a symbol that it does not know
    end += character_at(l->source, end).size;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) end += is_at(l, l->at, pairs[i]);
    emit(l, T_SYMBOL, substring(l->source, l->at, end), end);
  }
  return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

static void lex_tag(lexer *l, const char *close) {
  uint32_t line = l->r->line;
  emit(l, *close == '}' ? T_OUTPUT : T_TAG, substring(l->source, l->at, l->at + 2),
       l->at + 2 + is_sign(peek(l, l->at + 2)));
  for (int brackets = 0; !l->r->status; brackets += lex_token(l)) {
    move_to(l, after_space(l, l->at));
    size_t end = brackets > 0 && *close == '}' ? 0 : after_close(l, l->at, close);
    if (end) {
      emit(l, T_CLOSE, literal(close), end);
      return;
    }
    if (l->at == l->source.size) break;
  }
  l->r->line = line;
  SYNTAX_ERROR(l->r, "a tag has no closing %s", close);
}

static void skip_comment(lexer *l) {
  size_t begin = l->at + 2 + is_sign(peek(l, l->at + 2)), close = find(l, begin, "#}");
  if (close == SIZE_MAX)
    SYNTAX_ERROR(l->r, "a comment has no closing #}");
  else
    move_to(l, after_close(l, close - (close > begin && is_sign(peek(l, close - 1))), "#}"));
}

static void lex_raw(lexer *l) {
  size_t close = find(l, l->at + 2, "%}"), open = close;
  // This tag alone keeps the newline after it.
  size_t begin = peek(l, close - 1) == '-' ? after_space(l, close + 2) : close + 2;
  while ((open = find(l, open + 2, "{%")) != SIZE_MAX && !after_tag(l, open, "endraw")) continue;
  if (open == SIZE_MAX) {
    SYNTAX_ERROR(l->r, "raw has no endraw");
    return;
  }
  move_to(l, begin);
  emit_data(l, open);
  move_to(l, after_tag(l, open, "endraw"));
}

void wick_template_lex(renderer *r, value source, wick_buffer *tokens) {
  lexer l = {r, source, 0, tokens};
  while (l.at < source.size && !r->status) {
    size_t open = l.at;
    while (open < source.size &&
           !(peek(&l, open) == '{' && peek(&l, open + 1) > 0 && strchr("{%#", peek(&l, open + 1))))
      open++;
    emit_data(&l, open);
    int kind = peek(&l, open + 1);
    if (kind == '#')
      skip_comment(&l);
    else if (kind == '%' && after_tag(&l, open, "raw"))
      lex_raw(&l);
    else if (kind > 0)
      lex_tag(&l, kind == '%' ? "%}" : "}}");
  }
  emit(&l, T_END, EMPTY_STRING, l.at);
}
