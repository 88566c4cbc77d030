// llm.h on the toy models "start" and "recurrent" of tests/support/toy_models.py.
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "llm/tokenizer/buffer.h"
#include "support/fixture.h"
#include "support/heap.h"
#include "support/refusal.h"
#include "wick/llm.h"

#define TEXT FIXTURES "text/"
#define PROMPT "Once upon a time"
enum { PROMPT_SIZE = sizeof PROMPT - 1, COUNT = 8 };

// Each state holds PROMPT, with all but its last token in the cache. The states and their models
// stand for users' files, and may never be written again. `tokens` are what eager goes on with.
static const struct toy {
  const char *model, *state;
  int32_t tokens[COUNT];
} toys[] = {
    {TEXT "attention.pte", TEXT "attention.1.state", {98, 133, 40, 98, 62, 86, 86, 62}},
    {TEXT "recurrent.pte", TEXT "recurrent.1.state", {210, 117, 10, 185, 171, 53, 196, 188}}};

static const wick_answer_options eight = {
    .size = sizeof eight, .max_tokens = COUNT, .flags = WICK_ANSWER_IGNORE_END};

typedef struct talk {
  wick_model *model;
  wick_tokenizer *tokenizer;
  wick_llm *llm;
} talk;

static talk open_talk(const struct toy *toy, const wick_options *options) {
  talk self = {0};
  assert_ok(wick_model_load(&(wick_source){.path = toy->model}, NULL, &self.model, &error));
  assert_ok(wick_tokenizer_load(&(wick_source){.path = TEXT}, &self.tokenizer, &error));
  assert_ok(wick_llm_open(self.model, self.tokenizer, options, &self.llm, &error));
  return self;
}

static void close_talk(talk self) {
  wick_llm_close(self.llm);
  wick_tokenizer_close(self.tokenizer);
  wick_model_close(self.model);
}

static const wick_answer *next(wick_llm *llm) {
  const wick_answer *answer = NULL;
  assert_ok(wick_llm_next(llm, &answer, &error));
  REQUIRE(answer && answer->text[answer->text_size] == '\0');
  return answer;
}

static const wick_answer *finish(wick_llm *llm) {
  const wick_answer *answer = next(llm);
  while (!answer->end) answer = next(llm);
  return answer;
}

static void assert_continues(wick_llm *llm, const struct toy *toy, size_t reused) {
  size_t count = 0;
  const int32_t *tokens = wick_llm_tokens(llm, &count);
  assert_int_equal(count, PROMPT_SIZE);
  assert_ok(wick_llm_generate_tokens(llm, tokens, count, &eight, &error));
  const wick_answer *answer = finish(llm);
  assert_int_equal(answer->end, WICK_END_MAX_TOKENS);
  assert_int_equal(answer->reused_tokens, reused);
  assert_int_equal(answer->token_count, COUNT);
  assert_memory_equal(answer->tokens, toy->tokens, sizeof toy->tokens);
}

TEST(states_of_version_1_open) {
  for (const struct toy *toy = toys; toy < toys + WICK_COUNT(toys); toy++) {
    talk self = open_talk(toy, NULL);
    assert_ok(wick_llm_restore(self.llm, &(wick_source){.path = toy->state}, &error));
    assert_continues(self.llm, toy, PROMPT_SIZE - 1);
    const struct toy *other = &toys[toy == toys];
    assert_fails(wick_llm_restore(self.llm, &(wick_source){.path = other->state}, &error),
                 WICK_BAD_ARGUMENT, "another model");
    close_talk(self);
  }
}

TEST(a_rewound_state_is_saved_and_restored) {
  char path[] = "state-XXXXXX";
  close(mkstemp(path));
  for (const struct toy *toy = toys; toy < toys + WICK_COUNT(toys); toy++) {
    talk self = open_talk(toy, NULL);
    assert_ok(wick_llm_generate(self.llm, PROMPT " there was", &eight, &error));
    finish(self.llm);
    assert_ok(wick_llm_rewind(self.llm, PROMPT_SIZE, &error));
    assert_ok(wick_llm_save(self.llm, path, &error));
    assert_ok(wick_llm_chat(self.llm, &(wick_message){"user", "Why?"}, 1, &eight, &error));
    finish(self.llm);
    assert_ok(wick_llm_restore(self.llm, &(wick_source){.path = path}, &error));
    assert_continues(self.llm, toy, toy == toys ? PROMPT_SIZE - 1 : 0);
    close_talk(self);
  }
  remove(path);
}

