#include "llm/speech/rules.h"

#include <math.h>

#include "kernels/vector/fold.h"

static void forbid(float *scores, int64_t begin, int64_t end) {
  for (int64_t id = begin; id < end; id++) scores[id] = -INFINITY;
}

static void forbid_list(float *scores, const wick_tokens *list) {
  for (size_t i = 0; i < list->count; i++) scores[list->items[i]] = -INFINITY;
}

// A phrase is a timestamp, text and a later timestamp. The next may start where it ended.
static void keep_order(const wick_speech_config *config, const int32_t *tokens, size_t count,
                       float *scores) {
  int32_t zero = config->first_timestamp;
  if (count == 0) {
    forbid(scores, 0, zero);
    forbid(scores, config->latest_first_timestamp + 1, config->vocabulary);
    return;
  }
  bool is_timed = tokens[count - 1] >= zero;
  bool has_ended_phrase = is_timed && count > 1 && tokens[count - 2] < zero;
  if (has_ended_phrase) forbid(scores, 0, config->end);
  if (is_timed && !has_ended_phrase) forbid(scores, zero, config->vocabulary);
  while (count > 1 && tokens[count - 1] < zero) count--;
  forbid(scores, zero, tokens[count - 1] + !has_ended_phrase);
}

// The chance of a timestamp is spread over many tokens, so they are weighed together.
static bool prefers_timestamp(const wick_speech_config *config, wick_isa isa, const float *scores) {
  float best_text = 0;
  wick_fold fold = {scores, &best_text, .results = 1, .terms = config->first_timestamp,
                    .batches = 1};
  wick_fold_kernel(isa, WICK_FOLD_MAX, WICK_FLOAT32)(&fold);
  double odds = 0;
  for (int32_t id = config->first_timestamp; id < config->vocabulary; id++)
    odds += expf(scores[id] - best_text);
  return odds > 1;
}

void wick_speech_mask(const wick_speech_config *config, wick_isa isa, bool has_timestamps,
                      const int32_t *tokens, size_t count, float *scores) {
  forbid_list(scores, &config->suppressed);
  if (count == 0) forbid_list(scores, &config->suppressed_first);
  if (!has_timestamps) return;
  scores[config->no_timestamps] = -INFINITY;
  keep_order(config, tokens, count, scores);
  if (prefers_timestamp(config, isa, scores)) forbid(scores, 0, config->first_timestamp);
}
