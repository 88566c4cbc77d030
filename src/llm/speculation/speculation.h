// Speculative decoding. One run takes the last token and guesses of the next ones. Its rows of
// logits are then sampled one by one, as plain decoding would sample them, for as long as each
// token is the one that was guessed. So guesses change only the speed.
#ifndef WICK_LLM_SPECULATION_SPECULATION_H
#define WICK_LLM_SPECULATION_SPECULATION_H

#include "llm/control/control.h"
#include "llm/speculation/costs.h"
#include "llm/speculation/draft.h"
#include "llm/speculation/lookup.h"

#define WICK_PROBED_LOGITS 64

typedef struct wick_speculation {
  wick_cache *cache;
  wick_sampler *sampler;
  wick_control *control;  // of this answer, or NULL; guesses are made without it
  wick_verifier verifier;
  wick_lookup lookup;
  wick_draft draft;
  double draft_hit_rate;
  wick_costs costs;
  size_t most_guesses;  // in this answer

  // No list of operators tells whether a token sees later ones, as in a prefix language model. So
  // the first pass begins a token early, and must repeat these logits of that token's plain step.
  bool is_causal;
  float probe[WICK_PROBED_LOGITS];

  // Of the last pass. The cache's `ahead` counts those that have not been sampled.
  wick_logits rows[WICK_MOST_GUESSES + 1];
  size_t row_count;
  bool is_drafted;
} wick_speculation;

// Call wick_speculation_close after a failure too.
wick_status wick_speculation_open(wick_speculation *speculation, wick_cache *cache,
                                  wick_sampler *sampler, bool has_tokenizer,
                                  const wick_options *options, const wick_llm_options *llm_options,
                                  wick_arena *arena, wick_error *error);
void wick_speculation_close(wick_speculation *speculation);

void wick_speculation_begin_answer(wick_speculation *speculation, wick_control *control);

// Picks the token that follows `tokens`, of which the cache holds all but the last, and then holds
// all. It counts guesses in `answer`, which has a token already.
wick_status wick_speculation_decode(wick_speculation *speculation,
                                    const wick_answer_options *options, const int32_t *tokens,
                                    size_t count, wick_answer *answer, int32_t *token,
                                    wick_error *error);

#endif
