#ifndef WICK_CLI_RESIZE_H
#define WICK_CLI_RESIZE_H

#include "io/image/image.h"

// Resizes with an antialiased bilinear filter and keeps the centre, as torchvision's Resize and
// CenterCrop do to a Pillow image. Only kept pixels are computed. `kept` must fit in `resized`.
// May change the colours of a `source` that has transparency.
image resize_and_crop(image *source, image_size resized, image_size kept);

#endif
