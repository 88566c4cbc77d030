#include "llm/media/picture.h"

#include <math.h>
#include <stdlib.h>

#include "image/decode.h"

// A picture far from square has a long side that is mostly cropped, or padded to a square.
enum { MOST_ASPECT = 200 };

static wick_status encode_pixels(const wick_picture_config *config, const wick_image *picture,
                                 wick_media_encoding *encoding, wick_error *error) {
  int64_t sizes[] = {1, 1, 3, picture->size.height, picture->size.width};
  float *values = malloc((size_t)(3 * sizes[3] * sizes[4]) * sizeof *values), *next = values;
  WICK_CHECK_MEMORY(error, values);
  for (int c = 0; c < 3; c++) {
    float levels[256];
    for (int i = 0; i < 256; i++)
      levels[i] =
          ((float)(i * config->scale) - (float)config->mean[c]) / (float)config->deviation[c];
    for (int64_t y = 0; y < sizes[3]; y++) {
      for (int64_t x = 0; x < sizes[4]; x++)
        *next++ = levels[wick_image_get(picture, wick_image_pixel(picture, x, y) + c)];
    }
  }
  wick_status status = wick_media_encode_piece(
      encoding, values, sizes + WICK_COUNT(sizes) - encoding->encoder->inputs->rank, error);
  free(values);
  return status;
}

// These two replace the picture.
static wick_status resize(const wick_picture_config *config, wick_image *picture,
                          wick_image_size size, wick_image_size kept, wick_error *error) {
  wick_image resized;
  WICK_TRY(wick_image_resize(picture, config->filter, size, kept, &resized, error));
  wick_image_free(picture);
  *picture = resized;
  return WICK_OK;
}

static wick_status pad_to_square(const wick_picture_config *config, wick_image *picture,
                                 const char *name, wick_error *error) {
  wick_image_size size = picture->size;
  int64_t side = wick_max(size.width, size.height), left = (side - size.width) / 2,
          top = (side - size.height) / 2;
  wick_image square;
  WICK_TRY(wick_image_check_size(name, (wick_image_size){side, side}, error));
  WICK_TRY(wick_image_allocate((wick_image_size){side, side}, false, &square, error));
  uint32_t mean[WICK_PIXEL_SAMPLES] = {[WICK_ALPHA] = UINT8_MAX};
  for (int c = 0; c < 3; c++) mean[c] = (uint32_t)(fmin(fmax(config->mean[c], 0), 1) * 255);
  for (int64_t y = 0; y < side; y++) {
    for (int64_t x = 0; x < side; x++) {
      bool is_inside = x >= left && x < left + size.width && y >= top && y < top + size.height;
      for (int c = 0; c < WICK_PIXEL_SAMPLES; c++) {
        wick_image_set(
            &square, wick_image_pixel(&square, x, y) + c,
            is_inside ? wick_image_get(picture, wick_image_pixel(picture, x - left, y - top) + c)
                      : mean[c]);
      }
    }
  }
  wick_image_free(picture);
  *picture = square;
  return WICK_OK;
}

// The size of that aspect with a longest edge of `edge`, whose other one is rounded up to a `step`.
static wick_image_size with_longest_edge(wick_image_size size, int64_t edge, int64_t step) {
  double aspect = (double)size.width / (double)size.height;
  bool is_wide = size.width >= size.height;
  int64_t other = (int64_t)(is_wide ? (double)edge / aspect : (double)edge * aspect);
  other = wick_max(wick_round_up(other, step), step == 2 ? 1 : step);
  return is_wide ? (wick_image_size){edge, other} : (wick_image_size){other, edge};
}

