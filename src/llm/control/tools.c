#include "llm/control/tools.h"

#include <stdio.h>

#include "llm/tokenizer/json_fields.h"

static bool has(const wick_chat_format *format, const char *text) {
  return wick_bytes_find(format->source, 0, wick_bytes_of(text)) != SIZE_MAX;
}

// Other models, such as GLM, put other things between the same tags.
static wick_call_form find_form(const wick_chat_format *format) {
  if (has(format, WICK_CALL_OPENING)) {
    bool is_known = has(format, "\"arguments\":") || has(format, "\\\"arguments\\\":") ||
                    has(format, "<function=");
    return is_known ? WICK_CALLS_TAGGED : WICK_CALLS_UNKNOWN;
  }
  return has(format, "ipython") && has(format, "\"parameters\":") ? WICK_CALLS_BARE
                                                                  : WICK_CALLS_UNKNOWN;
}

wick_status wick_tools_read(wick_tools *self, const json_t *list, const wick_chat_format *format,
                            wick_error *error) {
  self->form = find_form(format);
  bool is_bare = self->form == WICK_CALLS_BARE;
  self->opening =
      wick_control_token(format->tokenizer, is_bare ? WICK_PYTHON_TAG : WICK_CALL_OPENING);
  self->closing = is_bare ? -1 : wick_control_token(format->tokenizer, WICK_CALL_CLOSING);
  WICK_CHECK(error, self->form, WICK_UNSUPPORTED,
             "the chat template has no tool calls in a form that is supported: that of Hermes and "
             "Qwen, or that of Llama 3");
  self->functions = json_object();
  WICK_CHECK_MEMORY(error, self->functions);
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_t *tool = json_array_get(list, i), *inner = json_object_get(tool, "function");
    json_t *function = inner ? inner : tool;
    wick_bytes name = wick_json_field(function, "name");
    WICK_CHECK(error, name.size && !memchr(name.data, 0, name.size), WICK_BAD_ARGUMENT,
               "tools: tool %zu has no name", i + 1);
    WICK_CHECK(error, !json_object_get(self->functions, (const char *)name.data), WICK_BAD_ARGUMENT,
               "tools: two are named \"%.*s\"", WICK_SHOWN(name));
    WICK_CHECK_MEMORY(error, !json_object_set(self->functions, (const char *)name.data, function));
    const json_t *strict = json_object_get(function, "strict");
    WICK_CHECK(error, wick_json_is_absent(strict) || json_is_boolean(strict), WICK_BAD_ARGUMENT,
               "tools: \"strict\" of \"%.*s\" must be true or false", WICK_SHOWN(name));
    self->has_strict |= json_is_true(strict);
  }
  return WICK_OK;
}

void wick_tools_free(wick_tools *self) { json_decref(self->functions); }

// Gives a new reference. A tool without parameters takes {}.
static wick_status describe_arguments(const char *name, const json_t *function, bool is_held,
                                      wick_schema *schema, json_t **arguments, wick_error *error) {
  json_t *parameters = json_object_get(function, "parameters");
  if (!is_held || wick_json_is_absent(parameters)) {
    *arguments = json_pack("{s:s, s:b}", "type", "object", "additionalProperties", !is_held);
    return WICK_OK;
  }
  char what[120];
  snprintf(what, sizeof what, "the schema of the tool \"%.80s\"", name);
  const wick_schema_node *node = NULL;
  WICK_TRY(wick_schema_add(schema, parameters, what, &node, error));
  const json_t *type = json_object_get(parameters, "type");
  WICK_CHECK(error, !json_is_string(type) || wick_json_field_is(parameters, "type", "object"),
             WICK_BAD_ARGUMENT, "%s must have the type object", what);
  *arguments = json_pack("{s:s, s:[O]}", "type", "object", "allOf", parameters);
  return WICK_OK;
}

wick_status wick_tools_describe(const wick_tools *self, const char *only, bool holds_all,
                                wick_schema *schema, json_t **call, wick_error *error) {
  const char *field = self->form == WICK_CALLS_BARE ? "parameters" : "arguments", *name = NULL;
  json_t *function = NULL;
  *call = json_pack("{s:[]}", "anyOf");
  WICK_CHECK_MEMORY(error, *call);
  json_object_foreach(self->functions, name, function) {
    if (only && strcmp(name, only) != 0) continue;
    json_t *arguments = NULL;
    WICK_TRY(describe_arguments(name, function,
                                holds_all || wick_json_flag(function, "strict", false), schema,
                                &arguments, error));
    json_t *one = json_pack("{s:s, s:{s:{s:s}, s:o}, s:[s, s]}", "type", "object", "properties",
                            "name", "const", name, field, arguments, "required", "name", field);
    WICK_CHECK_MEMORY(error, !json_array_append_new(json_object_get(*call, "anyOf"), one));
  }
  return WICK_OK;
}
