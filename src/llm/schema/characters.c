#include "llm/schema/characters.h"

#include <string.h>

enum { BETWEEN, UTF8, ESCAPE, HEX, SECOND_BACKSLASH, SECOND_U };
enum { HIGH = 0xD800, LOW = 0xDC00, PAST_SURROGATES = 0xE000, ASTRAL = 0x10000, LAST = 0x10FFFF };

// Adds what the two ranges have in common.
static void add(wick_prospects *out, uint32_t first, uint32_t last, uint32_t least, uint32_t most) {
  if (first < least) first = least;
  if (last > most) last = most;
  if (first > last) return;
  out->ranges[out->count][0] = first;
  out->ranges[out->count++][1] = last;
}

static void add_scalars(wick_prospects *out, uint32_t first, uint32_t last, uint32_t least) {
  add(out, first, last, least, HIGH - 1);
  add(out, first, last, least > PAST_SURROGATES ? least : PAST_SURROGATES, LAST);
}

static uint32_t pair(uint32_t high, uint32_t low) {
  return ASTRAL + ((high - HIGH) << 10) + (low - LOW);
}

static bool push_utf8(wick_spelling *self, uint8_t byte, wick_prospects *out) {
  static const uint32_t least_by_size[] = {0, 0, 0x80, 0x800, ASTRAL};
  if (self->part == BETWEEN) {
    if (byte < 0xC0 || byte > 0xF7) return false;
    uint8_t size = byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
    *self = (wick_spelling){byte & (0x7Fu >> size), 0, UTF8, size, size};
  } else {
    if ((byte & 0xC0) != 0x80) return false;
    self->bits = self->bits << 6 | (byte & 0x3Fu);
  }
  unsigned shift = 6u * --self->left;
  add_scalars(out, self->bits << shift, ((self->bits + 1) << shift) - 1, least_by_size[self->size]);
  return self->left == 0;
}

static bool list_hex(wick_spelling *self, wick_prospects *out) {
  unsigned shift = 4u * self->left;
  uint32_t first = self->bits << shift, last = ((self->bits + 1) << shift) - 1;
  if (self->high) {
    if (last >= LOW && first < PAST_SURROGATES)
      add(out, pair(self->high, first < LOW ? LOW : first), pair(self->high, last), ASTRAL,
          pair(self->high, PAST_SURROGATES - 1));
    return self->left == 0;
  }
  add(out, first, last, 0, 0x1F);
  add_scalars(out, first, last, 0x7F);
  if (last < HIGH || first >= LOW) return self->left == 0;
  add(out, pair(first < HIGH ? HIGH : first, LOW), pair(last, PAST_SURROGATES - 1), ASTRAL, LAST);
  if (self->left == 0) *self = (wick_spelling){0, (uint16_t)first, SECOND_BACKSLASH, 4, 0};
  return false;
}

static bool push_hex(wick_spelling *self, uint8_t byte, wick_prospects *out) {
  unsigned lower = byte | 0x20u;
  if (!(byte >= '0' && byte <= '9') && !(lower >= 'a' && lower <= 'f')) return false;
  self->bits = self->bits << 4 | (byte <= '9' ? byte - (unsigned)'0' : lower - 'a' + 10);
  self->left--;
  return list_hex(self, out);
}

static bool push_escape(wick_spelling *self, uint8_t byte, wick_prospects *out) {
  static const char letters[] = "\"\\/bfnrt", codes[] = "\"\\/\b\f\n\r\t";
  if (byte == 'u') {
    *self = (wick_spelling){.part = HEX, .left = 4};
    return list_hex(self, out);
  }
  const char *letter = byte ? strchr(letters, byte) : NULL;
  if (letter) add(out, (uint8_t)codes[letter - letters], (uint8_t)codes[letter - letters], 0, LAST);
  return true;
}

static bool push(wick_spelling *self, uint8_t byte, wick_prospects *out) {
  static const wick_prospects escapable = {
      {{0, 0x1F}, {'"', '"'}, {'/', '/'}, {'\\', '\\'}, {0x7F, LAST}}, 5};
  switch (self->part) {
    case BETWEEN:
      if (byte >= 0x80) return push_utf8(self, byte, out);
      if (byte != '\\') {
        add(out, byte, byte, ' ', LAST);
        return true;
      }
      self->part = ESCAPE;
      *out = escapable;
      return false;
    case UTF8: return push_utf8(self, byte, out);
    case ESCAPE: return push_escape(self, byte, out);
    case HEX: return push_hex(self, byte, out);
    default:
      if (byte != (self->part == SECOND_U ? 'u' : '\\')) return false;
      self->part = self->part == SECOND_U ? HEX : SECOND_U;
      return list_hex(self, out);
  }
}

bool wick_spelling_push(wick_spelling *self, uint8_t byte, wick_prospects *prospects) {
  prospects->count = 0;
  if (!push(self, byte, prospects) || !prospects->count) return false;
  *self = (wick_spelling){0};
  return true;
}
