#include "runtime/files.h"

#include "base/error.h"

wick_status wick_file_open(const wick_source *source, wick_file *file, wick_error *error) {
  *file = (wick_file){.is_mapped = false};
  WICK_CHECK(error, source && (source->path || source->bytes), WICK_BAD_ARGUMENT,
             "the source has neither a path nor bytes");
  if (!source->path) {
    file->bytes = (wick_bytes){source->bytes, source->byte_count};
    return WICK_OK;
  }
  WICK_TRY(wick_platform_map(source->path, &file->bytes, error));
  file->is_mapped = true;
  return WICK_OK;
}

wick_status wick_files_open(const wick_source *source, const wick_options *options,
                            wick_arena *arena, wick_file *files, const wick_named_data **external,
                            wick_error *error) {
  WICK_TRY(wick_file_open(source, &files[0], error));
  for (size_t i = 0; i < options->data_count; i++) {
    const wick_source *ptd = &options->data[i];
    WICK_TRY(wick_file_open(ptd, &files[i + 1], error));
    WICK_TRY(
        wick_file_blame(ptd, wick_ptd_read(files[i + 1].bytes, arena, external, error), error));
  }
  return WICK_OK;
}

void wick_file_close(wick_file *file) {
  if (file->is_mapped) wick_platform_unmap(file->bytes);
  file->is_mapped = false;
}

wick_status wick_file_blame(const wick_source *source, wick_status status, wick_error *error) {
  if (status != WICK_OK && source->path) wick_error_prefix(error, "%s", source->path);
  return status;
}

void wick_files_release(const wick_file *files, size_t count, wick_bytes range) {
  for (size_t i = 0; i < count; i++) {
    uintptr_t offset = (uintptr_t)range.data - (uintptr_t)files[i].bytes.data;
    if (files[i].is_mapped && offset < files[i].bytes.size) wick_platform_release_pages(range);
  }
}
