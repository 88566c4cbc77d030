// The options of llm.h that control a reply, on the toy model "start" of toy_models.py.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"
#include "support/refusal.h"
#include "wick/llm.h"

#define TEXT FIXTURES "text/"
#define SCHEMA                                                                                  \
  "{\"type\": \"array\", \"items\": false, \"minItems\": 2, \"prefixItems\": ["                 \
  "{\"oneOf\": [{\"const\": {\"a\": 0.5}}, {\"type\": \"null\"}]}, {\"$ref\": \"#/$defs/b\"}]," \
  "\"$defs\": {\"b\": {\"type\": \"string\", \"pattern\": \"^[a-z]{2}$\"}}}"

static wick_model *model;
static wick_tokenizer *tokenizer;
static wick_llm *llm;

static int open_all(void **state) {
  (void)state;
  return wick_model_load(&(wick_source){.path = TEXT "attention.pte"}, NULL, &model, NULL) ||
         wick_tokenizer_load(&(wick_source){.path = TEXT}, &tokenizer, NULL) ||
         wick_llm_open(model, tokenizer, NULL, &llm, NULL);
}

static int close_all(void **state) {
  (void)state;
  wick_llm_close(llm);
  wick_tokenizer_close(tokenizer);
  wick_model_close(model);
  return 0;
}

static wick_status finish(const wick_answer_options *options, const wick_answer **answer) {
  static const wick_answer none;
  *answer = &none;
  wick_status status = wick_llm_generate_tokens(llm, &(int32_t){'a'}, 1, options, &error);
  while (status == WICK_OK && (status = wick_llm_next(llm, answer, &error)) == WICK_OK) {
    if ((*answer)->end) break;
  }
  return status;
}

static void options_of_the_earlier_size_ignore_what_lies_after_them(void **state) {
  (void)state;
  wick_answer_options options = {
      .size = offsetof(wick_answer_options, biases), .max_tokens = 1, .schema = "{"};
  const wick_answer *answer = NULL;
  assert_ok(finish(&options, &answer));
  assert_null(answer->logprobs);
}

static wick_status fail_third(void *calls, const int32_t *tokens, size_t token_count, float *logits,
                              size_t logit_count) {
  assert_int_equal(token_count, ++*(size_t *)calls);
  logits[(size_t)(tokens[token_count - 1] + 1) % logit_count] = 1000;
  return token_count == 3 ? WICK_CANCELLED : WICK_OK;
}

static void a_hook_s_failure_is_that_of_the_answer(void **state) {
  (void)state;
  size_t calls = 0, count = 0;
  wick_answer_options options = {.size = sizeof options, .hook = fail_third, .hook_user = &calls};
  const wick_answer *answer = NULL;
  assert_int_equal(finish(&options, &answer), WICK_CANCELLED);
  assert_memory_equal(wick_llm_tokens(llm, &count), ((int32_t[]){'a', 'b', 'c'}), 12);
  assert_int_equal(count, 3);
}

static void wrong_options_are_refused(void **state) {
  (void)state;
  wick_answer_options wrong[] = {{.bias_count = 1},
                                 {.tool_choice = 3},
                                 {.tool_choice = WICK_TOOLS_NONE, .tool_name = "f"},
                                 {.tool_name = "f"},
                                 {.schema = "{\"const\": \"\xFF\"}"}};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    wrong[i].size = sizeof *wrong;
    assert_int_equal(wick_llm_generate(llm, "a", &wrong[i], &error), WICK_BAD_ARGUMENT);
  }
  assert_int_equal(wick_tokenizer_bytes(tokenizer, -1).size, 0);
}

static size_t heap_requests, refused_heap_request;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
  return ++heap_requests == refused_heap_request ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
  return ++heap_requests == refused_heap_request ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
  return ++heap_requests == refused_heap_request ? NULL : __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void refuse_each(size_t *requests, size_t *refused) {
  wick_answer_options options = {
      .size = sizeof options, .temperature = 1, .schema = SCHEMA, .top_logprobs = 2};
  const wick_answer *answer = NULL;
  assert_ok(finish(&options, &answer));
  assert_int_equal(answer->end, WICK_END_MODEL);
  size_t count = answer->token_count, failures = 0;
  for (*refused = 1;; ++*refused) {
    *requests = 0;
    wick_status status = finish(&options, &answer);
    if (status == WICK_OK) assert_int_equal(answer->token_count, count);
    failures += status != WICK_OK;
    if (*requests < *refused) break;
  }
  *refused = 0;
  assert_true(failures > 20);
}

static void each_refused_allocation_is_survived(void **state) {
  (void)state;
  refuse_each(&arena_requests, &refused_request);
  json_set_alloc_funcs(__wrap_malloc, free);
  refuse_each(&heap_requests, &refused_heap_request);
  json_set_alloc_funcs(__real_malloc, free);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(options_of_the_earlier_size_ignore_what_lies_after_them),
      cmocka_unit_test(a_hook_s_failure_is_that_of_the_answer),
      cmocka_unit_test(wrong_options_are_refused),
      cmocka_unit_test(each_refused_allocation_is_survived),
  };
  return cmocka_run_group_tests(tests, open_all, close_all);
}
