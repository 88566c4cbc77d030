// The tokens that begin and end a text.
#include "llm/tokenizer/tokenizer.h"

int32_t wick_tokenizer_bos(const wick_tokenizer *tokenizer) {
  return tokenizer ? wick_tokenizer_about(tokenizer)->bos : -1;
}

int32_t wick_tokenizer_eos(const wick_tokenizer *tokenizer) {
  return tokenizer ? wick_tokenizer_about(tokenizer)->eos : -1;
}
