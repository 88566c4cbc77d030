#include "llm/speculation/lookup.h"

enum { LONGEST_MATCH = 24, REMEMBERED_GUESSES = 12 };

// The longest match of each class, and about how often such a match goes on in a chat.
static const struct {
  size_t longest;
  double hit_rate;
} match_classes[WICK_MATCH_CLASSES] = {{1, 0.15}, {2, 0.3},   {3, 0.5},        {5, 0.65},
                                       {8, 0.75}, {15, 0.85}, {SIZE_MAX, 0.93}};

static size_t class_of(size_t length) {
  size_t i = 0;
  while (length > match_classes[i].longest) i++;
  return i;
}

void wick_lookup_begin(wick_lookup *self) {
  self->length = 0;
  for (size_t i = 0; i < WICK_MATCH_CLASSES; i++) self->hit_rates[i] = match_classes[i].hit_rate;
}

static size_t match_length(const int32_t *tokens, size_t count, size_t end) {
  size_t length = 0;
  while (length < LONGEST_MATCH && length < end &&
         tokens[end - 1 - length] == tokens[count - 1 - length])
    length++;
  return length;
}

// Of equal matches the one that is being followed wins, and then the latest.
void wick_lookup_advance(wick_lookup *self, const int32_t *tokens, size_t count) {
  if (self->length > 0) {
    double *rate = &self->hit_rates[class_of(self->length)];
    *rate += ((tokens[self->next] == tokens[count - 1]) - *rate) / REMEMBERED_GUESSES;
    self->length = match_length(tokens, count, ++self->next);
  }
  for (size_t end = count - 1; end > 0 && self->length < LONGEST_MATCH; end--) {
    size_t length = match_length(tokens, count, end);
    if (length <= self->length) continue;
    self->next = end;
    self->length = length;
  }
}

double wick_lookup_chance(const wick_lookup *self, size_t index) {
  return self->length ? self->hit_rates[class_of(self->length + index)] : 0;
}

void wick_lookup_guess(const wick_lookup *self, int32_t *tokens, size_t count, size_t guesses) {
  for (size_t i = 0; i < guesses; i++) tokens[count + i] = tokens[self->next + i];
}
