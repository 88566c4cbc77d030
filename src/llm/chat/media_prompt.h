// Puts the placeholders of a turn's pictures and recordings into its prompt.
#ifndef WICK_LLM_CHAT_MEDIA_PROMPT_H
#define WICK_LLM_CHAT_MEDIA_PROMPT_H

#include "llm/chat/probe.h"
#include "llm/media/media.h"

typedef struct wick_media_prompt {
  const wick_media *media;
  const wick_media_turn *turn;
  const wick_chat_format *format;
  // For a template that knows no such part: the text that takes its place, or else empty.
  char tags[WICK_MEDIUM_COUNT][24];
} wick_media_prompt;

wick_media_prompt wick_media_prompt_of(const wick_media *media, const wick_media_turn *turn,
                                       const wick_chat_format *format);

// A new reference to the message as its template is to see it, or NULL when memory runs out.
json_t *wick_media_prompt_message(const wick_media_prompt *prompt, json_t *message);

// Replaces what the template wrote for each attachment within `part`, whose end moves.
wick_status wick_media_prompt_frame(const wick_media_prompt *prompt, wick_transcript *text,
                                    wick_span *part, wick_error *error);

// Repeats each placeholder for all rows of its piece.
wick_status wick_media_prompt_repeat(const wick_media_prompt *prompt, wick_tokens *ids,
                                     wick_error *error);

#endif
