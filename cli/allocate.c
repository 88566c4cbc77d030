#include "allocate.h"

#include <stdio.h>
#include <stdlib.h>

void *require_memory(void *block) {
  if (block) return block;
  fputs("wick: out of memory\n", stderr);
  exit(EXIT_FAILURE);
}

void *allocate_zeroed(size_t count, size_t size) {
  return require_memory(calloc(count ? count : 1, size ? size : 1));
}

void *reallocate(void *block, size_t bytes) {
  return require_memory(realloc(block, bytes ? bytes : 1));
}

void *grow_list(void *items, size_t count, size_t item_size) {
  return count & (count - 1) ? items : reallocate(items, (2 * count + 1) * item_size);
}
