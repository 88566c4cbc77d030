// Opening and closing conversations, and their tokens.
#include "llm/conversation.h"
#include "runtime/options.h"

// Models round their vocabulary up or keep room in it, by a few percent at most. Some tokenizers
// end in control tokens for images, which a text model lacks.
static wick_status fit_vocabulary(const wick_llm *self, size_t *vocabulary, wick_error *error) {
  size_t logits = *vocabulary = self->network.vocabulary;
  if (!self->tokenizer) return WICK_OK;
  size_t tokens = (size_t)wick_tokenizer_about(self->tokenizer)->vocabulary_size;
  size_t slack = (size_t)wick_max(256, (int64_t)tokens / 16);
  bool fits = logits <= tokens + slack && tokens <= logits + slack;
  for (size_t id = logits; fits && id < tokens; id++)
    fits = wick_token_is_control(self->tokenizer, (int32_t)id);
  WICK_CHECK(error, fits, WICK_BAD_ARGUMENT,
             "the tokenizer does not fit the model: it has a vocabulary of %zu tokens, and the "
             "model one of %zu",
             tokens, logits);
  *vocabulary = tokens < logits ? tokens : logits;
  return WICK_OK;
}

static bool ends_text(const wick_llm *self, size_t id) {
  return wick_is_end_token(self, (int32_t)id, false, -1);
}

// Logits past the tokenizer's `vocabulary` are padding, unless they end a text. Nor is a
// placeholder drawn, since it would stand for nothing.
static bool open_sampler(wick_llm *self, size_t vocabulary) {
  size_t drawn = self->network.vocabulary;
  while (drawn > vocabulary && !ends_text(self, drawn - 1)) drawn--;
  int32_t *padding = WICK_NEW(self->arena, int32_t, drawn - vocabulary + WICK_MEDIUM_COUNT);
  if (!padding || !wick_sampler_init(&self->sampler, drawn, self->arena)) return false;
  self->sampler.padding = padding;
  for (size_t id = vocabulary; id < drawn; id++) {
    if (!ends_text(self, id)) padding[self->sampler.padding_count++] = (int32_t)id;
  }
  for (int i = 0; i < WICK_MEDIUM_COUNT; i++) {
    int32_t placeholder = self->media.modalities[i].placeholder;
    if (placeholder >= 0 && (size_t)placeholder < vocabulary)
      padding[self->sampler.padding_count++] = placeholder;
  }
  return true;
}

static wick_status read_llm_options(const wick_llm_options *given, wick_llm_options *options,
                                    wick_error *error) {
  *options = (wick_llm_options){.size = sizeof *options};
  if (!given) return WICK_OK;
  size_t known = given->size == offsetof(wick_llm_options, flags) ? given->size : sizeof *given;
  WICK_TRY(wick_check_size(given, given->size, known, "wick_llm_options", error));
  memcpy(options, given, known);
  WICK_CHECK(error,
             (options->flags & ~(size_t)(WICK_LLM_NO_SPECULATION | WICK_LLM_REPEATABLE)) == 0,
             WICK_UNSUPPORTED, "the flags 0x%zx are unknown", options->flags);
  return WICK_OK;
}

static wick_status fill_llm(wick_llm *self, const wick_model *model, const wick_options *options,
                            const wick_llm_options *given, wick_error *error) {
  size_t vocabulary = 0;
  wick_llm_options llm_options;
  WICK_TRY(read_llm_options(given, &llm_options, error));
  WICK_TRY(wick_network_open(&self->network, model, options, &llm_options, self->arena, error));
  WICK_TRY(fit_vocabulary(self, &vocabulary, error));
  WICK_TRY(wick_media_open(&self->media, &self->network, self->tokenizer, self->arena, error));
  static const wick_generation_config none;
  self->generation =
      self->tokenizer ? &wick_tokenizer_chat_files(self->tokenizer)->generation : &none;
  const wick_error *problem = &self->generation->problem;
  WICK_CHECK(error, problem->status == WICK_OK, problem->status, "%s", problem->message);
  int64_t bytes = (int64_t)(self->network.context * sizeof(int32_t));
  self->tokens = wick_arena_data(self->arena, bytes);
  bool has_room = self->tokens && wick_cache_init(&self->cache, &self->network, self->arena) &&
                  open_sampler(self, vocabulary) &&
                  wick_stream_init(&self->stream, self->tokenizer, self->arena);
  if (!has_room) return wick_memory_failure(self->arena->memory, error);
  // A continued text must stay what its tokens spell, but an encoder-decoder's is final.
  self->stream.cleans_spaces = self->network.encoder && self->tokenizer &&
                               wick_tokenizer_chat_files(self->tokenizer)->cleans_spaces;
  self->cache.is_repeatable = llm_options.flags & WICK_LLM_REPEATABLE;
  return wick_speculation_open(&self->speculation, &self->cache, &self->sampler,
                               self->tokenizer != NULL, options, &llm_options, self->arena, error);
}

wick_status wick_llm_open(const wick_model *model, const wick_tokenizer *tokenizer,
                          const wick_options *options, wick_llm **llm, wick_error *error) {
  return wick_llm_open_with(model, tokenizer, options, NULL, llm, error);
}

wick_status wick_llm_open_with(const wick_model *model, const wick_tokenizer *tokenizer,
                               const wick_options *options, const wick_llm_options *llm_options,
                               wick_llm **llm, wick_error *error) {
  WICK_CHECK(error, llm, WICK_BAD_ARGUMENT, "the place for the wick_llm is NULL");
  *llm = NULL;
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the model is NULL");
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_llm *self = WICK_NEW(arena, wick_llm, 1);
  if (!self) {
    wick_arena_free(arena);
    return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  }
  self->arena = arena;
  self->tokenizer = tokenizer;
  atomic_init(&self->is_cancelled, false);
  wick_status status = fill_llm(self, model, options, llm_options, error);
  if (status != WICK_OK) wick_llm_close(self);
  *llm = status == WICK_OK ? self : NULL;
  return status;
}

void wick_llm_close(wick_llm *self) {
  if (!self) return;
  wick_history_free(&self->history);
  wick_media_close(&self->media);
  wick_control_close(self->control);
  wick_control_close(self->next_control);
  wick_token_tries_free(&self->tries);
  wick_speculation_close(&self->speculation);  // a draft runs on the network's threads
  wick_session_close(self->network.session);
  wick_arena_free(self->arena);
}

size_t wick_llm_context(const wick_llm *self) { return self ? self->network.context : 0; }

const int32_t *wick_llm_tokens(const wick_llm *self, size_t *count) {
  if (count) *count = self ? self->count : 0;
  return self ? self->tokens : NULL;
}

wick_status wick_llm_rewind(wick_llm *self, size_t position, wick_error *error) {
  WICK_CHECK_LLM(self, error);
  WICK_CHECK(error, wick_history_rewind(&self->history, self->tokens, &self->count, position),
             WICK_BAD_ARGUMENT,
             "cannot rewind to position %zu, since the conversation has only %zu tokens", position,
             self->count);
  wick_answer_abandon(self);
  return WICK_OK;
}
