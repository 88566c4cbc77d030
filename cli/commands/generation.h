// A language model that answers on standard output: what `chat` and `generate` share. Code that
// uses it goes under `#ifdef WICK_HAS_LLM`.
#ifndef WICK_CLI_GENERATION_H
#define WICK_CLI_GENERATION_H

#include "arguments.h"
#include "wick/llm.h"

typedef struct generator {
  wick_model *model, *draft;
  wick_tokenizer *tokenizer;
  wick_llm *llm;
  wick_answer_options options;
  wick_logit_bias *biases;  // these two belong to `options`
  char *schema;
} generator;

// From here on Ctrl-C only stops answers. Call `generator_close` after a failure too.
bool generator_open(const arguments *given, generator *self);
void generator_close(generator *self);

// Takes the answer that has been begun to its end, or to Ctrl-C, and gives each piece to `show`,
// which returns false to give up. NULL after a failure.
typedef bool text_sink(void *context, const char *text, size_t size);
const wick_answer *generator_stream(generator *self, text_sink *show, void *context);

// The same, with text to standard output and speeds to standard error.
const wick_answer *generator_print(generator *self);

// Warns if an answer that was held to a schema did not end by itself.
void generator_check_end(const generator *self, const wick_answer *answer);

// Forgets any Ctrl-C so far. Until the next answer, each writes `hint` to standard error.
void generator_await_user(const char *hint);

double prefill_speed(const wick_answer *answer);
double decode_speed(const wick_answer *answer);

#endif
