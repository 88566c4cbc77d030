#include "io/samples.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "allocate.h"
#include "io/folder.h"
#include "io/protected_files.h"
#include "report/messages.h"

static void add_sample(samples *self, sample added) {
  self->at = grow_list(self->at, self->count, sizeof *self->at);
  self->at[self->count++] = added;
}

void samples_add_array(const named_array *stored, const wick_value *wanted, samples *out) {
  const array *values = &stored->values;
  bool is_batch = values->rank == wanted->rank && values->rank > 0 && wanted->sizes[0] == 1 &&
                  values->sizes[0] > 1;
  if (array_count(values) == 0 || (!is_batch && values->rank != wanted->rank + 1)) {
    add_sample(out, (sample){format_text("%s", stored->name), NULL, values, -1});
    return;
  }
  for (int64_t row = 0; row < values->sizes[0]; row++)
    add_sample(out, (sample){format_text("%s_%" PRId64, stored->name, row), NULL, values, row});
}

array sample_values(const sample *self, const wick_value *wanted) {
  array part = *self->values;
  wick_value view = array_value(&part);
  if (self->row >= 0) {
    view.data =
        (char *)part.data + self->row * part.strides[0] * (int64_t)wick_dtype_size(part.dtype);
    part.sizes[0] = 1;
    if (view.rank > wanted->rank) view.rank--, view.sizes++, view.strides++;
  }
  return array_copy(&view, view.dtype);
}

// Folders of photos also hold such things as Thumbs.db.
static bool is_input_name(const char *name) {
  static const char *const suffixes[] = {".png", ".jpg", ".jpeg", ".npy", ".wav"};
  const char *suffix = strrchr(name, '.');
  for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++) {
    if (strcasecmp(suffix, suffixes[i]) == 0) return true;
  }
  return false;
}

static bool list_folder(const char *path, samples *out) {
  path_list entries;
  if (!folder_list(path, &entries)) return false;
  size_t count = 0;
  for (size_t i = 0; i < entries.count; i++) {
    const char *name = path_name(entries.at[i]);
    if (name[0] == '.') continue;  // such as ._cat.jpg, which is no input whatever its suffix
    count++;
    if (!is_input_name(name)) continue;
    add_sample(out, (sample){format_text("%s", name), format_text("%s", entries.at[i]), NULL, -1});
    protected_files_add(entries.at[i]);
  }
  path_list_free(&entries);
  out->is_folder = true;
  REQUIRE(out->count > 0, "the folder %s holds no .png, .jpg, .npy or .wav file", path);
  if (out->count < count)
    report(
        "warning: left out %zu of the %zu entries of %s, which are no .png, .jpg, .npy or .wav "
        "files",
        count - out->count, count, path);
  return true;
}

static bool list_archive(const char *path, const char *only, const wick_value *wanted,
                         samples *out) {
  protected_files_add(path);
  if (!archive_read(&(archive_request){path, only, wanted, 1}, &out->stored)) return false;
  for (size_t i = 0; i < out->stored.count; i++)
    samples_add_array(&out->stored.arrays[i], wanted, out);
  return true;
}

bool samples_find(const char *operand, const wick_value *wanted, samples *out) {
  struct stat status;
  bool is_tensor = wanted->kind == WICK_KIND_TENSOR, exists = stat(operand, &status) == 0;
  if (is_tensor && exists && S_ISDIR(status.st_mode)) return list_folder(operand, out);
  if (is_tensor && archive_kind_of(operand)) return list_archive(operand, NULL, wanted, out);
  for (const char *colon = operand; is_tensor && !exists && (colon = strchr(colon, ':')); colon++) {
    char *path = format_text("%.*s", (int)(colon - operand), operand);
    bool is_archive = archive_kind_of(path) != NO_ARCHIVE;
    bool is_listed = is_archive && list_archive(path, colon + 1, wanted, out);
    free(path);
    if (is_archive) return is_listed;
  }
  add_sample(out, (sample){NULL, format_text("%s", operand), NULL, -1});
  return true;
}

void samples_free(samples *self) {
  for (size_t i = 0; i < self->count; i++) {
    free(self->at[i].name);
    free(self->at[i].text);
  }
  free(self->at);
  archive_free(&self->stored);
}