// With the checksum made right again, so that each change reaches the checks behind it.
TEST(no_damage_reaches_outside_the_state) {
  talk self = open_talk(&toys[1], NULL);
  size_t size = 0, refused = 0;
  uint8_t *bytes = read_file(toys[1].state, &size);
  const wick_source source = {.bytes = bytes, .byte_count = size};
  for (size_t bit = 0; bit < 8 * (size - sizeof(uint64_t)); bit++) {
    bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    assert_int_not_equal(wick_llm_restore(self.llm, &source, NULL), WICK_OK);
    uint64_t sound = 0, forged = wick_digest(0, (wick_bytes){bytes, size - sizeof forged});
    memcpy(&sound, bytes + size - sizeof sound, sizeof sound);
    memcpy(bytes + size - sizeof forged, &forged, sizeof forged);
    refused += wick_llm_restore(self.llm, &source, NULL) != WICK_OK;
    memcpy(bytes + size - sizeof sound, &sound, sizeof sound);
    bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
  }
  assert_true(refused > 8 * 64);
  assert_ok(wick_llm_restore(self.llm, &source, &error));
  assert_continues(self.llm, &toys[1], PROMPT_SIZE - 1);
  free(bytes);
  close_talk(self);
}

TEST(the_llm_options_of_an_earlier_release_work_and_unknown_flags_do_not) {
  talk self = open_talk(toys, NULL);
  wick_llm *llm = NULL;
  wick_llm_options options = {.size = sizeof options, .flags = 4};
  assert_fails(wick_llm_open_with(self.model, NULL, NULL, &options, &llm, &error), WICK_UNSUPPORTED,
               "flags 0x4");
  options.size = offsetof(wick_llm_options, flags);
  assert_ok(wick_llm_open_with(self.model, NULL, NULL, &options, &llm, &error));
  wick_llm_close(llm);
  close_talk(self);
}

// The model is its own draft, so it guesses at once. The measured buffer has no room to spare.
TEST(a_pass_that_finds_no_memory_leaves_its_token_to_a_plain_step) {
  talk self = open_talk(toys, NULL);
  size_t sizes[2], guessed = 0;
  wick_options options = {.size = sizeof options, .threads = 1};
  assert_ok(wick_model_measure(&(wick_source){.path = toys->model}, &options, &sizes[0], &sizes[1],
                               &error));
  options.buffer = malloc(options.buffer_size = sizes[1]);
  wick_llm_options drafted = {.size = sizeof drafted, .draft = self.model};
  for (size_t request = 0; request < 40; request++) {
    wick_llm_close(self.llm);
    assert_ok(wick_llm_open_with(self.model, self.tokenizer, request ? NULL : &options, &drafted,
                                 &self.llm, &error));
    assert_ok(wick_llm_generate(self.llm, PROMPT, &eight, &error));
    while (next(self.llm)->token_count < 2) continue;
    arena_requests = 0;
    refused_request = request;
    const wick_answer *answer = NULL;
    wick_status status = WICK_OK;
    while (!(status = wick_llm_next(self.llm, &answer, &error)) && !answer->end) continue;
    refused_request = 0;
    if (status != WICK_OK) {  // it was the draft's own memory
      assert_true(request > 0 && status == WICK_OUT_OF_MEMORY);
      continue;
    }
    assert_memory_equal(answer->tokens, toys->tokens, sizeof toys->tokens);
    guessed += answer->guessed_tokens;
  }
  assert_true(guessed > 0);
  close_talk(self);
  free(options.buffer);
}

