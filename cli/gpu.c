#include "gpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/queries.h"
#include "io/file.h"
#include "io/save.h"
#include "report/messages.h"
#include "wick/vulkan.h"

#ifdef WICK_HAS_VULKAN

// A file that is missing or empty is no cache yet.
static bool read_cache(const char *path, file_contents *file) {
  struct stat status;
  *file = (file_contents){.path = path};
  return !path || stat(path, &status) != 0 || status.st_size == 0 || file_read(path, file);
}

bool gpu_open(arguments *given) {
  if (!given->gpu_name) return true;
  file_contents cache;
  if (!read_cache(given->pipeline_cache, &cache)) return false;
  wick_vulkan_options options = {.size = sizeof options,
                                 .device = given->gpu_name,
                                 .memory_limit = given->memory_limit_mib << 20,
                                 .pipeline_cache = cache.bytes,
                                 .pipeline_cache_bytes = cache.size};
  wick_error error;
  wick_status status = wick_vulkan_open(&options, &given->gpu, &error);
  free(cache.bytes);
  return succeeded(status, &error);
}

static bool save_cache(const arguments *given) {
  enum { MARK_BYTES = 8 };
  file_contents old;
  void *bytes = NULL;
  size_t size = 0;
  wick_error error;
  if (!read_cache(given->pipeline_cache, &old)) return false;
  bool is_done = succeeded(wick_vulkan_pipeline_cache(given->gpu, &bytes, &size, &error), &error);
  if (is_done && old.size &&
      memcmp(old.bytes, bytes, old.size < MARK_BYTES ? old.size : MARK_BYTES) != 0) {
    report("%s is not a pipeline cache, and is left as it is", old.path);
  } else if (is_done && (!old.bytes || old.size != size || memcmp(old.bytes, bytes, size) != 0)) {
    is_done = save_files(&(file_to_save){.path = old.path, .bytes = bytes, .size = size}, 1, given);
  }
  free(bytes);
  free(old.bytes);
  return is_done;
}

bool gpu_close(arguments *given) {
  bool is_done = !given->gpu || !given->pipeline_cache || save_cache(given);
  wick_vulkan_close(given->gpu);
  return is_done;
}

const char *device_name(const arguments *given, const wick_model *model) {
  return given->gpu ? wick_vulkan_about(given->gpu)->name : wick_model_cpu(model);
}

#else

bool gpu_open(arguments *given) { return !given->gpu_name || FAIL("%s", WICK_HOST_WITHOUT_VULKAN); }

bool gpu_close(arguments *given) { return !given->gpu; }

const char *device_name(const arguments *given, const wick_model *model) {
  (void)given;
  return wick_model_cpu(model);
}

#endif
