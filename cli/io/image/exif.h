#ifndef WICK_CLI_EXIF_H
#define WICK_CLI_EXIF_H

#include <stddef.h>
#include <stdint.h>

// The orientation in an EXIF block that starts at its TIFF header, or 0 if it has none.
unsigned exif_orientation(const uint8_t *bytes, size_t size);

#endif
