#ifdef WICK_HAS_LLM

#include "server/chat_messages.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static void note_text(const json_t *string, buffer *text) {
  buffer_append(text, json_string_value(string), json_string_length(string));
}

// Only parts that hold their data pass. The end of that is enough to tell one from another.
static bool read_media_part(parameters part, buffer *text) {
  enum { NOTED_BYTES = 1024 };
  static const parameter_rule image[] = {{"type", NULL}, {"image_url", NULL}, {NULL, NULL}};
  static const parameter_rule audio[] = {{"type", NULL}, {"input_audio", NULL}, {NULL, NULL}};
  static const parameter_rule in_image[] = {{"url", NULL}, {"detail", NULL}, {NULL, NULL}};
  static const parameter_rule in_audio[] = {{"data", NULL}, {"format", NULL}, {NULL, NULL}};
  const json_t *type = parameter_get(part, "type");
  bool is_image = text_is(type, "image_url");
  EXPECT(part.reply, is_image || text_is(type, "input_audio"), "messages",
         "%stype must be text, image_url or input_audio", part.prefix);
  const char *name = json_string_value(type);
  char prefix[96];
  snprintf(prefix, sizeof prefix, "%s%s.", part.prefix, name);
  parameters inner = {parameter_get(part, name), part.reply, prefix};
  if (!parameters_check(part, is_image ? image : audio, NULL) ||
      !parameters_check(inner, is_image ? in_image : in_audio, NULL))
    return false;
  const char *data = text_of(parameter_get(inner, is_image ? "url" : "data"));
  if (is_image && !data) data = text_of(inner.object);
  EXPECT(part.reply, data, "messages", "%s%s must be a string", prefix, is_image ? "url" : "data");
  EXPECT(part.reply, !is_image || strncasecmp(data, "data:", 5) == 0, "messages",
         "%surl must be a data: URL, since the server fetches nothing and opens no file", prefix);
  size_t size = strlen(data);
  buffer_append_text(text, size > NOTED_BYTES ? data + size - NOTED_BYTES : data);
  return true;
}

// Clients send a call's arguments as JSON text, and templates want the object.
static void parse_arguments(const json_t *calls) {
  for (size_t i = 0; i < json_array_size(calls); i++) {
    json_t *function = json_object_get(json_array_get(calls, i), "function");
    const json_t *given = json_object_get(function, "arguments");
    if (!json_is_string(given)) continue;
    size_t size = json_string_length(given);
    json_t *parsed = size ? json_object_parse(json_string_value(given), size) : json_object();
    if (parsed) json_object_set_new(function, "arguments", parsed);
  }
}

static bool read_message(json_t *object, size_t index, reply *out, buffer *text, bool *has_media) {
  parameters message = {object, out, NULL};
  EXPECT(out, json_is_object(object), "messages", "messages[%zu] must be an object", index);
  const json_t *role = parameter_get(message, "role"), *content = parameter_get(message, "content");
  bool is_reply = text_is(role, "assistant");
  EXPECT(out, content || is_reply, "messages", "messages[%zu] has no content", index);
  EXPECT(out, !parameter_get(message, "audio") && !parameter_get(message, "function_call"),
         "messages", "messages[%zu] has audio or a function_call, which are not supported", index);
  note_text(content, text);
  for (size_t i = 0; i < json_array_size(content); i++) {
    char prefix[72];
    snprintf(prefix, sizeof prefix, "messages[%zu].content[%zu].", index, i);
    parameters part = {json_array_get(content, i), out, prefix};
    bool is_text = text_is(parameter_get(part, "type"), "text");
    if (!is_text && !read_media_part(part, text)) return false;
    *has_media |= !is_text;
    note_text(parameter_get(part, "text"), text);
  }
  parse_arguments(parameter_get(message, "tool_calls"));
  // Templates take any `tool_calls` for a call, and few know OpenAI's newer name for `system`.
  const json_t *calls = parameter_get(message, "tool_calls");
  if (json_is_array(calls) && !json_array_size(calls)) json_object_del(object, "tool_calls");
  if (text_is(role, "developer")) json_object_set_new(object, "role", json_string("system"));
  return true;
}

bool chat_read_messages(parameters given, json_t **messages, buffer *text, bool *has_media) {
  *messages = NULL;
  if (!parameter_list(given, "messages", messages)) return false;
  EXPECT(given.reply, json_array_size(*messages), "messages", "messages must have a message");
  for (size_t i = 0; i < json_array_size(*messages); i++) {
    if (!read_message(json_array_get(*messages, i), i, given.reply, text, has_media)) return false;
  }
  return true;
}

// The name in {"type": "function", "function": {"name": ...}}, or NULL.
static const char *function_name(const json_t *tool) {
  return text_is(json_object_get(tool, "type"), "function")
             ? text_of(json_object_get(json_object_get(tool, "function"), "name"))
             : NULL;
}

static bool read_tool_choice(parameters given, const json_t *tools, wick_answer_options *out) {
  const json_t *choice = parameter_get(given, "tool_choice");
  if (!choice || text_is(choice, "auto")) return true;
  out->tool_choice = text_is(choice, "none") ? WICK_TOOLS_NONE : WICK_TOOLS_REQUIRED;
  out->tool_name = function_name(choice);
  if (out->tool_choice == WICK_TOOLS_NONE) {
    if (!json_array_size(tools)) out->tool_choice = WICK_TOOLS_AUTO;
    return true;
  }
  EXPECT(given.reply, out->tool_name || text_is(choice, "required"), "tool_choice",
         "tool_choice must be none, auto, required or a function with a name");
  bool is_there = !out->tool_name && json_array_size(tools);
  for (size_t i = 0; out->tool_name && i < json_array_size(tools); i++) {
    const json_t *function = json_object_get(json_array_get(tools, i), "function");
    is_there |= text_is(json_object_get(function, "name"), out->tool_name);
  }
  EXPECT(given.reply, is_there, "tool_choice", "tool_choice asks for a tool that is not in tools");
  return true;
}

bool chat_read_tools(parameters given, answer_options *options) {
  wick_answer_options *out = &options->library;
  json_t *tools = NULL;
  bool allows_several = true;
  if (!parameter_list(given, "tools", &tools) ||
      !parameter_bool(given, "parallel_tool_calls", &allows_several))
    return false;
  for (size_t i = 0; i < json_array_size(tools); i++) {
    EXPECT(given.reply, function_name(json_array_get(tools, i)), "tools",
           "tools[%zu] must have the type function, and a function with a name", i);
  }
  if (!read_tool_choice(given, tools, out)) return false;
  if (!json_array_size(tools)) return true;
  out->tools = options->tools = json_text_of(tools);
  out->flags |= WICK_ANSWER_TOOL_CALLS | (allows_several ? 0 : WICK_ANSWER_ONE_TOOL_CALL);
  return true;
}

#endif
