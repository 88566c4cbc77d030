// What a wick_llm holds.
#ifndef WICK_LLM_CONVERSATION_H
#define WICK_LLM_CONVERSATION_H

#include <stdatomic.h>

#include "base/error.h"
#include "llm/chat/history.h"
#include "llm/control/control.h"
#include "llm/kv_cache/cache.h"
#include "llm/media/media.h"
#include "llm/sampler.h"
#include "llm/speculation/speculation.h"
#include "llm/stream.h"

struct wick_llm {
  wick_arena *arena;  // holds this struct too
  const wick_tokenizer *tokenizer;
  const wick_generation_config *generation;  // never NULL
  wick_network network;
  wick_cache cache;
  int32_t *tokens;  // room for the context
  size_t count;
  wick_history history;
  wick_media media;

  wick_answer answer;  // `tokens` is NULL if there is none
  wick_answer_options options;
  bool is_chat;
  int32_t end_of_turn;  // or -1
  wick_sampler sampler;
  wick_control *control;  // or NULL
  wick_control
      *next_control;  // that of the options which were read last, until their answer begins
  wick_token_tries tries;
  wick_speculation speculation;
  wick_stream stream;
  atomic_bool is_cancelled;
  bool has_run;

  bool knows_identity;
  uint64_t identity[2];
};

// Checks an answer's options, and gives them at this release's size, with the model's defaults. It
// prepares what they need for the next wick_answer_begin.
wick_status wick_answer_options_read(wick_llm *llm, const wick_answer_options *given,
                                     wick_answer_options *options, wick_error *error);

// The first `kept` tokens of the conversation, and then some more.
typedef struct wick_prompt {
  size_t kept;
  const int32_t *added;
  size_t added_count;
} wick_prompt;

wick_status wick_prompt_check(const wick_llm *llm, wick_prompt prompt, wick_error *error);

// How many of its first tokens are the conversation's.
size_t wick_prompt_common(const wick_llm *llm, wick_prompt prompt);

// Makes a checked prompt the conversation. The history must already be that of the prompt.
void wick_answer_begin(wick_llm *llm, wick_prompt prompt, const wick_answer_options *options,
                       bool is_chat, int32_t end_of_turn);

// As wick_llm_chat_json, for a list that is parsed already, and which this may change.
wick_status wick_chat_begin(wick_llm *llm, json_t *messages, const wick_answer_options *options,
                            wick_error *error);

// Ends the answer under way, if there is one, without the text that it holds back.
void wick_answer_abandon(wick_llm *llm);

// Whether the model ends a text with this token, or in a chat a turn.
bool wick_is_end_token(const wick_llm *llm, int32_t token, bool is_chat, int32_t end_of_turn);

static inline size_t wick_most_end_tokens(const wick_llm *llm) {
  return llm->network.end_token_count + llm->generation->end_count + 2;
}

#define WICK_CHECK_LLM(llm, error) WICK_CHECK(error, llm, WICK_BAD_ARGUMENT, "the wick_llm is NULL")

#endif
