#include "llm/config_files.h"

#include <math.h>
#include <unistd.h>

#include "base/file_copy.h"
#include "llm/tokenizer/read_json.h"
#include "llm/tokenizer/unicode.h"

// The last file on the tokenizer's list is the first that it read.
wick_bytes wick_tokenizer_folder(const wick_tokenizer *tokenizer) {
  const wick_file_note *file = wick_tokenizer_about(tokenizer)->files;
  while (file && file->next) file = file->next;
  if (!file) return (wick_bytes){0};
  wick_bytes folder = wick_bytes_of(file->path);
  while (folder.size && folder.data[folder.size - 1] != '/') folder.size--;
  return folder;
}

static wick_status read_path(const char *path, wick_config_reader *read, void *context,
                             wick_error *error) {
  wick_bytes file;
  WICK_TRY(wick_file_copy(path, (wick_copy_request){0}, &file, error));
  json_t *object = NULL;
  wick_status status =
      wick_bytes_start_with(file, wick_bytes_of("\xFF\xFE"))
          ? WICK_FAIL(error, WICK_BAD_FILE, "the file is in UTF-16; save it as UTF-8")
          : wick_json_parse(wick_without_bom(file), JSON_DECODE_INT_AS_REAL, &object, error);
  wick_file_copy_free(file);
  if (status == WICK_OK) {
    status = json_is_object(object) ? read(context, object, error)
                                    : WICK_FAIL(error, WICK_BAD_FILE, "it is not a JSON object");
  }
  json_decref(object);
  if (status != WICK_OK) wick_error_prefix(error, "%s", path);
  return status;
}

wick_status wick_config_read(wick_bytes folder, const char *name, wick_config_reader *read,
                             void *context, bool *is_found, wick_error *error) {
  *is_found = false;
  if (!folder.data) return WICK_OK;
  wick_buffer path = {0};
  wick_buffer_append(&path, folder);
  if (folder.size && folder.data[folder.size - 1] != '/')
    wick_buffer_append(&path, wick_bytes_of("/"));
  wick_buffer_append(&path, (wick_bytes){(const uint8_t *)name, strlen(name) + 1});
  wick_status status =
      path.has_failed ? WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory") : WICK_OK;
  *is_found = status == WICK_OK && access((const char *)path.data, F_OK) == 0;
  if (*is_found) status = read_path((const char *)path.data, read, context, error);
  wick_buffer_free(&path);
  return status;
}

wick_status wick_config_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                                int64_t *number, wick_error *error) {
  const json_t *value = json_object_get(object, key);
  if (wick_json_is_absent(value)) return WICK_OK;
  double real = json_number_value(value);
  WICK_CHECK(
      error,
      json_is_number(value) && real == floor(real) && real >= (double)least && real <= (double)most,
      WICK_BAD_FILE, "%s is not a whole number from %" PRId64 " to %" PRId64, key, least, most);
  *number = (int64_t)real;
  return WICK_OK;
}
