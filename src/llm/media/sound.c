#include "llm/media/sound.h"

#include "base/tensor.h"
#include "host/audio/audio.h"
#include "llm/config_files.h"
#include "llm/speech/spectrogram.h"
#include "runtime/model.h"

// All of a recording's features must fit the spectrogram's ring, to share one floor.
enum {
  MOST_WINDOWS = 20,
  MOST_SECONDS = 600,
  MOST_BINS = 512,
  LEAST_FRAMES = 32,
  MOST_FRAMES = 30000
};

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

// Gives whole windows, filled up with silence. `*count` leaves that out.
static wick_status read_windows(const wick_feature_shape *shape, wick_audio *audio,
                                wick_buffer *samples, size_t *count, wick_error *error) {
  size_t most = (size_t)(MOST_SECONDS * shape->rate), window = (size_t)(shape->frames * shape->hop);
  if (shape->bins && most > MOST_WINDOWS * window) most = MOST_WINDOWS * window;
  if (window > most) window = most;
  for (size_t got = window; got == window; *count += got) {
    float *place = wick_buffer_reserve(samples, window * sizeof *place);
    WICK_CHECK_MEMORY(error, place);
    WICK_TRY(wick_audio_read(audio, place, window, &got, error));
    WICK_CHECK(error, *count + got <= most, WICK_BAD_ARGUMENT,
               "it lasts longer than the limit of %g s", (double)most / (double)shape->rate);
    memset(place + got, 0, (window - got) * sizeof *place);
    if (got) samples->size += window * sizeof *place;
  }
  WICK_CHECK(error, *count > 0, WICK_BAD_FILE, "it holds no samples");
  return WICK_OK;
}

static wick_status encode_features(wick_spectrogram *features, const wick_buffer *samples,
                                   wick_media_encoding *encoding, wick_error *error) {
  const wick_feature_shape *shape = &features->mel.shape;
  wick_audio *audio = NULL;
  WICK_TRY(wick_audio_open_samples((const float *)samples->data, samples->size / sizeof(float),
                                   (size_t)shape->rate, (size_t)shape->rate, &audio, error));
  wick_spectrogram_begin(features, audio);
  while (wick_spectrogram_wants_more(features, 0)) WICK_TRY(wick_spectrogram_read(features, error));
  for (int64_t first = 0; first < features->frame_count; first += shape->frames) {
    WICK_TRY(wick_media_encode_piece(encoding, wick_spectrogram_window(features, first),
                                     (int64_t[]){1, shape->bins, shape->frames}, error));
  }
  return WICK_OK;
}

static wick_status make_features(const wick_sound_config *config, const wick_buffer *samples,
                                 wick_media_encoding *encoding, wick_error *error) {
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_spectrogram features = {.audio = NULL};
  bool is_open =
      wick_mel_open(&features.mel, config->shape, encoding->network->model->isa, arena) &&
      wick_spectrogram_open(&features, arena);
  wick_status status = is_open ? encode_features(&features, samples, encoding, error)
                               : wick_memory_failure(arena->memory, error);
  wick_spectrogram_begin(&features, NULL);
  wick_arena_free(arena);
  return status;
}

static wick_status encode_samples(const wick_sound_config *config, const wick_buffer *samples,
                                  int64_t count, wick_media_encoding *encoding, wick_error *error) {
  int64_t window = wick_min(config->shape.frames, (int64_t)(samples->size / sizeof(float)));
  for (int64_t first = 0; first < count; first += window) {
    int64_t sizes[] = {1, 1, config->may_be_shorter ? wick_min(window, count - first) : window};
    WICK_TRY(wick_media_encode_piece(encoding, (const float *)samples->data + first,
                                     sizes + WICK_COUNT(sizes) - encoding->encoder->inputs->rank,
                                     error));
  }
  return WICK_OK;
}

wick_status wick_sound_encode(const wick_sound_config *config, wick_bytes file,
                              wick_media_encoding *encoding, wick_error *error) {
  wick_audio *audio = NULL;
  wick_buffer samples = {0};
  size_t count = 0;
  wick_source source = {.bytes = file.data, .byte_count = file.size};
  wick_status status = wick_audio_open(&source, (size_t)config->shape.rate, &audio, error);
  if (status == WICK_OK) status = read_windows(&config->shape, audio, &samples, &count, error);
  wick_audio_close(audio);
  if (status != WICK_OK) {
    wick_error_prefix(error, "%s", encoding->name);
  } else if (config->shape.bins) {
    status = make_features(config, &samples, encoding, error);
  } else {
    status = encode_samples(config, &samples, (int64_t)count, encoding, error);
  }
  wick_buffer_free(&samples);
  return status;
}
