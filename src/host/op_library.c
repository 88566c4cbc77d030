#include "host/queries.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/op_lists.h"

// Now, so that a bad operator is blamed on its file.
static wick_status check_list(const wick_operator *const *list, wick_error *error) {
  wick_arena *arena = NULL;
  const wick_op *const *ops = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_status status =
      wick_op_lists_read((const wick_operator *const *[]){list, NULL}, arena, &ops, error);
  wick_arena_free(arena);
  return status;
}

// dlopen gives what it once loaded under a name, even if that has been rebuilt since. So the name
// is then spelt in a way of this file's own: with "/." or "/" for each bit of its inode number.
static void *open_present_file(const char *full_path) {
  char spelt[PATH_MAX + 2 * 64 + 1], *end = spelt;
  struct stat file;
  if (dlopen(full_path, RTLD_NOW | RTLD_NOLOAD) && stat(full_path, &file) == 0) {
    for (uint64_t bits = file.st_ino; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "/." : "/");
  }
  snprintf(end, PATH_MAX, "%s", full_path);
  return dlopen(spelt, RTLD_NOW | RTLD_LOCAL);
}

static wick_status open_library(const char *path, const wick_operator *const **list,
                                wick_error *error) {
  char *full_path = realpath(path, NULL);  // dlopen would search the system for a bare name
  WICK_CHECK(error, full_path, WICK_IO_ERROR, "cannot open it: %s", strerror(errno));
  void *library = open_present_file(full_path);
  free(full_path);
  WICK_CHECK(error, library, WICK_IO_ERROR, "cannot load it as a shared library: %s", dlerror());
  void *symbol = dlsym(library, "wick_operators");
  WICK_CHECK(error, symbol, WICK_BAD_FILE,
             "it does not export the function wick_operators, which wick/op.h declares");
  const wick_operator *const *(*entry)(void) = NULL;
  memcpy((void *)&entry, (const void *)&symbol, sizeof entry);
  *list = entry();
  WICK_CHECK(error, *list, WICK_BAD_FILE, "its wick_operators gave NULL, not a list");
  return check_list(*list, error);
}

wick_status wick_host_open_library(const char *path, const wick_operator *const **list,
                                   wick_error *error) {
  wick_status status = open_library(path, list, error);
  if (status != WICK_OK) wick_error_prefix(error, "%s", path);
  return status;
}
