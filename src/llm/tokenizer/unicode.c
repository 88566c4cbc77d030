#include "llm/tokenizer/unicode.h"

#include <stdio.h>
#include <utf8proc.h>

#include "llm/tokenizer/unicode_differences.h"

wick_character wick_long_character_at(wick_bytes text, size_t at) {
  int32_t code = -1;
  utf8proc_ssize_t size =
      utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.size - at), &code);
  return size > 0 ? (wick_character){code, (size_t)size} : (wick_character){-1, 1};
}

wick_character wick_character_before(wick_bytes text, size_t at) {
  for (at--; at && wick_is_continuation(text.data[at]);) at--;
  return wick_character_at(text, at);
}

wick_bytes wick_without_bom(wick_bytes text) {
  if (!text.size) return wick_bytes_of("");
  bool has_bom = wick_bytes_start_with(text, wick_bytes_of("\xEF\xBB\xBF"));
  return wick_bytes_part(text, has_bom ? 3 : 0, text.size);
}

wick_status wick_utf8_check(wick_bytes text, const char *what, wick_error *error) {
  for (size_t at = 0; at < text.size;) {
    wick_character character = wick_character_at(text, at);
    WICK_CHECK(error, character.code >= 0, WICK_BAD_ARGUMENT,
               "%s is not valid UTF-8: byte %zu is 0x%02X", what, at, text.data[at]);
    at += character.size;
  }
  return WICK_OK;
}

static const wick_code_range *find_difference(int32_t code, wick_unicode_version version) {
  static const struct {
    const wick_code_range *ranges;
    size_t count;
  } tables[] = {[WICK_UNICODE_8] = {in_unicode_8, WICK_COUNT(in_unicode_8)},
                [WICK_UNICODE_9] = {in_unicode_9, WICK_COUNT(in_unicode_9)},
                [WICK_UNICODE_16] = {in_unicode_16, WICK_COUNT(in_unicode_16)}};
  const wick_code_range *range = tables[version].ranges;
  if (code < range->first) return NULL;
  for (size_t count = tables[version].count; count > 1; count -= count / 2) {
    if (range[count / 2].first <= code) range += count / 2;
  }
  return code <= range->last ? range : NULL;
}

int wick_unicode_category(int32_t code, wick_unicode_version version) {
  const wick_code_range *range = find_difference(code, version);
  return range ? range->category : (int)utf8proc_category(code);
}

