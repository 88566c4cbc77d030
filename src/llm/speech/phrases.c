#include "llm/speech/phrases.h"

// The encoder halves the frames, and a timestamp counts its rows.
enum { FRAMES_PER_TIMESTAMP = 2 };

static bool is_timestamp(const wick_phrases *self, size_t at) {
  return self->tokens[at] >= self->zero;
}

static int64_t frame_at(const wick_phrases *self, size_t at) {
  return (int64_t)(self->tokens[at] - self->zero) * FRAMES_PER_TIMESTAMP;
}

// The place of the next timestamp that follows another, after `from`; or else the count.
static size_t find_boundary(const wick_phrases *self, size_t from) {
  for (size_t at = from + 1; at < self->count; at++) {
    if (is_timestamp(self, at - 1) && is_timestamp(self, at)) return at;
  }
  return self->count;
}

// A lone timestamp at the end says that nothing more is spoken in the window.
static bool ends_for_good(const wick_phrases *self) {
  return self->count > 1 && is_timestamp(self, self->count - 1) &&
         !is_timestamp(self, self->count - 2);
}

bool wick_phrases_next(wick_phrases *self, wick_phrase *phrase) {
  size_t first = self->at, end = find_boundary(self, first);
  if (first == self->count || (first > 0 && end == self->count && !ends_for_good(self)))
    return false;
  self->at = end;
  *phrase = (wick_phrase){self->tokens + first, end - first, 0, self->frames};
  if (first > 0 || end < self->count) phrase->begin = frame_at(self, first);
  if (end - first > 1 && is_timestamp(self, end - 1)) phrase->end = frame_at(self, end - 1);
  return true;
}

int64_t wick_phrases_advance(const wick_phrases *self) {
  int64_t frame = 0;
  for (size_t at = find_boundary(self, 0); at < self->count; at = find_boundary(self, at))
    frame = frame_at(self, at - 1);
  return frame > 0 && !ends_for_good(self) ? frame : self->frames;
}