TEST(a_decode_step_allocates_nothing) {
  test_heap heap;
  heap_init(&heap);
  talk self = open_talk(toys, &heap.options);
  wick_answer_options options = {.size = sizeof options,
                                 .repetition_penalty = 1.2,
                                 .temperature = 2,
                                 .top_k = 200,
                                 .top_p = 0.99,
                                 .stops = (const char *[]){"never said"},
                                 .stop_count = 1,
                                 .flags = WICK_ANSWER_IGNORE_END};
  assert_ok(wick_llm_generate(self.llm, PROMPT, &options, &error));
  while (next(self.llm)->token_count < 2) continue;
  size_t calls = heap.calls;
  const wick_answer *answer = finish(self.llm);
  assert_int_equal(heap.calls, calls);
  assert_int_equal(answer->end, WICK_END_CONTEXT);
  assert_int_equal(answer->token_count, wick_llm_context(self.llm) - PROMPT_SIZE);
  close_talk(self);
  assert_int_equal(heap.live_bytes, 0);
}

static wick_status talk_once(talk *self, const wick_options *options) {
  const wick_answer *answer = NULL;
  WICK_TRY(wick_tokenizer_load(&(wick_source){.path = TEXT}, &self->tokenizer, &error));
  WICK_TRY(wick_llm_open(self->model, self->tokenizer, options, &self->llm, &error));
  wick_status status = wick_llm_generate(self->llm, PROMPT, &eight, &error);
  while (status == WICK_OK && !(answer && answer->end))
    status = wick_llm_next(self->llm, &answer, &error);
  return status;
}

TEST(each_refused_allocation_is_survived) {
  talk self = {0};
  test_heap heap;
  heap_init(&heap);
  assert_ok(wick_model_load(&(wick_source){.path = toys->model}, NULL, &self.model, &error));
  for (size_t request = 1, was_refused = true; was_refused; request++) {
    arena_requests = 0;
    refused_request = request;
    self.llm = NULL;
    wick_status status = talk_once(&self, &heap.options);
    was_refused = arena_requests >= request;
    refused_request = 0;
    if (was_refused) assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
    if (self.llm && was_refused) {
      assert_ok(wick_llm_rewind(self.llm, PROMPT_SIZE, &error));
      assert_continues(self.llm, toys, 0);
    }
    wick_llm_close(self.llm);
    wick_tokenizer_close(self.tokenizer);
    assert_int_equal(heap.live_bytes, 0);
  }
  wick_model_close(self.model);
}

static void *cancel(void *llm) {
  wick_llm_cancel(llm);
  return NULL;
}

TEST(a_cancelled_prefill_is_taken_up_again) {
  talk self = open_talk(toys, NULL);
  assert_ok(wick_llm_generate(self.llm, PROMPT, &eight, &error));
  assert_int_equal(next(self.llm)->token_count, 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, cancel, self.llm) == 0);
  pthread_join(thread, NULL);
  assert_int_equal(next(self.llm)->end, WICK_END_CANCELLED);
  assert_continues(self.llm, toys, 5);
  close_talk(self);
}

