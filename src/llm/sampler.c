#include "llm/sampler.h"

#include <math.h>
#include <string.h>

#include "base/convert.h"
#include "base/error.h"
#include "base/table.h"

// A token this far below the best, in log odds, is never drawn. All such tokens together have a
// chance below that of one float32 rounding error.
#define NEGLIGIBLE (-32.0f)

bool wick_sampler_init(wick_sampler *self, size_t vocabulary, wick_arena *arena) {
  *self = (wick_sampler){.vocabulary = vocabulary,
                         .ids = WICK_NEW(arena, int32_t, vocabulary),
                         .weights = WICK_NEW(arena, float, vocabulary),
                         .scores = WICK_NEW(arena, float, vocabulary)};
  return self->ids && self->weights && self->scores;
}

static wick_status check_range(const char *name, double value, double most, wick_error *error) {
  WICK_CHECK(error, value >= 0 && value <= most, WICK_BAD_ARGUMENT,
             "%s is %g, but must be from 0 to %g", name, value, most);
  return WICK_OK;
}

wick_status wick_sampling_check(const wick_answer_options *options, wick_error *error) {
  enum { BOTH = WICK_SAMPLING_GREEDY | WICK_SAMPLING_DRAW };
  size_t known = BOTH | WICK_SAMPLING_NO_TOP_K | WICK_SAMPLING_NO_MIN_P;
  WICK_CHECK(error, (options->sampling & ~known) == 0, WICK_UNSUPPORTED,
             "the sampling flags 0x%zx are unknown", options->sampling);
  WICK_CHECK(error, (options->sampling & BOTH) != BOTH, WICK_BAD_ARGUMENT,
             "sampling has both WICK_SAMPLING_GREEDY and WICK_SAMPLING_DRAW");
  WICK_TRY(check_range("repetition_penalty", options->repetition_penalty, 1e6, error));
  WICK_TRY(check_range("temperature", options->temperature, 1e6, error));
  WICK_TRY(check_range("top_p", options->top_p, 1, error));
  return check_range("min_p", options->min_p, 1, error);
}

void wick_sampling_complete(wick_answer_options *options, const wick_generation_config *defaults) {
  if (options->repetition_penalty == 0) options->repetition_penalty = defaults->repetition_penalty;
  if (options->temperature == 0 && (defaults->samples || options->sampling & WICK_SAMPLING_DRAW))
    options->temperature = defaults->temperature > 0 ? defaults->temperature : 1;
  if (options->top_k == 0) options->top_k = (uint64_t)defaults->top_k;
  if (options->top_p == 0) options->top_p = defaults->top_p;
  if (options->min_p == 0) options->min_p = defaults->min_p;
  if (options->sampling & WICK_SAMPLING_GREEDY) options->temperature = 0;
  if (options->sampling & WICK_SAMPLING_NO_TOP_K) options->top_k = 0;
  if (options->sampling & WICK_SAMPLING_NO_MIN_P) options->min_p = 0;
}

const float *wick_sampler_read(wick_sampler *self, wick_logits logits) {
  const float *plain = logits.data;
  if (logits.dtype != WICK_FLOAT32 || logits.stride != 1 || self->padding_count) {
    wick_row row = wick_dense_row(logits.data, logits.dtype);
    row.stride_bytes *= logits.stride;
    wick_convert(wick_dense_row(self->scores, WICK_FLOAT32), row, (int64_t)self->vocabulary);
    for (size_t i = 0; i < self->padding_count; i++) self->scores[self->padding[i]] = -INFINITY;
    plain = self->scores;
  }
  return plain;
}

const float *wick_sampler_penalize(wick_sampler *self, const wick_answer_options *options,
                                   const float *plain, const int32_t *history,
                                   size_t history_count) {
  float penalty = (float)options->repetition_penalty;
  if (penalty == 0 || penalty == 1) return plain;
  // Each is computed from its plain logit, so a token that repeats is lowered once.
  memcpy(self->weights, plain, self->vocabulary * sizeof *plain);
  for (const int32_t *id = history; id < history + history_count; id++)
    self->weights[*id] = plain[*id] < 0 ? plain[*id] * penalty : plain[*id] / penalty;
  return self->weights;
}

wick_status wick_sampler_find_best(const wick_sampler *self, const float *scores, size_t *best,
                                   wick_error *error) {
  float highest = -INFINITY;
  for (size_t i = 0, count = self->vocabulary; i < count; i++) {
    if (scores[i] <= highest) continue;
    WICK_CHECK(error, !isnan(scores[i]), WICK_BAD_ARGUMENT,
               "the model gave NaN as the logit of token %zu", i);
    highest = scores[i];
    *best = i;
  }
  WICK_CHECK(error, isfinite(highest), WICK_BAD_ARGUMENT, "the model's highest logit is %g",
             highest);
  return WICK_OK;
}

