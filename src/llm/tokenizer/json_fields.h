// The fields of JSON objects: strings, flags and nulls.
#ifndef WICK_LLM_TOKENIZER_JSON_FIELDS_H
#define WICK_LLM_TOKENIZER_JSON_FIELDS_H

#include <jansson.h>

#include "llm/tokenizer/buffer.h"

static inline bool wick_json_is_absent(const json_t *value) {
  return !value || json_is_null(value);
}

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

static inline void wick_json_drop_nulls(json_t *object) {
  const char *key = NULL;
  json_t *value = NULL;
  void *next = NULL;
  json_object_foreach_safe(object, next, key, value) {
    if (json_is_null(value)) json_object_del(object, key);
  }
}

#endif
