// What the readers of tokenizer.json's sections share.
#ifndef WICK_LLM_TOKENIZER_READ_JSON_H
#define WICK_LLM_TOKENIZER_READ_JSON_H

#include <jansson.h>

#include "llm/tokenizer/parts.h"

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

typedef wick_status wick_part_reader(void *context, const json_t *part, wick_error *error);

// Calls `reader` on a section, or on each part of it if it is a Sequence, whose list is under
// `list_key`. An error gets the name of the section and the type of the part.
wick_status wick_json_read_section(const json_t *root, const char *key, const char *list_key,
                                   wick_part_reader *reader, void *context, wick_error *error);

#define WICK_UNKNOWN_PART(error) WICK_FAIL(error, WICK_UNSUPPORTED, "this type is not supported")

// The normalizer and the pre-tokenizer.
wick_status wick_json_read_steps(wick_tokenizer *self, const json_t *root, wick_error *error);

// The post-processor, the truncation and the padding.
wick_status wick_json_read_layout(wick_tokenizer *self, const json_t *root, wick_error *error);

// Gives each token its text.
wick_status wick_json_read_decoder(wick_tokenizer *self, const json_t *root, wick_error *error);

// A Metaspace's wick_prepend_mode, or -1 for none.
wick_status wick_json_metaspace_mode(const json_t *part, int *mode, wick_error *error);

#endif
