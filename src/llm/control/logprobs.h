#ifndef WICK_LLM_CONTROL_LOGPROBS_H
#define WICK_LLM_CONTROL_LOGPROBS_H

#include "wick/llm.h"

// Writes the log-probability of `token`, and then those of the `top_count` likeliest tokens, of
// which a tie puts the lower id first. `highest` is the highest logit, and is finite.
void wick_logprobs_find(const float *logits, size_t count, float highest, int32_t token,
                        size_t top_count, wick_logprob *row);

#endif
