#include "llm/chat/messages.h"

const char *const wick_known_roles[] = {"system",    "user",    "assistant", "tool",
                                        "developer", "ipython", "function",  NULL};

#define REQUIRE(condition, ...) WICK_CHECK(error, condition, WICK_BAD_ARGUMENT, __VA_ARGS__)

wick_status wick_chat_parse(wick_bytes text, const char *what, json_t **value, wick_error *error) {
  REQUIRE(text.size <= WICK_MAX_TEXT_BYTES, "%s have more than %d bytes", what,
          WICK_MAX_TEXT_BYTES);
  if (wick_bytes_start_with(text, wick_bytes_of("\xEF\xBB\xBF")))
    text = wick_bytes_part(text, 3, text.size);
  wick_error problem;
  wick_status status = wick_json_parse(text, JSON_DECODE_ANY, value, &problem);
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  REQUIRE(status == WICK_OK, "%s: %.900s", what, problem.message);
  return WICK_OK;
}

static const char *kind_of(const json_t *value) {
  return !value                  ? "missing"
         : json_is_object(value) ? "an object"
         : json_is_array(value)  ? "a list"
         : json_is_string(value) ? "a string"
         : json_is_number(value) ? "a number"
         : json_is_null(value)   ? "null"
                                 : "a boolean";
}

static bool is_absent(const json_t *value) { return !value || json_is_null(value); }

static bool is_text_part(const json_t *part) { return wick_json_field_is(part, "type", "text"); }

bool wick_content_is_text_parts(const json_t *content) {
  for (size_t i = 0; i < json_array_size(content); i++) {
    const json_t *part = json_array_get(content, i);
    if (!is_text_part(part) || !json_is_string(json_object_get(part, "text"))) return false;
  }
  return json_is_array(content);
}

bool wick_is_json_result(const json_t *message) {
  const json_t *content = json_object_get(message, "content");
  return (wick_has_role(message, "tool") || wick_has_role(message, "ipython") ||
          wick_has_role(message, "function")) &&
         !is_absent(content) && !json_is_string(content) &&
         !(json_array_size(content) && wick_content_is_text_parts(content));
}

// In a tool's result, "file" is as likely to be the type of a folder's entry.
static bool is_media(const json_t *part, bool is_result) {
  static const char *const media[] = {"image",       "image_url",   "input_image", "audio",
                                      "audio_url",   "input_audio", "video",       "video_url",
                                      "input_video", "input_file"};
  for (size_t i = 0; i < WICK_COUNT(media); i++) {
    if (wick_json_field_is(part, "type", media[i])) return true;
  }
  return !is_result && wick_json_field_is(part, "type", "file");
}

static wick_status check_part(const wick_chat_format *format, const json_t *part, bool is_result,
                              wick_error *error) {
  if (is_result && !is_media(part, true)) return WICK_OK;
  REQUIRE(json_is_object(part), "it is %s, but must be an object with a type", kind_of(part));
  const json_t *type = json_object_get(part, "type"), *text = json_object_get(part, "text");
  REQUIRE(json_is_string(type), "type is %s, but must be a string", kind_of(type));
  REQUIRE(!is_text_part(part) || json_is_string(text), "text is %s, but must be a string",
          kind_of(text));
  wick_bytes name = wick_json_text(type);
  bool is_known = is_text_part(part) || wick_chat_format_quotes(format, name);
  WICK_CHECK(error, is_known && !is_media(part, is_result), WICK_UNSUPPORTED,
             "the type \"%.*s\" is not supported, only text", WICK_SHOWN(name));
  return WICK_OK;
}

static bool needs_content(const json_t *message) {
  static const char *const others[] = {"tool_calls", "reasoning_content", "thinking",
                                       "reasoning",  "function_call",     "tool_responses",
                                       "tools"};
  for (size_t i = 0; !wick_has_role(message, "user") && i < WICK_COUNT(others); i++) {
    const json_t *other = json_object_get(message, others[i]);
    if (json_is_array(other) ? json_array_size(other) > 0 : !is_absent(other)) return false;
  }
  return true;
}

