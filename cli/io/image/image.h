// Decoded pictures.
#ifndef WICK_CLI_IMAGE_H
#define WICK_CLI_IMAGE_H

#include "io/file.h"

#define PNG_MAGIC "\x89PNG"
#define JPEG_MAGIC "\xFF\xD8\xFF"

enum { RED, GREEN, BLUE, ALPHA, PIXEL_SAMPLES };
enum { MAX_PIXELS = 128000000, MAX_SIDE = 65500 };

typedef struct image_size {
  int64_t width, height;
} image_size;

// RGBA pixels. Steps of either sign let a picture be turned without a copy.
typedef struct image {
  image_size size;
  bool is_16_bit, has_alpha;
  void *storage;                  // the owner frees it, after a failure too
  ptrdiff_t origin, right, down;  // in samples: the top left pixel, and the steps from it
} image;

// The index of a pixel's first sample.
static inline ptrdiff_t image_pixel(const image *self, int64_t x, int64_t y) {
  return self->origin + x * self->right + y * self->down;
}

static inline uint32_t image_get(const image *self, ptrdiff_t at) {
  return self->is_16_bit ? ((uint16_t *)self->storage)[at] : ((uint8_t *)self->storage)[at];
}

static inline void image_set(image *self, ptrdiff_t at, uint32_t level) {
  if (self->is_16_bit) {
    ((uint16_t *)self->storage)[at] = (uint16_t)level;
  } else {
    ((uint8_t *)self->storage)[at] = (uint8_t)level;
  }
}

static inline uint32_t image_peak(const image *self) {
  return self->is_16_bit ? UINT16_MAX : UINT8_MAX;
}

// For decoders, before the picture is turned.
static inline uint8_t *image_row(const image *self, int64_t y) {
  return (uint8_t *)self->storage + image_pixel(self, 0, y) * (self->is_16_bit ? 2 : 1);
}

// Decoders call this before they decode or take memory.
bool image_check_size(const char *path, image_size size);

image image_allocate(image_size size, bool is_16_bit);

// Turns and mirrors a picture so that it stands upright, given its EXIF orientation.
void image_orient(image *self, unsigned orientation);

bool image_is_opaque(const image *self);

// Whether two pixels differ in one of the channels from `first` to `last`.
bool image_varies(const image *self, int first, int last);

// Multiplies the colours by the alpha, and divides them again, with Pillow's rounding.
void image_premultiply(image *self);
void image_unpremultiply(image *self);

// Sets the three colours to the pixel's brightness, as Pillow's mode "L" weighs it.
void image_make_grey(image *self);

// These give an upright picture.
bool image_decode_png(const file_contents *file, image *out);
bool image_decode_jpeg(const file_contents *file, image *out);

#endif
