// The frames of an audio file, as libsndfile decodes them.
#ifndef WICK_HOST_AUDIO_SOUND_H
#define WICK_HOST_AUDIO_SOUND_H

#include "wick/wick.h"

// What a build without the libraries says, after the name of what needs them.
#define WICK_HOST_WITHOUT_AUDIO                                                     \
  "needs libsndfile and libsamplerate, which this Wick was built without; install " \
  "libsndfile1-dev and libsamplerate0-dev, and build again"

typedef struct wick_sound wick_sound;

typedef struct wick_sound_facts {
  const char *name;
  int rate, channels;
  int64_t frames;  // -1 if the file does not say
} wick_sound_facts;

// `name` is for messages, and is copied. On failure `*sound` is NULL.
wick_status wick_sound_open(const wick_source *source, const char *name, wick_sound **sound,
                            wick_error *error);
void wick_sound_close(wick_sound *sound);

const wick_sound_facts *wick_sound_about(const wick_sound *sound);

// Gives up to `room` frames of interleaved channels, from -1 to 1. Fewer come only at the end.
wick_status wick_sound_read(wick_sound *sound, double *frames, size_t room, size_t *count,
                            wick_error *error);

// Leaves the mean of each frame's channels at the start of `frames`.
void wick_sound_mix(double *frames, size_t count, int channels);

#endif
