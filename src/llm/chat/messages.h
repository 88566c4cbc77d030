// Messages, tools and variables as callers give them.
#ifndef WICK_LLM_CHAT_MESSAGES_H
#define WICK_LLM_CHAT_MESSAGES_H

#include "llm/chat/format.h"
#include "llm/tokenizer/read_json.h"

static inline bool wick_has_role(const json_t *message, const char *role) {
  return wick_json_field_is(message, "role", role);
}

// Numbers the roles that every template is given. All others share the number after those.
size_t wick_role_number(const json_t *message);

// `what` names the text in an error.
wick_status wick_chat_parse(wick_bytes text, size_t most, const char *what, json_t **value,
                            wick_error *error);

// Checks a list of messages. As transformers does, it then drops the fields that are null, and
// gives reasoning the names that templates read.
wick_status wick_messages_normalize(const wick_chat_format *format, json_t *messages,
                                    wick_error *error);

// The variables of a turn, with the tools among them: those of `earlier`, which may be NULL, and
// over them those of the two JSON texts, which may be too. `*variables` is a new reference.
wick_status wick_variables_read(json_t *earlier, const char *tools, const char *given,
                                json_t **variables, wick_error *error);

// Whether it is a tool's result that is neither a string nor text parts.
bool wick_is_json_result(const json_t *message);

// Whether the content is a list of nothing but text parts.
bool wick_content_is_text_parts(const json_t *content);

// These give new references, or NULL when memory runs out.

// Takes the reference to `value`, and drops it if a part of it could not be made.
json_t *wick_json_finish(json_t *value, bool has_failed);
// The list of `ids` from `begin` to `end`.
json_t *wick_json_ids(const int32_t *ids, size_t begin, size_t end);
// Of a list or an object. json_copy would leave out what it has no memory for.
json_t *wick_shallow_copy(json_t *value);
// One text part.
json_t *wick_content_wrap(wick_bytes text);
// The text of text parts.
json_t *wick_content_join(const json_t *parts);
// A copy with another value under `key`, whose reference it takes.
json_t *wick_with_field(json_t *object, const char *key, json_t *value);
// A copy with more at the end of its last text.
json_t *wick_message_extend(json_t *message, wick_bytes more);

// Whether it is an assistant's message that ends in text.
bool wick_message_can_go_on(const json_t *message);

#endif