bool wick_is_mark(int category) {
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

void wick_category_spell_recent(wick_bytes name, wick_buffer *out) {
  static const char names[] = "CnLuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCo";
  for (size_t i = 0; i < WICK_COUNT(in_unicode_16); i++) {
    const wick_code_range *range = &in_unicode_16[i];
    if (memcmp(names + 2 * (size_t)range->category, name.data, name.size) != 0) continue;
    char text[32];
    snprintf(text, sizeof text, "\\x{%X}-\\x{%X}", (unsigned)range->first, (unsigned)range->last);
    wick_buffer_append(out, wick_bytes_of(text));
  }
}

bool wick_is_punctuation(int32_t code) {
  if (code < 0x80)
    return code > ' ' && code < 0x7F && !(code >= '0' && code <= '9') &&
           !((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
  int category = wick_unicode_category(code, WICK_UNICODE_8);
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

bool wick_is_numeral(int32_t code) {
  int category = wick_unicode_category(code, WICK_UNICODE_16);
  bool is_in_unicode_17 =
      (code >= 0x11DE0 && code <= 0x11DE9) || (code >= 0x16FF4 && code <= 0x16FF6);
  return (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) || is_in_unicode_17;
}

bool wick_is_space(int32_t code) {
  if (code < 0xA0) return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;
  utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

bool wick_is_word(int32_t code) {
  int category = wick_unicode_category(code, WICK_UNICODE_16);
  bool is_joiner = code == 0x200C || code == 0x200D;
  bool is_framed_letter = (code >= 0x24B6 && code <= 0x24E9) ||
                          (code >= 0x1F130 && code <= 0x1F189 && (code - 0x1F130) % 32 < 26);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
         category == UTF8PROC_CATEGORY_PC || is_joiner || is_framed_letter;
}

size_t wick_spaces_begin(wick_bytes text, size_t at, size_t lowest) {
  for (wick_character c;
       at > lowest && wick_is_space((c = wick_character_before(text, at)).code);) {
    at -= c.size;
  }
  return at;
}

size_t wick_spaces_end(wick_bytes text, size_t at) {
  for (wick_character c; at < text.size && wick_is_space((c = wick_character_at(text, at)).code);)
    at += c.size;
  return at;
}

// A mark that utf8proc may lack joins its neighbour as an old one does. The tokenizers package
// finds graphemes by Unicode 17.
static int32_t with_known_breaks(int32_t code) {
  enum { GRAVE_ACCENT = 0x300 };
  static const int32_t newest[][2] = {{0x1ACF, 0x1ADD},   {0x1AE0, 0x1AEB},   {0x10EFA, 0x10EFB},
                                      {0x11B60, 0x11B67}, {0x1E6E3, 0x1E6E3}, {0x1E6E6, 0x1E6E6},
                                      {0x1E6EE, 0x1E6EF}, {0x1E6F5, 0x1E6F5}};
  for (size_t i = 0; i < WICK_COUNT(newest) && code >= newest[i][0]; i++) {
    if (code <= newest[i][1]) return GRAVE_ACCENT;
  }
  const wick_code_range *range = find_difference(code, WICK_UNICODE_16);
  return range && wick_is_mark(range->category) ? GRAVE_ACCENT : code;
}

size_t wick_grapheme_end(wick_bytes text, size_t at) {
  wick_character last = wick_character_at(text, at);
  int32_t state = 0;
  for (at += last.size; at < text.size; at += last.size) {
    wick_character next = wick_character_at(text, at);
    if (last.code < 0x80 && next.code < 0x80 && last.code != '\r') break;
    next.code = with_known_breaks(next.code);
    if (utf8proc_grapheme_break_stateful(last.code, next.code, &state)) break;
    last = next;
  }
  return at;
}

static int combining_class(int32_t code) { return utf8proc_get_property(code)->combining_class; }

// A counting sort. utf8proc's own is quadratic in the length of a run of marks.
static void sort_marks(int32_t *marks, size_t count, int32_t *spare) {
  uint32_t starts[257] = {0};
  for (size_t i = 0; i < count; i++) starts[combining_class(marks[i]) + 1]++;
  for (size_t i = 1; i < WICK_COUNT(starts); i++) starts[i] += starts[i - 1];
  for (size_t i = 0; i < count; i++) spare[starts[combining_class(marks[i])]++] = marks[i];
  memcpy(marks, spare, count * sizeof *marks);
}

// Moves decomposed characters, which nothing after them can change, to `out`.
static void flush_codes(wick_buffer *pending, unsigned form, wick_buffer *out) {
  int32_t *spare = wick_buffer_reserve(pending, pending->size);
  if (!spare) return;
  int32_t *codes = (int32_t *)pending->data;
  size_t count = pending->size / sizeof *codes;
  for (size_t begin = 0, end = 0; begin < count; begin = ++end) {
    while (end < count && combining_class(codes[end])) end++;
    if (end - begin > 1) sort_marks(codes + begin, end - begin, spare);
  }
  if (form & WICK_FORM_COMPOSED) {
    count = (size_t)utf8proc_normalize_utf32(codes, (utf8proc_ssize_t)count,
                                             UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  }
  for (size_t i = 0; i < count; i++) {
    uint8_t *end = wick_buffer_reserve(out, 4);
    if (end) out->size += (size_t)utf8proc_encode_char(codes[i], end);
  }
  pending->size = 0;
}

void wick_unicode_normalize(wick_bytes text, unsigned form, wick_buffer *out) {
  // Some releases of utf8proc take the vowel U+11A7 for an empty final, and drop it.
  enum { LONGEST_DECOMPOSITION = 18, HANGUL_O_YAE = 0x11A7 };
  utf8proc_option_t options =
      UTF8PROC_DECOMPOSE | (form & WICK_FORM_COMPATIBLE ? UTF8PROC_COMPAT : 0);
  wick_buffer pending = {0};
  for (size_t at = 0; at < text.size;) {
    wick_character character = wick_character_at(text, at);
    size_t begin = at;
    at += character.size;
    const wick_code_range *range = find_difference(character.code, WICK_UNICODE_9);
    bool is_new = range && range->category == UTF8PROC_CATEGORY_CN;
    if (pending.size && (character.code < 0x80 || character.code == HANGUL_O_YAE || is_new))
      flush_codes(&pending, form, out);
    if (is_new || (character.code < 0x80 && (at == text.size || text.data[at] < 0x80))) {
      while (at + 1 < text.size && (text.data[at] | text.data[at + 1]) < 0x80) at++;
      wick_buffer_append(out, wick_bytes_part(text, begin, at));
      continue;
    }
    int32_t *codes = wick_buffer_reserve(&pending, LONGEST_DECOMPOSITION * sizeof *codes);
    if (!codes) break;
    int boundary = 0;
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character.code, codes, LONGEST_DECOMPOSITION, options, &boundary);
    pending.size += (size_t)wick_clamp(count, 0, LONGEST_DECOMPOSITION) * sizeof *codes;
  }
  if (pending.size) flush_codes(&pending, form, out);
  out->has_failed |= pending.has_failed;
  wick_buffer_free(&pending);
}

// Printable bytes of Latin-1 stand for themselves, and the others follow from U+0100 in order.
static int32_t code_of_byte(int32_t byte) {
  if (byte <= ' ') return 0x100 + byte;
  if (byte >= 0x7F && byte <= 0xA0) return 0x121 + byte - 0x7F;
  return byte == 0xAD ? 0x143 : byte;
}

void wick_bytes_spell(wick_bytes bytes, wick_buffer *out) {
  uint8_t *end = wick_buffer_reserve(out, 2 * bytes.size);
  if (!end) return;
  for (size_t i = 0; i < bytes.size; i++)
    end += utf8proc_encode_char(code_of_byte(bytes.data[i]), end);
  out->size = (size_t)(end - out->data);
}

void wick_bytes_unspell(wick_bytes text, wick_buffer *out) {
  uint8_t *end = wick_buffer_reserve(out, text.size);
  if (!end) return;
  for (size_t at = 0; at < text.size;) {
    wick_character character = wick_character_at(text, at);
    int32_t code = character.code;
    uint8_t byte = (uint8_t)(code == 0x143 ? 0xAD : code > 0x120 ? code - 0x121 + 0x7F : code);
    if (code_of_byte(byte) != code) {
      wick_buffer_append(out, text);
      return;
    }
    *end++ = byte;
    at += character.size;
  }
  out->size = (size_t)(end - out->data);
}
