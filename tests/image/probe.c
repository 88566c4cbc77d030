// probe FILE FILTER WIDTH HEIGHT MODE writes the resized RGBA pixels to standard output. MODE is
// "rgb" to drop the alpha first. Each allocation is refused once, which must be the only failure.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image/decode.h"
#include "image/resize.h"

static long until_refusal;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size) { return until_refusal-- ? __real_malloc(size) : NULL; }
void *__wrap_calloc(size_t count, size_t size) {
  return until_refusal-- ? __real_calloc(count, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

static wick_status convert(const wick_image_file *file, char **words, wick_image *out,
                           wick_error *error) {
  wick_image decoded;
  wick_status status = wick_image_decode(file, &decoded, error);
  if (status != WICK_OK) return status;
  if (strcmp(words[3], "rgb") == 0) wick_image_make_rgb8(&decoded);
  wick_image_size size = {strtol(words[1], NULL, 10), strtol(words[2], NULL, 10)};
  wick_image_filter filter = (wick_image_filter)strtol(words[0], NULL, 10);
  status = wick_image_resize(&decoded, filter, size, size, out, error);
  wick_image_free(&decoded);
  return status;
}

int main(int argc, char **argv) {
  static uint8_t bytes[1 << 22];
  FILE *stream = argc == 6 ? fopen(argv[1], "rb") : NULL;
  if (!stream) return 2;
  wick_image_file file = {"the file", bytes, fread(bytes, 1, sizeof bytes, stream)};
  fclose(stream);
  wick_image picture;
  wick_error error;
  wick_status status = WICK_OUT_OF_MEMORY;
  for (long refused = 0; status == WICK_OUT_OF_MEMORY; refused++) {
    until_refusal = refused;
    status = convert(&file, argv + 2, &picture, &error);
    if ((until_refusal < 0) != (status == WICK_OUT_OF_MEMORY)) return 2;
  }
  if (status != WICK_OK) {
    fprintf(stderr, "%d: %s", (int)status, error.message);
    return 1;
  }
  for (int64_t y = 0; y < picture.size.height; y++) {
    for (int64_t x = 0; x < picture.size.width; x++) {
      for (int c = 0; c < WICK_PIXEL_SAMPLES; c++)
        putchar((int)wick_image_get(&picture, wick_image_pixel(&picture, x, y) + c));
    }
  }
  wick_image_free(&picture);
  return 0;
}
