#include "llm/template/text.h"

#include <utf8proc.h>

static void write_at(object *owner, size_t at, value piece) {
  uint8_t *to = owner->text + at;
  memcpy(to, piece.text, piece.size);
  if (piece.owner)
    memcpy(to + owner->capacity, piece.text + piece.owner->capacity, piece.size);
  else
    memset(to + owner->capacity, piece.is_user, piece.size);
}

static void append_copy(renderer *r, value *s, value piece) {
  size_t size = (size_t)s->size + piece.size;
  if (size > MAX_STRING_BYTES)
    REFUSE(r, "a text is longer than the limit of %d MiB", MAX_STRING_BYTES >> 20);
  if (!piece.size || !spend(r, 1 + piece.size / BYTES_PER_STEP)) return;
  object *owner = s->owner;
  if (!owner || s->text + s->size != owner->text + owner->end ||
      piece.size > owner->capacity - owner->end) {
    size_t room = size / 2 + 16, before = piece.owner && piece.size > s->size ? room : 0;
    spend(r, s->size / BYTES_PER_STEP);
    owner = wick_object_new(r, 2 * (before + size + room));
    if (!owner) return;
    owner->is_text = true;
    owner->capacity = (uint32_t)(before + size + room);
    owner->begin = (uint32_t)before;
    owner->end = owner->begin + s->size;
    write_at(owner, before, *s);
    *s = (value){.kind = V_STRING, .size = s->size, .text = owner->text + before, .owner = owner};
  }
  write_at(owner, owner->end, piece);
  owner->end += piece.size;
  s->size += piece.size;
}

void wick_str_add(renderer *r, value *s, value piece) {
  object *owner = piece.owner;
  if (r->status) return;
  if (!s->size) {
    *s = piece;
  } else if (owner && piece.size > s->size && piece.text == owner->text + owner->begin &&
             s->size <= owner->begin && s->size + piece.size <= MAX_STRING_BYTES) {
    spend(r, 1 + s->size / BYTES_PER_STEP);
    owner->begin -= s->size;
    write_at(owner, owner->begin, *s);
    piece.text -= s->size;
    piece.size += s->size;
    *s = piece;
  } else {
    append_copy(r, s, piece);
  }
  s->is_markup = false;
}

void wick_str_put(renderer *r, value *s, const char *text, bool is_user) {
  value piece = literal(text);
  piece.is_user = is_user;
  append_copy(r, s, piece);
}

void wick_str_put_code(renderer *r, value *s, int32_t code, bool is_user) {
  uint8_t bytes[4];
  uint32_t size = (uint32_t)utf8proc_encode_char(code, bytes);
  append_copy(r, s, (value){.kind = V_STRING, .is_user = is_user, .size = size, .text = bytes});
}

void wick_str_repeat(renderer *r, value *s, value piece, int64_t count) {
  for (; count > 0 && piece.size && !r->status; count /= 2) {
    if (count % 2) append_copy(r, s, piece);
    if (count > 1) append_copy(r, &piece, piece);
  }
}

size_t wick_str_length(renderer *r, value s) {
  object *owner = s.owner;
  uint32_t begin = owner ? (uint32_t)(s.text - owner->text) : 0, known = 0, known_end = 0,
           count = 0;
  if (owner && owner->counted.begin >= begin &&
      owner->counted.begin + owner->counted.size <= begin + s.size) {
    known = owner->counted.begin - begin;
    known_end = known + owner->counted.size;
    count = owner->counted.characters;
  }
  if (!spend(r, (known + s.size - known_end) / BYTES_PER_STEP)) return 0;
  for (size_t i = 0; i < known; i++) count += !wick_is_continuation(s.text[i]);
  for (size_t i = known_end; i < s.size; i++) count += !wick_is_continuation(s.text[i]);
  if (owner) {
    owner->counted.begin = begin;
    owner->counted.size = s.size;
    owner->counted.characters = count;
  }
  return count;
}

size_t wick_str_offset(renderer *r, value s, int64_t index) {
  size_t at = index < 0 ? s.size : 0;
  if (index > s.size || index < -(int64_t)s.size) return SIZE_MAX;
  if (!spend(r, (size_t)(index < 0 ? -index : index) / 8)) return SIZE_MAX;
  for (; index < 0 && at; index += !wick_is_continuation(s.text[at])) at--;
  for (; index > 0 && at < s.size; index--) at += character_at(s, at).size;
  return index ? SIZE_MAX : at;
}

size_t wick_str_find(renderer *r, value s, value part, bool is_last) {
  if (part.size > s.size) return SIZE_MAX;
  if (!part.size) return is_last ? s.size : 0;
  size_t places = s.size - part.size + 1, i = 0, found = SIZE_MAX;
  for (; i < places && found == SIZE_MAX; i++) {
    size_t at = is_last ? places - 1 - i : i, same = 0;
    if (s.text[at] != part.text[0]) continue;
    while (same < part.size && s.text[at + same] == part.text[same]) same++;
    if (!spend(r, same / 8)) break;
    if (same == part.size) found = at;
  }
  spend(r, 1 + i / 16);
  return found;
}

static bool is_stripped(renderer *r, value character, value characters) {
  if (!is_given(characters)) return spend(r, 1) && is_space(character_at(character, 0).code);
  return wick_str_find(r, characters, character, false) != SIZE_MAX && spend(r, 1);
}

value wick_str_strip(renderer *r, value s, value characters, int sides) {
  if (is_given(characters) && characters.kind != V_STRING)
    return wick_render_reject(r, "strip", characters);
  while (sides & LEFT && s.size) {
    size_t size = character_at(s, 0).size;
    if (!is_stripped(r, substring(s, 0, size), characters)) break;
    s = substring(s, size, s.size);
  }
  while (sides & RIGHT && s.size) {
    size_t at = s.size - wick_character_before(bytes_of(s), s.size).size;
    if (!is_stripped(r, substring(s, at, s.size), characters)) break;
    s = substring(s, 0, at);
  }
  return s;
}

