#include "llm/speculation/speculation.h"

#include <math.h>
#include <string.h>

#include "base/convert.h"
#include "base/error.h"

// A draft's hit rate is learned only as it guesses. While it rests the rate recovers, so that it
// is tried again.
enum { REMEMBERED_DRAFTS = 12, RECOVERY_STEPS = 128 };
#define FIRST_DRAFT_HIT_RATE 0.7

wick_status wick_speculation_open(wick_speculation *self, wick_cache *cache, wick_sampler *sampler,
                                  bool has_tokenizer, const wick_options *options,
                                  const wick_llm_options *llm_options, wick_arena *arena,
                                  wick_error *error) {
  *self = (wick_speculation){
      .cache = cache, .sampler = sampler, .draft_hit_rate = FIRST_DRAFT_HIT_RATE};
  wick_costs_init(&self->costs);
  if (llm_options->flags & WICK_LLM_NO_SPECULATION) {
    WICK_CHECK(error, !llm_options->draft, WICK_BAD_ARGUMENT,
               "a draft model was given, but speculation is off");
    return WICK_OK;
  }
  WICK_TRY(wick_verifier_open(&self->verifier, cache->network, arena, error));
  if (!llm_options->draft) return WICK_OK;
  WICK_CHECK(error, self->verifier.most_guesses, WICK_UNSUPPORTED,
             "the model cannot check a draft's guesses, since %s", self->verifier.obstacle.message);
  return wick_draft_open(&self->draft, llm_options->draft, cache->network, sampler, has_tokenizer,
                         options, arena, error);
}

void wick_speculation_close(wick_speculation *self) {
  wick_session_close(self->draft.network.session);
}

void wick_speculation_begin_answer(wick_speculation *self, wick_control *control) {
  self->control = control;
  self->most_guesses = self->verifier.most_guesses;
  wick_lookup_begin(&self->lookup);
}

static double seconds_since(int64_t start) {
  return (double)(wick_platform_nanoseconds() - start) / 1e9;
}

// No token is run that plain decoding would not run, or that could not be rewound.
static size_t room_for_guesses(const wick_speculation *self, const wick_answer_options *options,
                               size_t count, const wick_answer *answer) {
  const wick_network *network = self->cache->network;
  int64_t room = wick_min((int64_t)network->context - 1, (int64_t)wick_network_rewindable(network));
  if (!self->is_causal && answer->token_count < 2) return 0;  // there is no probe yet
  room = wick_clamp(room - (int64_t)count, 0, (int64_t)self->most_guesses - !self->is_causal);
  size_t wanted = options->max_tokens - answer->token_count - 1;  // huge without a limit
  return (size_t)room < wanted ? (size_t)room : wanted;
}

static wick_status run_draft(wick_speculation *self, const wick_answer_options *options,
                             size_t count, size_t wanted, size_t *guesses, wick_error *error) {
  int32_t *tokens = self->cache->tokens;
  bool is_ready = false;
  WICK_TRY(wick_draft_follow(&self->draft, tokens, count, &is_ready, error));
  for (*guesses = 0; is_ready && *guesses < wanted; ++*guesses) {
    int64_t start = wick_platform_nanoseconds();
    WICK_TRY(
        wick_draft_guess(&self->draft, self->sampler, options, tokens, count + *guesses, error));
    wick_costs_note_draft(&self->costs, seconds_since(start));
    if (tokens[count + *guesses] >= 0) continue;
    self->draft_hit_rate = 0;
    break;
  }
  return WICK_OK;
}

// Writes up to `room` guesses after the cache's `count` tokens, from the source that promises more.
static wick_status make_guesses(wick_speculation *self, const wick_answer_options *options,
                                size_t count, size_t room, size_t *guesses, wick_error *error) {
  double looked_up[WICK_MOST_GUESSES], drafted[WICK_MOST_GUESSES];
  for (size_t i = 0; i < WICK_MOST_GUESSES; i++) {
    looked_up[i] = wick_lookup_chance(&self->lookup, i);
    drafted[i] = count + i <= self->draft.room ? self->draft_hit_rate : 0;
  }
  wick_wager lookup = wick_costs_choose(&self->costs, looked_up, room, 0);
  wick_wager draft = wick_costs_choose(&self->costs, drafted, room, self->costs.of_draft);
  self->is_drafted = draft.speed > lookup.speed;
  if (self->is_drafted) {
    size_t fitting = self->draft.room - count + 1;
    return run_draft(self, options, count, draft.guesses < fitting ? draft.guesses : fitting,
                     guesses, error);
  }
  self->draft_hit_rate += fmax(FIRST_DRAFT_HIT_RATE - self->draft_hit_rate, 0) / RECOVERY_STEPS;
  *guesses = lookup.guesses;
  wick_lookup_guess(&self->lookup, self->cache->tokens, count, lookup.guesses);
  return WICK_OK;
}

