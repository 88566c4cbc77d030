// Hands the tokenizer's functions, which no library exports, to the tests in Python.
#include "llm/tokenizer/tokenizer.h"

#define ENTRY(function) \
  { #function, (void (*)(void))(function) }

WICK_API const struct {
  const char *name;
  void (*function)(void);
} probe_entries[] = {
    ENTRY(wick_tokenizer_load), ENTRY(wick_tokenizer_close), ENTRY(wick_tokenizer_about),
    ENTRY(wick_text_encode),    ENTRY(wick_tokens_free),     ENTRY(wick_token_is_control),
    ENTRY(wick_decoder_push),   ENTRY(wick_decoder_end),     {NULL, NULL}};
