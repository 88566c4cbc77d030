// Writes a listing (program/listing.h) as a file: write_program LISTING OUTPUT.pte
#include <stdio.h>
#include <stdlib.h>

#include "base/poison.h"
#include "harness.h"
#include "program/listing.h"
#include "program/pte_writer.h"

int main(int argc, char **argv) {
  wick_bytes text;
  listing program;
  FUZZ_REQUIRE(argc == 3, "usage: write_program LISTING OUTPUT.pte");
  FUZZ_REQUIRE(wick_platform_map(argv[1], &text, &fuzz_error) == WICK_OK, "%s", fuzz_error.message);
  listing_read(&program, text);
  wick_source file = pte_write(&program.method);
  WICK_UNPOISON(file.bytes, file.byte_count);
  FILE *stream = fopen(argv[2], "wb");
  FUZZ_REQUIRE(stream && fwrite(file.bytes, file.byte_count, 1, stream) == 1 && fclose(stream) == 0,
               "cannot write %s", argv[2]);
  free((void *)file.bytes);
  listing_close(&program);
  return 0;
}
