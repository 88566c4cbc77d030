// The formats behind wick_image_decode. These may leave memory in `out` when they fail.
#ifndef WICK_IMAGE_DECODERS_H
#define WICK_IMAGE_DECODERS_H

#include "image/image.h"

wick_status wick_image_decode_png(const wick_image_file *file, wick_image *out, wick_error *error);
wick_status wick_image_decode_jpeg(const wick_image_file *file, wick_image *out, wick_error *error);

#endif
