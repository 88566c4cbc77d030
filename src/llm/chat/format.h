// The template that writes a chat: the model's own, or a built-in one.
#ifndef WICK_LLM_CHAT_FORMAT_H
#define WICK_LLM_CHAT_FORMAT_H

#include "llm/template/template.h"
#include "llm/tokenizer/tokenizer.h"

typedef struct wick_chat_format {
  const wick_tokenizer *tokenizer;
  wick_bytes source;
  wick_template *parsed;
  json_t *special_tokens;  // the variables that come from the model's files
  uint8_t *markers;        // a wick_marker for each id, or NULL if there is none
  unsigned media;          // a bit for each wick_medium that the model has an encoder for
} wick_chat_format;

// `name` is that of a built-in format. NULL takes the tokenizer's template, or if it has none the
// format of its control tokens. Call wick_chat_format_close after a failure too.
wick_status wick_chat_format_open(wick_chat_format *format, const wick_tokenizer *tokenizer,
                                  const char *name, bool has_tools, wick_error *error);
void wick_chat_format_close(wick_chat_format *format);

// Whether the template has `word` in quotes.
bool wick_chat_format_quotes(const wick_chat_format *format, wick_bytes word);

// Whether the template makes a token of this role, as <|{{ role }}|> does.
bool wick_chat_format_builds(const wick_chat_format *format, wick_bytes role);

static inline wick_marker wick_chat_marker(const wick_chat_format *format, int32_t id) {
  bool exists = id >= 0 && id < wick_tokenizer_about(format->tokenizer)->vocabulary_size;
  return format->markers && exists ? (wick_marker)format->markers[id] : WICK_MARKER_NONE;
}

// Whether only the template and the model may give this token.
static inline bool wick_chat_is_control(const wick_chat_format *format, int32_t id) {
  return wick_token_is_control(format->tokenizer, id) ||
         wick_chat_marker(format, id) == WICK_MARKER_TURN;
}

#endif
