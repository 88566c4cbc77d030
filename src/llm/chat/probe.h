// Renders messages. What must be known of a template is found by rendering a tag as a message's
// text.
#ifndef WICK_LLM_CHAT_PROBE_H
#define WICK_LLM_CHAT_PROBE_H

#include "llm/chat/messages.h"

// Digits pass through filters and escapes unchanged.
#define WICK_TAG "7305918264051937"
#define WICK_OTHER_TAG "4816027395184620"
#define WICK_THOUGHT_TAG "5927138406295731"

typedef struct wick_chat_request {
  json_t *messages;   // normalised
  json_t *variables;  // with the tools
  json_t *exempt;     // optional: a list of the contents whose control tokens are the model's own
  json_t *begun;      // optional: a last message, which is left open
  // The messages follow a reply that is known only as tokens. The ids begin with what closes that.
  bool follows_tokens;
  json_t *earlier_variables;  // optional: those that such tokens were written with
  // Optional: the history's entries of the replies that are kept as ids. The content of each one's
  // message ends with `splice_tag` and its index here, in eight digits.
  json_t *splices;
  char splice_tag[24];
  wick_bytes opening;  // what comes before a content, and ids that are a whole reply replace
  const struct wick_media_prompt *media;  // optional: its parts have been put into `messages`
} wick_chat_request;

// It starts zeroed.
typedef struct wick_transcript {
  wick_buffer text;
  wick_buffer plain;    // the wick_span of each of the caller's texts
  wick_buffer foreign;  // of those that are not an assistant's, if `has_foreign`
  bool has_foreign;
} wick_transcript;

void wick_transcript_free(wick_transcript *self);

// Where the tag is at or after `from`, or SIZE_MAX.
size_t wick_transcript_find(const wick_transcript *self, size_t from, const char *tag);

// Takes the reference to `messages`, which is NULL if memory ran out.
wick_status wick_transcript_render(const wick_chat_format *format, const wick_chat_request *request,
                                   json_t *messages, bool opens_turn, wick_transcript *out,
                                   wick_error *error);

// The same, but a template that fails only gives no text.
wick_status wick_transcript_probe(const wick_chat_format *format, const wick_chat_request *request,
                                  json_t *messages, bool opens_turn, wick_transcript *out,
                                  wick_error *error);

// Appends the ids of a part.
wick_status wick_transcript_encode(const wick_chat_format *format, const wick_transcript *self,
                                   wick_span part, wick_tokens *ids, wick_error *error);

// The first `count` of a user's message, a reply that is WICK_TAG, and another user's message.
json_t *wick_stand_ins(size_t count, bool has_parts);

// Whether the template shows a text only if it comes as a part.
wick_status wick_chat_needs_parts(const wick_chat_format *format, bool *needs_parts,
                                  wick_error *error);

#endif
