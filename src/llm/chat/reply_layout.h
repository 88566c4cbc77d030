// How a template writes a reply, and what ends it.
#ifndef WICK_LLM_CHAT_REPLY_LAYOUT_H
#define WICK_LLM_CHAT_REPLY_LAYOUT_H

#include "llm/chat/probe.h"

// It starts zeroed. The texts are counted from the end of the generation prompt.
typedef struct wick_reply_layout {
  int32_t end_of_turn;  // or -1 if the template writes none
  // Whether the model writes control tokens around its content, such as gpt-oss's channels, which
  // the template does not take within a content.
  bool is_framed;
  wick_buffer opening;  // what comes before the content
  wick_buffer before_thought, after_thought;
  wick_buffer closing;  // between the content and `end_of_turn`
} wick_reply_layout;

// It also tells the format which of its markers are those of turns. Call wick_reply_layout_free
// after a failure too.
wick_status wick_reply_layout_find(wick_reply_layout *self, wick_chat_format *format,
                                   wick_error *error);
void wick_reply_layout_free(wick_reply_layout *self);

// Finds the reasoning and the content in a reply's text. False if it is not laid out so.
bool wick_reply_split(const wick_reply_layout *self, wick_bytes text, wick_span *thought,
                      wick_span *content);

#endif
