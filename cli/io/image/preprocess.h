// Turns a picture into the tensor that a model needs.
#ifndef WICK_CLI_PREPROCESS_H
#define WICK_CLI_PREPROCESS_H

#include "io/image/image.h"
#include "io/input_shape.h"
#include "io/tensors/array.h"

typedef struct channel_values {
  size_t count;  // 1 stands for every channel
  float values[PIXEL_SAMPLES];
} channel_values;

// Zero means that a flag was not given.
typedef struct preprocessing {
  image_size resize;  // with a height of zero, the width is the length of the shorter side
  image_size crop;
  channel_values mean, deviation;
  bool is_imagenet, keeps_size;
} preprocessing;

// Takes the channels, layout, dtype and default size from `input`. May change `picture`'s pixels.
bool preprocess(const char *path, image *picture, const preprocessing *flags, input_shape *input,
                array *out);

#endif
