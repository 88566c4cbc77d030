// The characters of UTF-8 text.
#ifndef WICK_LLM_TOKENIZER_UNICODE_H
#define WICK_LLM_TOKENIZER_UNICODE_H

#include "llm/tokenizer/buffer.h"

#define WICK_SPACE_MARK "\xE2\x96\x81"  // U+2581, which SentencePiece writes for a space

typedef struct wick_character {
  int32_t code;  // -1 for a byte that begins no character
  size_t size;
} wick_character;

wick_character wick_long_character_at(wick_bytes text, size_t at);

// `at` is below the text's size.
static inline wick_character wick_character_at(wick_bytes text, size_t at) {
  return text.data[at] < 0x80 ? (wick_character){text.data[at], 1}
                              : wick_long_character_at(text, at);
}

// The text is valid, and `at` is above 0.
wick_character wick_character_before(wick_bytes text, size_t at);

static inline bool wick_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

// Without the byte order mark that some editors put first.
wick_bytes wick_without_bom(wick_bytes text);

// `what` names the text in the message.
wick_status wick_utf8_check(wick_bytes text, const char *what, wick_error *error);

// The tokenizers package has three versions of Unicode: for BERT's rules, for normal forms, and for
// patterns. Models were trained with those, whichever utf8proc and PCRE2 have here.
typedef enum wick_unicode_version {
  WICK_UNICODE_8,
  WICK_UNICODE_9,
  WICK_UNICODE_16
} wick_unicode_version;

// A utf8proc_category_t. The two old versions are right only for the categories that their rules
// ask about: see unicode_differences.h.
int wick_unicode_category(int32_t code, wick_unicode_version version);
bool wick_is_mark(int category);

typedef struct wick_code_range {
  int32_t first, last;
  int category;
} wick_code_range;

// Appends, as ranges in one of PCRE2's classes, the characters that PCRE2 may lack in a category
// such as L or Lu.
void wick_category_spell_recent(wick_bytes name, wick_buffer *out);

// As BERT has it, with all of ASCII's signs.
bool wick_is_punctuation(int32_t code);

bool wick_is_numeral(int32_t code);

// The property White_Space, and \w as Unicode's guide to regular expressions defines it.
bool wick_is_space(int32_t code);
bool wick_is_word(int32_t code);

// The ends of the white space before and after `at`, in valid text.
size_t wick_spaces_begin(wick_bytes text, size_t at, size_t lowest);
size_t wick_spaces_end(wick_bytes text, size_t at);

// The end of the grapheme cluster that begins at `at`, in valid text.
size_t wick_grapheme_end(wick_bytes text, size_t at);

enum { WICK_FORM_COMPOSED = 1, WICK_FORM_COMPATIBLE = 2 };  // NFD has neither, NFKC both

// Appends a normal form of valid text.
void wick_unicode_normalize(wick_bytes text, unsigned form, wick_buffer *out);

// Byte-level vocabularies spell each byte as a printable character, of a code below this.
#define WICK_BYTE_CODES 0x144

void wick_bytes_spell(wick_bytes bytes, wick_buffer *out);

// Appends the bytes that `text` spells, or `text` itself if it has any other character.
void wick_bytes_unspell(wick_bytes text, wick_buffer *out);

#endif
