// Turns a picture into the tensor that a model needs.
#ifndef WICK_CLI_PREPROCESS_H
#define WICK_CLI_PREPROCESS_H

#include "io/image/image_fit.h"

// Takes the channels, layout, dtype and default size from `input`. May change `picture`'s pixels.
bool preprocess(const char *path, wick_image *picture, const preprocessing *flags,
                input_shape *input, array *out, letterbox *box);

#endif
