#include "llm/control/control.h"

#include <math.h>

#include "llm/control/logprobs.h"

// `counts` is room for the vocabulary, and may hold anything.
static void penalize_answer(const wick_answer_options *options, const int32_t *tokens, size_t count,
                            int32_t *counts, float *scores) {
  for (size_t i = 0; i < count; i++) counts[tokens[i]] = 0;
  for (size_t i = 0; i < count; i++) counts[tokens[i]]++;
  for (const int32_t *id = tokens; id < tokens + count; id++) {
    if (!counts[*id]) continue;
    scores[*id] -= (float)(options->presence_penalty + options->frequency_penalty * counts[*id]);
    counts[*id] = 0;
  }
}

// Leaves `*scores` as it is if no option changes them.
static wick_status edit(wick_control *self, wick_sampler *sampler,
                        const wick_answer_options *options, const int32_t *tokens, size_t count,
                        const float **scores, wick_error *error) {
  bool has_penalties = options->presence_penalty != 0 || options->frequency_penalty != 0;
  size_t bytes = sampler->vocabulary * sizeof **scores;
  if (options->bias_count) *scores = memcpy(self->scores, *scores, bytes);
  for (size_t i = 0; i < options->bias_count; i++)
    self->scores[self->biases[i].token] += self->biases[i].bias;
  *scores = wick_sampler_penalize(sampler, options, *scores, tokens, count);
  if (!has_penalties && !options->hook) return WICK_OK;
  *scores = memmove(self->scores, *scores, bytes);
  if (has_penalties)
    penalize_answer(options, tokens + self->prompt_count, count - self->prompt_count, sampler->ids,
                    self->scores);
  if (!options->hook) return WICK_OK;
  wick_status status =
      options->hook(options->hook_user, tokens, count, self->scores, sampler->vocabulary);
  WICK_CHECK(error, status == WICK_OK, status, "the hook on the logits has failed");
  return WICK_OK;
}

// Where the likeliest token is taken and is allowed, there is no need for the whole mask.
static wick_status hold_to_grammar(wick_control *self, wick_sampler *sampler,
                                   const wick_answer_options *options, const float **scores,
                                   size_t *best, wick_error *error) {
  if (options->temperature == 0 && wick_mask_allows(&self->mask, (int32_t)*best)) return WICK_OK;
  WICK_CHECK_MEMORY(error, wick_mask_apply(&self->mask, *scores, self->scores));
  *scores = self->scores;
  if (isfinite((*scores)[*best])) return WICK_OK;
  WICK_CHECK(error, wick_sampler_find_best(sampler, *scores, best, NULL) == WICK_OK,
             WICK_BAD_ARGUMENT,
             "the reply cannot go on within its schema: each token that may follow is missing from "
             "the vocabulary or has a logit of -inf");
  return WICK_OK;
}

wick_status wick_control_pick(wick_control *self, wick_sampler *sampler,
                              const wick_answer_options *options, wick_logits logits,
                              const int32_t *tokens, size_t count, int32_t *token,
                              bool *is_logits_fault, wick_error *error) {
  *is_logits_fault = true;
  if (!self) return wick_sampler_pick(sampler, options, logits, tokens, count, token, error);
  const float *plain = wick_sampler_read(sampler, logits), *scores = plain;
  size_t best = 0;
  WICK_TRY(wick_sampler_find_best(sampler, plain, &best, error));
  *is_logits_fault = false;
  float highest = plain[best];
  WICK_TRY(edit(self, sampler, options, tokens, count, &scores, error));
  WICK_CHECK(error,
             scores == plain || wick_sampler_find_best(sampler, scores, &best, NULL) == WICK_OK,
             WICK_BAD_ARGUMENT,
             "after the biases and the hook, a logit is NaN or inf, or all of them are -inf");
  bool is_masked = self->grammar.now.stage != WICK_STAGE_FREE;
  if (is_masked) WICK_TRY(hold_to_grammar(self, sampler, options, &scores, &best, error));
  *token = wick_sampler_choose(sampler, options, scores, best, count);
  if (is_masked) wick_mask_advance(&self->mask, *token);
  WICK_CHECK_MEMORY(error, !self->grammar.matcher.has_failed);
  if (!(options->flags & WICK_ANSWER_LOGPROBS)) return WICK_OK;
  size_t bytes = (1 + options->top_logprobs) * sizeof(wick_logprob);
  wick_logprob *row = wick_buffer_reserve(&self->logprobs, bytes);
  WICK_CHECK_MEMORY(error, row);
  wick_logprobs_find(plain, sampler->vocabulary, highest, *token, options->top_logprobs, row);
  self->logprobs.size += bytes;
  return WICK_OK;
}

bool wick_control_must_end(wick_control *self) {
  return self && !self->mask.ends.count && self->grammar.now.stage > WICK_STAGE_WATCHED &&
         wick_grammar_can_end(&self->grammar);
}

wick_status wick_control_report(wick_control *self, const wick_answer_options *options,
                                wick_answer *answer, wick_error *error) {
  answer->logprobs = (const wick_logprob *)self->logprobs.data;
  answer->top_logprobs = options->top_logprobs;
  wick_call_parser *parser = &self->parser;
  if (!parser->tools) return WICK_OK;
  parser->text.size = 0;
  wick_call_parser_push(parser, (wick_bytes){(const uint8_t *)answer->text, answer->text_size});
  if (!answer->end && wick_call_parser_is_done(parser)) answer->end = WICK_END_MODEL;
  if (answer->end) wick_call_parser_end(parser);
  char *end = wick_buffer_reserve(&parser->text, 1);
  WICK_CHECK_MEMORY(error, end && !parser->has_failed);
  *end = '\0';
  answer->text = (const char *)parser->text.data;
  answer->text_size = parser->text.size;
  answer->tool_calls = (const wick_tool_call *)parser->calls.data;
  answer->tool_call_count = parser->calls.size / sizeof *answer->tool_calls;
  return WICK_OK;
}
