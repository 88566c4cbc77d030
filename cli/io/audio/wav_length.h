// libsndfile reads whatever samples a WAV file holds up to its stated length, and does not say if
// some are missing.
#ifndef WICK_CLI_WAV_LENGTH_H
#define WICK_CLI_WAV_LENGTH_H

#include "io/file.h"

// Refuses a file whose header states another length than it has. Where the writer could not know
// the length, as in a pipe, this puts the true one into the header.
bool wav_settle_length(file_contents *file);

#endif
