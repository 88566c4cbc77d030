// Turns a recording into the tensor of samples that a model needs.
#ifndef WICK_CLI_AUDIO_H
#define WICK_CLI_AUDIO_H

#include "io/file.h"
#include "io/input_shape.h"
#include "io/tensors/array.h"

enum { DEFAULT_SAMPLE_RATE = 16000, MAX_SAMPLE_RATE = 768000 };

bool is_audio(const file_contents *file);

// Takes the channels, the dtype and the length from `input`. `rate` is the model's.
bool audio_decode(file_contents *file, input_shape *input, uint64_t rate, array *out);

#endif
