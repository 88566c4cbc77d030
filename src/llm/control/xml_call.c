#include "llm/control/xml_call.h"

#include <stdlib.h>

#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/read_json.h"

// Moves past white space, `opening`, the part and `closing`.
static bool take_part(wick_bytes *text, const char *opening, const char *closing,
                      wick_bytes *part) {
  size_t start = *opening ? wick_bytes_skip(*text, 0, " \t\r\n") : 0,
         begin = start + strlen(opening);
  if (!wick_bytes_start_with(wick_bytes_part(*text, start, text->size), wick_bytes_of(opening)))
    return false;
  size_t end = wick_bytes_find(*text, begin, wick_bytes_of(closing));
  if (end == SIZE_MAX) return false;
  *part = wick_bytes_part(*text, begin, end);
  *text = wick_bytes_part(*text, end + strlen(closing), text->size);
  return true;
}

static const json_t *member(const json_t *object, wick_bytes key) {
  return json_object_getn(object, (const char *)key.data, key.size);
}

static bool is(wick_bytes text, const char *word) {
  return wick_bytes_equal(text, wick_bytes_of(word));
}

// Whether the schema, or a branch of it, names the type.
static bool names_type(const json_t *schema, const char *name) {
  const json_t *type = json_object_get(schema, "type"), *any = json_object_get(schema, "anyOf");
  for (size_t i = 0; i < json_array_size(type); i++) {
    if (is(wick_json_text(json_array_get(type, i)), name)) return true;
  }
  for (size_t i = 0; i < json_array_size(any); i++) {
    if (wick_json_field_is(json_array_get(any, i), "type", name)) return true;
  }
  return is(wick_json_text(type), name);
}

static void append_string(wick_buffer *out, wick_bytes text) {
  json_t *string = json_stringn((const char *)text.data, text.size);
  char *quoted = json_dumps(string, JSON_ENCODE_ANY);
  wick_buffer_append(out, wick_bytes_of(quoted ? quoted : ""));
  out->has_failed |= !quoted;
  free(quoted);
  json_decref(string);
}

// A string has no quotes, so only its schema tells it from other values. Templates write those as
// JSON, or as Python does.
static void append_value(wick_buffer *out, wick_bytes text, const json_t *schema) {
  wick_bytes newline = wick_bytes_of("\n");
  if (wick_bytes_start_with(text, newline)) text = wick_bytes_part(text, 1, text.size);
  if (wick_bytes_end_with(text, newline)) text.size--;
  wick_bytes spelled = is(text, "True")    ? wick_bytes_of("true")
                       : is(text, "False") ? wick_bytes_of("false")
                       : is(text, "None")  ? wick_bytes_of("null")
                                           : text;
  json_t *value = NULL;
  if (!names_type(schema, "string") || (is(spelled, "null") && names_type(schema, "null")))
    out->has_failed |= wick_json_parse(spelled, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &value,
                                       NULL) == WICK_OUT_OF_MEMORY;
  if (value) wick_buffer_append(out, spelled);
  if (!value) append_string(out, text);
  json_decref(value);
}

bool wick_xml_call_read(const wick_tools *tools, wick_bytes text, wick_bytes *name,
                        wick_buffer *arguments) {
  if (!take_part(&text, WICK_FUNCTION_OPENING, ">", name)) return false;
  const json_t *function = member(tools->functions, *name);
  const json_t *properties = json_object_get(json_object_get(function, "parameters"), "properties");
  wick_bytes key, value;
  wick_buffer_append(arguments, wick_bytes_of("{"));
  for (const char *comma = ""; take_part(&text, "<parameter=", ">", &key); comma = ", ") {
    if (!take_part(&text, "", "</parameter>", &value)) return false;
    wick_buffer_append(arguments, wick_bytes_of(comma));
    append_string(arguments, key);
    wick_buffer_append(arguments, wick_bytes_of(": "));
    append_value(arguments, value, member(properties, key));
  }
  wick_buffer_append(arguments, wick_bytes_of("}"));
  return function && is(wick_bytes_part(text, wick_bytes_skip(text, 0, " \t\r\n"), text.size),
                        WICK_FUNCTION_CLOSING);
}
