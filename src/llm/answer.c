// An answer, one run of the model at a time.
#include "llm/conversation.h"
#include "runtime/options.h"

enum {
  ALL_FLAGS = WICK_ANSWER_IGNORE_END | WICK_ANSWER_NEW_CHAT | WICK_ANSWER_CONTROL_TOKENS |
              WICK_ANSWER_LOGPROBS | WICK_ANSWER_TOOL_CALLS | WICK_ANSWER_ONE_TOOL_CALL
};

wick_status wick_answer_options_read(wick_llm *self, const wick_answer_options *given,
                                     wick_answer_options *options, wick_error *error) {
  *options = (wick_answer_options){.size = sizeof *options};
  WICK_CHECK_LLM(self, error);
  if (given) {
    bool is_earlier = given->size == offsetof(wick_answer_options, sampling) ||
                      given->size == offsetof(wick_answer_options, biases);
    size_t known = is_earlier ? given->size : sizeof *given;
    WICK_TRY(wick_check_size(given, given->size, known, "wick_answer_options", error));
    memcpy(options, given, known);
  }
  WICK_CHECK(error, (options->flags & ~(size_t)ALL_FLAGS) == 0, WICK_UNSUPPORTED,
             "the flags 0x%zx are unknown", options->flags);
  WICK_TRY(wick_sampling_check(options, error));
  wick_sampling_complete(options, self->generation);
  WICK_TRY(wick_stops_check(&self->stream, options, error));
  wick_control_close(self->next_control);
  return wick_control_open(self, options, &self->next_control, error);
}

static void note_end(const wick_llm *self, int64_t token, wick_tokens *ends) {
  if (token >= 0 && (uint64_t)token < self->sampler.vocabulary &&
      wick_is_end_token(self, (int32_t)token, self->is_chat, self->end_of_turn))
    ends->items[ends->count++] = (int32_t)token;
}

static void begin_control(wick_llm *self) {
  wick_control_close(self->control);
  wick_control *control = self->control = self->next_control;
  self->next_control = NULL;
  if (!control) return;
  control->prompt_count = self->count;
  wick_tokens *ends = &control->mask.ends;
  ends->count = 0;
  for (size_t i = 0; i < self->network.end_token_count; i++)
    note_end(self, self->network.end_tokens[i], ends);
  for (size_t i = 0; i < self->generation->end_count; i++)
    note_end(self, self->generation->ends[i], ends);
  note_end(self, self->end_of_turn, ends);
  if (self->tokenizer) note_end(self, wick_tokenizer_about(self->tokenizer)->eos, ends);
  if (!control->parser.tools) return;
  self->stream.shown[0] = control->tools.opening;
  self->stream.shown[1] = control->tools.closing;
}

void wick_answer_begin(wick_llm *self, wick_prompt prompt, const wick_answer_options *options,
                       bool is_chat, int32_t end_of_turn) {
  memmove(self->tokens + prompt.kept, prompt.added, prompt.added_count * sizeof *prompt.added);
  self->count = prompt.kept + prompt.added_count;
  self->options = *options;
  self->is_chat = is_chat;
  self->end_of_turn = end_of_turn;
  self->answer = (wick_answer){.tokens = self->tokens + self->count, .prompt_tokens = self->count};
  self->has_run = false;
  self->history.now.unsaid = 0;
  bool is_own_text = is_chat && !self->history.now.begun;
  wick_stream_begin(&self->stream, options, self->tokens, is_own_text ? 0 : self->count);
  begin_control(self);
  atomic_store(&self->is_cancelled, false);
}

void wick_answer_abandon(wick_llm *self) {
  if (!self->answer.end) self->answer.end = WICK_END_CANCELLED;
  self->answer.token_count = 0;  // they may no longer be there
  if (self->control) self->control->parser.held.size = 0;
}

