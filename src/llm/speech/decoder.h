// Turns one window of features into tokens, a run of the model at a time.
#ifndef WICK_LLM_SPEECH_DECODER_H
#define WICK_LLM_SPEECH_DECODER_H

#include "llm/kv_cache/cache.h"
#include "llm/sampler.h"
#include "llm/speech/config.h"

// What holds for a whole transcript.
typedef struct wick_speech_task {
  const wick_language *language;  // NULL until it is detected, and for an English-only model
  bool translates, has_timestamps;
  wick_tokens prompt;
  double temperature;
  uint64_t seed;
} wick_speech_task;

typedef struct wick_speech_decoder {
  const wick_speech_config *config;
  wick_network *network;
  wick_cache cache;
  wick_sampler sampler;
  size_t context;
  void *input;  // the features in the encoder's dtype, unless that is float32
  float *scores, *logprobs;

  int32_t *tokens;  // the prompt, <|startoftranscript|> at `start`, and from `first` on the answer
  size_t start, first, count;
  bool is_done, is_cut;  // the second if the context is full
  double logprob_sum, no_speech_prob;
} wick_speech_decoder;

wick_status wick_speech_decoder_open(wick_speech_decoder *decoder, const wick_speech_config *config,
                                     wick_network *network, wick_arena *arena, wick_error *error);

// Runs the encoder on [bins, frames].
wick_status wick_speech_decoder_encode(wick_speech_decoder *decoder, const float *features,
                                       wick_error *error);

// Begins to decode the window that was encoded last.
void wick_speech_decoder_begin(wick_speech_decoder *decoder, const wick_speech_task *task);

// Runs the decoder once. It sets the task's language if that is still to be detected.
wick_status wick_speech_decoder_step(wick_speech_decoder *decoder, wick_speech_task *task,
                                     wick_error *error);

// With the token that ended the answer.
double wick_speech_decoder_mean_logprob(const wick_speech_decoder *decoder);

#endif
