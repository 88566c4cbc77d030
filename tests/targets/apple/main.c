// Prints what the code that is particular to Apple's systems gives.
#include <stdio.h>
#include <string.h>

#include "base/cpu.h"
#include "base/platform.h"

int main(void) {
  enum { SIZE = 3 << 20, MARGIN = 99 };
  wick_isa isa = WICK_ISA_SCALAR;
  wick_dot dot = WICK_DOT_SCALAR;
  uint8_t *block = wick_platform_allocator.allocate(NULL, SIZE);
  if (!block || wick_isa_choose(NULL, &isa, &dot, NULL) != WICK_OK) return 1;
  memset(block, 1, SIZE);
  wick_platform_zero(block + MARGIN, SIZE - 2 * MARGIN);
  int wrong = 0;
  for (size_t i = 0; i < SIZE; i++) wrong += block[i] != (i < MARGIN || i >= SIZE - MARGIN);
  printf("dot %d, %zu threads, %d bytes wrong\n", (int)dot, wick_platform_cpu_count(), wrong);
  return 0;
}
