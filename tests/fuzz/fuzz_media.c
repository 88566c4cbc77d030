// A multimodal model's processor_config.json, then a chat template, JSON messages, and a file that
// is given as a picture and as a recording, each after a line of five dashes.
#include <stdlib.h>
#include <string.h>

#include "base/file_copy.h"
#include "harness.h"
#include "wick/llm.h"

#define MARKER "\n-----\n"

static void answer(wick_llm *llm, wick_status begun) {
  const wick_answer *so_far = NULL;
  for (bool goes_on = fuzz_succeeded(begun); goes_on;)
    goes_on = fuzz_succeeded(wick_llm_next(llm, &so_far, &fuzz_error)) && !so_far->end;
}

static void chat(const wick_model *model, const wick_tokenizer *tokenizer, const char *messages,
                 wick_bytes file) {
  wick_llm *llm = NULL;
  wick_options options = {.size = sizeof options, .threads = 1};
  if (!fuzz_succeeded(wick_llm_open(model, tokenizer, &options, &llm, &fuzz_error))) return;
  wick_answer_options brief = {.size = sizeof brief, .max_tokens = 2};
  answer(llm, wick_llm_chat_json(llm, messages, &brief, &fuzz_error));
  for (wick_part_kind kind = WICK_PART_IMAGE; kind <= WICK_PART_AUDIO; kind++) {
    wick_part parts[] = {{"user", .text = "a"},
                         {.kind = kind, .file = {.bytes = file.data, .byte_count = file.size}}};
    answer(llm, wick_llm_chat_parts(llm, parts, WICK_COUNT(parts), &brief, &fuzz_error));
  }
  size_t count = 0;
  wick_llm_tokens(llm, &count);
  fuzz_succeeded(wick_llm_rewind(llm, file.size % (count + 1), &fuzz_error));
  answer(llm, wick_llm_chat_json(llm, messages, &brief, &fuzz_error));
  wick_llm_close(llm);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const paths[] = {FIXTURES "media/plain.pte", FIXTURES "media/prepared.pte"};
  static wick_model *models[WICK_COUNT(paths)];
  static wick_bytes vocabulary;
  for (size_t i = 0; i < WICK_COUNT(paths) && !models[i]; i++) {
    FUZZ_REQUIRE(wick_model_load(&(wick_source){.path = paths[i]}, NULL, &models[i], &fuzz_error) ==
                         WICK_OK &&
                     (i || wick_file_copy(FIXTURES "media/tokenizer.json", (wick_copy_request){0},
                                          &vocabulary, &fuzz_error) == WICK_OK),
                 "%s", fuzz_error.message);
  }
  wick_bytes rest = {data, size};
  fuzz_write_file("processor_config.json", fuzz_take_until(&rest, MARKER));
  fuzz_write_file("chat_template.jinja", fuzz_take_until(&rest, MARKER));
  wick_bytes json = fuzz_take_until(&rest, MARKER);
  wick_tokenizer *tokenizer = NULL;
  wick_source source = {.path = fuzz_write_file("tokenizer.json", vocabulary)};
  if (!fuzz_succeeded(wick_tokenizer_load(&source, &tokenizer, &fuzz_error))) return 0;
  char *messages = calloc(json.size + 1, 1);
  FUZZ_REQUIRE(messages, "out of memory");
  if (json.size) memcpy(messages, json.data, json.size);
  chat(models[size % WICK_COUNT(models)], tokenizer, messages, rest);
  free(messages);
  wick_tokenizer_close(tokenizer);
  return 0;
}
