// Prints what share of a load goes to reading and checking the file: time_checks MODEL.pte...
#include <stdio.h>

#include "formats/pte.h"
#include "harness.h"
#include "import/delegates.h"

enum { TRIALS = 5 };

static int64_t time_reading(const char *path) {
  wick_bytes file;
  wick_arena *arena = NULL;
  FUZZ_REQUIRE(wick_platform_map(path, &file, &fuzz_error) == WICK_OK, "%s", fuzz_error.message);
  int64_t start = wick_platform_nanoseconds();
  FUZZ_REQUIRE(wick_heap_arena_open(&arena, &fuzz_error) == WICK_OK &&
                   wick_import_read_file(file, arena, &(wick_pte){0}, &fuzz_error) == WICK_OK,
               "%s", fuzz_error.message);
  int64_t time = wick_platform_nanoseconds() - start;
  wick_arena_free(arena);
  wick_platform_unmap(file);
  return time;
}

static int64_t time_loading(const char *path) {
  wick_model *model = NULL;
  int64_t start = wick_platform_nanoseconds();
  FUZZ_REQUIRE(wick_model_load(&(wick_source){.path = path}, NULL, &model, &fuzz_error) == WICK_OK,
               "%s", fuzz_error.message);
  int64_t time = wick_platform_nanoseconds() - start;
  wick_model_close(model);
  return time;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    int64_t reading = INT64_MAX, loading = INT64_MAX;
    for (int trial = 0; trial < TRIALS; trial++) {
      reading = wick_min(reading, time_reading(argv[i]));
      loading = wick_min(loading, time_loading(argv[i]));
    }
    printf("%5.1f%% of %8.2f ms  %s\n", 100.0 * (double)reading / (double)loading,
           (double)loading / 1e6, argv[i]);
  }
  return 0;
}