value wick_str_pad(renderer *r, value s, int64_t width, value fill, int sides) {
  int64_t missing = wick_max(width, 0) - (int64_t)wick_str_length(r, s);
  int64_t left = sides == LEFT ? missing : sides == RIGHT ? 0 : missing / 2 + (missing & width & 1);
  value padded = EMPTY_STRING;
  if (missing <= 0) return s;
  wick_str_repeat(r, &padded, fill, left);
  wick_str_add(r, &padded, s);
  wick_str_repeat(r, &padded, fill, missing - left);
  padded.is_markup = s.is_markup;
  return padded;
}

value wick_str_replace(renderer *r, value s, value old, value with, int64_t count) {
  value out = EMPTY_STRING;
  for (int64_t done = 0; done != count && !r->status; done++) {
    size_t at = wick_str_find(r, s, old, false);
    if (!old.size && done) at = s.size ? character_at(s, 0).size : SIZE_MAX;
    if (at == SIZE_MAX) break;
    wick_str_add(r, &out, substring(s, 0, at));
    wick_str_add(r, &out, with);
    s = substring(s, at + old.size, s.size);
  }
  wick_str_add(r, &out, s);
  return out;
}

static bool ends_line(int32_t code) {
  return (code >= '\n' && code <= '\r') || (code >= 0x1C && code <= 0x1E) || code == 0x85 ||
         code == 0x2028 || code == 0x2029;
}

value wick_str_lines(renderer *r, value s, bool keeps_ends) {
  value lines = EMPTY(V_LIST);
  size_t begin = 0;
  spend(r, s.size / 8);
  for (size_t at = 0; at < s.size && !r->status;) {
    wick_character c = character_at(s, at);
    size_t end = at;
    at += c.size;
    if (!ends_line(c.code)) continue;
    at += c.code == '\r' && at < s.size && s.text[at] == '\n';
    wick_list_push(r, &lines, substring(s, begin, keeps_ends ? at : end));
    begin = at;
  }
  if (begin < s.size) wick_list_push(r, &lines, substring(s, begin, s.size));
  return lines;
}

value wick_str_escape_html(renderer *r, value s) {
  static const char *const entities['>' + 1] = {
      ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&#34;", ['\''] = "&#39;"};
  if (s.is_markup) return s;
  value out = EMPTY_STRING;
  size_t done = 0;
  spend(r, s.size / 8);
  for (size_t at = 0; at < s.size && !r->status; at++) {
    if (s.text[at] > '>' || !entities[s.text[at]]) continue;
    wick_str_add(r, &out, substring(s, done, at));
    wick_str_put(r, &out, entities[s.text[at]], is_user_at(s, at));
    done = at + 1;
  }
  wick_str_add(r, &out, substring(s, done, s.size));
  out.is_markup = true;
  return out;
}

int wick_case_of(int32_t code) {
  utf8proc_category_t category = utf8proc_category(code);
  if (category == UTF8PROC_CATEGORY_LT) return CAPITALIZED;
  if (category == UTF8PROC_CATEGORY_LU || utf8proc_tolower(code) != code) return UPPER;
  return category == UTF8PROC_CATEGORY_LL || utf8proc_toupper(code) != code ? LOWER : -1;
}

// A letter with no single capital, such as a sharp s or a ligature, is spelled as it folds.
static void put_capital(renderer *r, value *out, int32_t code, bool is_title, bool is_user) {
  int32_t folded[4] = {code};
  utf8proc_ssize_t count = 1;
  if (code >= 0x80 && wick_case_of(code) != UPPER)
    count = utf8proc_decompose_char(code, folded, 4, UTF8PROC_CASEFOLD, NULL);
  if (count < 2 || count > 4) {
    folded[0] = code;
    count = 1;
  }
  for (utf8proc_ssize_t i = 0; i < count; i++) {
    int32_t each = folded[i];
    if (!is_title || !i) each = is_title ? utf8proc_totitle(each) : utf8proc_toupper(each);
    wick_str_put_code(r, out, each, is_user);
  }
}

static bool ends_jinja_word(int32_t code) {
  return is_space(code) || (code > 0 && code < 0x80 && strchr("-({[<", code));
}

value wick_str_recase(renderer *r, value s, letter_case wanted) {
  enum { DOTTED_I = 0x130, DOT_ABOVE = 0x307, SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
  value out = EMPTY_STRING;
  int32_t before = ' ';
  for (size_t at = 0; at < s.size && !r->status;) {
    wick_character c = character_at(s, at);
    bool is_user = is_user_at(s, at);
    bool is_title =
        wanted == CAPITALIZED ? !at : wanted == PYTHON_TITLE && wick_case_of(before) < 0;
    at += c.size;
    if (is_title || wanted == UPPER || (wanted == JINJA_TITLE && ends_jinja_word(before))) {
      put_capital(r, &out, c.code, is_title, is_user);
    } else {
      bool is_final = c.code == SIGMA && wick_case_of(before) >= 0 &&
                      (at == s.size || wick_case_of(character_at(s, at).code) < 0);
      wick_str_put_code(r, &out, is_final ? FINAL_SIGMA : utf8proc_tolower(c.code), is_user);
      if (c.code == DOTTED_I) wick_str_put_code(r, &out, DOT_ABOVE, is_user);
    }
    before = c.code;
  }
  out.is_markup = s.is_markup && wanted != JINJA_TITLE;
  return out;
}
