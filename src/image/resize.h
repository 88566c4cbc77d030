// Resizing that gives 8-bit pictures the very pixels that Pillow's Image.resize does.
#ifndef WICK_IMAGE_RESIZE_H
#define WICK_IMAGE_RESIZE_H

#include "image/image.h"

// Numbered as in Pillow, and so as `resample` is in a preprocessor_config.json.
typedef enum wick_image_filter {
  WICK_IMAGE_NEAREST = 0,
  WICK_IMAGE_LANCZOS = 1,
  WICK_IMAGE_BILINEAR = 2,
  WICK_IMAGE_BICUBIC = 3,
} wick_image_filter;

// Resizes, and keeps the centre as torchvision's CenterCrop does. Only kept pixels are computed.
// `kept` must fit in `resized`. May change the colours of a `source` that has transparency. On
// failure there is nothing to free.
wick_status wick_image_resize(wick_image *source, wick_image_filter filter, wick_image_size resized,
                              wick_image_size kept, wick_image *out, wick_error *error);

#endif
