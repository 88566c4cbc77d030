// The public tokenizer from C, on one whose ids are bytes. tests/llm/tokenizer compares it with the
// tokenizers package.
#include <string.h>

#include "support/fixture.h"
#include "support/refused_malloc.h"
#include "wick/llm.h"

enum { END = 256, SIZE = 259 };
static const wick_text texts[] = {{"a\0b", 3}, {"cdefg", 5}, {NULL, 0}};
static const wick_text pairs[] = {{NULL, 0}, {"hi", 2}, {"", 0}};
static wick_tokenizer *tokenizer;

static int load(void **state) {
  (void)state;
  return wick_tokenizer_load(&(wick_source){.path = FIXTURES "text"}, &tokenizer, &error);
}

static int unload(void **state) {
  (void)state;
  wick_tokenizer_close(tokenizer);
  return 0;
}

TEST(a_batch_is_truncated_padded_and_given_as_tensors) {
  static const int32_t wanted[3][12] = {{END, 'a', 0, 'b', 'c', 'd', 'h', 'i', END, END, END, END},
                                        {0, 1, 1, 1, 1, 1, 1, 1},
                                        {0, 0, 0, 0, 0, 0, 1, 1}};
  for (int is_wide = 0; is_wide < 2; is_wide++) {
    wick_encode_options options = {.size = sizeof options,
                                   .flags = is_wide ? WICK_ENCODE_INT64 : 0,
                                   .max_length = 4,
                                   .padding_side = WICK_SIDE_LEFT};
    wick_encoding *batch = NULL;
    assert_ok(wick_tokenizer_encode(tokenizer, texts, pairs, 3, &options, &batch, &error));
    REQUIRE(batch->count == 3 && batch->length == 4);
    const int32_t *arrays[] = {batch->ids, batch->mask, batch->type_ids};
    for (int i = 0; i < 3; i++) {
      const wick_value *input = &batch->inputs[i];
      assert_memory_equal(arrays[i], wanted[i], sizeof wanted[i]);
      assert_int_equal(input->dtype, is_wide ? WICK_INT64 : WICK_INT32);
      REQUIRE(input->rank == 2 && input->sizes[0] == 3 && input->sizes[1] == 4);
      for (int j = 0; j < 12; j++) {
        assert_int_equal(is_wide ? ((int64_t *)input->data)[j] : ((int32_t *)input->data)[j],
                         wanted[i][j]);
      }
    }
    wick_encoding_free(batch);
  }
}

TEST(ids_become_text_and_names) {
  const int32_t ids[] = {'a', END, 0xC3};
  wick_text text;
  assert_ok(wick_tokenizer_decode(tokenizer, ids, 3, WICK_DECODE_SPECIAL_TOKENS, &text, &error));
  assert_string_equal(text.data, "a<|endoftext|>\xEF\xBF\xBD");
  assert_int_equal(text.size, strlen(text.data));
  wick_text_free(text);
  assert_ok(wick_tokenizer_decode(tokenizer, NULL, 0, 0, &text, &error));
  assert_string_equal(text.data, "");
  wick_text_free(text);

  assert_int_equal(wick_tokenizer_size(tokenizer), SIZE);
  assert_int_equal(wick_tokenizer_find(tokenizer, wick_tokenizer_name(tokenizer, END)), END);
  assert_int_equal(wick_tokenizer_find(tokenizer, wick_tokenizer_name(tokenizer, SIZE)), -1);
  assert_non_null(strstr(wick_tokenizer_file(tokenizer, 1, NULL), "text/tokenizer"));
  assert_null(wick_tokenizer_file(tokenizer, 2, NULL));
}

static wick_status round_trip(void) {
  wick_encoding *batch = NULL;
  wick_text text = {0};
  wick_status status = wick_tokenizer_encode(tokenizer, texts, pairs, 3, NULL, &batch, &error);
  if (batch) status = wick_tokenizer_decode(tokenizer, batch->ids, batch->length, 0, &text, &error);
  assert_int_equal(status == WICK_OK, text.data != NULL);
  wick_text_free(text);
  wick_encoding_free(batch);
  return status;
}

TEST(any_refused_allocation_is_an_error) {
  allocation_count = 0;
  assert_ok(round_trip());
  REQUIRE(allocation_count > 3);
  for (refused_allocation = allocation_count; refused_allocation; refused_allocation--) {
    allocation_count = 0;
    assert_fails(round_trip(), WICK_OUT_OF_MEMORY, "out of memory");
  }
}

TEST(wrong_calls_are_refused) {
  const wick_status bad = WICK_BAD_ARGUMENT;
  wick_encoding *batch = NULL;
  wick_encode_options options = {0};
  assert_fails(wick_tokenizer_encode(tokenizer, texts, NULL, 1, &options, &batch, &error), bad,
               "sizeof(wick_encode_options)");
  options = (wick_encode_options){.size = sizeof options, .padding = -1};
  assert_fails(wick_tokenizer_encode(tokenizer, texts, NULL, 1, &options, &batch, &error), bad,
               "unknown flag");
  assert_fails(wick_tokenizer_encode(NULL, texts, NULL, 1, NULL, &batch, &error), bad, "NULL");
  assert_fails(wick_tokenizer_encode(tokenizer, NULL, NULL, 1, NULL, &batch, &error), bad, "NULL");
  assert_fails(wick_tokenizer_encode(tokenizer, texts, NULL, 1, NULL, NULL, &error), bad, "NULL");
  const wick_text broken[] = {{"a", 1}, {"\xFF", 1}, {NULL, 1}};
  assert_fails(wick_tokenizer_encode(tokenizer, broken, NULL, 2, NULL, &batch, &error), bad,
               "text 1: the text is not valid UTF-8");
  assert_fails(wick_tokenizer_encode(tokenizer, broken + 2, NULL, 1, NULL, &batch, &error), bad,
               "NULL");
  assert_null(batch);
  wick_text text;
  assert_fails(wick_tokenizer_decode(tokenizer, &(int32_t){SIZE}, 1, 0, &text, &error), bad,
               "outside the vocabulary");
  assert_fails(wick_tokenizer_decode(tokenizer, NULL, 1, 0, &text, &error), bad, "NULL");
  assert_fails(wick_tokenizer_decode(tokenizer, NULL, 0, 2, &text, &error), bad, "flags");
  assert_null(text.data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_batch_is_truncated_padded_and_given_as_tensors),
      cmocka_unit_test(ids_become_text_and_names),
      cmocka_unit_test(any_refused_allocation_is_an_error),
      cmocka_unit_test(wrong_calls_are_refused)};
  return cmocka_run_group_tests(tests, load, unload);
}
