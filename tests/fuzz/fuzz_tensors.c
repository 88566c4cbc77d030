// The files that the program reads itself: .npy, .npz, safetensors, labels, EXIF blocks and the
// lengths in a WAV header.
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "host/audio/wav_length.h"
#include "image/exif.h"
#include "io/labels.h"
#include "io/tensors/archive.h"
#include "io/tensors/npy.h"

static void use(const array *values) {
  wick_value value = array_value(values);
  fuzz_touch(&value);
  if (array_count(values) <= 256) free(reals_of(&value).at);
}

static void read_npy(const char *path, wick_dtype expected) {
  file_contents file;
  array values = {0};
  if (!file_read(path, &file)) return;
  if (file_starts_with(&file, NPY_MAGIC) && npy_read(&file, expected, &values)) use(&values);
  free(values.data);
  free(file.bytes);
}

static void read_archive(const char *path, const char *only, wick_dtype expected) {
  archive contents;
  if (archive_read(&(archive_request){path, only, &(wick_value){.dtype = expected}, 1},
                   &contents)) {
    for (size_t i = 0; i < contents.count; i++) use(&contents.arrays[i].values);
  }
  archive_free(&contents);
}

static void read_labels(const char *path) {
  labels names;
  if (labels_read(path, &names)) {
    for (size_t i = 0; i < names.count; i++)
      FUZZ_REQUIRE(!strpbrk(names.names[i], "\r\n\t"), "a label has a line end");
  }
  labels_free(&names);
}

static void settle_wav(const wick_source *source) {
  static wick_seekable file;
  if (wick_seekable_open(&file, source, "input", NULL) == WICK_OK &&
      wick_wav_settle_length(&file, NULL) == WICK_OK)
    FUZZ_REQUIRE(wick_wav_settle_length(&file, NULL) == WICK_OK, "a mended WAV header is refused");
  wick_seekable_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = fuzz_write_file("input", (wick_bytes){data, size});
  wick_dtype expected = size % 2 ? WICK_FLOAT8_E5M2 : WICK_BFLOAT16;
  if (archive_kind_of(path) != NO_ARCHIVE) {
    read_archive(path, NULL, expected);
    read_archive(path, "x", expected);
  } else {
    read_npy(path, expected);
    read_labels(path);
    settle_wav(size % 2 ? &(wick_source){.path = path} : &(wick_source){NULL, data, size});
    wick_exif_orientation(data, size);
  }
  return 0;
}
