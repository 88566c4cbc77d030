#ifndef WICK_IMAGE_EXIF_H
#define WICK_IMAGE_EXIF_H

#include <stddef.h>
#include <stdint.h>

// The orientation in an EXIF block that starts at its TIFF header, or 0 if it has none.
unsigned wick_exif_orientation(const uint8_t *bytes, size_t size);

#endif
