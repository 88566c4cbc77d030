// A picture, prepared for a vision encoder as transformers' image processors prepare it.
#ifndef WICK_LLM_MEDIA_PICTURE_H
#define WICK_LLM_MEDIA_PICTURE_H

#include <jansson.h>

#include "image/resize.h"
#include "llm/media/encoding.h"

typedef enum wick_picture_fit {
  WICK_FIT_STRETCH,        // to `size`
  WICK_FIT_SHORTEST_EDGE,  // to its width, and then a crop
  WICK_FIT_WITHIN,         // the encoder's largest size, which pads the picture itself
  WICK_FIT_TILES,          // the longest edge to its width, and then tiles as in Idefics3
} wick_picture_fit;

typedef struct wick_picture_config {
  wick_picture_fit fit;
  wick_image_size size, input;  // the second is the encoder's
  wick_image_filter filter;
  bool squares;  // it is first padded with the mean colour, as in LLaVA
  bool splits;
  double scale, mean[3], deviation[3];
} wick_picture_config;

// `processor` is the image processor's object, or NULL.
wick_status wick_picture_config_read(wick_picture_config *config, const json_t *processor,
                                     const wick_method *encoder, bool is_dynamic,
                                     wick_error *error);

wick_status wick_picture_encode(const wick_picture_config *config, wick_bytes file,
                                wick_media_encoding *encoding, wick_error *error);

#endif
