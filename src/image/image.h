// Decoded pictures.
#ifndef WICK_IMAGE_IMAGE_H
#define WICK_IMAGE_IMAGE_H

#include <stdbool.h>

#include "wick/wick.h"

enum { WICK_RED, WICK_GREEN, WICK_BLUE, WICK_ALPHA, WICK_PIXEL_SAMPLES };
enum { WICK_IMAGE_MAX_PIXELS = 128000000, WICK_IMAGE_MAX_SIDE = 65500 };

typedef struct wick_image_size {
  int64_t width, height;
} wick_image_size;

// RGBA pixels. Steps of either sign let a picture be turned without a copy.
typedef struct wick_image {
  wick_image_size size;
  bool is_16_bit, has_alpha;
  void *storage;                  // until wick_image_free
  ptrdiff_t origin, right, down;  // in samples: the top left pixel, and the steps from it
} wick_image;

typedef struct wick_image_file {
  const char *name;  // the subject of messages, such as a path or "image 2"
  const uint8_t *bytes;
  size_t size;
} wick_image_file;

// The index of a pixel's first sample.
static inline ptrdiff_t wick_image_pixel(const wick_image *self, int64_t x, int64_t y) {
  return self->origin + x * self->right + y * self->down;
}

static inline uint32_t wick_image_get(const wick_image *self, ptrdiff_t at) {
  return self->is_16_bit ? ((uint16_t *)self->storage)[at] : ((uint8_t *)self->storage)[at];
}

static inline void wick_image_set(wick_image *self, ptrdiff_t at, uint32_t level) {
  if (self->is_16_bit) {
    ((uint16_t *)self->storage)[at] = (uint16_t)level;
  } else {
    ((uint8_t *)self->storage)[at] = (uint8_t)level;
  }
}

static inline uint32_t wick_image_peak(const wick_image *self) {
  return self->is_16_bit ? UINT16_MAX : UINT8_MAX;
}

// For decoders, before the picture is turned.
static inline uint8_t *wick_image_row(const wick_image *self, int64_t y) {
  return (uint8_t *)self->storage + wick_image_pixel(self, 0, y) * (self->is_16_bit ? 2 : 1);
}

// Decoders call this before they decode or take memory.
wick_status wick_image_check_size(const char *name, wick_image_size size, wick_error *error);

// A picture of zeros, of a size that passed the check. On failure there is nothing to free.
wick_status wick_image_allocate(wick_image_size size, bool is_16_bit, wick_image *out,
                                wick_error *error);

// A copy of rows of 8-bit RGB pixels.
wick_status wick_image_from_rgb(const uint8_t *pixels, wick_image_size size, wick_image *out,
                                wick_error *error);

// Leaves zeros, which may be freed again.
void wick_image_free(wick_image *self);

// Turns and mirrors a picture so that it stands upright, given its EXIF orientation.
void wick_image_orient(wick_image *self, unsigned orientation);

bool wick_image_is_opaque(const wick_image *self);

// Whether two pixels differ in one of the channels from `first` to `last`.
bool wick_image_varies(const wick_image *self, int first, int last);

// Multiplies the colours by the alpha, and divides them again, with Pillow's rounding.
void wick_image_premultiply(wick_image *self);
void wick_image_unpremultiply(wick_image *self);

// Sets the three colours to the pixel's brightness, as Pillow's mode "L" weighs it.
void wick_image_make_grey(wick_image *self);

// Drops the alpha as Pillow's convert("RGB") does, and the low byte of 16-bit samples.
void wick_image_make_rgb8(wick_image *self);

#endif
