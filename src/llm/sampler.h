// From logits to a token, by the rules of transformers' logits processors.
#ifndef WICK_LLM_SAMPLER_H
#define WICK_LLM_SAMPLER_H

#include "llm/network.h"
#include "llm/tokenizer/chat_files.h"
#include "wick/llm.h"

typedef struct wick_sampler {
  size_t vocabulary;       // logits past this are padding
  const int32_t *padding;  // and so are these
  size_t padding_count;
  // The tokens that may be drawn, in the order of their ids, and their relative chances.
  int32_t *ids;
  float *weights;
  size_t count;
  float *scores;
} wick_sampler;

bool wick_sampler_init(wick_sampler *sampler, size_t vocabulary, wick_arena *arena);

wick_status wick_sampling_check(const wick_answer_options *options, wick_error *error);

// Fills in what checked options leave to the model's defaults.
void wick_sampling_complete(wick_answer_options *options, const wick_generation_config *defaults);

// Picks the token that follows `history`, whose ids lie within the vocabulary. Time is linear in
// that and in the history.
wick_status wick_sampler_pick(wick_sampler *sampler, const wick_answer_options *options,
                              wick_logits logits, const int32_t *history, size_t history_count,
                              int32_t *token, wick_error *error);

// The steps of that. The first two give their input where it needs no change, and otherwise the
// sampler's `scores` and its `weights`.
const float *wick_sampler_read(wick_sampler *sampler, wick_logits logits);
const float *wick_sampler_penalize(wick_sampler *sampler, const wick_answer_options *options,
                                   const float *scores, const int32_t *history,
                                   size_t history_count);
wick_status wick_sampler_find_best(const wick_sampler *sampler, const float *scores, size_t *best,
                                   wick_error *error);
int32_t wick_sampler_choose(wick_sampler *sampler, const wick_answer_options *options,
                            const float *scores, size_t best, size_t position);

#endif
