// SentencePiece's normaliser: a map of character sequences, then its rules for spaces.
//
// The map is the size of a trie in 32 bits, that trie as a double array of the darts-clone
// library, and the replacements, each ended by a NUL.
#include "llm/tokenizer/parts.h"

enum { LONGEST_RULE = 256 };

// A unit outside the array matches no byte.
static uint32_t unit_at(wick_bytes array, uint32_t index) {
  return index < array.size / 4 ? wick_little_u32(array.data + (size_t)index * 4) : UINT32_MAX;
}

static uint32_t unit_offset(uint32_t unit) { return unit >> 10 << (unit & 0x200 ? 8 : 0); }

bool wick_precompiled_is_sound(wick_bytes map) {
  if (map.size <= 8 || wick_little_u32(map.data) < 4 || wick_little_u32(map.data) > map.size - 4)
    return false;
  wick_bytes replacements = wick_bytes_part(map, 4 + (size_t)wick_little_u32(map.data), map.size);
  return wick_utf8_check(replacements, "", NULL) == WICK_OK;
}

// Applies the longest or the shortest rule that fits at `at`, if any does. A rule that would cut a
// character is passed over.
static void apply_map(wick_bytes map, wick_bytes text, size_t at, bool takes_shortest,
                      wick_bytes *result, size_t *end) {
  wick_bytes array = {map.data + 4, wick_little_u32(map.data)};
  wick_bytes replacements = wick_bytes_part(map, 4 + array.size, map.size);
  uint32_t node = unit_offset(unit_at(array, 0));
  for (size_t i = at; i < text.size && i < at + LONGEST_RULE; i++) {
    node ^= text.data[i];
    uint32_t unit = unit_at(array, node);
    if ((unit & 0x800000FF) != text.data[i]) return;
    node ^= unit_offset(unit);
    uint32_t offset = unit & 0x100 ? unit_at(array, node) & INT32_MAX : INT32_MAX;
    if (offset >= replacements.size) continue;
    const uint8_t *start = replacements.data + offset;
    const uint8_t *stop =
        memchr(start, 0, (size_t)wick_min((int64_t)replacements.size - offset, LONGEST_RULE));
    bool ends_character = i + 1 == text.size || !wick_is_continuation(text.data[i + 1]);
    if (!stop || wick_is_continuation(*start) || !ends_character) continue;
    *result = (wick_bytes){start, (size_t)(stop - start)};
    *end = i + 1;
    if (takes_shortest) return;
  }
}

// False if no rule fits the start of `part`. The first that does replaces all of it.
static bool replace_whole(wick_bytes map, wick_bytes part, wick_buffer *out) {
  size_t end = 0;
  apply_map(map, part, 0, true, &part, &end);
  if (end) wick_buffer_append(out, part);
  return end != 0;
}

// The tokenizers package tries a short grapheme cluster as a whole, and then each character of it.
void wick_precompiled_normalize(wick_bytes map, wick_bytes text, size_t limit, wick_buffer *out) {
  enum { LONGEST_CLUSTER = 5 };
  for (size_t at = 0, end = 0; at < text.size && out->size <= limit; at = end) {
    end = wick_grapheme_end(text, at);
    bool is_short = end - at <= LONGEST_CLUSTER && end - at > wick_character_at(text, at).size;
    if (is_short && replace_whole(map, wick_bytes_part(text, at, end), out)) continue;
    while (at < end && out->size <= limit) {
      wick_bytes character = {text.data + at, wick_character_at(text, at).size};
      if (!replace_whole(map, character, out)) wick_buffer_append(out, character);
      at += character.size;
    }
  }
}

// What the text at `*at` becomes. A user-defined piece stays as it is.
static wick_bytes take_normalized(const wick_tokenizer *self, wick_bytes map, wick_bytes text,
                                  size_t *at) {
  size_t begin = *at;
  *at += wick_character_at(text, begin).size;
  bool is_piece = wick_trie_match(&self->normalized_tokens, 0, text, begin, at) >= 0;
  wick_bytes result = wick_bytes_part(text, begin, *at);
  if (!is_piece && map.size) apply_map(map, text, begin, false, &result, at);
  return result;
}

void wick_sentencepiece_normalize(const wick_tokenizer *self, const wick_text_step *step,
                                  wick_bytes text, size_t limit, wick_buffer *out) {
  bool squeezes = step->mode & WICK_SPACES_SQUEEZE, adds = step->mode & WICK_SPACES_ADD;
  bool is_after = step->mode & WICK_SPACES_ADD_AFTER, follows_space = squeezes, is_blank = true;
  wick_bytes blank = wick_bytes_of(" ");
  wick_bytes space = step->mode & WICK_SPACES_MARK ? wick_bytes_of(WICK_SPACE_MARK) : blank;
  if (adds && !is_after) wick_buffer_append(out, space);
  for (size_t at = 0; at < text.size && out->size <= limit;) {
    wick_bytes part = take_normalized(self, step->text, text, &at);
    is_blank &= squeezes && wick_bytes_equal(part, blank);
    while (follows_space && part.size > 0 && part.data[0] == ' ')
      part = wick_bytes_part(part, 1, part.size);
    if (!part.size) continue;
    wick_buffer_replace(out, part, blank, space);
    follows_space = squeezes && part.data[part.size - 1] == ' ';
  }
  if (out->size > limit) return;
  while (squeezes && wick_bytes_end_with(wick_buffer_bytes(out), space)) out->size -= space.size;
  if (adds && is_after && !is_blank) wick_buffer_append(out, space);
}
