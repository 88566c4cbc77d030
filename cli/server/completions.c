// /v1/completions.
#ifdef WICK_HAS_LLM

#include <stdlib.h>

#include "server/bounds.h"
#include "server/endpoints.h"
#include "server/generation.h"
#include "server/logprobs.h"

enum { DEFAULT_MAX_TOKENS = 16 };  // OpenAI's

static void note_prompt(const json_t *prompt, buffer *out) {
  int32_t *ids = token_ids_of(prompt);
  buffer_append(out, (const char *)ids, json_array_size(prompt) * sizeof *ids);
  buffer_append(out, json_string_value(prompt), json_string_length(prompt));
  free(ids);
}

static bool read_own(generation *self, parameters given) {
  static const parameter_rule rules[] = {{"prompt", NULL},         {"echo", NULL},
                                         {"best_of", NULL},        {"suffix", "\"\""},
                                         {"control_tokens", NULL}, {NULL, NULL}};
  wick_answer_options *options = &self->options.library;
  int64_t top = -1, choices = (int64_t)self->options.choices, best_of = choices;
  bool reads_controls = false;
  if (!parameters_check(given, rules, answer_rules) ||
      !parameter_texts(given, "prompt", MAX_CHOICES, service_context(self->served),
                       &self->prompts) ||
      !parameter_integer(given, "logprobs", 0, MAX_TOP_LOGPROBS, &top) ||
      !parameter_integer(given, "best_of", 1, INT32_MAX, &best_of) ||
      !parameter_bool(given, "echo", &self->echoes) ||
      !parameter_bool(given, "control_tokens", &reads_controls))
    return false;
  EXPECT(given.reply, best_of == 1 || best_of == choices, "best_of",
         "best_of is supported only as 1 or n");
  EXPECT(given.reply, !self->echoes || top < 0, "echo",
         "echo is not supported with logprobs, since a prompt's tokens have none");
  if (top >= 0) options->flags |= WICK_ANSWER_LOGPROBS, options->top_logprobs = (size_t)top;
  if (reads_controls) options->flags |= WICK_ANSWER_CONTROL_TOKENS;
  if (!options->max_tokens) options->max_tokens = DEFAULT_MAX_TOKENS;
  note_prompt(json_array_get(self->prompts, 0), &self->prompt_text);
  return true;
}

static void follow_prompt(generation *self, wick_text prompt) {
  self->text_offset = count_characters(prompt);
  if (self->echoes) buffer_append(&self->text, prompt.data, prompt.size);
}

static wick_status begin(generation *self, const json_t *prompt, const wick_answer_options *options,
                         wick_error *error) {
  wick_llm *llm = self->job.place->llm;
  if (json_is_string(prompt)) {
    follow_prompt(self, (wick_text){json_string_value(prompt), json_string_length(prompt)});
    return wick_llm_generate(llm, json_string_value(prompt), options, error);
  }
  int32_t *ids = token_ids_of(prompt);
  size_t count = json_array_size(prompt);
  wick_text text = {0};
  wick_status status = wick_llm_generate_tokens(llm, ids, count, options, error);
  if (status == WICK_OK && (self->echoes || options->flags & WICK_ANSWER_LOGPROBS))
    status = wick_tokenizer_decode(self->served->tokenizer, ids, count, 0, &text, error);
  follow_prompt(self, text);
  wick_text_free(text);
  free(ids);
  return status;
}

static void write_choice(generation *self, const choice_part *part, json_t *choice) {
  json_object_set_new(choice, "text", json_stringn(buffer_text(part->text), part->text->size));
  json_object_set_new(
      choice, "logprobs",
      self->options.library.flags & WICK_ANSWER_LOGPROBS
          ? completion_logprobs(self->served->tokenizer, part->answer, part->first_token,
                                part->end_token, &self->text_offset)
          : json_null());
}

void answer_completion(service *served, const request *asked, parameters given) {
  static const dialect completions = {.id_prefix = "cmpl-",
                                      .object = "text_completion",
                                      .chunk_object = "text_completion",
                                      .read = read_own,
                                      .begin = begin,
                                      .write = write_choice};
  generation_answer(&completions, served, asked, given);
}

#endif
