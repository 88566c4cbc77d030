// A recording, prepared for an audio encoder: Whisper's features in whole windows, as Voxtral takes
// them, or else plain samples.
#ifndef WICK_LLM_MEDIA_SOUND_H
#define WICK_LLM_MEDIA_SOUND_H

#include <jansson.h>

#include "llm/media/encoding.h"
#include "llm/speech/config.h"

typedef struct wick_sound_config {
  wick_feature_shape shape;  // with no bins for plain samples, of which a window has `frames`
  bool may_be_shorter;       // a window of plain samples
} wick_sound_config;

// `extractor` is the feature extractor's object, or NULL.
wick_status wick_sound_config_read(wick_sound_config *config, const json_t *extractor,
                                   const wick_method *encoder, bool is_dynamic, wick_error *error);

wick_status wick_sound_encode(const wick_sound_config *config, wick_bytes file,
                              wick_media_encoding *encoding, wick_error *error);

#endif
