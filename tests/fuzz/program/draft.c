#include "program/draft.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/table.h"

enum { LONGEST_INSERT = 1 << 14 };

size_t draft_pick(draft *self, size_t limit) { return limit ? wick_mix(++self->draws) % limit : 0; }

size_t draft_insert(draft *self, size_t at, const char *format, ...) {
  static char text[LONGEST_INSERT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (const char *word = text + strspn(text, " "); *word; word += strspn(word, " ")) {
    size_t length = *word == '\n' ? 1 : strcspn(word, " \n");
    if (self->count == DRAFT_MOST_WORDS || self->text_size + length >= DRAFT_TEXT_BYTES) break;
    char *kept = memcpy(self->text + self->text_size, word, length);
    kept[length] = '\0';
    self->text_size += length + 1;
    memmove((void *)(self->words + at + 1), (void *)(self->words + at),
            (self->count++ - at) * sizeof *self->words);
    self->words[at++] = kept;
    word += length;
  }
  return at;
}

void draft_erase(draft *self, size_t begin, size_t end) {
  memmove((void *)(self->words + begin), (void *)(self->words + end),
          (self->count - end) * sizeof *self->words);
  self->count -= end - begin;
}

void draft_start(draft *self, wick_bytes text, unsigned seed) {
  self->count = self->text_size = 0;
  self->draws = (uint64_t)seed << 24;
  draft_insert(self, 0, "%.*s", (int)text.size, text.size ? (const char *)text.data : "");
  if (!draft_is(self, self->count - 1, "\n")) draft_insert(self, self->count, "\n");
}

size_t draft_finish(const draft *self, uint8_t *text, size_t most) {
  size_t size = 0;
  for (size_t i = 0; i < self->count; i++) {
    size_t length = strlen(self->words[i]);
    if (size + length + 1 > most) break;
    if (size > 0 && text[size - 1] != '\n' && !draft_is(self, i, "\n")) text[size++] = ' ';
    memcpy(text + size, self->words[i], length);
    size += length;
  }
  return size;
}

size_t draft_line_start(const draft *self, size_t at) {
  while (at > 0 && !draft_is(self, at - 1, "\n")) at--;
  return at;
}

size_t draft_next_line(const draft *self, size_t at) {
  while (at < self->count && !draft_is(self, at++, "\n")) continue;
  return at;
}

size_t draft_skip(const draft *self, size_t at) {
  const char *closer = draft_is(self, at, "{") ? "}" : draft_is(self, at, "[") ? "]" : NULL;
  while (closer && at + 1 < self->count && !draft_is(self, at, closer) &&
         !draft_is(self, at + 1, "\n"))
    at++;
  return at < self->count && !draft_is(self, at, "\n") ? at + 1 : at;
}
