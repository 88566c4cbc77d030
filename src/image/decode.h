// PNG and JPEG files, decoded to the pixels that Pillow gives after ImageOps.exif_transpose.
#ifndef WICK_IMAGE_DECODE_H
#define WICK_IMAGE_DECODE_H

#include "image/image.h"

// Whether the bytes start as those of a PNG or JPEG file do.
bool wick_image_is_known(const uint8_t *bytes, size_t size);

// Gives an upright picture. A format whose library the build lacks is WICK_UNSUPPORTED. On failure
// there is nothing to free.
wick_status wick_image_decode(const wick_image_file *file, wick_image *out, wick_error *error);

#endif
