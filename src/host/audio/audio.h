// What the library itself needs of a wick_audio, beyond speech.h.
#ifndef WICK_HOST_AUDIO_AUDIO_H
#define WICK_HOST_AUDIO_AUDIO_H

#include "wick/speech.h"

// As wick_audio_open, for one channel of samples, which are not copied.
wick_status wick_audio_open_samples(const float *samples, size_t count, size_t their_rate,
                                    size_t rate, wick_audio **audio, wick_error *error);

// Its path, or else "the audio".
const char *wick_audio_name(const wick_audio *audio);

#endif
