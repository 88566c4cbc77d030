#include "image/image.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

wick_status wick_image_check_size(const char *name, wick_image_size size, wick_error *error) {
  WICK_CHECK(error, size.width > 0 && size.height > 0, WICK_BAD_ARGUMENT, "%s has no pixels", name);
  WICK_CHECK(error,
             size.width <= WICK_IMAGE_MAX_SIDE && size.height <= WICK_IMAGE_MAX_SIDE &&
                 size.width * size.height <= WICK_IMAGE_MAX_PIXELS,
             WICK_BAD_ARGUMENT,
             "%s is %" PRId64 "x%" PRId64 ", above the limit of %d megapixels and %d pixels a side",
             name, size.width, size.height, WICK_IMAGE_MAX_PIXELS / 1000000, WICK_IMAGE_MAX_SIDE);
  return WICK_OK;
}

wick_status wick_image_allocate(wick_image_size size, bool is_16_bit, wick_image *out,
                                wick_error *error) {
  size_t row_bytes = (size_t)size.width * WICK_PIXEL_SAMPLES * (is_16_bit ? 2 : 1);
  *out = (wick_image){.size = size,
                      .is_16_bit = is_16_bit,
                      .storage = calloc((size_t)size.height, row_bytes),
                      .right = WICK_PIXEL_SAMPLES,
                      .down = size.width * WICK_PIXEL_SAMPLES};
  WICK_CHECK(error, out->storage, WICK_OUT_OF_MEMORY,
             "out of memory for an image of %" PRId64 "x%" PRId64, size.width, size.height);
  return WICK_OK;
}

wick_status wick_image_from_rgb(const uint8_t *pixels, wick_image_size size, wick_image *out,
                                wick_error *error) {
  *out = (wick_image){0};
  WICK_TRY(wick_image_check_size("the image", size, error));
  WICK_TRY(wick_image_allocate(size, false, out, error));
  uint8_t *to = out->storage;
  for (int64_t i = 0; i < size.width * size.height; i++, to += WICK_PIXEL_SAMPLES) {
    memcpy(to, pixels + 3 * i, 3);
    to[WICK_ALPHA] = UINT8_MAX;
  }
  return WICK_OK;
}

void wick_image_free(wick_image *self) {
  free(self->storage);
  *self = (wick_image){0};
}

static void mirror(wick_image *self, ptrdiff_t *step, int64_t length) {
  self->origin += (length - 1) * *step;
  *step = -*step;
}

void wick_image_orient(wick_image *self, unsigned orientation) {
  if (orientation < 1 || orientation > 8) return;
  // Orientations 5 to 8 are 1 to 4 of the transposed picture.
  if (orientation > 4) {
    wick_image stored = *self;
    self->size = (wick_image_size){stored.size.height, stored.size.width};
    self->right = stored.down;
    self->down = stored.right;
    orientation -= 4;
  }
  if (orientation == 2 || orientation == 3) mirror(self, &self->right, self->size.width);
  if (orientation == 3 || orientation == 4) mirror(self, &self->down, self->size.height);
}

static ptrdiff_t sample_count(const wick_image *self) {
  return self->size.width * self->size.height * WICK_PIXEL_SAMPLES;
}

bool wick_image_varies(const wick_image *self, int first, int last) {
  for (ptrdiff_t at = 0; at < sample_count(self); at += WICK_PIXEL_SAMPLES) {
    for (int c = first; c <= last; c++) {
      if (wick_image_get(self, at + c) != wick_image_get(self, c)) return true;
    }
  }
  return false;
}

bool wick_image_is_opaque(const wick_image *self) {
  return !self->has_alpha || (wick_image_get(self, WICK_ALPHA) == wick_image_peak(self) &&
                              !wick_image_varies(self, WICK_ALPHA, WICK_ALPHA));
}

void wick_image_premultiply(wick_image *self) {
  uint32_t peak = wick_image_peak(self);
  for (ptrdiff_t at = 0; at < sample_count(self); at += WICK_PIXEL_SAMPLES) {
    uint32_t alpha = wick_image_get(self, at + WICK_ALPHA);
    for (int c = WICK_RED; c <= WICK_BLUE; c++)
      wick_image_set(self, at + c, (wick_image_get(self, at + c) * alpha + peak / 2) / peak);
  }
}

void wick_image_unpremultiply(wick_image *self) {
  uint32_t peak = wick_image_peak(self);
  for (ptrdiff_t at = 0; at < sample_count(self); at += WICK_PIXEL_SAMPLES) {
    uint32_t alpha = wick_image_get(self, at + WICK_ALPHA);
    for (int c = WICK_RED; alpha && c <= WICK_BLUE; c++) {
      uint32_t level = wick_image_get(self, at + c) * peak / alpha;
      wick_image_set(self, at + c, level < peak ? level : peak);
    }
  }
}

void wick_image_make_grey(wick_image *self) {
  for (ptrdiff_t at = 0; at < sample_count(self); at += WICK_PIXEL_SAMPLES) {
    // ITU-R 601 weights, in units of 2^-16.
    uint32_t sum = wick_image_get(self, at + WICK_RED) * 19595 +
                   wick_image_get(self, at + WICK_GREEN) * 38470 +
                   wick_image_get(self, at + WICK_BLUE) * 7471;
    for (int c = WICK_RED; c <= WICK_BLUE; c++) wick_image_set(self, at + c, (sum + 32768) >> 16);
  }
}

void wick_image_make_rgb8(wick_image *self) {
  uint8_t *narrow = self->storage;
  for (ptrdiff_t at = 0; (self->is_16_bit || self->has_alpha) && at < sample_count(self); at++) {
    uint32_t level = wick_image_get(self, at) >> (self->is_16_bit ? 8 : 0);
    narrow[at] = at % WICK_PIXEL_SAMPLES == WICK_ALPHA ? UINT8_MAX : (uint8_t)level;
  }
  self->is_16_bit = self->has_alpha = false;
}
