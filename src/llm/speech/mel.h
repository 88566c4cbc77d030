// The log-mel spectrogram of one window of samples, as transformers' WhisperFeatureExtractor makes
// it, but with no floor below the loudest value. It is built in, or else a model's.
#ifndef WICK_LLM_SPEECH_MEL_H
#define WICK_LLM_SPEECH_MEL_H

#include "llm/speech/config.h"
#include "ops/fft/transform.h"

// A triangle over the frequencies from `first` on.
typedef struct wick_mel_filter {
  int64_t first, count;
  float *weights;
} wick_mel_filter;

typedef struct wick_mel {
  wick_feature_shape shape;
  wick_session *session;  // of the model, if there is one
  const wick_method *method;
  void *input;  // in that method's dtype

  wick_transform transform;
  float *window, *planes, *powers;
  wick_mel_filter *filters;
} wick_mel;

// A feature is (log10(power) + 4) / 4, so one unit is this many decibels.
#define WICK_FEATURE_DECIBELS 40.0f

bool wick_mel_open(wick_mel *mel, wick_feature_shape shape, wick_isa isa, wick_arena *arena);

// The caller closes the session, after a failure too.
wick_status wick_mel_open_model(wick_mel *mel, wick_feature_shape shape, const wick_model *model,
                                const wick_options *options, wick_arena *arena, wick_error *error);

// Takes a whole window, whose samples from `count` on are zeros. `features` is [frames, bins].
wick_status wick_mel_run(wick_mel *mel, const float *samples, int64_t count, float *features,
                         wick_error *error);

#endif
