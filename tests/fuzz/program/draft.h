// A listing that is being changed, as a list of words. The end of a line is a word too.
#ifndef WICK_FUZZ_DRAFT_H
#define WICK_FUZZ_DRAFT_H

#include <string.h>

#include "base/common.h"
#include "base/platform.h"

enum { DRAFT_MOST_WORDS = 4096, DRAFT_TEXT_BYTES = 1 << 16 };

// What does not fit is dropped.
typedef struct draft {
  const char *words[DRAFT_MOST_WORDS];
  size_t count;
  char text[DRAFT_TEXT_BYTES];
  size_t text_size;
  uint64_t draws;
} draft;

void draft_start(draft *self, wick_bytes text, unsigned seed);
size_t draft_finish(const draft *self, uint8_t *text, size_t most);

// Puts words before the one at `at`, and gives the place after them.
size_t draft_insert(draft *self, size_t at, const char *format, ...) WICK_PRINTF(3, 4);
void draft_erase(draft *self, size_t begin, size_t end);

static inline bool draft_is(const draft *self, size_t at, const char *word) {
  return at < self->count && strcmp(self->words[at], word) == 0;
}

size_t draft_line_start(const draft *self, size_t at);
size_t draft_next_line(const draft *self, size_t at);

// The place after the word at `at`, or after the tensor or list that it opens.
size_t draft_skip(const draft *self, size_t at);

// A number below `limit`, or 0 if there is none.
size_t draft_pick(draft *self, size_t limit);

#endif
