// A smaller model that guesses tokens. It draws them with the answer's own options and seed, so
// where its chances are close to the model's, so are its draws.
#ifndef WICK_LLM_SPECULATION_DRAFT_H
#define WICK_LLM_SPECULATION_DRAFT_H

#include "llm/kv_cache/cache.h"
#include "llm/sampler.h"

typedef struct wick_draft {
  wick_network network;  // its `session` is NULL if there is no draft model
  wick_cache cache;
  size_t room;  // the most tokens that it can hold and still rewind
} wick_draft;

// It runs on the threads of `target`. The caller closes its session, after a failure too.
wick_status wick_draft_open(wick_draft *draft, const wick_model *model, const wick_network *target,
                            const wick_sampler *sampler, bool has_tokenizer,
                            const wick_options *options, wick_arena *arena, wick_error *error);

// Brings its cache a step closer to all but the last of `tokens`, and tells whether it is there.
wick_status wick_draft_follow(wick_draft *draft, const int32_t *tokens, size_t count,
                              bool *is_ready, wick_error *error);

// Once it is ready, writes a guess to `tokens[count]`: -1 if its logits allow none.
wick_status wick_draft_guess(wick_draft *draft, wick_sampler *sampler,
                             const wick_answer_options *options, int32_t *tokens, size_t count,
                             wick_error *error);

#endif
