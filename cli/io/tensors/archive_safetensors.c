// The length of a header in 8 bytes, that header in JSON, and the tensors' little-endian data.
#include "allocate.h"
#include "io/tensors/archive.h"
#include "report/json.h"
#include "report/messages.h"

#ifdef WICK_HAS_JSON

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/file.h"

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 100000000 };

static const struct {
  const char *name;
  wick_dtype dtype;
} dtypes[] = {{"BOOL", WICK_BOOL},
              {"U8", WICK_UINT8},
              {"I8", WICK_INT8},
              {"U16", WICK_UINT16},
              {"I16", WICK_INT16},
              {"U32", WICK_UINT32},
              {"I32", WICK_INT32},
              {"U64", WICK_UINT64},
              {"I64", WICK_INT64},
              {"F16", WICK_FLOAT16},
              {"BF16", WICK_BFLOAT16},
              {"F32", WICK_FLOAT32},
              {"F64", WICK_FLOAT64},
              {"C64", WICK_COMPLEX64},
              {"F8_E5M2", WICK_FLOAT8_E5M2},
              {"F8_E4M3", WICK_FLOAT8_E4M3FN}};

// `stored` has the tensor's name as its path, and all the file's data.
static bool read_tensor(json_t *entry, const file_contents *stored, uint64_t *total, array *out) {
  const char *type = NULL;
  json_t *shape = NULL;
  json_int_t begin = 0, end = 0;
  REQUIRE(json_unpack(entry, "{ss so s[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                      &begin, &end) == 0 &&
              json_is_array(shape),
          "%s lacks a dtype, a shape or offsets", stored->path);
  size_t found = 0;
  while (found < COUNT_OF(dtypes) && strcmp(dtypes[found].name, type) != 0) found++;
  REQUIRE(found < COUNT_OF(dtypes), "%s has dtype %s, which Wick lacks", stored->path, type);
  REQUIRE(json_array_size(shape) <= MAX_RANK, "%s has more than %d dimensions", stored->path,
          MAX_RANK);
  *out = (array){.dtype = dtypes[found].dtype, .rank = json_array_size(shape)};
  for (size_t d = 0; d < out->rank; d++) {
    const json_t *size = json_array_get(shape, d);
    out->sizes[d] = json_integer_value(size);
    REQUIRE(json_is_integer(size) && out->sizes[d] >= 0, "%s has a damaged shape", stored->path);
  }
  REQUIRE(begin >= 0 && begin <= end && (uint64_t)end <= stored->size, "%s is cut off",
          stored->path);
  size_t bytes = (size_t)(end - begin);
  *total += bytes;
  REQUIRE(*total <= stored->size, "%s overlaps other tensors", stored->path);
  if (!array_check_size(stored->path, out, bytes)) return false;
  array_allocate(out, false);
  array_fill(out, stored->bytes + begin, '<');
  return true;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const named_array *)a)->name, ((const named_array *)b)->name);
}

static bool read_tensors(json_t *header, file_contents data, const char *only, archive *out) {
  const char *name = NULL, *path = data.path;
  json_t *entry = NULL;
  uint64_t total = 0;
  json_object_foreach(header, name, entry) {
    if (strcmp(name, "__metadata__") == 0 || (only && strcmp(name, only) != 0)) continue;
    char *title = format_text("%s:%s", path, name);
    data.path = title;
    bool is_read = read_tensor(entry, &data, &total, &archive_add(out, name)->values);
    free(title);
    if (!is_read) return false;
  }
  if (out->count) qsort(out->arrays, out->count, sizeof *out->arrays, compare_names);
  return true;
}

static bool read_contents(const file_contents *file, const char *only, archive *out) {
  size_t length = 0;
  for (size_t i = 4; i-- > 0 && file->size > LENGTH_BYTES;) length = length << 8 | file->bytes[i];
  REQUIRE(length > 0 && length <= LONGEST_HEADER && length <= file->size - LENGTH_BYTES,
          "%s is cut off, or is no safetensors file", file->path);
  json_error_t problem;
  json_t *header = json_loadb((const char *)file->bytes + LENGTH_BYTES, length,
                              JSON_REJECT_DUPLICATES, &problem);
  REQUIRE(header, "%s has a damaged header: %s", file->path, problem.text);
  size_t start = LENGTH_BYTES + length;
  bool is_read = read_tensors(
      header, (file_contents){file->path, file->bytes + start, file->size - start}, only, out);
  json_decref(header);
  return is_read;
}

bool archive_read_safetensors(const archive_request *request, archive *out) {
  struct stat status;
  REQUIRE(stat(request->path, &status) != 0 || (uint64_t)status.st_size <= MAX_ARCHIVE_BYTES,
          "%s has more than %" PRIu64 " GiB; split it", request->path, MAX_ARCHIVE_BYTES >> 30);
  file_contents file;
  if (!file_read(request->path, &file)) return false;
  bool is_read = read_contents(&file, request->only, out);
  free(file.bytes);
  return is_read;
}

#else

bool archive_read_safetensors(const archive_request *request, archive *out) {
  (void)out;
  return FAIL(
      "%s needs Jansson, which this wick was built without; install libjansson-dev and build again",
      request->path);
}

#endif