static wick_status check_content(const wick_chat_format *format, const json_t *message,
                                 wick_error *error) {
  const json_t *content = json_object_get(message, "content");
  if (content ? json_is_string(content) || json_is_null(content) : !needs_content(message))
    return WICK_OK;
  bool is_result = wick_is_json_result(message);
  if (is_result && !json_is_array(content)) return WICK_OK;
  REQUIRE(json_is_array(content), "content is %s, but must be a string or a list of parts",
          kind_of(content));
  for (size_t i = 0; i < json_array_size(content); i++) {
    wick_status status = check_part(format, json_array_get(content, i), is_result, error);
    if (status != WICK_OK) wick_error_prefix(error, "content part %zu", i + 1);
    WICK_TRY(status);
  }
  return WICK_OK;
}

static wick_status check_tool_calls(const json_t *calls, wick_error *error) {
  REQUIRE(is_absent(calls) || json_is_array(calls), "tool_calls is %s, but must be a list",
          kind_of(calls));
  for (size_t i = 0; i < json_array_size(calls); i++) {
    const json_t *call = json_array_get(calls, i), *function = json_object_get(call, "function");
    if (!function) function = call;
    REQUIRE(json_is_object(function), "tool_calls: call %zu has %s where its function must be",
            i + 1, kind_of(function));
    const json_t *name = json_object_get(function, "name");
    const json_t *arguments = json_object_get(function, "arguments");
    REQUIRE(json_is_string(name), "tool_calls: the name of call %zu is %s, but must be a string",
            i + 1, kind_of(name));
    REQUIRE(is_absent(arguments) || json_is_object(arguments) || json_is_string(arguments),
            "tool_calls: the arguments of call %zu are %s, but must be an object or a string",
            i + 1, kind_of(arguments));
  }
  return WICK_OK;
}

static wick_status check_role(const wick_chat_format *format, const json_t *message,
                              wick_error *error) {
  const json_t *role = json_object_get(message, "role");
  REQUIRE(json_is_string(role), "role is %s, but must be a string", kind_of(role));
  for (const char *const *known = wick_known_roles; *known; known++) {
    if (wick_has_role(message, *known)) return WICK_OK;
  }
  REQUIRE(wick_chat_format_quotes(format, wick_json_text(role)) ||
              wick_chat_format_builds(format, wick_json_text(role)),
          "the role \"%.*s\" is unknown; use system, user, assistant, tool, or one that the chat "
          "template names",
          WICK_SHOWN(wick_json_text(role)));
  return WICK_OK;
}

static wick_status alias_reasoning(json_t *message, wick_error *error) {
  static const char *const names[] = {"reasoning_content", "thinking", "reasoning"};
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    json_t *reasoning = json_object_get(message, names[i]);
    if (!reasoning) continue;
    REQUIRE(json_is_string(reasoning), "%s is %s, but must be a string", names[i],
            kind_of(reasoning));
    for (size_t j = 0; j < 2; j++) {
      WICK_CHECK_MEMORY(error, json_object_get(message, names[j]) ||
                                   json_object_set(message, names[j], reasoning) == 0);
    }
    break;
  }
  return WICK_OK;
}

static wick_status normalize(const wick_chat_format *format, json_t *message, wick_error *error) {
  REQUIRE(json_is_object(message), "it is %s, but must be an object with a role and content",
          kind_of(message));
  WICK_TRY(check_role(format, message, error));
  WICK_TRY(check_content(format, message, error));
  WICK_TRY(check_tool_calls(json_object_get(message, "tool_calls"), error));
  const char *key = NULL;
  json_t *value = NULL;
  void *next = NULL;
  json_object_foreach_safe(message, next, key, value) {
    if (json_is_null(value)) json_object_del(message, key);
  }
  return alias_reasoning(message, error);
}

wick_status wick_messages_normalize(const wick_chat_format *format, json_t *messages,
                                    wick_error *error) {
  REQUIRE(json_is_array(messages), "the messages are %s, but must be a list", kind_of(messages));
  REQUIRE(json_array_size(messages), "a chat needs a message");
  for (size_t i = 0; i < json_array_size(messages); i++) {
    wick_status status = normalize(format, json_array_get(messages, i), error);
    if (status != WICK_OK) wick_error_prefix(error, "message %zu", i + 1);
    WICK_TRY(status);
  }
  return WICK_OK;
}

