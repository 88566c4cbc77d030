// The normalisers that change one character at a time: the parts of BERT's, and NMT's.
#include <utf8proc.h>

#include "llm/tokenizer/parts.h"

enum { DROPPED = -1 };

static bool is_within(int32_t code, int32_t first, int32_t last) {
  return code >= first && code <= last;
}

// As BERT has it, without kana and Hangul.
static bool is_cjk(int32_t code) {
  return is_within(code, 0x4E00, 0x9FFF) || is_within(code, 0x3400, 0x4DBF) ||
         is_within(code, 0xF900, 0xFAFF) || is_within(code, 0x20000, 0x2A6DF) ||
         is_within(code, 0x2A700, 0x2B81F) || is_within(code, 0x2B920, 0x2CEAF) ||
         is_within(code, 0x2F800, 0x2FA1F);
}

static int32_t clean_for_bert(int32_t code) {
  if (is_within(code, ' ', '~')) return code;
  if (code == '\t' || code == '\n' || code == '\r') return ' ';
  int category = wick_unicode_category(code, WICK_UNICODE_8);
  // The ranges that Unicode 8 lacks may span controls and private use, which never change.
  int lasting = utf8proc_category(code);
  if (code == 0xFFFD || category == UTF8PROC_CATEGORY_CF || lasting == UTF8PROC_CATEGORY_CC ||
      lasting == UTF8PROC_CATEGORY_CO) {
    return DROPPED;
  }
  return wick_is_space(code) ? ' ' : code;
}

static int32_t clean_for_nmt(int32_t code) {
  if (code == '\t' || code == '\n' || code == '\f' || code == '\r' || code == 0x1680 ||
      is_within(code, 0x200B, 0x200F) || code == 0x2028 || code == 0x2029 || code == 0x2581 ||
      code == 0xFEFF || code == 0xFFFD) {
    return ' ';
  }
  return is_within(code, 1, 0x1F) || code == 0x7F || code == 0x8F || code == 0x9F ? DROPPED : code;
}

// utf8proc may lack the capitals of Unicode 16 and 17.
static int32_t to_lowercase(int32_t code) {
  static const int32_t capitals[][3] = {{0x1C89, 0x1C89, 0x1C8A},    {0xA7CB, 0xA7CB, 0x264},
                                        {0xA7CC, 0xA7CC, 0xA7CD},    {0xA7CE, 0xA7CE, 0xA7CF},
                                        {0xA7D2, 0xA7D2, 0xA7D3},    {0xA7D4, 0xA7D4, 0xA7D5},
                                        {0xA7DA, 0xA7DA, 0xA7DB},    {0xA7DC, 0xA7DC, 0x19B},
                                        {0x10D50, 0x10D65, 0x10D70}, {0x16EA0, 0x16EB8, 0x16EBB}};
  if (code < 0x80) return is_within(code, 'A', 'Z') ? code - 'A' + 'a' : code;
  for (size_t i = 0; i < WICK_COUNT(capitals) && code >= capitals[i][0]; i++) {
    if (code <= capitals[i][1]) return code - capitals[i][0] + capitals[i][2];
  }
  return utf8proc_tolower(code);
}

static int32_t map_code(int32_t code, wick_character_map map) {
  switch (map) {
    case WICK_MAP_CLEAN: return clean_for_bert(code);
    case WICK_MAP_NMT: return clean_for_nmt(code);
    case WICK_MAP_LOWERCASE: return to_lowercase(code);
    case WICK_MAP_DROP_MARKS:
      return wick_is_mark(wick_unicode_category(code, WICK_UNICODE_9)) ? DROPPED : code;
    case WICK_MAP_DROP_NONSPACING:
      return code >= 0x300 && wick_unicode_category(code, WICK_UNICODE_8) == UTF8PROC_CATEGORY_MN
                 ? DROPPED
                 : code;
    default: return code;
  }
}

void wick_characters_map(wick_bytes text, wick_character_map map, wick_buffer *out) {
  enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307 };
  // No character more than doubles.
  uint8_t *end = wick_buffer_reserve(out, 2 * text.size);
  if (!end) return;
  for (size_t at = 0; at < text.size;) {
    wick_character character = wick_character_at(text, at);
    at += character.size;
    int32_t code = map_code(character.code, map);
    if (code == DROPPED) continue;
    bool is_spaced = map == WICK_MAP_SPACE_CJK && is_cjk(code);
    if (is_spaced) *end++ = ' ';
    if (code < 0x80) {
      *end++ = (uint8_t)code;
    } else {
      end += utf8proc_encode_char(code, end);
    }
    if (is_spaced) *end++ = ' ';
    if (map == WICK_MAP_LOWERCASE && character.code == DOTTED_CAPITAL_I)
      end += utf8proc_encode_char(DOT_ABOVE, end);
  }
  out->size = (size_t)(end - out->data);
}
