// The log-probabilities of an answer's tokens from `first` to `end`, in each endpoint's form.
#ifndef WICK_CLI_SERVER_LOGPROBS_H
#define WICK_CLI_SERVER_LOGPROBS_H

#include <jansson.h>

#include "wick/llm.h"

json_t *chat_logprobs(const wick_tokenizer *tokenizer, const wick_answer *answer, size_t first,
                      size_t end);

// Moves `*offset`, which counts characters, past these tokens.
json_t *completion_logprobs(const wick_tokenizer *tokenizer, const wick_answer *answer,
                            size_t first, size_t end, size_t *offset);

size_t count_characters(wick_text text);

#endif
