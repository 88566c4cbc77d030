// Checks the options that control an answer, and prepares what they need.
#include <math.h>
#include <stdlib.h>

#include "llm/conversation.h"

static wick_status check_numbers(const wick_llm *llm, const wick_answer_options *options,
                                 wick_error *error) {
  WICK_CHECK(error, fabs(options->presence_penalty) <= 2, WICK_BAD_ARGUMENT,
             "presence_penalty is %g, but must be from -2 to 2", options->presence_penalty);
  WICK_CHECK(error, fabs(options->frequency_penalty) <= 2, WICK_BAD_ARGUMENT,
             "frequency_penalty is %g, but must be from -2 to 2", options->frequency_penalty);
  WICK_CHECK(error, options->top_logprobs <= WICK_MOST_TOP_LOGPROBS, WICK_BAD_ARGUMENT,
             "the log-probabilities of %zu tokens are above the limit of %d", options->top_logprobs,
             WICK_MOST_TOP_LOGPROBS);
  WICK_CHECK(error, options->biases || !options->bias_count, WICK_BAD_ARGUMENT,
             "biases is NULL, but bias_count is not 0");
  for (size_t i = 0; i < options->bias_count; i++) {
    wick_logit_bias each = options->biases[i];
    WICK_CHECK(error, each.token >= 0 && (size_t)each.token < llm->sampler.vocabulary,
               WICK_BAD_ARGUMENT,
               "the logit bias has token %" PRId32 ", outside the vocabulary of %zu", each.token,
               llm->sampler.vocabulary);
    WICK_CHECK(error, each.bias < INFINITY, WICK_BAD_ARGUMENT,
               "the logit bias of token %" PRId32 " is %g, but must be finite or -inf", each.token,
               each.bias);
  }
  return WICK_OK;
}

static wick_status complete(const wick_llm *llm, wick_answer_options *options, wick_error *error) {
  WICK_CHECK(error, options->tool_choice <= WICK_TOOLS_REQUIRED, WICK_BAD_ARGUMENT,
             "tool_choice is %zu, which is no WICK_TOOLS value", options->tool_choice);
  WICK_CHECK(error, !options->tool_name || options->tool_choice != WICK_TOOLS_NONE,
             WICK_BAD_ARGUMENT, "tool_name asks for a call, and WICK_TOOLS_NONE forbids it");
  if (options->tool_name) options->tool_choice = WICK_TOOLS_REQUIRED;
  if (options->top_logprobs) options->flags |= WICK_ANSWER_LOGPROBS;
  if (options->top_logprobs > llm->sampler.vocabulary)
    options->top_logprobs = llm->sampler.vocabulary;
  bool is_held = options->schema || options->tool_choice == WICK_TOOLS_REQUIRED;
  WICK_CHECK(error, !is_held || llm->tokenizer, WICK_BAD_ARGUMENT,
             "a schema or a tool call needs a tokenizer");
  WICK_CHECK(error, !is_held || !(options->flags & WICK_ANSWER_IGNORE_END), WICK_BAD_ARGUMENT,
             "a reply that is held to a schema cannot go on after its end");
  return WICK_OK;
}

// They are those that the chat's next turn will have. With none, `tools` stays empty.
static wick_status read_tools(const wick_llm *llm, const wick_answer_options *options,
                              wick_tools *tools, wick_error *error) {
  bool is_new = llm->count == 0 || options->flags & WICK_ANSWER_NEW_CHAT;
  json_t *variables = NULL;
  wick_status status = wick_variables_read(is_new ? NULL : llm->history.now.variables,
                                           options->tools, options->variables, &variables, error);
  const json_t *list = json_object_get(variables, "tools");
  if (status == WICK_OK && json_array_size(list)) {
    wick_chat_format format;
    status = wick_chat_format_open(&format, llm->tokenizer, options->chat_format, true, error);
    if (status == WICK_OK) status = wick_tools_read(tools, list, &format, error);
    wick_chat_format_close(&format);
  }
  json_decref(variables);
  WICK_TRY(status);
  WICK_CHECK(error, tools->functions || options->tool_choice != WICK_TOOLS_REQUIRED,
             WICK_BAD_ARGUMENT, "a tool call is required, but there are no tools");
  WICK_CHECK(error, !options->tool_name || json_object_get(tools->functions, options->tool_name),
             WICK_BAD_ARGUMENT, "there is no tool named \"%.80s\"", options->tool_name);
  return WICK_OK;
}

static wick_status fill(wick_control *self, wick_llm *llm, const wick_answer_options *options,
                        wick_error *error) {
  size_t vocabulary = llm->sampler.vocabulary;
  self->scores = calloc(vocabulary, sizeof *self->scores);
  self->biases = calloc(options->bias_count + 1, sizeof *self->biases);
  WICK_CHECK_MEMORY(error, self->scores && self->biases);
  for (size_t i = 0; i < options->bias_count; i++) self->biases[i] = options->biases[i];
  bool parses = options->flags & WICK_ANSWER_TOOL_CALLS;
  if (llm->tokenizer && (parses || options->tool_choice))
    WICK_TRY(read_tools(llm, options, &self->tools, error));
  const wick_tools *tools = self->tools.functions ? &self->tools : NULL;
  if (parses && options->tool_choice != WICK_TOOLS_NONE) self->parser.tools = tools;
  self->parser.takes_one = options->flags & WICK_ANSWER_ONE_TOOL_CALL;
  self->mask = (wick_mask){.grammar = &self->grammar,
                           .tokenizer = llm->tokenizer,
                           .vocabulary = vocabulary,
                           .tries = &llm->tries};
  // The end of a turn is not known yet, and beginning an answer may not fail.
  for (size_t i = wick_most_end_tokens(llm); i > 0; i--)
    WICK_CHECK_MEMORY(error, wick_tokens_push(&self->mask.ends, -1));
  return wick_grammar_open(&self->grammar, options, tools, error);
}

wick_status wick_control_open(wick_llm *llm, wick_answer_options *options, wick_control **control,
                              wick_error *error) {
  *control = NULL;
  WICK_TRY(check_numbers(llm, options, error));
  WICK_TRY(complete(llm, options, error));
  if (!options->bias_count && options->presence_penalty == 0 && options->frequency_penalty == 0 &&
      !options->hook && !options->schema && !options->tool_choice &&
      !(options->flags & (WICK_ANSWER_LOGPROBS | WICK_ANSWER_TOOL_CALLS)))
    return WICK_OK;
  wick_control *self = calloc(1, sizeof *self);
  WICK_CHECK_MEMORY(error, self);
  wick_status status = fill(self, llm, options, error);
  if (status != WICK_OK) wick_control_close(self);
  *control = status == WICK_OK ? self : NULL;
  return status;
}

void wick_control_close(wick_control *self) {
  if (!self) return;
  wick_call_parser_free(&self->parser);
  wick_mask_free(&self->mask);
  wick_grammar_free(&self->grammar);
  wick_tools_free(&self->tools);
  wick_buffer_free(&self->logprobs);
  free(self->scores);
  free(self->biases);
  free(self);
}
