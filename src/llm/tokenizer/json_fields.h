// Reads strings and flags from JSON objects.
#ifndef WICK_LLM_TOKENIZER_JSON_FIELDS_H
#define WICK_LLM_TOKENIZER_JSON_FIELDS_H

#include <jansson.h>

#include "llm/tokenizer/buffer.h"

// Empty if the value is no string.
static inline wick_bytes wick_json_text(const json_t *value) {
  if (!json_is_string(value)) return wick_bytes_of("");
  return (wick_bytes){(const uint8_t *)json_string_value(value), json_string_length(value)};
}

static inline wick_bytes wick_json_field(const json_t *object, const char *key) {
  return wick_json_text(json_object_get(object, key));
}

static inline bool wick_json_field_is(const json_t *object, const char *key, const char *text) {
  return wick_bytes_equal(wick_json_field(object, key), wick_bytes_of(text));
}

static inline bool wick_json_flag(const json_t *object, const char *key, bool otherwise) {
  const json_t *value = json_object_get(object, key);
  return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

#endif
