// The messages that a conversation's tokens stand for, and the way back to earlier turns.
//
// The model's last reply is not among the messages. It is the tokens from `reply` on, so it follows
// every step, cancellation and rewind by itself, and becomes a message when the next turn begins.
#ifndef WICK_LLM_CHAT_HISTORY_H
#define WICK_LLM_CHAT_HISTORY_H

#include "llm/chat/messages.h"

typedef struct wick_turn {
  size_t message_count;  // before the reply
  // The first `base` tokens stay as they are, and stand for the first `first` messages. They come
  // from a plain prompt or a rewind.
  size_t first, base;
  size_t reply;       // 0 if the tokens are no chat's
  size_t unsaid;      // the bytes at the reply's end that a stop string took
  json_t *variables;  // with the tools; or NULL
  json_t *begun;      // the message that the reply continues, or NULL
} wick_turn;

// An earlier turn. Its tokens were the first `common` of the next turn's, and then `tail`: a
// template may rewrite earlier turns, so cutting the present tokens would not give them back.
typedef struct wick_past_turn {
  wick_turn turn;
  size_t common;
  wick_tokens tail;
} wick_past_turn;

// It starts zeroed.
typedef struct wick_history {
  // A caller's message is an object. A reply is a list of the message and of whether the control
  // tokens that it spells are the model's own. One that no message can express has its ids as a
  // third item, and they follow the message's content.
  json_t *entries;
  wick_turn now;
  wick_buffer past;  // of wick_past_turn
} wick_history;

static inline json_t *wick_entry_message(json_t *entry) {
  return json_is_array(entry) ? json_array_get(entry, 0) : entry;
}

static inline size_t wick_past_count(const wick_history *self) {
  return self->past.size / sizeof(wick_past_turn);
}

static inline wick_past_turn *wick_past_at(const wick_history *self, size_t index) {
  return (wick_past_turn *)self->past.data + index;
}

void wick_turn_free(wick_turn *turn);
void wick_history_free(wick_history *self);

// Moves the present turn, whose tokens these are, to the past. False when memory runs out.
bool wick_history_push(wick_history *self, const int32_t *tokens, size_t count, size_t common);

// Takes the tokens back to when there were `position` of them: to the end of an earlier turn of
// that length, or else to their start. False, with nothing changed, if there were never so many.
bool wick_history_rewind(wick_history *self, int32_t *tokens, size_t *count, size_t position);

// Appends the JSON text of a saved state. False when memory runs out.
bool wick_history_write(const wick_history *self, wick_buffer *text);

typedef struct wick_history_bounds {
  size_t token_count, context, vocabulary;
} wick_history_bounds;

// Call wick_history_free after a failure too.
wick_status wick_history_read(wick_history *self, wick_bytes text, wick_history_bounds bounds,
                              wick_error *error);

#endif
