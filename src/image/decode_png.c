#include "base/error.h"
#include "image/decoders.h"

#ifdef WICK_HAS_PNG

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "image/exif.h"

typedef struct png_source {
  const wick_image_file *file;
  size_t offset;
  bool lacks_memory;
  wick_error *error;
} png_source;

static void read_bytes(png_structp png, png_bytep to, size_t count) {
  png_source *source = png_get_io_ptr(png);
  if (count > source->file->size - source->offset) png_error(png, "it is cut off");
  memcpy(to, source->file->bytes + source->offset, count);
  source->offset += count;
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
  void *block = malloc(bytes);
  if (!block) ((png_source *)png_get_mem_ptr(png))->lacks_memory = true;
  return block;
}

static void on_error(png_structp png, png_const_charp message) {
  const png_source *source = png_get_error_ptr(png);
  wick_error_set(source->error, WICK_BAD_FILE, "%s is a damaged PNG file: %s", source->file->name,
                 message);
  png_longjmp(png, 1);
}

// Warnings are about colour profiles and the like, which do not change the pixels.
static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

// libpng's simplified API would apply gamma, which the loaders that train models do not.
static int request_rgba(png_structp png, png_infop info) {
  const uint16_t one = 1;
  png_set_expand(png);
  if (*(const uint8_t *)&one) png_set_swap(png);  // to this machine's byte order
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  return passes;
}

static wick_status decode(png_structp png, png_infop info, const png_source *source,
                          wick_image *out) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // the check below says more
  png_read_info(png, info);
  wick_image_size size = {png_get_image_width(png, info), png_get_image_height(png, info)};
  WICK_TRY(wick_image_check_size(source->file->name, size, source->error));
  bool has_alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA ||
                   png_get_valid(png, info, PNG_INFO_tRNS);
  int passes = request_rgba(png, info);
  WICK_TRY(wick_image_allocate(size, png_get_bit_depth(png, info) == 16, out, source->error));
  out->has_alpha = has_alpha;
  for (int pass = 0; pass < passes; pass++) {
    for (int64_t y = 0; y < size.height; y++) png_read_row(png, wick_image_row(out, y), NULL);
  }
  png_read_end(png, info);
  png_bytep exif = NULL;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  wick_image_orient(out, wick_exif_orientation(exif, exif_size));
  return WICK_OK;
}

static wick_status decode_or_catch(png_structp png, png_infop info, png_source *source,
                                   wick_image *out) {
  if (setjmp(png_jmpbuf(png))) return WICK_BAD_FILE;
  png_set_read_fn(png, source, read_bytes);
  return decode(png, info, source, out);
}

wick_status wick_image_decode_png(const wick_image_file *file, wick_image *out, wick_error *error) {
  png_source source = {.file = file, .error = error};
  png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &source, on_error, on_warning,
                                             &source, allocate, NULL);
  png_infop info = png_create_info_struct(png);
  wick_status status = info ? decode_or_catch(png, info, &source, out)
                            : WICK_FAIL(error, WICK_UNSUPPORTED, "cannot start libpng");
  png_destroy_read_struct(&png, &info, NULL);
  // libpng only warns if it has no memory for a chunk, such as the one with the orientation.
  WICK_CHECK(error, !source.lacks_memory, WICK_OUT_OF_MEMORY, "out of memory while %s was decoded",
             file->name);
  return status;
}

#else

wick_status wick_image_decode_png(const wick_image_file *file, wick_image *out, wick_error *error) {
  (void)out;
  return WICK_FAIL(
      error, WICK_UNSUPPORTED,
      "%s is a PNG file, but this Wick was built without libpng; install libpng-dev and "
      "build again",
      file->name);
}

#endif
