// Strings that know which of their bytes are a user's. All are valid UTF-8.
#ifndef WICK_LLM_TEMPLATE_TEXT_H
#define WICK_LLM_TEMPLATE_TEXT_H

#include "llm/template/value.h"
#include "llm/tokenizer/unicode.h"

static inline bool is_user_at(value s, size_t at) {
  return s.owner ? s.text[s.owner->capacity + at] : s.is_user;
}

static inline value substring(value s, size_t begin, size_t end) {
  s.text += begin;
  s.size = (uint32_t)(end - begin);
  return s;
}

static inline wick_character character_at(value s, size_t at) {
  return s.text[at] < 0x80 ? (wick_character){s.text[at], 1} : wick_character_at(bytes_of(s), at);
}

// As Python's isspace has it.
static inline bool is_space(int32_t code) {
  return (code >= 0x1C && code <= 0x1F) || wick_is_space(code);
}

// Adds `piece` to the end of `*s`. Other views do not see the change. Adding again and again to
// either end of one string takes linear time.
void wick_str_add(renderer *r, value *s, value piece);

// These add a copy of text that is no value.
void wick_str_put(renderer *r, value *s, const char *text, bool is_user);
void wick_str_put_code(renderer *r, value *s, int32_t code, bool is_user);
void wick_str_repeat(renderer *r, value *s, value piece, int64_t count);

size_t wick_str_length(renderer *r, value s);

// Where the character with this index begins. One below zero counts from the end. It is SIZE_MAX
// if that lies outside the string; the string's end does not.
size_t wick_str_offset(renderer *r, value s, int64_t index);

// Where `part` first or last occurs, or SIZE_MAX.
size_t wick_str_find(renderer *r, value s, value part, bool is_last);

enum { LEFT = 1, RIGHT = 2 };

// Strips white space if `characters` is not given.
value wick_str_strip(renderer *r, value s, value characters, int sides);

// Pads to `width` characters, on the given sides.
value wick_str_pad(renderer *r, value s, int64_t width, value fill, int sides);

// Replaces all if `count` is negative.
value wick_str_replace(renderer *r, value s, value old, value with, int64_t count);
value wick_str_lines(renderer *r, value s, bool keeps_ends);
value wick_str_escape_html(renderer *r, value s);

// Jinja's `title` begins a word after other characters than Python's does.
typedef enum letter_case { LOWER, UPPER, CAPITALIZED, PYTHON_TITLE, JINJA_TITLE } letter_case;
value wick_str_recase(renderer *r, value s, letter_case wanted);

// LOWER, UPPER, CAPITALIZED for a title-case letter, or -1.
int wick_case_of(int32_t code);

#endif
