#include "base/error.h"
#include "image/decoders.h"

#ifdef WICK_HAS_JPEG

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

// These need stdio.h before them.
#include <jerror.h>
#include <jpeglib.h>

#include "image/exif.h"

// Each scan of a progressive file costs a pass over the picture, and encoders write about ten.
enum { EXIF_MARKER = JPEG_APP0 + 1, MAX_SCANS = 500 };

typedef struct decoder {
  struct jpeg_decompress_struct jpeg;  // first, since that is what the callbacks are given
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf on_failure;
  const wick_image_file *file;
  wick_status status;
  wick_error *error;
} decoder;

static void abandon(decoder *self, const char *cause) {
  self->status =
      self->errors.msg_code == JERR_OUT_OF_MEMORY
          ? WICK_FAIL(self->error, WICK_OUT_OF_MEMORY, "out of memory while %s was decoded",
                      self->file->name)
          : WICK_FAIL(self->error, WICK_BAD_FILE, "%s is a damaged or unsupported JPEG file: %s",
                      self->file->name, cause);
  longjmp(self->on_failure, 1);
}

static void on_error(j_common_ptr jpeg) {
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  abandon((decoder *)jpeg, jpeg->err->msg_code == JWRN_JPEG_EOF ? "it is cut off" : message);
}

// After most warnings libjpeg makes pixels up. These are quirks of cameras that lose nothing.
static void on_message(j_common_ptr jpeg, int level) {
  int code = jpeg->err->msg_code;
  bool is_harmless =
      code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !is_harmless) on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg) {
  decoder *self = (decoder *)jpeg;
  if (self->jpeg.input_scan_number > MAX_SCANS) abandon(self, "it has more than 500 scans");
}

static unsigned find_orientation(jpeg_saved_marker_ptr marker) {
  static const char name[] = "Exif\0";
  for (; marker; marker = marker->next) {
    if (marker->data_length >= sizeof name && memcmp(marker->data, name, sizeof name) == 0)
      return wick_exif_orientation(marker->data + sizeof name, marker->data_length - sizeof name);
  }
  return 0;
}

// Inks are stored as Adobe stores them, with 255 for none.
static void convert_cmyk(uint8_t *pixel, int64_t count) {
  for (; count > 0; count--, pixel += WICK_PIXEL_SAMPLES) {
    for (int c = WICK_RED; c <= WICK_BLUE; c++)
      pixel[c] = (uint8_t)((pixel[c] * pixel[WICK_ALPHA] + 127) / 255);
    pixel[WICK_ALPHA] = UINT8_MAX;
  }
}

static wick_status decode(j_decompress_ptr jpeg, const wick_image_file *file, wick_image *out,
                          wick_error *error) {
  jpeg_mem_src(jpeg, file->bytes, file->size);
  jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
  jpeg_read_header(jpeg, TRUE);
  wick_image_size size = {jpeg->image_width, jpeg->image_height};
  WICK_TRY(wick_image_check_size(file->name, size, error));
  bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
  if (!is_cmyk) jpeg->out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(jpeg);
  WICK_TRY(wick_image_allocate(size, false, out, error));
  for (int64_t y = 0; y < size.height; y++) {
    JSAMPROW row = wick_image_row(out, y);
    jpeg_read_scanlines(jpeg, &row, 1);
    if (is_cmyk) convert_cmyk(row, size.width);
  }
  wick_image_orient(out, find_orientation(jpeg->marker_list));
  return WICK_OK;
}

static wick_status decode_or_catch(decoder *self, wick_image *out) {
  if (setjmp(self->on_failure)) return self->status;
  jpeg_create_decompress(&self->jpeg);
  self->jpeg.progress = &self->progress;
  return decode(&self->jpeg, self->file, out, self->error);
}

wick_status wick_image_decode_jpeg(const wick_image_file *file, wick_image *out,
                                   wick_error *error) {
  decoder self = {.progress.progress_monitor = on_progress, .file = file, .error = error};
  self.jpeg.err = jpeg_std_error(&self.errors);
  self.errors.error_exit = on_error;
  self.errors.emit_message = on_message;
  wick_status status = decode_or_catch(&self, out);
  jpeg_destroy_decompress(&self.jpeg);
  return status;
}

#else

wick_status wick_image_decode_jpeg(const wick_image_file *file, wick_image *out,
                                   wick_error *error) {
  (void)out;
  return WICK_FAIL(error, WICK_UNSUPPORTED,
                   "%s is a JPEG file, but this Wick was built without libjpeg-turbo; install "
                   "libjpeg-dev and build again",
                   file->name);
}

#endif
