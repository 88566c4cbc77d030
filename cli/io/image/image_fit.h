// Decides how a model's input holds a picture, and at what size.
#ifndef WICK_CLI_IMAGE_FIT_H
#define WICK_CLI_IMAGE_FIT_H

#include "io/image/preprocess.h"
#include "io/input_shape.h"

typedef struct image_fit {
  image_size resize, crop;
  size_t channels;
  bool has_channels_last;
  array tensor;  // its rank and sizes
} image_fit;

// Refuses an input that could hold the picture only by ruining it.
bool image_fit_find(const char *path, const image *picture, const preprocessing *flags,
                    input_shape *input, image_fit *out);

#endif
