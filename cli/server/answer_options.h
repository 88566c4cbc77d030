// The parameters that chats and completions share, as the library's options.
#ifndef WICK_CLI_SERVER_ANSWER_OPTIONS_H
#define WICK_CLI_SERVER_ANSWER_OPTIONS_H

#include "server/parameters.h"
#include "wick/llm.h"

typedef struct answer_options {
  wick_answer_options library;  // points into the request's JSON, and into the fields below
  size_t choices;               // for each prompt
  bool streams, streams_usage;
  const char **stops;
  wick_logit_bias *biases;
  char *schema, *tools, *variables;
} answer_options;

extern const parameter_rule answer_rules[];

// `self` starts as zeros. Call `answer_options_free` after a failure too.
bool answer_options_read(parameters given, size_t vocabulary, answer_options *self);
void answer_options_free(answer_options *self);

#endif
