// Decides how a model's input holds a picture, and at what size.
#ifndef WICK_CLI_IMAGE_FIT_H
#define WICK_CLI_IMAGE_FIT_H

#include "image/image.h"
#include "io/input_shape.h"
#include "io/tensors/array.h"

typedef wick_image_size image_size;
enum { MAX_SIDE = WICK_IMAGE_MAX_SIDE };

typedef struct channel_values {
  size_t count;  // 1 stands for every channel
  float values[WICK_PIXEL_SAMPLES];
} channel_values;

// Zero means that a flag was not given.
typedef struct preprocessing {
  image_size resize;  // with a height of zero, the width is the length of the shorter side
  image_size crop;
  channel_values mean, deviation;
  bool is_letterbox, is_imagenet, keeps_size;
} preprocessing;

// The picture's point (x, y) lies at (x * scale + left, y * scale + top) in the input.
typedef struct letterbox {
  double scale;  // 0 if there is no letterbox
  int64_t left, top;
  image_size source;
} letterbox;

typedef struct image_fit {
  image_size resize, crop;  // a letterbox's crop is the larger
  letterbox box;
  size_t channels;
  bool has_channels_last;
  array tensor;  // its rank and sizes
} image_fit;

// Refuses an input that could hold the picture only by ruining it.
bool image_fit_find(const char *path, const wick_image *picture, const preprocessing *flags,
                    input_shape *input, image_fit *out);

#endif