static wick_status set_variables(json_t *variables, json_t *given, wick_error *error) {
  REQUIRE(json_is_object(given), "the variables are %s, but must be an object", kind_of(given));
  REQUIRE(!json_object_get(given, "messages"), "a variable may not be named messages");
  WICK_CHECK_MEMORY(error, json_object_update(variables, given) == 0);
  return WICK_OK;
}

static wick_status merge_variables(json_t *variables, const char *tools, const char *given,
                                   wick_error *error) {
  json_t *value = NULL;
  if (given) {
    WICK_TRY(wick_chat_parse(wick_bytes_of(given), "the variables", &value, error));
    wick_status status = set_variables(variables, value, error);
    json_decref(value);
    WICK_TRY(status);
  }
  if (tools) {
    WICK_TRY(wick_chat_parse(wick_bytes_of(tools), "the tools", &value, error));
    WICK_CHECK_MEMORY(error, json_object_set_new(variables, "tools", value) == 0);
  }
  const json_t *list = json_object_get(variables, "tools");
  REQUIRE(is_absent(list) || json_is_array(list), "tools is %s, but must be a list", kind_of(list));
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *tool = json_array_get(list, i);
    REQUIRE(json_is_object(tool), "tools: tool %zu is %s, but must be an object", i + 1,
            kind_of(tool));
  }
  return WICK_OK;
}

wick_status wick_variables_read(json_t *earlier, const char *tools, const char *given,
                                json_t **variables, wick_error *error) {
  *variables = earlier ? wick_shallow_copy(earlier) : json_object();
  WICK_CHECK_MEMORY(error, *variables);
  // These hold for one turn.
  json_object_del(*variables, "add_generation_prompt");
  json_object_del(*variables, "continue_final_message");
  return merge_variables(*variables, tools, given, error);
}

json_t *wick_shallow_copy(json_t *value) {
  bool is_list = json_is_array(value);
  json_t *copy = is_list ? json_array() : json_object();
  if ((is_list ? json_array_extend(copy, value) : json_object_update(copy, value)) == 0)
    return copy;
  json_decref(copy);
  return NULL;
}

json_t *wick_content_wrap(wick_bytes text) {
  return json_pack("[{s:s, s:s%}]", "type", "text", "text", text.data, text.size);
}

static json_t *take_string(wick_buffer *text) {
  wick_bytes bytes = wick_buffer_bytes(text);
  json_t *string = text->has_failed ? NULL : json_stringn((const char *)bytes.data, bytes.size);
  wick_buffer_free(text);
  return string;
}

json_t *wick_content_join(const json_t *parts) {
  wick_buffer text = {0};
  for (size_t i = 0; i < json_array_size(parts); i++)
    wick_buffer_append(&text, wick_json_field(json_array_get(parts, i), "text"));
  return take_string(&text);
}

static json_t *with_field(json_t *object, const char *key, json_t *value) {
  json_t *copy = wick_shallow_copy(object);
  if (json_object_set_new(copy, key, value) == 0) return copy;
  json_decref(copy);
  return NULL;
}

json_t *wick_message_with_content(json_t *message, json_t *content) {
  return with_field(message, "content", content);
}

static json_t *extend_field(json_t *object, const char *key, wick_bytes more) {
  wick_buffer text = {0};
  wick_buffer_append(&text, wick_json_field(object, key));
  wick_buffer_append(&text, more);
  return with_field(object, key, take_string(&text));
}

static json_t *last_part(const json_t *content) {
  return json_array_get(content, json_array_size(content) - 1);
}

json_t *wick_message_extend(json_t *message, wick_bytes more) {
  json_t *content = json_object_get(message, "content"), *part = last_part(content);
  if (!part) return extend_field(message, "content", more);
  json_t *parts = wick_shallow_copy(content);
  if (!json_array_set_new(parts, json_array_size(parts) - 1, extend_field(part, "text", more)))
    return wick_message_with_content(message, parts);
  json_decref(parts);
  return NULL;
}

bool wick_message_can_go_on(const json_t *message) {
  const json_t *content = json_object_get(message, "content");
  return wick_has_role(message, "assistant") &&
         !json_array_size(json_object_get(message, "tool_calls")) &&
         (json_is_string(content) || is_text_part(last_part(content)));
}
