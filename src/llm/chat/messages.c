#include "llm/chat/messages.h"

#include "llm/media/parts.h"

static const char *const known_roles[] = {"system",    "user",    "assistant", "tool",
                                          "developer", "ipython", "function"};

size_t wick_role_number(const json_t *message) {
  size_t i = 0;
  while (i < WICK_COUNT(known_roles) && !wick_has_role(message, known_roles[i])) i++;
  return i;
}

#define REQUIRE(condition, ...) WICK_CHECK(error, condition, WICK_BAD_ARGUMENT, __VA_ARGS__)

wick_status wick_chat_parse(wick_bytes text, size_t most, const char *what, json_t **value,
                            wick_error *error) {
  REQUIRE(text.size <= most, "%s have more than %zu bytes", what, most);
  wick_error problem;
  wick_status status = wick_json_parse(wick_without_bom(text), JSON_DECODE_ANY, value, &problem);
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
         !wick_json_is_absent(content) && !json_is_string(content) &&
         !(json_array_size(content) && wick_content_is_text_parts(content));
}

// In a tool's result, "file" is as likely to be the type of a folder's entry.
static bool is_media(const json_t *part, bool is_result) {
  static const char *const media[] = {"video", "video_url", "input_video", "input_file"};
  if (wick_part_medium(part) < WICK_MEDIUM_COUNT) return true;
  for (size_t i = 0; i < WICK_COUNT(media); i++) {
    if (wick_json_field_is(part, "type", media[i])) return true;
  }
  return !is_result && wick_json_field_is(part, "type", "file");
}

static wick_status check_part(const wick_chat_format *format, const json_t *message, json_t *part,
                              bool is_result, wick_error *error) {
  if (is_result && !is_media(part, true)) return WICK_OK;
  wick_medium medium = wick_part_medium(part);
  if (format->media >> medium & 1) {
    REQUIRE(wick_has_role(message, "user") || wick_has_role(message, "system"),
            "only the user and the system may give %s",
            medium == WICK_MEDIUM_IMAGE ? "an image" : "audio");
    return wick_part_normalize(part, error);
  }
  REQUIRE(json_is_object(part), "it is %s, but must be an object with a type", kind_of(part));
  const json_t *type = json_object_get(part, "type"), *text = json_object_get(part, "text");
  REQUIRE(json_is_string(type), "type is %s, but must be a string", kind_of(type));
  REQUIRE(!is_text_part(part) || json_is_string(text), "text is %s, but must be a string",
          kind_of(text));
  wick_bytes name = wick_json_text(type);
  bool is_known = is_text_part(part) || wick_chat_format_quotes(format, name);
  WICK_CHECK(error, is_known && !is_media(part, is_result), WICK_UNSUPPORTED,
             "the type \"%.*s\" is not supported, only text%s%s", WICK_SHOWN(name),
             format->media >> WICK_MEDIUM_IMAGE & 1 ? " and images" : "",
             format->media >> WICK_MEDIUM_AUDIO & 1 ? " and audio" : "");
  return WICK_OK;
}

static bool needs_content(const json_t *message) {
  static const char *const others[] = {"tool_calls", "reasoning_content", "thinking",
                                       "reasoning",  "function_call",     "tool_responses",
                                       "tools"};
  for (size_t i = 0; !wick_has_role(message, "user") && i < WICK_COUNT(others); i++) {
    const json_t *other = json_object_get(message, others[i]);
    if (json_is_array(other) ? json_array_size(other) > 0 : !wick_json_is_absent(other))
      return false;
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
    wick_status status = check_part(format, message, json_array_get(content, i), is_result, error);
    if (status != WICK_OK) wick_error_prefix(error, "content part %zu", i + 1);
    WICK_TRY(status);
  }
  return WICK_OK;
}

