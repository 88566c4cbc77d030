// The characters of a JSON string, read byte by byte from UTF-8 or from escapes.
#ifndef WICK_LLM_SCHEMA_CHARACTERS_H
#define WICK_LLM_SCHEMA_CHARACTERS_H

#include "base/common.h"

// A character that has begun. It is zeroed between characters.
typedef struct wick_spelling {
  uint32_t bits;
  uint16_t high;  // the first half of a surrogate pair
  uint8_t part, left, size;
} wick_spelling;

// The characters that a spelling can still become, as pairs of first and last.
typedef struct wick_prospects {
  uint32_t ranges[5][2];
  size_t count;  // 0 if the last byte was wrong
} wick_prospects;

// Takes any byte but the closing quote. True if that makes a whole character, which is then the
// only prospect. No character is a surrogate, and \u spells no printable ASCII.
bool wick_spelling_push(wick_spelling *spelling, uint8_t byte, wick_prospects *prospects);

#endif
