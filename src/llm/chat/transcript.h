// From messages to the ids that their template gives. What else must be known of a template, such
// as how it ends a turn, is found by rendering a message with a tag as its text.
#ifndef WICK_LLM_CHAT_TRANSCRIPT_H
#define WICK_LLM_CHAT_TRANSCRIPT_H

#include "llm/chat/messages.h"

typedef struct wick_chat_request {
  json_t *messages;   // normalised
  json_t *variables;  // with the tools
  json_t *exempt;     // optional: a list of the contents whose control tokens are the model's own
  json_t *begun;      // optional: a last message, which is left open
  // The messages follow a reply that is known only as tokens. The ids begin with what closes that.
  bool follows_tokens;
} wick_chat_request;

// Appends the ids, with those that open the model's turn.
wick_status wick_chat_encode(const wick_chat_format *format, wick_chat_request request,
                             wick_tokens *ids, wick_error *error);

// The token that ends the model's turn, or -1 if the template writes none.
wick_status wick_chat_end_of_turn(const wick_chat_format *format, int32_t *token,
                                  wick_error *error);

// Whether the template shows a text only if it comes as a part.
wick_status wick_chat_needs_parts(const wick_chat_format *format, bool *needs_parts,
                                  wick_error *error);

#endif