static wick_status check_tool_calls(const json_t *calls, wick_error *error) {
  REQUIRE(wick_json_is_absent(calls) || json_is_array(calls),
          "tool_calls is %s, but must be a list", kind_of(calls));
  for (size_t i = 0; i < json_array_size(calls); i++) {
    const json_t *call = json_array_get(calls, i), *function = json_object_get(call, "function");
    if (!function) function = call;
    REQUIRE(json_is_object(function), "tool_calls: call %zu has %s where its function must be",
            i + 1, kind_of(function));
    const json_t *name = json_object_get(function, "name");
    const json_t *arguments = json_object_get(function, "arguments");
    REQUIRE(json_is_string(name), "tool_calls: the name of call %zu is %s, but must be a string",
            i + 1, kind_of(name));
    REQUIRE(
        wick_json_is_absent(arguments) || json_is_object(arguments) || json_is_string(arguments),
        "tool_calls: the arguments of call %zu are %s, but must be an object or a string", i + 1,
        kind_of(arguments));
  }
  return WICK_OK;
}

static wick_status check_role(const wick_chat_format *format, const json_t *message,
                              wick_error *error) {
  const json_t *role = json_object_get(message, "role");
  REQUIRE(json_is_string(role), "role is %s, but must be a string", kind_of(role));
  if (wick_role_number(message) < WICK_COUNT(known_roles)) return WICK_OK;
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
  wick_json_drop_nulls(message);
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
    WICK_TRY(
        wick_chat_parse(wick_bytes_of(given), WICK_MAX_TEXT_BYTES, "the variables", &value, error));
    wick_status status = set_variables(variables, value, error);
    json_decref(value);
    WICK_TRY(status);
  }
  if (tools) {
    WICK_TRY(
        wick_chat_parse(wick_bytes_of(tools), WICK_MAX_TEXT_BYTES, "the tools", &value, error));
    WICK_CHECK_MEMORY(error, json_object_set_new(variables, "tools", value) == 0);
  }
  const json_t *list = json_object_get(variables, "tools");
  REQUIRE(wick_json_is_absent(list) || json_is_array(list), "tools is %s, but must be a list",
          kind_of(list));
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

json_t *wick_json_finish(json_t *value, bool has_failed) {
  if (has_failed) json_decref(value);
  return has_failed ? NULL : value;
}

json_t *wick_json_ids(const int32_t *ids, size_t begin, size_t end) {
  json_t *list = json_array();
  while (begin < end && !json_array_append_new(list, json_integer(ids[begin]))) begin++;
  return wick_json_finish(list, begin < end);
}

json_t *wick_shallow_copy(json_t *value) {
  bool is_list = json_is_array(value);
  json_t *copy = is_list ? json_array() : json_object();
  return wick_json_finish(
      copy, is_list ? json_array_extend(copy, value) : json_object_update(copy, value));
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

json_t *wick_with_field(json_t *object, const char *key, json_t *value) {
  json_t *copy = wick_shallow_copy(object);
  return wick_json_finish(copy, json_object_set_new(copy, key, value));
}

static json_t *extend_field(json_t *object, const char *key, wick_bytes more) {
  wick_buffer text = {0};
  wick_buffer_append(&text, wick_json_field(object, key));
  wick_buffer_append(&text, more);
  return wick_with_field(object, key, take_string(&text));
}

static json_t *last_part(const json_t *content) {
  return json_array_get(content, json_array_size(content) - 1);
}

json_t *wick_message_extend(json_t *message, wick_bytes more) {
  json_t *content = json_object_get(message, "content"), *part = last_part(content);
  if (!part) return extend_field(message, "content", more);
  json_t *parts = wick_shallow_copy(content);
  bool has_failed =
      json_array_set_new(parts, json_array_size(parts) - 1, extend_field(part, "text", more));
  return wick_with_field(message, "content", wick_json_finish(parts, has_failed));
}

bool wick_message_can_go_on(const json_t *message) {
  const json_t *content = json_object_get(message, "content");
  return wick_has_role(message, "assistant") &&
         !json_array_size(json_object_get(message, "tool_calls")) &&
         (json_is_string(content) || is_text_part(last_part(content)));
}
