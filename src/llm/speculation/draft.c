#include "llm/speculation/draft.h"

#include "runtime/options.h"
#include "runtime/session.h"

// The models of one family pad their tokenizer's vocabulary differently.
enum { MOST_PADDING = 256 };
// That it catches up on in one step, which a cancellation waits for.
enum { MOST_FOLLOWED = 128 };

static wick_status open_draft(wick_draft *self, const wick_model *model, const wick_network *target,
                              const wick_options *given, wick_arena *arena, wick_error *error) {
  wick_options options;
  WICK_TRY(wick_options_read(given, &options, error));
  const wick_thread_hook *hook = &target->session->cpu.threads.hook;
  options.buffer = NULL;
  options.buffer_size = 0;
  options.threads = 1;
  options.thread_hook = hook->run ? hook : NULL;
  WICK_TRY(
      wick_network_open(&self->network, model, &options, &(wick_llm_options){0}, arena, error));
  self->room = wick_network_rewindable(&self->network);
  WICK_CHECK(error, self->room > 1, WICK_UNSUPPORTED, "it has no cache that can be rewound");
  return wick_cache_init(&self->cache, &self->network, arena)
             ? WICK_OK
             : wick_memory_failure(arena->memory, error);
}

wick_status wick_draft_open(wick_draft *self, const wick_model *model, const wick_network *target,
                            const wick_sampler *sampler, bool has_tokenizer,
                            const wick_options *options, wick_arena *arena, wick_error *error) {
  wick_status status = open_draft(self, model, target, options, arena, error);
  if (status != WICK_OK) wick_error_prefix(error, "the draft model");
  WICK_TRY(status);
  size_t own = self->network.vocabulary, padding = has_tokenizer ? MOST_PADDING : 0;
  WICK_CHECK(error,
             own >= sampler->vocabulary && own <= target->vocabulary + padding &&
                 target->vocabulary <= own + padding,
             WICK_BAD_ARGUMENT,
             "the draft model has a vocabulary of %zu tokens, and the model one of %zu; they must "
             "share a tokenizer",
             own, target->vocabulary);
  return WICK_OK;
}

wick_status wick_draft_follow(wick_draft *self, const int32_t *tokens, size_t count, bool *is_ready,
                              wick_error *error) {
  wick_cache *cache = &self->cache;
  wick_cache_keep(cache, wick_cache_reusable(cache, tokens, count - 1));
  size_t end = (size_t)wick_min((int64_t)count - 1, (int64_t)cache->count + MOST_FOLLOWED);
  wick_logits unused;
  // The last guess that was accepted has not been run yet, and goes with the token after it.
  if (count - cache->count > 2) {
    while (cache->count < end) WICK_TRY(wick_cache_extend(cache, tokens, end, &unused, error));
  }
  *is_ready = count - cache->count <= 2;
  return WICK_OK;
}

wick_status wick_draft_guess(wick_draft *self, wick_sampler *sampler,
                             const wick_answer_options *options, int32_t *tokens, size_t count,
                             wick_error *error) {
  wick_logits logits;
  do {
    WICK_TRY(wick_cache_extend(&self->cache, tokens, count, &logits, error));
  } while (self->cache.count < count);
  if (wick_sampler_pick(sampler, options, logits, tokens, count, &tokens[count], NULL) != WICK_OK)
    tokens[count] = -1;
  return WICK_OK;
}
