// What a Whisper model's tokenizer and the configs beside it say.
#ifndef WICK_LLM_SPEECH_CONFIG_H
#define WICK_LLM_SPEECH_CONFIG_H

#include "base/memory.h"
#include "llm/config_files.h"

// An encoder's window is `frames` frames of `bins` values. The others are in samples.
typedef struct wick_feature_shape {
  int64_t bins, frames;
  int64_t rate, hop, fft;
} wick_feature_shape;

// Takes what a WhisperFeatureExtractor's object states. The bins come set from the model.
wick_status wick_feature_shape_read(wick_feature_shape *shape, const json_t *object,
                                    wick_error *error);

typedef struct wick_language {
  int32_t token;
  char code[16];
} wick_language;

typedef struct wick_speech_config {
  wick_feature_shape shape;
  int32_t vocabulary;  // the model's
  size_t positions;    // that the decoder was trained for

  // Text lies below `end`, and the other control tokens between it and the timestamps.
  int32_t end, start, translate, transcribe, previous, no_speech, no_timestamps, first_timestamp;
  wick_tokens suppressed, suppressed_first;
  int32_t latest_first_timestamp;  // its token

  wick_language *languages;  // none if the model knows only English
  size_t language_count;

  // The defaults of a tuned model.
  const wick_language *language;
  bool translates, has_timestamps;
} wick_speech_config;

// The shape's bins and frames, and the vocabulary, come set from the model. `folder` may be NULL.
// Free the config after a failure too.
wick_status wick_speech_config_read(wick_speech_config *config, const wick_tokenizer *tokenizer,
                                    const char *folder, wick_arena *arena, wick_error *error);
void wick_speech_config_free(wick_speech_config *config);

// Takes a code, a name, or a locale such as pt-BR. English gives NULL if the model has no other.
wick_status wick_speech_config_language(const wick_speech_config *config, const char *name,
                                        const wick_language **language, wick_error *error);

#endif
