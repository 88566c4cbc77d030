#include "image/decode.h"

#include <string.h>

#include "base/error.h"
#include "image/decoders.h"

#define PNG_MAGIC "\x89PNG"
#define JPEG_MAGIC "\xFF\xD8\xFF"

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

bool wick_image_is_known(const uint8_t *bytes, size_t size) {
  return starts_with(bytes, size, PNG_MAGIC) || starts_with(bytes, size, JPEG_MAGIC);
}

wick_status wick_image_decode(const wick_image_file *file, wick_image *out, wick_error *error) {
  *out = (wick_image){0};
  WICK_CHECK(error, wick_image_is_known(file->bytes, file->size), WICK_BAD_FILE,
             "%s is not a PNG or JPEG file", file->name);
  wick_status status = starts_with(file->bytes, file->size, PNG_MAGIC)
                           ? wick_image_decode_png(file, out, error)
                           : wick_image_decode_jpeg(file, out, error);
  if (status != WICK_OK) wick_image_free(out);
  return status;
}