TEST(wrong_calls_are_refused) {
  talk self = open_talk(toys, NULL);
  wick_llm *llm = self.llm;
  const wick_answer *answer = NULL;
  const wick_status bad = WICK_BAD_ARGUMENT;
  assert_fails(wick_llm_next(llm, &answer, &error), bad, "no answer is under way");
  assert_fails(wick_llm_generate(NULL, "a", NULL, &error), bad, "NULL");
  assert_fails(wick_llm_generate(llm, NULL, NULL, &error), bad, "NULL");
  assert_fails(wick_llm_generate(llm, "\xFF", NULL, &error), bad, "UTF-8");
  assert_fails(wick_llm_generate_tokens(llm, &(int32_t){-1}, 1, NULL, &error), bad, "token -1");
  assert_fails(wick_llm_chat(llm, NULL, 0, NULL, &error), bad, "needs a message");
  assert_fails(wick_llm_chat(llm, &(wick_message){"user", NULL}, 1, NULL, &error), bad, "NULL");
  assert_fails(wick_llm_chat(llm, &(wick_message){"king", "a"}, 1, NULL, &error), bad, "king");
  assert_fails(wick_llm_save(llm, NULL, &error), bad, "path");
  assert_fails(wick_llm_restore(llm, NULL, &error), bad, "source");
  wick_answer_options options = {0};
  assert_fails(wick_llm_generate(llm, "a", &options, &error), bad, "sizeof(wick_answer_options)");
  options = (wick_answer_options){.size = sizeof options, .flags = 1 << 20};
  assert_fails(wick_llm_generate(llm, "a", &options, &error), WICK_UNSUPPORTED, "flags");
  options = (wick_answer_options){
      .size = sizeof options, .stops = (const char *[]){"\xE2\x82"}, .stop_count = 1};
  assert_fails(wick_llm_generate(llm, "a", &options, &error), bad, "string 0 is not valid UTF-8");
  close_talk(self);

  runner other = runner_of(fixtures[CNN].path, NULL);
  assert_fails(wick_llm_open(other.model, NULL, NULL, &llm, &error), WICK_UNSUPPORTED,
               "not a language model");
  assert_null(llm);
  runner_close(other);
}

static size_t count_tokens(const wick_llm *llm) {
  size_t count = 0;
  wick_llm_tokens(llm, &count);
  return count;
}

// `text` has < for <|im_start|> and > for <|im_end|>.
static void assert_holds(const wick_llm *llm, const char *text) {
  enum { TURN_START = 257, TURN_END };
  assert_int_equal(count_tokens(llm), strlen(text));
  const int32_t *tokens = wick_llm_tokens(llm, NULL);
  for (size_t i = 0; text[i]; i++)
    assert_int_equal(tokens[i], text[i] == '<' ? TURN_START : text[i] == '>' ? TURN_END : text[i]);
}

TEST(a_chat_goes_on_from_a_state_of_version_1) {
  talk self = open_talk(toys, NULL);
  assert_ok(wick_llm_restore(self.llm, &(wick_source){.path = toys->state}, &error));
  assert_ok(wick_llm_chat(self.llm, &(wick_message){"user", "Why?"}, 1, &eight, &error));
  assert_holds(self.llm, PROMPT ">\n<user\nWhy?>\n<assistant\n");
  assert_int_equal(finish(self.llm)->reused_tokens, PROMPT_SIZE - 1);
  close_talk(self);
}

// This state too stands for users' files. In its second turn the model has run on the prompt.
#define CHAT_STATE TEXT "attention.2.state"
#define FIRST_TURN "<user\nA>\n<assistant\n"
#define SECOND_TURN FIRST_TURN ">\n<user\nB>\n<assistant\nC"

TEST(a_state_of_version_2_opens_with_its_turns) {
  talk self = open_talk(toys, NULL);
  assert_ok(wick_llm_restore(self.llm, &(wick_source){.path = CHAT_STATE}, &error));
  assert_holds(self.llm, SECOND_TURN);
  assert_ok(wick_llm_chat_json(self.llm, "[{\"role\": \"tool\", \"content\": 1}]", &eight, &error));
  assert_holds(self.llm, SECOND_TURN ">\n<tool\n1>\n<assistant\n");
  assert_int_equal(finish(self.llm)->reused_tokens, strlen(SECOND_TURN));
  assert_ok(wick_llm_rewind(self.llm, strlen(FIRST_TURN), &error));
  assert_holds(self.llm, FIRST_TURN);
  // The state's tools are still there, and a built-in format has no place for them.
  wick_answer_options options = {.size = sizeof options, .chat_format = "chatml"};
  assert_fails(wick_llm_chat(self.llm, &(wick_message){"user", "D"}, 1, &options, &error),
               WICK_BAD_ARGUMENT, "no tools");
  close_talk(self);
}

