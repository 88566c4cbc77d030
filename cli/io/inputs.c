#include "io/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "allocate.h"
#include "host/queries.h"
#include "image/decode.h"
#include "io/audio/audio.h"
#include "io/tensors/npy.h"
#include "report/describe.h"
#include "report/messages.h"

inputs inputs_allocate(size_t count) {
  return (inputs){.count = count,
                  .values = allocate_zeroed(count, sizeof(wick_value)),
                  .arrays = allocate_zeroed(count, sizeof(array)),
                  .letterboxes = allocate_zeroed(count, sizeof(letterbox))};
}

void inputs_free(inputs *self) {
  for (size_t i = 0; i < self->count; i++) free(self->arrays[i].data);
  free(self->arrays);
  free(self->values);
  free(self->letterboxes);
  *self = (inputs){0};
}

// `value` comes with its kind set.
static bool parse_scalar(const char *text, wick_value *value) {
  char *end = NULL;
  errno = 0;
  switch (value->kind) {
    case WICK_KIND_INT:
      value->integer = strtoll(text, &end, 10);
      return end != text && !*end && errno == 0;
    case WICK_KIND_DOUBLE: value->real = strtod(text, &end); return end != text && !*end;
    case WICK_KIND_BOOL:
      value->integer = strcasecmp(text, "true") == 0;
      return value->integer || strcasecmp(text, "false") == 0;
    case WICK_KIND_STRING: value->string = text; return true;
    default: return strcasecmp(text, "none") == 0;
  }
}

static bool is_image(const file_contents *file) {
  return wick_image_is_known(file->bytes, file->size);
}

static bool decode_image(const file_contents *file, const preprocessing *flags, input_shape *input,
                         array *out, letterbox *box) {
  wick_image picture;
  wick_error error;
  wick_image_file source = {file->path, file->bytes, file->size};
  bool is_decoded = succeeded(wick_image_decode(&source, &picture, &error), &error);
  bool is_ready = is_decoded && preprocess(file->path, &picture, flags, input, out, box);
  wick_image_free(&picture);
  return is_ready;
}

// Goes by a file's first bytes, since its name may be anything.
static bool decode_tensor(file_contents *file, const arguments *given, input_shape *input,
                          array *out, letterbox *box) {
  if (is_image(file)) return decode_image(file, &given->image, input, out, box);
  if (is_audio(file)) return audio_decode(file, input, given->sample_rate, out);
  if (file_starts_with(file, NPY_MAGIC)) return npy_read(file, input->wanted->dtype, out);
  REQUIRE(!file_starts_with(file, "PK\3\4"),
          "%s is a zip archive, which only a regular file given by itself can be", file->path);
  return FAIL("%s is not a .npy, .npz, safetensors, PNG, JPEG or WAV file", file->path);
}

bool inputs_read_one(inputs *self, const char *text, input_shape *input, const arguments *given) {
  const wick_value *wanted = input->wanted;
  size_t index = input->index;
  if (wanted->kind != WICK_KIND_TENSOR) {
    self->values[index].kind = wanted->kind;
    REQUIRE(parse_scalar(text, &self->values[index]), "input %zu is \"%s\", but %s needs %s", index,
            text, input->method->name, describe_value(wanted).text);
    return true;
  }
  file_contents file;
  if (!file_read(text, &file)) return false;
  self->has_image |= is_image(&file);
  bool is_decoded =
      decode_tensor(&file, given, input, &self->arrays[index], &self->letterboxes[index]);
  self->values[index] = array_value(&self->arrays[index]);
  free(file.bytes);
  return is_decoded;
}

void inputs_warn_of_unused_flags(const inputs *self, const arguments *given) {
  const preprocessing *flags = &given->image;
  if (!self->has_image &&
      (flags->is_imagenet || flags->is_letterbox || flags->keeps_size || flags->resize.width ||
       flags->crop.width || flags->mean.count || flags->deviation.count))
    report("warning: no input is an image, so the image flags are ignored");
}

static void fill(array *tensor, unsigned short *random_state) {
  size_t count = array_count(tensor), item = wick_dtype_size(tensor->dtype);
  bool takes_noise =
      random_state && (dtype_is_float(tensor->dtype) || dtype_is_complex(tensor->dtype));
  for (size_t i = 0; i < count; i++) {
    double value = takes_noise ? erand48(random_state) : 1;
    wick_host_convert((char *)tensor->data + i * item, tensor->dtype, &value, WICK_FLOAT64, 1);
  }
}

inputs inputs_make_up(const wick_method *method, bool has_noise) {
  inputs out = inputs_allocate(method->input_count);
  unsigned short random_state[3] = {1, 2, 3};
  for (size_t i = 0; i < out.count; i++) {
    out.values[i] = method->inputs[i];
    if (out.values[i].kind != WICK_KIND_TENSOR) continue;
    out.arrays[i] = array_like(&method->inputs[i]);
    fill(&out.arrays[i], has_noise ? random_state : NULL);
    out.values[i] = array_value(&out.arrays[i]);
  }
  return out;
}
