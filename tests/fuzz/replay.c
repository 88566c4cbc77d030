// Stands in for libFuzzer: gives a harness each file that is named.
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    wick_bytes file;
    FUZZ_REQUIRE(wick_platform_map(argv[i], &file, &fuzz_error) == WICK_OK, "%s",
                 fuzz_error.message);
    puts(argv[i]);
    fflush(stdout);
    uint8_t *copy = fuzz_copy(file);
    LLVMFuzzerTestOneInput(copy, file.size);
    free(copy);
    wick_platform_unmap(file);
  }
  return 0;
}