TEST(no_number_in_a_saved_chat_reaches_outside_it) {
  talk self = open_talk(toys, NULL);
  size_t size = 0, refused = 0;
  uint8_t *bytes = read_file(CHAT_STATE, &size);
  size_t end = size - sizeof(uint64_t);
  size_t begin = wick_bytes_find((wick_bytes){bytes, end}, 0, wick_bytes_of("{\"messages\""));
  for (size_t at = begin; at < end; at++) {
    uint8_t sound = bytes[at];
    for (const char *other = "019"; *other; other++) {
      bytes[at] = (uint8_t)*other;
      uint64_t sum = wick_digest(0, (wick_bytes){bytes, end});
      memcpy(bytes + end, &sum, sizeof sum);
      refused +=
          !!wick_llm_restore(self.llm, &(wick_source){.bytes = bytes, .byte_count = size}, NULL);
      wick_llm_chat(self.llm, &(wick_message){"user", "D"}, 1, NULL, NULL);
      while (count_tokens(self.llm))
        assert_ok(wick_llm_rewind(self.llm, count_tokens(self.llm) - 1, &error));
    }
    bytes[at] = sound;
  }
  assert_true(refused > 100);
  free(bytes);
  close_talk(self);
}

static size_t json_allocations, refused_json_allocation;

static void *allocate_json(size_t size) {
  return ++json_allocations == refused_json_allocation ? NULL : malloc(size);
}

TEST(a_turn_that_runs_out_of_memory_leaves_the_chat) {
  talk self = open_talk(toys, NULL);
  assert_ok(wick_llm_restore(self.llm, &(wick_source){.path = CHAT_STATE}, &error));
  json_set_alloc_funcs(allocate_json, free);
  for (refused_json_allocation = 1;; refused_json_allocation++) {
    json_allocations = 0;
    wick_status status = wick_llm_chat(self.llm, &(wick_message){"user", "D"}, 1, NULL, &error);
    if (status == WICK_OK) break;
    assert_int_equal(status, WICK_OUT_OF_MEMORY);
    assert_holds(self.llm, SECOND_TURN);
  }
  json_set_alloc_funcs(malloc, free);
  assert_true(refused_json_allocation > json_allocations);
  assert_holds(self.llm, SECOND_TURN ">\n<user\nD>\n<assistant\n");
  close_talk(self);
}

TEST(options_may_end_before_their_later_fields) {
  talk self = open_talk(toys, NULL);
  wick_answer_options options = {.size = offsetof(wick_answer_options, sampling),
                                 .sampling = WICK_SAMPLING_GREEDY | WICK_SAMPLING_DRAW,
                                 .tools = "["};
  const wick_message message = {"user", "A"};
  assert_ok(wick_llm_chat(self.llm, &message, 1, &options, &error));
  options.size = sizeof options;
  assert_fails(wick_llm_chat(self.llm, &message, 1, &options, &error), WICK_BAD_ARGUMENT, "both");
  options.sampling = 0;
  assert_fails(wick_llm_chat(self.llm, &message, 1, &options, &error), WICK_BAD_ARGUMENT,
               "the tools: bad JSON");
  close_talk(self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(states_of_version_1_open),
      cmocka_unit_test(a_rewound_state_is_saved_and_restored),
      cmocka_unit_test(no_damage_reaches_outside_the_state),
      cmocka_unit_test(the_llm_options_of_an_earlier_release_work_and_unknown_flags_do_not),
      cmocka_unit_test(a_pass_that_finds_no_memory_leaves_its_token_to_a_plain_step),
      cmocka_unit_test(a_decode_step_allocates_nothing),
      cmocka_unit_test(each_refused_allocation_is_survived),
      cmocka_unit_test(a_cancelled_prefill_is_taken_up_again),
      cmocka_unit_test(wrong_calls_are_refused),
      cmocka_unit_test(a_chat_goes_on_from_a_state_of_version_1),
      cmocka_unit_test(a_state_of_version_2_opens_with_its_turns),
      cmocka_unit_test(no_number_in_a_saved_chat_reaches_outside_it),
      cmocka_unit_test(a_turn_that_runs_out_of_memory_leaves_the_chat),
      cmocka_unit_test(options_may_end_before_their_later_fields)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
