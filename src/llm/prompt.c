// From text or tokens to the conversation that an answer continues.
#include "llm/conversation.h"

static wick_status check_tokens(const wick_llm *self, wick_prompt prompt, size_t room,
                                const char *holder, wick_error *error) {
  WICK_CHECK(error, prompt.added_count > 0, WICK_BAD_ARGUMENT, "the prompt is empty");
  WICK_CHECK(error, prompt.added_count <= room - prompt.kept, WICK_BAD_ARGUMENT,
             "the prompt has %zu tokens, but the model's %s holds only %zu",
             prompt.kept + prompt.added_count, holder, room);
  for (size_t i = 0; i < prompt.added_count; i++) {
    WICK_CHECK(error, prompt.added[i] >= 0 && (size_t)prompt.added[i] < self->sampler.vocabulary,
               WICK_BAD_ARGUMENT, "the prompt has token %" PRId32 ", outside the vocabulary of %zu",
               prompt.added[i], self->sampler.vocabulary);
  }
  return WICK_OK;
}

wick_status wick_prompt_check(const wick_llm *self, wick_prompt prompt, wick_error *error) {
  return check_tokens(self, prompt, self->network.context, "context", error);
}

size_t wick_prompt_common(const wick_llm *self, wick_prompt prompt) {
  size_t i = 0;
  while (i < prompt.added_count && prompt.kept + i < self->count &&
         prompt.added[i] == self->tokens[prompt.kept + i])
    i++;
  return prompt.kept + i;
}

// The prompt goes to the encoder, and the conversation is the decoder's tokens.
static wick_status begin_decoding(wick_llm *self, wick_prompt source,
                                  const wick_answer_options *options, wick_error *error) {
  wick_network *network = &self->network;
  WICK_CHECK(error, network->source, WICK_UNSUPPORTED,
             "the model's encoder takes no text; for speech, use wick transcribe");
  WICK_TRY(
      check_tokens(self, source, (size_t)network->encoder->inputs->sizes[1], "encoder", error));
  wick_network_set_source(network, source.added, source.added_count);
  wick_cache_clear(&self->cache);
  wick_answer_begin(self, (wick_prompt){0, &(int32_t){(int32_t)network->start_token}, 1}, options,
                    false, -1);
  self->answer.prompt_tokens = source.added_count;
  return WICK_OK;
}

static wick_status begin(wick_llm *self, wick_prompt prompt, const wick_answer_options *options,
                         wick_error *error) {
  if (self->network.encoder) return begin_decoding(self, prompt, options, error);
  WICK_TRY(wick_prompt_check(self, prompt, error));
  for (size_t i = 0; i < prompt.added_count; i++) {
    WICK_CHECK(error, !wick_media_is_placeholder(&self->media, prompt.added[i]), WICK_BAD_ARGUMENT,
               "the prompt has token %" PRId32
               ", which stands for an image or audio; give those in a chat",
               prompt.added[i]);
  }
  // A chat's own tokens go on with its last reply.
  size_t common = wick_prompt_common(self, prompt);
  if (common < prompt.added_count || common < self->history.now.reply)
    wick_history_free(&self->history);
  wick_answer_begin(self, prompt, options, false, -1);
  return WICK_OK;
}

wick_status wick_llm_generate_tokens(wick_llm *self, const int32_t *tokens, size_t count,
                                     const wick_answer_options *options, wick_error *error) {
  wick_answer_options checked;
  WICK_TRY(wick_answer_options_read(self, options, &checked, error));
  WICK_CHECK(error, tokens || count == 0, WICK_BAD_ARGUMENT, "tokens is NULL, but count is not 0");
  return begin(self, (wick_prompt){0, tokens, count}, &checked, error);
}

// How many of the first ids the frame has added although the text spells them too.
static size_t count_repeated(const wick_tokenizer *tokenizer, const wick_tokens *ids) {
  const wick_frame *frame = &wick_tokenizer_input_layout(tokenizer)->single;
  size_t before = 0;
  while (frame->items[before].id >= 0) before++;
  size_t after = frame->count - before - 1;
  bool repeats = before && ids->count >= 2 * before + after &&
                 memcmp(ids->items, ids->items + before, before * sizeof *ids->items) == 0;
  return repeats ? before : 0;
}

wick_status wick_llm_generate(wick_llm *self, const char *text, const wick_answer_options *options,
                              wick_error *error) {
  wick_answer_options checked;
  WICK_TRY(wick_answer_options_read(self, options, &checked, error));
  WICK_CHECK(error, text, WICK_BAD_ARGUMENT, "the prompt is NULL");
  WICK_CHECK(error, self->tokenizer, WICK_BAD_ARGUMENT, "a prompt of text needs a tokenizer");
  unsigned flags = WICK_ENCODING_FRAMED |
                   (checked.flags & WICK_ANSWER_CONTROL_TOKENS ? WICK_ENCODING_CONTROL : 0);
  wick_tokens ids = {0};
  wick_status status = wick_text_encode(self->tokenizer, text, strlen(text), flags, &ids, error);
  if (status == WICK_OK) {
    size_t skipped = count_repeated(self->tokenizer, &ids);
    wick_prompt prompt = {0, skipped ? ids.items + skipped : ids.items, ids.count - skipped};
    status = begin(self, prompt, &checked, error);
  }
  wick_tokens_free(&ids);
  return status;
}
