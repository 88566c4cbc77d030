#include "llm/chat/history.h"

void wick_turn_free(wick_turn *turn) {
  json_decref(turn->variables);
  json_decref(turn->begun);
  *turn = (wick_turn){0};
}

void wick_history_free(wick_history *self) {
  for (size_t i = 0; i < wick_past_count(self); i++) {
    wick_turn_free(&wick_past_at(self, i)->turn);
    wick_tokens_free(&wick_past_at(self, i)->tail);
  }
  wick_buffer_free(&self->past);
  wick_turn_free(&self->now);
  json_decref(self->entries);
  self->entries = NULL;
}

bool wick_history_push(wick_history *self, const int32_t *tokens, size_t count, size_t common) {
  wick_past_turn past = {.turn = self->now, .common = common};
  bool has_room = wick_buffer_reserve(&self->past, sizeof past);
  self->past.has_failed = false;  // a later turn may find memory
  for (size_t i = common; has_room && i < count; i++)
    has_room = wick_tokens_push(&past.tail, tokens[i]);
  if (!has_room) {
    wick_tokens_free(&past.tail);
    return false;
  }
  WICK_BUFFER_PUSH(&self->past, &past);
  self->now = (wick_turn){0};
  return true;
}

static void pop(wick_history *self, int32_t *tokens, size_t *count) {
  wick_past_turn *past = wick_past_at(self, wick_past_count(self) - 1);
  *count = past->common;
  for (size_t i = 0; i < past->tail.count; i++) tokens[(*count)++] = past->tail.items[i];
  wick_tokens_free(&past->tail);
  wick_turn_free(&self->now);
  self->now = past->turn;
  self->past.size -= sizeof *past;
  for (size_t size; (size = json_array_size(self->entries)) > self->now.message_count;)
    json_array_remove(self->entries, size - 1);
}

// The latest past turn that had so many tokens, or SIZE_MAX. The present length means the present
// turn, unless it is also that of the turn just before, which is the one that callers take back.
static size_t find_past(const wick_history *self, size_t count, size_t position) {
  for (size_t i = wick_past_count(self); i-- > 0;) {
    const wick_past_turn *past = wick_past_at(self, i);
    if (past->common + past->tail.count == position) return i;
    if (position == count) break;
  }
  return SIZE_MAX;
}

bool wick_history_rewind(wick_history *self, int32_t *tokens, size_t *count, size_t position) {
  size_t found = find_past(self, *count, position);
  if (found == SIZE_MAX && position > *count) return false;
  while (wick_past_count(self) > found) pop(self, tokens, count);
  while (position < self->now.reply && wick_past_count(self) &&
         position <= wick_past_at(self, wick_past_count(self) - 1)->common) {
    pop(self, tokens, count);
  }
  if (position < *count) self->now.unsaid = 0;
  *count = position;
  if (position == 0 || position < self->now.reply) {  // no list of messages ends here
    json_t *variables = position ? json_incref(self->now.variables) : NULL;
    wick_history_free(self);
    self->now.variables = variables;
  }
  return true;
}
