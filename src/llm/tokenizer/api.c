// The public tokenizer: its files, its vocabulary and decoding. Encoding is in encoding.c.
#include <stdlib.h>

#include "llm/tokenizer/tokenizer.h"

const char *wick_tokenizer_file(const wick_tokenizer *tokenizer, size_t index, uint64_t *digest) {
  const wick_file_note *file = tokenizer ? wick_tokenizer_about(tokenizer)->files : NULL;
  for (; file && index > 0; index--) file = file->next;
  if (file && digest) *digest = file->digest;
  return file ? file->path : NULL;
}

size_t wick_tokenizer_size(const wick_tokenizer *tokenizer) {
  return tokenizer ? (size_t)wick_tokenizer_about(tokenizer)->vocabulary_size : 0;
}

int32_t wick_tokenizer_find(const wick_tokenizer *tokenizer, wick_text name) {
  wick_bytes bytes = {(const uint8_t *)name.data, name.size};
  return tokenizer && name.data ? wick_token_find(tokenizer, bytes) : -1;
}

wick_text wick_tokenizer_name(const wick_tokenizer *tokenizer, int32_t id) {
  wick_bytes name = tokenizer ? wick_token_name(tokenizer, id) : (wick_bytes){0};
  return (wick_text){(const char *)name.data, name.size};
}

static wick_status check_ids(const wick_tokenizer *tokenizer, const int32_t *ids, size_t count,
                             wick_error *error) {
  WICK_CHECK(error, tokenizer, WICK_BAD_ARGUMENT, "the tokenizer is NULL");
  WICK_CHECK(error, ids || !count, WICK_BAD_ARGUMENT, "the ids are NULL");
  size_t size = wick_tokenizer_size(tokenizer);
  for (size_t i = 0; i < count; i++) {
    WICK_CHECK(error, (uint32_t)ids[i] < size, WICK_BAD_ARGUMENT,
               "the id %" PRId32 " at index %zu is outside the vocabulary of %zu", ids[i], i, size);
  }
  return WICK_OK;
}

wick_status wick_tokenizer_decode(const wick_tokenizer *tokenizer, const int32_t *ids, size_t count,
                                  size_t flags, wick_text *text, wick_error *error) {
  WICK_CHECK(error, text, WICK_BAD_ARGUMENT, "the place for the text is NULL");
  *text = (wick_text){0};
  WICK_CHECK(error, flags <= WICK_DECODE_SPECIAL_TOKENS, WICK_BAD_ARGUMENT,
             "decoding has no flags %#zx", flags);
  WICK_TRY(check_ids(tokenizer, ids, count, error));
  wick_buffer buffer = {0};
  wick_status status = wick_tokens_decode(tokenizer, ids, count, flags != 0, &buffer, error);
  wick_buffer_append(&buffer, (wick_bytes){(const uint8_t *)"", 1});
  if (status == WICK_OK && buffer.has_failed)
    status = WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  if (status == WICK_OK) {
    *text = (wick_text){(const char *)buffer.data, buffer.size - 1};
  } else {
    wick_buffer_free(&buffer);
  }
  return status;
}

void wick_text_free(wick_text text) { free((void *)text.data); }
