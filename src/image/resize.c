#include "image/resize.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

// Pillow rounds its weights for 8-bit samples to this many bits, and its pixels to whole levels
// after each axis. Doing the same gives a model the very pixels that it gets in PyTorch.
enum { WEIGHT_BITS = 22, WEIGHT_ONE = 1 << WEIGHT_BITS, TRANSPOSED = 5 };

// Of a resized side, most of which a crop may drop.
#define MAX_RESIZED_SIDE ((int64_t)WICK_IMAGE_MAX_SIDE * WICK_IMAGE_MAX_SIDE * 2)

static double triangle(double x) { return fmax(0, 1 - fabs(x)); }

// Keys' kernel with a = -0.5.
static double cubic(double x) {
  x = fabs(x);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double sinc(double x) {
  double angle = x * 3.14159265358979323846;
  return x == 0 ? 1 : sin(angle) / angle;
}

static double lanczos(double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; }

static const struct {
  double (*weigh)(double distance);
  double radius;
} kernels[] = {[WICK_IMAGE_NEAREST] = {NULL, 0},
               [WICK_IMAGE_LANCZOS] = {lanczos, 3},
               [WICK_IMAGE_BILINEAR] = {triangle, 1},
               [WICK_IMAGE_BICUBIC] = {cubic, 2}};

// The source pixels that make up one resized pixel.
typedef struct taps {
  int64_t first, count;
  double *weights;
} taps;

// What happens to one axis.
typedef struct axis {
  wick_image_filter filter;
  int64_t resized, kept;
} axis;

static void weigh_taps(wick_image_filter filter, double centre, double widening, bool is_16_bit,
                       taps *out) {
  double total = 0;
  for (int64_t i = 0; i < out->count; i++) {
    double distance = ((double)(out->first + i) - centre + 0.5) * (1 / widening);
    total += out->weights[i] = kernels[filter].weigh(distance);
  }
  for (int64_t i = 0; i < out->count; i++) {
    out->weights[i] /= total;
    if (!is_16_bit) out->weights[i] = round(out->weights[i] * WEIGHT_ONE) / WEIGHT_ONE;
  }
}

// One for each kept pixel, in one block with their weights. NULL if memory runs out.
static taps *find_taps(int64_t length, axis way, bool is_16_bit) {
  double scale = (double)length / (double)way.resized;
  double widening = fmax(scale, 1);  // widening the filter to shrink is what antialiases
  double radius = kernels[way.filter].radius * widening;
  size_t most = 2 * (size_t)ceil(radius) + 1;
  taps *all = calloc((size_t)way.kept, sizeof(taps) + most * sizeof(double));
  if (!all) return NULL;
  int64_t left = llrint((double)(way.resized - way.kept) / 2);  // to even, as Python rounds
  // Pillow finds the nearest pixels by repeated addition, whose rounding decides the ties.
  double position = scale / 2;
  for (int64_t x = 0; way.filter == WICK_IMAGE_NEAREST && x < left; x++) position += scale;
  for (int64_t x = 0; x < way.kept; x++) {
    taps *at = &all[x];
    at->weights = (double *)(all + way.kept) + (size_t)x * most;
    if (way.filter == WICK_IMAGE_NEAREST) {
      at->first = (int64_t)fmin(position, (double)length - 1);
      at->count = 1, at->weights[0] = 1;
      position += scale;
      continue;
    }
    double centre = ((double)(left + x) + 0.5) * scale;
    at->first = (int64_t)fmax(centre - radius + 0.5, 0);
    at->count = (int64_t)fmin(centre + radius + 0.5, (double)length) - at->first;
    weigh_taps(way.filter, centre, widening, is_16_bit, at);
  }
  return all;
}

static void blend(const wick_image *source, const taps *filter, int64_t y, wick_image *out,
                  ptrdiff_t to) {
  double sums[WICK_PIXEL_SAMPLES] = {0}, peak = wick_image_peak(out);
  for (int64_t i = 0; i < filter->count; i++) {
    ptrdiff_t from = wick_image_pixel(source, filter->first + i, y);
    for (int c = 0; c < WICK_PIXEL_SAMPLES; c++)
      sums[c] += wick_image_get(source, from + c) * filter->weights[i];
  }
  for (int c = 0; c < WICK_PIXEL_SAMPLES; c++) {
    double level = sums[c] < 0 ? 0 : sums[c] > peak ? peak : sums[c];
    wick_image_set(out, to + c, (uint32_t)(level + 0.5));
  }
}

// Resizes and crops each row. The result is transposed, so that a second call does the columns.
static wick_status resize_rows(const wick_image *source, axis way, wick_image *out,
                               wick_error *error) {
  wick_image_size size = {way.kept, source->size.height};
  WICK_TRY(wick_image_allocate(size, source->is_16_bit, out, error));
  taps *filters = find_taps(source->size.width, way, source->is_16_bit);
  if (!filters) {
    wick_image_free(out);
    return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory while an image was resized");
  }
  // The inner loop follows the source's memory.
  bool goes_by_rows = llabs(source->right) <= llabs(source->down);
  for (int64_t i = 0; i < (goes_by_rows ? size.height : size.width); i++) {
    for (int64_t j = 0; j < (goes_by_rows ? size.width : size.height); j++) {
      int64_t x = goes_by_rows ? j : i, y = goes_by_rows ? i : j;
      blend(source, &filters[x], y, out, wick_image_pixel(out, x, y));
    }
  }
  free(filters);
  wick_image_orient(out, TRANSPOSED);
  return WICK_OK;
}

static wick_status resize_width_first(const wick_image *source, axis first, axis second,
                                      wick_image *out, wick_error *error) {
  wick_image halfway;
  WICK_TRY(resize_rows(source, first, &halfway, error));
  wick_status status = resize_rows(&halfway, second, out, error);
  wick_image_free(&halfway);
  return status;
}

// The order of the axes changes the rounding. This is the one that Pillow 13 is seen to choose.
static bool starts_with_height(wick_image_size source, axis across, axis down) {
  int64_t rows_lost = source.height - down.resized, columns_lost = source.width - across.resized;
  return rows_lost > 0 && rows_lost > 2 * columns_lost;
}

static wick_status resize_both(const wick_image *source, axis across, axis down, wick_image *out,
                               wick_error *error) {
  if (!starts_with_height(source->size, across, down))
    return resize_width_first(source, across, down, out, error);
  wick_image turned = *source;
  wick_image_orient(&turned, TRANSPOSED);
  WICK_TRY(resize_width_first(&turned, down, across, out, error));
  wick_image_orient(out, TRANSPOSED);
  return WICK_OK;
}

static bool is_sound(axis way) {
  return way.kept > 0 && way.kept <= way.resized && way.resized <= MAX_RESIZED_SIDE;
}

wick_status wick_image_resize(wick_image *source, wick_image_filter filter, wick_image_size resized,
                              wick_image_size kept, wick_image *out, wick_error *error) {
  *out = (wick_image){0};
  axis across = {filter, resized.width, kept.width}, down = {filter, resized.height, kept.height};
  WICK_CHECK(error, (size_t)filter < sizeof kernels / sizeof *kernels, WICK_UNSUPPORTED,
             "an image's filter is %d, but must be 0 (nearest), 1 (Lanczos), 2 (bilinear) or 3 "
             "(bicubic)",
             (int)filter);
  WICK_CHECK(error, is_sound(across) && is_sound(down), WICK_BAD_ARGUMENT,
             "an image cannot be resized to %" PRId64 "x%" PRId64 " and cropped to %" PRId64
             "x%" PRId64,
             resized.width, resized.height, kept.width, kept.height);
  WICK_TRY(wick_image_check_size("the resized image", kept, error));
  // Colours count by their alpha, so that those of invisible pixels do not bleed into the others.
  bool is_resized = resized.width != source->size.width || resized.height != source->size.height;
  bool weighs_by_alpha =
      is_resized && filter != WICK_IMAGE_NEAREST && !wick_image_is_opaque(source);
  if (weighs_by_alpha) wick_image_premultiply(source);
  WICK_TRY(resize_both(source, across, down, out, error));
  out->has_alpha = source->has_alpha;
  if (weighs_by_alpha) wick_image_unpremultiply(out);
  return WICK_OK;
}
