// The sampler's selection against a full sort, on a large vocabulary with many ties.
#include "llm/sampler.h"
#include "support/fixture.h"

enum { VOCABULARY = 150001 };

static float logits[VOCABULARY];
static int32_t order[VOCABULARY];
static wick_arena *arena;
static wick_sampler sampler;

static int by_falling_logit(const void *a, const void *b) {
  int32_t i = *(const int32_t *)a, j = *(const int32_t *)b;
  return logits[i] == logits[j] ? i - j : logits[i] > logits[j] ? -1 : 1;
}

static void fill_logits(float step) {
  for (int32_t i = 0; i < VOCABULARY; i++) {
    logits[i] = roundf(random_float() * random_float() * 9 / step) * step;
    order[i] = i;
  }
  qsort(order, VOCABULARY, sizeof *order, by_falling_logit);
}

static wick_status pick(wick_answer_options options, int32_t *token) {
  return wick_sampler_pick(&sampler, &options, (wick_logits){logits, WICK_FLOAT32, 1}, NULL, 0,
                           token, &error);
}

static double weight_at(size_t place, double temperature) {
  return expf((float)(((double)logits[order[place]] - logits[order[0]]) / temperature));
}

static size_t count_kept(wick_answer_options options) {
  size_t count = options.top_k ? (size_t)options.top_k : VOCABULARY, kept = 0;
  while (count < VOCABULARY && logits[order[count]] == logits[order[count - 1]]) count++;
  double total = 0, sum = 0;
  for (size_t i = 0; i < count; i++) total += weight_at(i, options.temperature);
  for (; kept < count && weight_at(kept, options.temperature) >= options.min_p; kept++) {
    if (options.top_p > 0 && sum >= options.top_p * total) break;
    sum += weight_at(kept, options.temperature);
  }
  return kept;
}

TEST(it_keeps_the_tokens_that_a_sort_would) {
  const wick_answer_options cases[] = {
      {.temperature = 1, .top_k = 1},
      {.temperature = 1, .top_k = 100000},  // which ends among the zeros of both signs, or below
      {.temperature = 1, .top_p = 0.9},
      {.temperature = 4, .top_p = 0.999},
      {.temperature = 1, .min_p = 0.05},
      {.temperature = 0.5, .top_k = 5000, .top_p = 0.7, .min_p = 0.01}};
  const float steps[] = {4, 0x1p-4f, 0x1p-12f};
  for (size_t s = 0; s < WICK_COUNT(steps); s++) {
    fill_logits(steps[s]);
    for (size_t c = 0; c < WICK_COUNT(cases); c++) {
      int32_t token = -1;
      assert_ok(pick(cases[c], &token));
      size_t count = count_kept(cases[c]), wrong = 0, drawn = 0;
      assert_int_equal(sampler.count, count);
      for (size_t i = 0; i < count; i++) {
        wrong += by_falling_logit(&sampler.ids[i], &order[count - 1]) > 0;
        drawn += sampler.ids[i] == token;
      }
      assert_int_equal(wrong, 0);
      assert_int_equal(drawn, 1);
    }
  }
}

TEST(only_finite_logits_are_drawn) {
  const wick_answer_options options = {.temperature = 1, .top_k = 9, .top_p = 0.99};
  int32_t token = -1;
  for (int32_t i = 0; i < VOCABULARY; i++) logits[i] = -INFINITY;
  assert_fails(pick(options, &token), WICK_BAD_ARGUMENT, "highest logit is -inf");
  logits[77] = -3e38f;
  assert_ok(pick(options, &token));
  assert_int_equal(token, 77);
  logits[5] = INFINITY;
  assert_fails(pick(options, &token), WICK_BAD_ARGUMENT, "highest logit is inf");
  logits[VOCABULARY - 1] = -NAN;
  assert_fails(pick(options, &token), WICK_BAD_ARGUMENT, "NaN as the logit of token 150000");
}

int main(void) {
  if (wick_heap_arena_open(&arena, NULL) != WICK_OK ||
      !wick_sampler_init(&sampler, VOCABULARY, arena))
    return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(it_keeps_the_tokens_that_a_sort_would),
                                     cmocka_unit_test(only_finite_logits_are_drawn)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  wick_arena_free(arena);
  return failures;
}
