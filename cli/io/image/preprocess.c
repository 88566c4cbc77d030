#include "io/image/preprocess.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "image/resize.h"
#include "report/messages.h"

enum { LETTERBOX_GREY = 114 };

static preprocessing with_preset(preprocessing steps) {
  if (!steps.is_imagenet) return steps;
  if (!steps.mean.count) steps.mean = (channel_values){3, {0.485f, 0.456f, 0.406f}};
  if (!steps.deviation.count) steps.deviation = (channel_values){3, {0.229f, 0.224f, 0.225f}};
  return steps;
}

static bool check_channels(const char *name, channel_values given, size_t channels) {
  REQUIRE(given.count <= 1 || given.count == channels,
          "the %s has %zu values, but the model's input has %zu channel%s", name, given.count,
          channels, plural(channels));
  return true;
}

static bool check_steps(const char *path, const preprocessing *steps, const image_fit *fit,
                        wick_dtype dtype) {
  image_size resize = fit->resize, crop = fit->crop;
  const char *name = steps->crop.width ? "the cropped image" : "the model's input";
  wick_error error;
  if (!succeeded(wick_image_check_size(name, crop, &error), &error)) return false;
  REQUIRE(!steps->is_letterbox || !(steps->crop.width || steps->keeps_size),
          "--letterbox resizes and keeps the whole image, so leave out --crop and --resize none");
  REQUIRE(steps->is_letterbox || (crop.width <= resize.width && crop.height <= resize.height),
          "%s is %" PRId64 "x%" PRId64 " before its crop to %" PRId64 "x%" PRId64
          ", which is too small; give a larger --resize or a smaller --crop",
          path, resize.width, resize.height, crop.width, crop.height);
  REQUIRE(dtype != WICK_UINT8 || (!steps->mean.count && !steps->deviation.count),
          "the model takes raw uint8 pixels, so leave out --mean, --std and --preset");
  return check_channels("mean", steps->mean, fit->channels) &&
         check_channels("standard deviation", steps->deviation, fit->channels);
}

// A drawing on a transparent canvas is often black everywhere, with its strokes in the alpha.
static bool drop_alpha(const char *path, wick_image *picture) {
  if (wick_image_is_opaque(picture)) return true;
  REQUIRE(wick_image_varies(picture, WICK_RED, WICK_BLUE) ||
              !wick_image_varies(picture, WICK_ALPHA, WICK_ALPHA),
          "%s is blank but for its transparency, which the model does not take; save it on a "
          "background",
          path);
  report("warning: %s has transparency, which is ignored", path);
  picture->has_alpha = false;
  return true;
}

static float value_for(const channel_values *given, size_t channel, float unasked) {
  return given->count ? given->values[given->count == 1 ? 0 : channel] : unasked;
}

// From 0 to 1. A letterbox's bars are opaque.
static float level_at(const wick_image *picture, int64_t x, int64_t y, size_t channel) {
  if (x < 0 || y < 0 || x >= picture->size.width || y >= picture->size.height)
    return channel == WICK_ALPHA ? 1 : (float)LETTERBOX_GREY / UINT8_MAX;
  return (float)wick_image_get(picture, wick_image_pixel(picture, x, y) + (ptrdiff_t)channel) /
         (float)wick_image_peak(picture);
}

static array to_tensor(const wick_image *picture, const preprocessing *steps, const image_fit *fit,
                       wick_dtype dtype) {
  array floats = fit->tensor;
  floats.dtype = WICK_FLOAT32;
  array_allocate(&floats, false);
  size_t width = (size_t)fit->crop.width, area = width * (size_t)fit->crop.height;
  float *values = floats.data;
  for (size_t c = 0; c < fit->channels; c++) {
    float mean = value_for(&steps->mean, c, 0), deviation = value_for(&steps->deviation, c, 1);
    for (size_t i = 0; i < area; i++) {
      float level = level_at(picture, (int64_t)(i % width) - fit->box.left,
                             (int64_t)(i / width) - fit->box.top, c);
      values[fit->has_channels_last ? i * fit->channels + c : c * area + i] =
          dtype == WICK_UINT8 ? rintf(level * UINT8_MAX) : (level - mean) / deviation;
    }
  }
  wick_value view = array_value(&floats);
  array tensor = array_copy(&view, dtype);
  free(floats.data);
  return tensor;
}

bool preprocess(const char *path, wick_image *picture, const preprocessing *flags,
                input_shape *input, array *out, letterbox *box) {
  image_fit fit;
  preprocessing steps = with_preset(*flags);
  if (!image_fit_find(path, picture, &steps, input, &fit) ||
      !check_steps(path, &steps, &fit, input->wanted->dtype) ||
      (fit.channels <= WICK_ALPHA && !drop_alpha(path, picture)))
    return false;
  if (fit.channels == 1) wick_image_make_grey(picture);
  wick_image cropped;
  wick_error error;
  image_size kept = steps.is_letterbox ? fit.resize : fit.crop;
  if (!succeeded(
          wick_image_resize(picture, WICK_IMAGE_BILINEAR, fit.resize, kept, &cropped, &error),
          &error))
    return false;
  *box = fit.box;
  *out = to_tensor(&cropped, &steps, &fit, input->wanted->dtype);
  wick_image_free(&cropped);
  return true;
}
