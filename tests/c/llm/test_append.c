// Conversations that the caller puts together. tests/ports/android has those with media.
#include "support/fixture.h"
#include "wick/llm.h"

#define TEXT FIXTURES "text/"

static const wick_answer_options four = {
    .size = sizeof four, .max_tokens = 4, .flags = WICK_ANSWER_IGNORE_END};

static void finish(wick_llm *llm) {
  const wick_answer *answer = NULL;
  do {
    assert_ok(wick_llm_next(llm, &answer, &error));
    REQUIRE(answer);
  } while (!answer->end);
}

TEST(a_conversation_goes_on_as_if_it_were_one_prompt) {
  wick_model *model = NULL;
  wick_tokenizer *tokenizer = NULL;
  wick_llm *llm = NULL, *whole = NULL;
  assert_ok(wick_model_load(&(wick_source){.path = TEXT "attention.pte"}, NULL, &model, &error));
  assert_ok(wick_tokenizer_load(&(wick_source){.path = TEXT}, &tokenizer, &error));
  assert_int_equal(wick_tokenizer_eos(tokenizer), 256);
  assert_int_equal(wick_tokenizer_bos(NULL), -1);
  assert_ok(wick_llm_open(model, tokenizer, NULL, &llm, &error));
  assert_ok(wick_llm_open(model, tokenizer, NULL, &whole, &error));

  const wick_status bad = WICK_BAD_ARGUMENT;
  assert_fails(wick_llm_continue(llm, NULL, 0, NULL, &error), bad, "empty");
  assert_ok(wick_llm_continue(llm, (int32_t[]){'a', 'b'}, 2, &four, &error));
  assert_ok(wick_llm_continue(llm, &(int32_t){'c'}, 1, &four, &error));
  finish(llm);
  assert_fails(wick_llm_continue(llm, NULL, 1, NULL, &error), bad, "NULL");
  assert_fails(wick_llm_continue(llm, &(int32_t){-1}, 1, NULL, &error), bad, "token -1");
  assert_fails(wick_llm_continue(llm, (int32_t[90]){0}, 90, NULL, &error), bad, "97 tokens");
  assert_fails(wick_llm_add_media(llm, WICK_PART_TEXT, NULL, &error), bad, "neither");
  assert_fails(wick_llm_add_media(llm, WICK_PART_AUDIO, NULL, &error), WICK_UNSUPPORTED, "encoder");
  assert_ok(wick_llm_continue(llm, NULL, 0, &four, &error));
  finish(llm);

  wick_answer_options eight = four;
  eight.max_tokens = 8;
  assert_ok(wick_llm_generate(whole, "abc", &eight, &error));
  finish(whole);
  size_t count = 0;
  const int32_t *tokens = wick_llm_tokens(llm, &count);
  assert_int_equal(count, 11);
  assert_memory_equal(tokens, wick_llm_tokens(whole, NULL), count * sizeof *tokens);
  wick_llm_close(whole);
  wick_llm_close(llm);
  wick_tokenizer_close(tokenizer);
  wick_model_close(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_conversation_goes_on_as_if_it_were_one_prompt)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