// Integers in the order of the floats. Adding 0 makes -0 equal to 0.
static uint32_t rank_of(float value) {
  uint32_t bits = 0;
  value += 0.0f;
  memcpy(&bits, &value, sizeof bits);
  return bits ^ ((0u - (bits >> 31)) | 0x80000000u);
}

// Going down from the highest value, finds the rank at which the mass reaches `*wanted`, one digit
// of it at a time. Each counts as 1, or as its value if `is_weighted`. `*wanted` is left with what
// the higher ranks do not supply.
static uint32_t find_rank(const float *values, size_t count, bool is_weighted, double *wanted) {
  enum { BITS = 11, DIGITS = 1 << BITS };
  uint64_t found = 0;
  for (int shift = 2 * BITS; shift >= 0; shift -= BITS) {
    double masses[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
      uint64_t digit = (rank_of(values[i]) >> shift) - (found << BITS);
      if (digit < DIGITS) masses[digit] += is_weighted ? values[i] : 1;
    }
    size_t lowest = 0, digit = DIGITS - 1;  // rounding must not carry the search past the lowest
    while (lowest < digit && masses[lowest] == 0) lowest++;
    for (; digit > lowest && masses[digit] < *wanted; digit--) *wanted -= masses[digit];
    found = found << BITS | digit;
  }
  return (uint32_t)found;
}

// Tokens that tie with the k-th stay too. `scores` may be the weights' own memory.
static void weigh(wick_sampler *self, const float *scores, float highest,
                  const wick_answer_options *options) {
  double wanted = (double)options->top_k;
  bool is_cut = options->top_k > 0 && options->top_k < self->vocabulary;
  uint32_t lowest = is_cut ? find_rank(scores, self->vocabulary, false, &wanted) : 0;
  double scale = 1 / fmax(options->temperature, 1e-30);
  size_t count = 0;
  for (size_t i = 0; i < self->vocabulary; i++) {
    double log_odds = ((double)scores[i] - highest) * scale;
    if (rank_of(scores[i]) < lowest || log_odds < NEGLIGIBLE) continue;
    self->ids[count] = (int32_t)i;
    self->weights[count++] = expf((float)log_odds);
  }
  self->count = count;
}

static double total_weight(const wick_sampler *self) {
  double total = 0;
  for (size_t i = 0; i < self->count; i++) total += self->weights[i];
  return total;
}

// Keeps the fewest of the likeliest tokens whose chances add up to top_p, and of those, the ones
// that have min_p of the best's chance. The best has weight 1.
static void keep_likely(wick_sampler *self, double top_p, double min_p) {
  bool is_cut = top_p > 0 && top_p < 1;
  if (!is_cut && min_p == 0) return;
  double wanted = is_cut ? top_p * total_weight(self) : 0;
  uint32_t lowest = is_cut ? find_rank(self->weights, self->count, true, &wanted) : 0;
  size_t count = 0;
  for (size_t i = 0; i < self->count; i++) {
    float weight = self->weights[i];
    uint32_t rank = rank_of(weight);
    if (rank < lowest || weight < min_p || (rank == lowest && wanted <= 0)) continue;
    if (rank == lowest) wanted -= weight;
    self->ids[count] = self->ids[i];
    self->weights[count++] = weight;
  }
  self->count = count;
}

static int32_t draw(const wick_sampler *self, uint64_t seed, size_t position) {
  uint64_t bits = wick_mix(wick_mix(seed) + position * UINT64_C(0x9E3779B97F4A7C15));
  double left = ldexp((double)(bits >> 11), -53) * total_weight(self);
  size_t i = 0;
  for (; i + 1 < self->count && left >= self->weights[i]; i++) left -= self->weights[i];
  return self->ids[i];
}

int32_t wick_sampler_choose(wick_sampler *self, const wick_answer_options *options,
                            const float *scores, size_t best, size_t position) {
  if (options->temperature == 0) return (int32_t)best;
  weigh(self, scores, scores[best], options);
  keep_likely(self, options->top_p, options->min_p);
  return draw(self, options->seed, position);
}

wick_status wick_sampler_pick(wick_sampler *self, const wick_answer_options *options,
                              wick_logits logits, const int32_t *history, size_t history_count,
                              int32_t *token, wick_error *error) {
  const float *scores =
      wick_sampler_penalize(self, options, wick_sampler_read(self, logits), history, history_count);
  size_t best = 0;
  WICK_TRY(wick_sampler_find_best(self, scores, &best, error));
  *token = wick_sampler_choose(self, options, scores, best, history_count);
  return WICK_OK;
}
