// Saved conversations. The checksum is made right, so that a change reaches the checks behind it.
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "harness.h"
#include "wick/llm.h"

enum { FILE_BYTES_AT = 16, SHORTEST = 32 };

static wick_llm *open_toy(const char *path) {
  wick_options options = {.size = sizeof options, .threads = 1};
  wick_model *model = NULL;
  wick_tokenizer *tokenizer = NULL;
  wick_llm *llm = NULL;
  FUZZ_REQUIRE(
      wick_model_load(&(wick_source){.path = path}, &options, &model, &fuzz_error) == WICK_OK &&
          wick_tokenizer_load(&(wick_source){.path = FIXTURES "text"}, &tokenizer, &fuzz_error) ==
              WICK_OK &&
          wick_llm_open(model, tokenizer, &options, &llm, &fuzz_error) == WICK_OK,
      "%s", fuzz_error.message);
  return llm;
}

static void restore(wick_llm *llm, const uint8_t *bytes, size_t size) {
  size_t before = 0, count = 0;
  wick_llm_tokens(llm, &before);
  bool is_restored = fuzz_succeeded(
      wick_llm_restore(llm, &(wick_source){.bytes = bytes, .byte_count = size}, &fuzz_error));
  const int32_t *tokens = wick_llm_tokens(llm, &count);
  FUZZ_REQUIRE(is_restored || count == before, "a refused state changed the conversation");
  if (!is_restored) return;
  wick_answer_options options = {
      .size = sizeof options, .max_tokens = 2, .temperature = size % 8 ? 0 : 1, .top_p = 0.9};
  const wick_answer *answer = NULL;
  bool goes_on =
      fuzz_succeeded(wick_llm_generate_tokens(llm, tokens, count, &options, &fuzz_error));
  while (goes_on)
    goes_on = fuzz_succeeded(wick_llm_next(llm, &answer, &fuzz_error)) && !answer->end;
  fuzz_succeeded(wick_llm_chat(llm, &(wick_message){"user", "a"}, 1, &options, &fuzz_error));
  for (wick_llm_tokens(llm, &count); count > 0; count--)
    fuzz_succeeded(wick_llm_rewind(llm, count - 1, &fuzz_error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static wick_llm *toys[2];
  if (!toys[0]) {
    toys[0] = open_toy(FIXTURES "text/attention.pte");
    toys[1] = open_toy(FIXTURES "text/recurrent.pte");
  }
  restore(toys[0], data, size);
  if (size < SHORTEST) return 0;
  uint8_t *forged = fuzz_copy((wick_bytes){data, size});
  memcpy(forged + FILE_BYTES_AT, &(uint64_t){size}, sizeof(uint64_t));
  uint64_t sum = wick_digest(0, (wick_bytes){forged, size - sizeof sum});
  memcpy(forged + size - sizeof sum, &sum, sizeof sum);
  for (size_t i = 0; i < WICK_COUNT(toys); i++) restore(toys[i], forged, size);
  free(forged);
  return 0;
}