static void read_probe(const wick_speculation *self, wick_logits logits, float *probe) {
  wick_row row = wick_dense_row(logits.data, logits.dtype);
  row.stride_bytes *= logits.stride;
  wick_convert(wick_dense_row(probe, WICK_FLOAT32), row,
               wick_min((int64_t)self->cache->network->vocabulary, WICK_PROBED_LOGITS));
}

static bool repeats_probe(const wick_speculation *self) {
  float probe[WICK_PROBED_LOGITS] = {0};
  read_probe(self, self->rows[0], probe);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the bytes must agree
  return memcmp(probe, self->probe, sizeof probe) == 0;
}

// A pass that fails, as one may for want of memory, leaves its tokens to plain steps.
static wick_status run_pass(wick_speculation *self, size_t guesses, wick_error *error) {
  wick_cache *cache = self->cache;
  size_t repeated = !self->is_causal, first = cache->count - repeated, size = guesses + repeated;
  bool is_planned = self->verifier.is_checked[size];
  wick_error failure;
  int64_t start = wick_platform_nanoseconds();
  wick_status status =
      wick_verifier_run(&self->verifier, cache->tokens, first, size, self->rows, &failure);
  cache->ahead = guesses + 1;
  self->row_count = size + 1;
  if (status == WICK_OK && (self->is_causal || repeats_probe(self))) {
    if (is_planned) wick_costs_note_pass(&self->costs, size, seconds_since(start));
    self->is_causal = true;
    return WICK_OK;
  }
  wick_cache_keep(cache, first);
  self->most_guesses = 0;
  if (status == WICK_OK) self->verifier.most_guesses = 0;
  WICK_CHECK(error, status != WICK_CANCELLED, status, "%s", failure.message);
  return repeated ? wick_cache_extend(cache, cache->tokens, first + 1, self->rows, error) : WICK_OK;
}

static wick_status speculate(wick_speculation *self, const wick_answer_options *options,
                             const int32_t *tokens, size_t count, wick_answer *answer,
                             wick_error *error) {
  size_t guesses = 0;
  self->cache->tokens[count - 1] = tokens[count - 1];
  WICK_TRY(make_guesses(self, options, count, room_for_guesses(self, options, count, answer),
                        &guesses, error));
  if (guesses > 0) WICK_TRY(run_pass(self, guesses, error));
  if (self->cache->ahead) answer->guessed_tokens += guesses;
  return WICK_OK;
}

// Counts a row whose token has been picked.
static void take_row(wick_speculation *self, size_t count, wick_answer *answer, int32_t token) {
  wick_cache *cache = self->cache;
  cache->count++;
  if (--cache->ahead == 0) return;
  bool is_hit = token == cache->tokens[count];
  answer->accepted_tokens += is_hit;
  if (self->is_drafted) self->draft_hit_rate += (is_hit - self->draft_hit_rate) / REMEMBERED_DRAFTS;
  if (!is_hit) wick_cache_keep(cache, count);
}

wick_status wick_speculation_decode(wick_speculation *self, const wick_answer_options *options,
                                    const int32_t *tokens, size_t count, wick_answer *answer,
                                    int32_t *token, wick_error *error) {
  wick_cache *cache = self->cache;
  if (self->most_guesses) wick_lookup_advance(&self->lookup, tokens, count);
  if (self->most_guesses && !cache->ahead)
    WICK_TRY(speculate(self, options, tokens, count, answer, error));
  bool is_logits_fault = false;
  if (cache->ahead) {
    wick_status status = wick_control_pick(self->control, self->sampler, options,
                                           self->rows[self->row_count - cache->ahead], tokens,
                                           count, token, &is_logits_fault, error);
    if (status == WICK_OK) take_row(self, count, answer, *token);
    // A NaN may have come from a later guess, through attention that weighs it by 0, so only a
    // plain step can tell.
    if (status == WICK_OK || !is_logits_fault) return status;
  }
  wick_logits logits;
  int64_t start = wick_platform_nanoseconds();
  WICK_TRY(wick_cache_extend(cache, tokens, count, &logits, error));
  wick_costs_note_plain(&self->costs, seconds_since(start));
  if (!self->is_causal) read_probe(self, logits, self->probe);
  return wick_control_pick(self->control, self->sampler, options, logits, tokens, count, token,
                           &is_logits_fault, error);
}
