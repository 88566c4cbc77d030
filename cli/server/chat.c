// /v1/chat/completions.
#ifdef WICK_HAS_LLM

#include <stdlib.h>

#include "allocate.h"
#include "server/bounds.h"
#include "server/chat_messages.h"
#include "server/endpoints.h"
#include "server/generation.h"
#include "server/logprobs.h"

static const parameter_rule rules[] = {
    {"messages", NULL},
    {"max_completion_tokens", NULL},
    {"top_logprobs", NULL},
    {"tools", NULL},
    {"tool_choice", NULL},
    {"parallel_tool_calls", NULL},
    {"service_tier", NULL},
    // Labels, which ask for nothing.
    {"metadata", NULL},
    {"safety_identifier", NULL},
    {"prompt_cache_key", NULL},
    {"store", "false"},
    {"modalities", "[\"text\"]"},
    {"verbosity", "\"medium\""},
    {"functions", "[]"},
    {"function_call", "\"none\""},
    // Not OpenAI's, but named as in other servers.
    {"chat_template_kwargs", NULL},
    {"continue_final_message", NULL},
    {NULL, NULL},
};

// Unlike the library, OpenAI opens a new turn after a last message of the assistant.
static bool read_variables(parameters given, answer_options *options) {
  parameters named;
  bool continues = false;
  if (!parameter_object(given, "chat_template_kwargs", NULL, &named) ||
      !parameter_bool(given, "continue_final_message", &continues))
    return false;
  json_t *variables = require_memory(
      json_pack("{s:b}", continues ? "continue_final_message" : "add_generation_prompt", true));
  json_object_update(variables, named.object);
  options->library.variables = options->variables = json_text_of(variables);
  json_decref(variables);
  return true;
}

static bool read_limits(parameters given, wick_answer_options *options) {
  int64_t most = (int64_t)options->max_tokens, top = 0;
  bool wants_logprobs = false;
  if (!parameter_integer(given, "max_completion_tokens", 1, INT32_MAX, &most) ||
      !parameter_bool(given, "logprobs", &wants_logprobs) ||
      !parameter_integer(given, "top_logprobs", 0, MAX_TOP_LOGPROBS, &top))
    return false;
  EXPECT(given.reply, wants_logprobs || top == 0, "top_logprobs",
         "top_logprobs needs logprobs to be true");
  if (!options->max_tokens || (size_t)most < options->max_tokens)
    options->max_tokens = (size_t)most;
  options->top_logprobs = (size_t)top;
  if (wants_logprobs) options->flags |= WICK_ANSWER_LOGPROBS;
  return true;
}

static bool read_own(generation *self, parameters given) {
  answer_options *options = &self->options;
  options->library.flags |= WICK_ANSWER_NEW_CHAT;
  options->library.chat_format = self->served->chat_format;
  if (!parameters_check(given, rules, answer_rules) || !read_limits(given, &options->library) ||
      !read_variables(given, options) || !chat_read_tools(given, options))
    return false;
  const json_t *tier = parameter_get(given, "service_tier");
  EXPECT(given.reply, !tier || text_is(tier, "auto") || text_is(tier, "default"), "service_tier",
         "service_tier is supported only as auto or default");
  if (options->tools) buffer_append_text(&self->prompt_text, options->tools);
  json_t *messages = NULL;
  if (!chat_read_messages(given, &messages, &self->prompt_text, &self->has_media)) return false;
  self->prompts = require_memory(json_pack("[O]", messages));
  return parameter_check_length(given.reply, "messages", self->prompt_text.size,
                                service_context(self->served));
}

static wick_status begin(generation *self, const json_t *messages,
                         const wick_answer_options *options, wick_error *error) {
  char *text = json_text_of(messages);
  wick_status status = wick_llm_chat_json(self->job.place->llm, text, options, error);
  free(text);
  return status;
}

static json_t *list_calls(const choice_part *part, bool streams) {
  json_t *calls = json_array();
  for (size_t i = part->first_call; i < part->answer->tool_call_count; i++) {
    const wick_tool_call *call = &part->answer->tool_calls[i];
    json_t *index = streams ? json_integer((json_int_t)i) : NULL;
    json_array_append_new(
        calls, json_pack("{s:o*, s:s, s:s, s:{s:s, s:s}}", "index", index, "id",
                         identifier_make("call_").text, "type", "function", "function", "name",
                         call->name, "arguments", call->arguments));
  }
  return calls;
}

static void write_choice(generation *self, const choice_part *part, json_t *choice) {
  bool streams = self->options.streams;
  bool has_calls = part->answer->tool_call_count > part->first_call;
  json_t *content = part->text->size || (part->is_first && !has_calls)
                        ? json_stringn(buffer_text(part->text), part->text->size)
                    : streams ? NULL
                              : json_null();
  json_object_set_new(
      choice, streams ? "delta" : "message",
      json_pack("{s:s*, s:o*, s:o*, s:o*}", "role", part->is_first ? "assistant" : NULL, "content",
                content, "refusal", part->is_first ? json_null() : NULL, "tool_calls",
                has_calls ? list_calls(part, streams) : NULL));
  bool has_logprobs = self->options.library.flags & WICK_ANSWER_LOGPROBS &&
                      (!streams || part->end_token > part->first_token);
  json_object_set_new(choice, "logprobs",
                      has_logprobs ? chat_logprobs(self->served->tokenizer, part->answer,
                                                   part->first_token, part->end_token)
                                   : json_null());
}

void answer_chat(service *served, const request *asked, parameters given) {
  static const dialect chat = {.id_prefix = "chatcmpl-",
                               .object = "chat.completion",
                               .chunk_object = "chat.completion.chunk",
                               .read = read_own,
                               .begin = begin,
                               .write = write_choice,
                               .announces_choices = true};
  generation_answer(&chat, served, asked, given);
}

#endif
