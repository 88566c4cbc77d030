// The fields of an image processor's preprocessor_config.json.
#include "llm/config_files.h"
#include "llm/media/picture.h"

#include "base/tensor.h"

enum { LARGEST_SIDE = 8192 };

#define REQUIRE(condition, ...) WICK_CHECK(error, condition, WICK_UNSUPPORTED, __VA_ARGS__)

static wick_status read_channels(const json_t *processor, const char *key, double *values,
                                 wick_error *error) {
  const json_t *given = json_object_get(processor, key);
  for (size_t c = 0; c < 3; c++) {
    const json_t *value = json_array_size(given) == 3 ? json_array_get(given, c) : given;
    WICK_CHECK(error, json_is_number(value), WICK_BAD_FILE, "%s is neither a number nor three",
               key);
    values[c] = json_number_value(value);
  }
  return WICK_OK;
}

static wick_status read_levels(wick_picture_config *self, const json_t *processor,
                               wick_error *error) {
  const json_t *factor = json_object_get(processor, "rescale_factor");
  if (wick_json_flag(processor, "do_rescale", true))
    self->scale = json_is_number(factor) ? json_number_value(factor) : 1 / 255.0;
  if (!wick_json_flag(processor, "do_normalize", true)) return WICK_OK;
  WICK_TRY(read_channels(processor, "image_mean", self->mean, error));
  WICK_TRY(read_channels(processor, "image_std", self->deviation, error));
  for (size_t c = 0; c < 3; c++)
    WICK_CHECK(error, self->deviation[c] != 0, WICK_BAD_FILE, "image_std is 0");
  return WICK_OK;
}

// A number, or an object with the height and width. What it lacks stays as it is.
static wick_status read_size(const json_t *processor, const char *key, wick_image_size *size,
                             wick_error *error) {
  const json_t *given = json_object_get(processor, key);
  bool is_object = json_is_object(given);
  WICK_TRY(wick_config_integer(is_object ? given : processor, is_object ? "width" : key, 1,
                               LARGEST_SIDE, &size->width, error));
  return wick_config_integer(is_object ? given : processor, is_object ? "height" : key, 1,
                             LARGEST_SIDE, &size->height, error);
}

// Gives the size that the processor ends with.
static wick_status read_fit(wick_picture_config *self, const json_t *processor,
                            wick_image_size *result, wick_error *error) {
  const json_t *size = json_object_get(processor, "size"),
               *tile = json_object_get(processor, "max_image_size");
  if (tile) {
    self->fit = WICK_FIT_TILES;
    self->splits = wick_json_flag(processor, "do_image_splitting", true);
    self->size.width = 0;
    WICK_TRY(
        wick_config_integer(size, "longest_edge", 1, LARGEST_SIDE / 2, &self->size.width, error));
    REQUIRE(self->size.width, "size has no longest_edge");
    WICK_TRY(wick_config_integer(tile, "longest_edge", 16, LARGEST_SIDE, &result->width, error));
    result->height = result->width;
    return WICK_OK;
  }
  bool crops = wick_json_flag(processor, "do_center_crop", false);
  REQUIRE(!json_object_get(size, "longest_edge"), "size.longest_edge is not supported");
  WICK_TRY(read_size(processor, "size", &self->size, error));
  if (json_object_get(size, "shortest_edge") || (json_is_number(size) && crops)) {
    REQUIRE(crops, "size.shortest_edge needs do_center_crop, since the encoder takes one size");
    self->fit = WICK_FIT_SHORTEST_EDGE;
    WICK_TRY(wick_config_integer(size, "shortest_edge", 1, LARGEST_SIDE, &self->size.width, error));
    self->size.height = self->size.width;
  }
  *result = self->size;
  if (crops) WICK_TRY(read_size(processor, "crop_size", result, error));
  REQUIRE(result->width <= self->size.width && result->height <= self->size.height,
          "crop_size is larger than size");
  return WICK_OK;
}

static wick_status read_processor(wick_picture_config *self, const json_t *processor,
                                  wick_error *error) {
  static const char *const refused[] = {"do_pan_and_scan", "crop_to_patches",
                                        "do_flip_channel_order"};
  for (size_t i = 0; i < WICK_COUNT(refused); i++)
    REQUIRE(!wick_json_flag(processor, refused[i], false), "%s is not supported", refused[i]);
  REQUIRE(wick_json_flag(processor, "do_resize", true),
          "do_resize is off, but the encoder takes one size");
  int64_t filter = WICK_IMAGE_BICUBIC;
  WICK_TRY(wick_config_integer(processor, "resample", WICK_IMAGE_NEAREST, WICK_IMAGE_BICUBIC,
                               &filter, error));
  self->filter = (wick_image_filter)filter;
  self->squares = wick_json_flag(processor, "do_pad", false) &&
                  wick_bytes_start_with(wick_json_field(processor, "image_processor_type"),
                                        wick_bytes_of("LlavaImage"));
  wick_image_size result = self->input;
  WICK_TRY(read_fit(self, processor, &result, error));
  WICK_CHECK(error, result.width == self->input.width && result.height == self->input.height,
             WICK_BAD_ARGUMENT,
             "it makes pictures of %" PRId64 "x%" PRId64 ", but the encoder takes %" PRId64
             "x%" PRId64,
             result.width, result.height, self->input.width, self->input.height);
  return read_levels(self, processor, error);
}

wick_status wick_picture_config_read(wick_picture_config *self, const json_t *processor,
                                     const wick_method *encoder, bool is_dynamic,
                                     wick_error *error) {
  const wick_value *input = encoder->inputs;
  const int64_t *end = input->sizes + input->rank;
  bool is_picture = input->rank >= 3 && input->rank <= 5 && end[-3] == 3 && end[-2] > 0 &&
                    end[-1] > 0 && end[-2] <= LARGEST_SIDE && end[-1] <= LARGEST_SIDE &&
                    (input->dtype == WICK_UINT8 || wick_dtype_is_float(input->dtype));
  for (size_t d = 0; is_picture && d + 3 < input->rank; d++)
    is_picture = is_dynamic || input->sizes[d] == 1;
  REQUIRE(is_picture, "%s does not take one picture of shape [3, height, width]", encoder->name);
  wick_image_size size = {end[-1], end[-2]};
  *self = (wick_picture_config){.size = size,
                                .input = size,
                                .filter = WICK_IMAGE_BILINEAR,
                                .scale = 1,
                                .deviation = {1, 1, 1}};
  if (input->dtype == WICK_UINT8) {  // such an encoder normalises the levels itself
    self->fit = is_dynamic && input->rank == 3 ? WICK_FIT_WITHIN : WICK_FIT_STRETCH;
    return WICK_OK;
  }
  REQUIRE(processor, "images need the model's preprocessor_config.json beside the tokenizer");
  wick_status status = read_processor(self, processor, error);
  if (status != WICK_OK) wick_error_prefix(error, "the image processor's config");
  return status;
}
