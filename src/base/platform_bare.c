// What plain C gives: a heap for Windows too, and the rest for firmware and WebAssembly.
#include "base/platform.h"

#if !WICK_POSIX

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static void *allocate(void *context, size_t bytes) {
  (void)context;
  return malloc(bytes);
}

static void release(void *context, void *block, size_t bytes) {
  (void)context, (void)bytes;
  free(block);
}

const wick_allocator wick_platform_allocator = {
    .size = sizeof(wick_allocator), .allocate = allocate, .release = release};

void wick_platform_zero(void *data, size_t bytes) { memset(data, 0, bytes); }

#endif

#if !WICK_HAS_SYSTEM

wick_status wick_platform_open(const char *path, wick_platform_file *file, wick_error *error) {
  *file = (wick_platform_file){.path = path};
  return wick_platform_explain(file, 0, error);
}

wick_status wick_platform_map(const char *path, wick_bytes *file, wick_error *error) {
  *file = (wick_bytes){0};
  return wick_platform_open(path, &(wick_platform_file){0}, error);
}

wick_status wick_platform_explain(const wick_platform_file *file, wick_file_problem problem,
                                  wick_error *error) {
  (void)problem;
  return WICK_FAIL(error, WICK_IO_ERROR,
                   "cannot open %.800s: this build has no files; give the contents as bytes",
                   file->path);
}

// No file opens, so nothing reaches these.
wick_file_problem wick_platform_read(const wick_platform_file *file, size_t offset, void *to,
                                     size_t size) {
  (void)offset, (void)to, (void)size;
  return wick_platform_check(file);
}

wick_file_problem wick_platform_check(const wick_platform_file *file) {
  (void)file;
  return WICK_FILE_CHANGED;
}

void *wick_platform_take_pages(size_t bytes) {
  (void)bytes;
  return NULL;
}

void wick_platform_free_pages(wick_bytes pages) { (void)pages; }
void wick_platform_settle_pages(wick_bytes pages) { (void)pages; }
void wick_platform_discard_pages(wick_bytes range) { (void)range; }
void wick_platform_close(const wick_platform_file *file) { (void)file; }
void wick_platform_unmap(wick_bytes file) { (void)file; }
void wick_platform_release_pages(wick_bytes range) { (void)range; }

#endif
