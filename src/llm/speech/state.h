// A wick_speech: speech.c opens it and begins transcripts, and windows.c takes their steps.
#ifndef WICK_LLM_SPEECH_STATE_H
#define WICK_LLM_SPEECH_STATE_H

#include <stdatomic.h>

#include "llm/speech/activity.h"
#include "llm/speech/decoder.h"
#include "llm/speech/segments.h"

typedef enum wick_speech_stage {
  WICK_SPEECH_IDLE,  // no transcript has begun, or it has failed
  WICK_SPEECH_LISTENING,
  WICK_SPEECH_DECODING,
  WICK_SPEECH_DONE,
} wick_speech_stage;

struct wick_speech {
  wick_arena *arena;
  const wick_tokenizer *tokenizer;
  wick_network network;
  wick_speech_config config;
  wick_spectrogram spectrogram;
  wick_activity activity;
  wick_speech_decoder decoder;
  atomic_bool is_cancelled;

  wick_speech_stage stage;
  wick_speech_task task;
  const wick_language *asked_language;  // one that is detected in noise is not kept
  double max_seconds;
  int64_t seek;  // the window's first frame
  wick_segments segments;
  wick_transcript transcript;
};

#define WICK_CHECK_SPEECH(self, error) \
  WICK_CHECK(error, self, WICK_BAD_ARGUMENT, "the wick_speech is NULL")

// `most` is 0 for no limit.
static inline wick_status wick_check_seconds(double seconds, double most, wick_error *error) {
  WICK_CHECK(error, most == 0 || seconds <= most, WICK_BAD_ARGUMENT,
             "the audio is longer than the limit of %g seconds", most);
  return WICK_OK;
}

#endif
