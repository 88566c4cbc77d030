// What an answer's options put between the model's logits and its tokens, and between its text and
// the caller: biases, penalties, a hook, a mask, log-probabilities and tool calls.
#ifndef WICK_LLM_CONTROL_CONTROL_H
#define WICK_LLM_CONTROL_CONTROL_H

#include "llm/control/call_parser.h"
#include "llm/control/mask.h"
#include "llm/sampler.h"

typedef struct wick_control {
  wick_logit_bias *biases;
  float *scores;
  wick_tools tools;
  wick_grammar grammar;
  wick_mask mask;
  wick_call_parser parser;  // its `tools` is NULL unless calls are parsed
  size_t prompt_count;
  wick_buffer logprobs;
} wick_control;

// Checks the options, and completes those that imply others. `*control` is NULL if they need none.
wick_status wick_control_open(wick_llm *llm, wick_answer_options *options, wick_control **control,
                              wick_error *error);

// NULL is ignored.
void wick_control_close(wick_control *control);

// As wick_sampler_pick, but once for each token of the answer, and `control` may be NULL.
// `*is_logits_fault` says that it failed before anything was done, since the logits are unsound.
wick_status wick_control_pick(wick_control *control, wick_sampler *sampler,
                              const wick_answer_options *options, wick_logits logits,
                              const int32_t *tokens, size_t count, int32_t *token,
                              bool *is_logits_fault, wick_error *error);

// Whether the reply is all that it may be, and the model has no token to say so.
bool wick_control_must_end(wick_control *control);

// Takes the calls out of the answer's new text, and fills in the fields that are the control's.
wick_status wick_control_report(wick_control *control, const wick_answer_options *options,
                                wick_answer *answer, wick_error *error);

#endif
