#include "llm/media/sound.h"

#include "host/audio/audio.h"
#include "llm/speech/spectrogram.h"
#include "runtime/model.h"

// All of a recording's features must fit the spectrogram's ring, to share one floor.
enum { MOST_WINDOWS = 20, MOST_SECONDS = 600 };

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
