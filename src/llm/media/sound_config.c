// What an audio encoder takes, by its shape and its feature extractor's config.
#include "base/tensor.h"
#include "llm/media/sound.h"

enum { MOST_BINS = 512, LEAST_FRAMES = 32, MOST_FRAMES = 30000 };

wick_status wick_sound_config_read(wick_sound_config *self, const json_t *extractor,
                                   const wick_method *encoder, bool is_dynamic, wick_error *error) {
  const wick_value *input = encoder->inputs;
  WICK_CHECK(error,
             wick_dtype_is_float(input->dtype) && input->rank >= 1 && input->rank <= 3 &&
                 input->sizes[input->rank - 1] > 0 &&
                 (input->rank == 1 || is_dynamic || input->sizes[0] == 1),
             WICK_UNSUPPORTED, "%s takes neither samples nor features of shape [1, bins, frames]",
             encoder->name);
  bool takes_features = input->rank == 3 && input->sizes[1] > 1;
  *self = (wick_sound_config){
      {.frames = input->sizes[input->rank - 1], .rate = 16000, .hop = 1},
      .may_be_shorter = is_dynamic && (input->rank == 1 || input->sizes[0] == 1)};
  if (!takes_features) {
    WICK_CHECK(error, !wick_json_flag(extractor, "do_normalize", false), WICK_UNSUPPORTED,
               "the feature extractor's do_normalize is not supported");
    return wick_config_integer(extractor, "sampling_rate", 8000, 192000, &self->shape.rate, error);
  }
  wick_bytes type = wick_json_field(extractor, "feature_extractor_type");
  WICK_CHECK(error, !type.size || wick_bytes_equal(type, wick_bytes_of("WhisperFeatureExtractor")),
             WICK_UNSUPPORTED, "the features of %.*s are not supported, only Whisper's",
             WICK_SHOWN(type));
  WICK_CHECK(error,
             input->sizes[1] <= MOST_BINS && self->shape.frames >= LEAST_FRAMES &&
                 self->shape.frames <= MOST_FRAMES,
             WICK_UNSUPPORTED, "%s does not take Whisper's features, of shape [1, bins, frames]",
             encoder->name);
  self->shape = (wick_feature_shape){input->sizes[1], self->shape.frames, 16000, 160, 400};
  return wick_feature_shape_read(&self->shape, extractor, error);
}
