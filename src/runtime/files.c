#include "runtime/files.h"

#include "base/digest.h"
#include "base/file_copy.h"
#include "formats/bpte.h"
#include "formats/pte.h"

// The readers refuse any other file by its first bytes alone.
static bool is_model_file(wick_bytes start) {
  return wick_is_pte(start) || wick_is_bpte(start) || wick_is_ptd(start);
}

wick_status wick_file_open(const wick_source *source, wick_file_access access, wick_file *file,
                           wick_error *error) {
  *file = (wick_file){.kind = WICK_FILE_BORROWED};
  WICK_CHECK(error, source && (source->path || source->bytes), WICK_BAD_ARGUMENT,
             "the source has neither a path nor bytes");
  if (!source->path) {
    file->bytes = (wick_bytes){source->bytes, source->byte_count};
    return WICK_OK;
  }
  file->kind = access.maps ? WICK_FILE_MAPPED : WICK_FILE_COPIED;
  if (access.maps) return wick_platform_map(source->path, &file->bytes, error);
  // The digest cannot wait until it is needed, since by then the packed weights' pages are gone.
  wick_copy_request request = {access.threads, access.digests ? &file->digest : NULL,
                               is_model_file};
  return wick_file_copy(source->path, request, &file->bytes, error);
}

wick_status wick_files_open(const wick_source *source, const wick_options *options,
                            wick_file_access access, wick_arena *arena, wick_file *files,
                            const wick_named_data **external, wick_error *error) {
  WICK_TRY(wick_file_open(source, access, &files[0], error));
  for (size_t i = 0; i < options->data_count; i++) {
    const wick_source *ptd = &options->data[i];
    WICK_TRY(wick_file_open(ptd, access, &files[i + 1], error));
    WICK_TRY(
        wick_file_blame(ptd, wick_ptd_read(files[i + 1].bytes, arena, external, error), error));
  }
  return WICK_OK;
}

void wick_file_close(wick_file *file) {
  if (file->kind == WICK_FILE_MAPPED) wick_platform_unmap(file->bytes);
  if (file->kind == WICK_FILE_COPIED) wick_file_copy_free(file->bytes);
  file->kind = WICK_FILE_BORROWED;
}

wick_status wick_file_blame(const wick_source *source, wick_status status, wick_error *error) {
  if (status != WICK_OK && source->path) wick_error_prefix(error, "%s", source->path);
  return status;
}

uint64_t wick_file_digest(const wick_file *file) {
  enum { PART = 64 * WICK_DIGEST_BLOCK };
  if (file->kind == WICK_FILE_COPIED) return file->digest;
  uint64_t digest = 0;
  for (size_t at = 0; at < file->bytes.size; at += PART) {
    wick_bytes part = {file->bytes.data + at,
                       (size_t)wick_min((int64_t)(file->bytes.size - at), PART)};
    digest = wick_digest(digest, part);
    if (file->kind == WICK_FILE_MAPPED) wick_platform_release_pages(part);
  }
  return digest;
}