// The model's metadata comes before the tokenizer's word, as in ExecuTorch's runner. A chat ends
// at either, since metadata often names only the end of a plain text.
bool wick_is_end_token(const wick_llm *self, int32_t token, bool is_chat, int32_t end_of_turn) {
  for (size_t i = 0; i < self->network.end_token_count; i++) {
    if (token == self->network.end_tokens[i]) return true;
  }
  for (size_t i = 0; i < self->generation->end_count; i++) {
    if (token == self->generation->ends[i]) return true;
  }
  bool asks_tokenizer = self->tokenizer && (is_chat || !self->network.end_token_count);
  return token == end_of_turn ||
         (asks_tokenizer && token == wick_tokenizer_about(self->tokenizer)->eos);
}

static void finish(wick_llm *self, wick_end end) {
  self->answer.end = wick_stream_end(&self->stream) ? WICK_END_STOP : end;
}

static void accept(wick_llm *self, int32_t token) {
  self->tokens[self->count++] = token;
  self->answer.token_count++;
  bool is_complete = wick_control_must_end(self->control);
  if (!(self->options.flags & WICK_ANSWER_IGNORE_END) &&
      wick_is_end_token(self, token, self->is_chat, self->end_of_turn)) {
    finish(self, WICK_END_MODEL);
  } else if (wick_stream_push(&self->stream, token)) {
    self->answer.end = WICK_END_STOP;
    self->history.now.unsaid = self->stream.unsaid;
  } else if (is_complete || self->answer.token_count == self->options.max_tokens) {
    finish(self, is_complete ? WICK_END_MODEL : WICK_END_MAX_TOKENS);
  } else if (self->count == self->network.context) {
    finish(self, WICK_END_CONTEXT);
  }
}

static wick_status run_once(wick_llm *self, wick_error *error) {
  if (!self->has_run) {  // the last token is run in any case, for its logits
    self->answer.reused_tokens = wick_cache_reusable(&self->cache, self->tokens, self->count - 1);
    wick_cache_keep(&self->cache, self->answer.reused_tokens);
    wick_speculation_begin_answer(&self->speculation, self->control);
    self->has_run = true;
  }
  int32_t token = 0;
  if (self->answer.token_count > 0) {
    WICK_TRY(wick_speculation_decode(&self->speculation, &self->options, self->tokens, self->count,
                                     &self->answer, &token, error));
  } else {
    wick_logits logits;
    WICK_TRY(wick_cache_extend(&self->cache, self->tokens, self->count, &logits, error));
    if (self->cache.count < self->count) return WICK_OK;
    WICK_TRY(wick_control_pick(self->control, &self->sampler, &self->options, logits, self->tokens,
                               self->count, &token, &(bool){false}, error));
  }
  accept(self, token);
  return WICK_OK;
}

static wick_status advance(wick_llm *self, wick_error *error) {
  bool is_cancelled = atomic_load(&self->is_cancelled);
  if (is_cancelled || self->count == self->network.context) {
    finish(self, is_cancelled ? WICK_END_CANCELLED : WICK_END_CONTEXT);
    return WICK_OK;
  }
  wick_answer *answer = &self->answer;
  double *seconds = answer->token_count ? &answer->decode_seconds : &answer->prefill_seconds;
  int64_t start = wick_platform_nanoseconds();
  wick_status status = run_once(self, error);
  *seconds += (double)(wick_platform_nanoseconds() - start) / 1e9;
  return status;
}

wick_status wick_llm_next(wick_llm *self, const wick_answer **answer, wick_error *error) {
  WICK_CHECK(error, answer, WICK_BAD_ARGUMENT, "the place for the answer is NULL");
  *answer = NULL;
  WICK_CHECK_LLM(self, error);
  WICK_CHECK(error, self->answer.tokens, WICK_BAD_ARGUMENT,
             "no answer is under way; begin one with wick_llm_chat or wick_llm_generate");
  wick_stream_drop_piece(&self->stream);
  wick_status status = self->answer.end ? WICK_OK : advance(self, error);
  self->answer.text = self->stream.piece;
  self->answer.text_size = self->stream.piece_size;
  if (status == WICK_OK && self->control)
    status = wick_control_report(self->control, &self->options, &self->answer, error);
  if (status == WICK_OK) {
    *answer = &self->answer;
  } else {
    self->answer.tokens = NULL;
  }
  return status;
}

void wick_llm_cancel(wick_llm *self) {
  if (self) atomic_store(&self->is_cancelled, true);
}
