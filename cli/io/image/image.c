#include "io/image/image.h"

#include <inttypes.h>

#include "allocate.h"
#include "report/messages.h"

bool image_check_size(const char *path, image_size size) {
  REQUIRE(
      size.width <= MAX_SIDE && size.height <= MAX_SIDE && size.width * size.height <= MAX_PIXELS,
      "%s is %" PRId64 "x%" PRId64 ", above the limit of %d megapixels and %d pixels a side", path,
      size.width, size.height, MAX_PIXELS / 1000000, MAX_SIDE);
  return true;
}

image image_allocate(image_size size, bool is_16_bit) {
  size_t samples = (size_t)(size.width * size.height) * PIXEL_SAMPLES;
  return (image){.size = size,
                 .is_16_bit = is_16_bit,
                 .storage = allocate_zeroed(samples, is_16_bit ? 2 : 1),
                 .right = PIXEL_SAMPLES,
                 .down = size.width * PIXEL_SAMPLES};
}

static void mirror(image *self, ptrdiff_t *step, int64_t length) {
  self->origin += (length - 1) * *step;
  *step = -*step;
}

void image_orient(image *self, unsigned orientation) {
  if (orientation < 1 || orientation > 8) return;
  // Orientations 5 to 8 are 1 to 4 of the transposed picture.
  if (orientation > 4) {
    image stored = *self;
    self->size = (image_size){stored.size.height, stored.size.width};
    self->right = stored.down;
    self->down = stored.right;
    orientation -= 4;
  }
  if (orientation == 2 || orientation == 3) mirror(self, &self->right, self->size.width);
  if (orientation == 3 || orientation == 4) mirror(self, &self->down, self->size.height);
}

static ptrdiff_t sample_count(const image *self) {
  return self->size.width * self->size.height * PIXEL_SAMPLES;
}

bool image_varies(const image *self, int first, int last) {
  for (ptrdiff_t at = 0; at < sample_count(self); at += PIXEL_SAMPLES) {
    for (int c = first; c <= last; c++) {
      if (image_get(self, at + c) != image_get(self, c)) return true;
    }
  }
  return false;
}

bool image_is_opaque(const image *self) {
  return !self->has_alpha ||
         (image_get(self, ALPHA) == image_peak(self) && !image_varies(self, ALPHA, ALPHA));
}

void image_premultiply(image *self) {
  uint32_t peak = image_peak(self);
  for (ptrdiff_t at = 0; at < sample_count(self); at += PIXEL_SAMPLES) {
    uint32_t alpha = image_get(self, at + ALPHA);
    for (int c = RED; c <= BLUE; c++)
      image_set(self, at + c, (image_get(self, at + c) * alpha + peak / 2) / peak);
  }
}

void image_unpremultiply(image *self) {
  uint32_t peak = image_peak(self);
  for (ptrdiff_t at = 0; at < sample_count(self); at += PIXEL_SAMPLES) {
    uint32_t alpha = image_get(self, at + ALPHA);
    for (int c = RED; alpha && c <= BLUE; c++) {
      uint32_t level = image_get(self, at + c) * peak / alpha;
      image_set(self, at + c, level < peak ? level : peak);
    }
  }
}

void image_make_grey(image *self) {
  for (ptrdiff_t at = 0; at < sample_count(self); at += PIXEL_SAMPLES) {
    // ITU-R 601 weights, in units of 2^-16.
    uint32_t sum = image_get(self, at + RED) * 19595 + image_get(self, at + GREEN) * 38470 +
                   image_get(self, at + BLUE) * 7471;
    for (int c = RED; c <= BLUE; c++) image_set(self, at + c, (sum + 32768) >> 16);
  }
}