// Leaves the picture that the last piece is made from.
static wick_status encode_tiles(const wick_picture_config *config, wick_image *picture,
                                wick_media_encoding *encoding, wick_error *error) {
  wick_image_size size = with_longest_edge(picture->size, config->size.width, 2);
  WICK_TRY(resize(config, picture, size, size, error));
  if (!config->splits) return WICK_OK;
  int64_t side = config->input.width;
  size = with_longest_edge(size, wick_round_up(config->size.width, side), side);
  WICK_TRY(resize(config, picture, size, size, error));
  if (size.width == side && size.height == side) return WICK_OK;
  encoding->tiles_across = (size_t)(size.width / side);
  for (int64_t y = 0; y < size.height; y += side) {
    for (int64_t x = 0; x < size.width; x += side) {
      wick_image tile = *picture;
      tile.origin = wick_image_pixel(picture, x, y);
      tile.size = config->input;
      WICK_TRY(encode_pixels(config, &tile, encoding, error));
    }
  }
  return WICK_OK;
}

// Even sides are what ExecuTorch's LLaVA is exported for.
static wick_image_size within(wick_image_size size, wick_image_size most) {
  double ratio =
      fmax((double)size.width / (double)most.width, (double)size.height / (double)most.height);
  return (wick_image_size){
      wick_clamp((int64_t)((double)size.width / ratio + 1e-9) / 2 * 2, 2, most.width),
      wick_clamp((int64_t)((double)size.height / ratio + 1e-9) / 2 * 2, 2, most.height)};
}

// transformers' centre crop leaves an odd pixel at the end, where torchvision's rounds.
static wick_status resize_and_crop(const wick_picture_config *config, wick_image *picture,
                                   wick_image_size size, wick_error *error) {
  wick_image_size input = config->input;
  wick_image_size kept = {input.width + (size.width - input.width) % 2,
                          input.height + (size.height - input.height) % 2};
  WICK_TRY(resize(config, picture, size, kept, error));
  picture->size = input;
  return WICK_OK;
}

static wick_status fit(const wick_picture_config *config, wick_image *picture,
                       wick_media_encoding *encoding, wick_error *error) {
  int64_t shorter = wick_min(picture->size.width, picture->size.height);
  WICK_CHECK(error, wick_max(picture->size.width, picture->size.height) <= MOST_ASPECT * shorter,
             WICK_BAD_ARGUMENT, "%s has one side over %d times as long as the other",
             encoding->name, MOST_ASPECT);
  if (config->squares) WICK_TRY(pad_to_square(config, picture, encoding->name, error));
  wick_image_size size = picture->size;
  shorter = wick_min(size.width, size.height);
  switch (config->fit) {
    case WICK_FIT_STRETCH: return resize_and_crop(config, picture, config->size, error);
    case WICK_FIT_SHORTEST_EDGE:
      size = (wick_image_size){config->size.width * size.width / shorter,
                               config->size.width * size.height / shorter};
      return resize_and_crop(config, picture, size, error);
    case WICK_FIT_WITHIN:
      size = within(size, config->input);
      return resize(config, picture, size, size, error);
    default:
      WICK_TRY(encode_tiles(config, picture, encoding, error));
      return resize(config, picture, config->input, config->input, error);
  }
}

// Dark strokes on a clear ground would be lost if the alpha were only dropped.
static void lay_on_white(wick_image *picture) {
  uint32_t peak = wick_image_peak(picture);
  for (int64_t y = 0; picture->has_alpha && y < picture->size.height; y++) {
    for (int64_t x = 0; x < picture->size.width; x++) {
      ptrdiff_t at = wick_image_pixel(picture, x, y);
      uint32_t alpha = wick_image_get(picture, at + WICK_ALPHA);
      for (int c = 0; c < 3; c++) {
        uint32_t shade = peak - wick_image_get(picture, at + c);
        wick_image_set(picture, at + c, peak - (shade * alpha + peak / 2) / peak);
      }
    }
  }
}

wick_status wick_picture_encode(const wick_picture_config *config, wick_bytes file,
                                wick_media_encoding *encoding, wick_error *error) {
  wick_image picture;
  WICK_TRY(
      wick_image_decode(&(wick_image_file){encoding->name, file.data, file.size}, &picture, error));
  lay_on_white(&picture);
  wick_image_make_rgb8(&picture);
  wick_status status = fit(config, &picture, encoding, error);
  if (status == WICK_OK) status = encode_pixels(config, &picture, encoding, error);
  wick_image_free(&picture);
  return status;
}
