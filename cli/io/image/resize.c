#include "io/image/resize.h"

#include <math.h>
#include <stdlib.h>

#include "allocate.h"

// Pillow rounds its weights for 8-bit samples to this many bits, and its pixels to whole levels
// after each axis. Doing the same gives a model the very pixels that it gets in PyTorch.
enum { WEIGHT_BITS = 22, WEIGHT_ONE = 1 << WEIGHT_BITS, TRANSPOSED = 5 };

// The source pixels that make up one resized pixel.
typedef struct taps {
  int64_t first, count;
  double *weights;
} taps;

static double triangle(int64_t pixel, double centre, double radius) {
  return fmax(0, 1 - fabs((double)pixel - centre + 0.5) * (1 / radius));
}

static taps find_taps(int64_t position, int64_t source_length, int64_t resized_length,
                      bool is_16_bit) {
  double scale = (double)source_length / (double)resized_length;
  double centre = ((double)position + 0.5) * scale;
  double radius = fmax(scale, 1);  // widening the filter to shrink is what antialiases
  int64_t first = (int64_t)fmax(centre - radius + 0.5, 0);
  int64_t count = (int64_t)fmin(centre + radius + 0.5, (double)source_length) - first;
  double *weights = allocate_zeroed((size_t)count, sizeof *weights);
  double total = 0;
  for (int64_t i = 0; i < count; i++) total += triangle(first + i, centre, radius);
  for (int64_t i = 0; i < count; i++) {
    weights[i] = triangle(first + i, centre, radius) / total;
    if (!is_16_bit) weights[i] = round(weights[i] * WEIGHT_ONE) / WEIGHT_ONE;
  }
  return (taps){first, count, weights};
}

static void blend(const image *source, taps filter, int64_t y, image *out, ptrdiff_t to) {
  double sums[PIXEL_SAMPLES] = {0};
  for (int64_t i = 0; i < filter.count; i++) {
    ptrdiff_t from = image_pixel(source, filter.first + i, y);
    for (int c = 0; c < PIXEL_SAMPLES; c++)
      sums[c] += image_get(source, from + c) * filter.weights[i];
  }
  for (int c = 0; c < PIXEL_SAMPLES; c++) {
    uint32_t level = (uint32_t)(sums[c] + 0.5);
    image_set(out, to + c, level < image_peak(out) ? level : image_peak(out));
  }
}

// Resizes and crops each row. The result is transposed, so that a second call does the columns.
static image resize_rows(const image *source, int64_t resized_width, int64_t kept_width) {
  image out = image_allocate((image_size){kept_width, source->size.height}, source->is_16_bit);
  int64_t left = llrint((double)(resized_width - kept_width) / 2);  // to even, as Python rounds
  for (int64_t x = 0; x < kept_width; x++) {
    taps filter = find_taps(left + x, source->size.width, resized_width, source->is_16_bit);
    for (int64_t y = 0; y < out.size.height; y++)
      blend(source, filter, y, &out, image_pixel(&out, x, y));
    free(filter.weights);
  }
  image_orient(&out, TRANSPOSED);
  return out;
}

static image resize_width_first(const image *source, image_size resized, image_size kept) {
  image halfway = resize_rows(source, resized.width, kept.width);
  image out = resize_rows(&halfway, resized.height, kept.height);
  free(halfway.storage);
  return out;
}

// The order of the axes changes the rounding. This is the one that Pillow 13 is seen to choose.
static bool starts_with_height(image_size source, image_size resized) {
  int64_t rows_lost = source.height - resized.height, columns_lost = source.width - resized.width;
  return rows_lost > 0 && rows_lost > 2 * columns_lost;
}

static image resize_both(const image *source, image_size resized, image_size kept) {
  if (!starts_with_height(source->size, resized)) return resize_width_first(source, resized, kept);
  image turned = *source;
  image_orient(&turned, TRANSPOSED);
  image out = resize_width_first(&turned, (image_size){resized.height, resized.width},
                                 (image_size){kept.height, kept.width});
  image_orient(&out, TRANSPOSED);
  return out;
}

// Colours count by their alpha, so that those of invisible pixels do not bleed into the others.
image resize_and_crop(image *source, image_size resized, image_size kept) {
  bool is_resized = resized.width != source->size.width || resized.height != source->size.height;
  bool weighs_by_alpha = is_resized && !image_is_opaque(source);
  if (weighs_by_alpha) image_premultiply(source);
  image out = resize_both(source, resized, kept);
  if (weighs_by_alpha) image_unpremultiply(&out);
  return out;
}
