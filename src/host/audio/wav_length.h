// libsndfile reads whatever samples a WAV file holds up to its stated length, and does not say if
// some are missing.
#ifndef WICK_HOST_AUDIO_WAV_LENGTH_H
#define WICK_HOST_AUDIO_WAV_LENGTH_H

#include "host/audio/seekable.h"

// Refuses a WAV file whose header states another length than it has. Where the writer could not
// know the length, as in a pipe, this patches the true one in. Other files are left alone.
wick_status wick_wav_settle_length(wick_seekable *file, wick_error *error);

#endif
