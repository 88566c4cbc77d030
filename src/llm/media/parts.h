// The parts of messages that hold a picture or a recording. A conversation keeps each as
// {"type": "image" or "audio", "base64": the file}. No part makes the library open a path or a URL.
#ifndef WICK_LLM_MEDIA_PARTS_H
#define WICK_LLM_MEDIA_PARTS_H

#include "llm/network.h"
#include "llm/tokenizer/json_fields.h"

enum { WICK_MOST_MEDIA_BYTES = 64 << 20, WICK_MOST_MEDIA_JSON_BYTES = 256 << 20 };

// "image" or "audio".
const char *wick_medium_name(wick_medium medium);

// By its type, in the spelling of transformers or OpenAI. WICK_MEDIUM_COUNT for any other part.
wick_medium wick_part_medium(const json_t *part);

bool wick_content_has_media(const json_t *content);

// Brings such a part to the form that is kept.
wick_status wick_part_normalize(json_t *part, wick_error *error);

// Gives a new list, after a failure too.
wick_status wick_parts_to_messages(const wick_part *parts, size_t count, json_t **messages,
                                   wick_error *error);

// Appends the file that a kept part holds.
wick_status wick_part_decode(const json_t *part, wick_buffer *file, wick_error *error);

#endif
