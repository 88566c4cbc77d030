#include "io/image/image.h"
#include "report/messages.h"

#ifdef WICK_HAS_PNG

#include <png.h>
#include <string.h>

#include "io/image/exif.h"
#include "io/tensors/array.h"

typedef struct png_source {
  const file_contents *file;
  size_t offset;
} png_source;

static void read_bytes(png_structp png, png_bytep to, size_t count) {
  png_source *source = png_get_io_ptr(png);
  if (count > source->file->size - source->offset) png_error(png, "it is cut off");
  memcpy(to, source->file->bytes + source->offset, count);
  source->offset += count;
}

static void on_error(png_structp png, png_const_charp message) {
  const png_source *source = png_get_error_ptr(png);
  report("%s is a damaged PNG file: %s", source->file->path, message);
  png_longjmp(png, 1);
}

// Warnings are about colour profiles and the like, which do not change the pixels.
static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

// libpng's simplified API would apply gamma, which the loaders that train models do not.
static int request_rgba(png_structp png, png_infop info) {
  png_set_expand(png);
  if (native_order() == '<') png_set_swap(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  return passes;
}

static bool decode(png_structp png, png_infop info, const char *path, image *out) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // the check below says more
  png_read_info(png, info);
  image_size size = {png_get_image_width(png, info), png_get_image_height(png, info)};
  if (!image_check_size(path, size)) return false;
  bool has_alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA ||
                   png_get_valid(png, info, PNG_INFO_tRNS);
  int passes = request_rgba(png, info);
  *out = image_allocate(size, png_get_bit_depth(png, info) == 16);
  out->has_alpha = has_alpha;
  for (int pass = 0; pass < passes; pass++) {
    for (int64_t y = 0; y < size.height; y++) png_read_row(png, image_row(out, y), NULL);
  }
  png_read_end(png, info);
  png_bytep exif = NULL;
  png_uint_32 exif_size = 0;
  png_get_eXIf_1(png, info, &exif_size, &exif);
  image_orient(out, exif_orientation(exif, exif_size));
  return true;
}

static bool decode_or_catch(png_structp png, png_infop info, png_source *source, image *out) {
  if (setjmp(png_jmpbuf(png))) return false;
  png_set_read_fn(png, source, read_bytes);
  return decode(png, info, source->file->path, out);
}

bool image_decode_png(const file_contents *file, image *out) {
  png_source source = {.file = file};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  bool is_decoded = info ? decode_or_catch(png, info, &source, out) : FAIL("cannot start libpng");
  png_destroy_read_struct(&png, &info, NULL);
  return is_decoded;
}

#else

bool image_decode_png(const file_contents *file, image *out) {
  (void)out;
  return FAIL(
      "%s is a PNG file, but this wick was built without libpng; install libpng-dev and "
      "build again",
      file->path);
}

#endif
