#include "support/refused_malloc.h"

size_t allocation_count, refused_allocation;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
  return ++allocation_count == refused_allocation ? NULL : __real_malloc(size);
}

void *__wrap_realloc(void *block, size_t size) {
  return ++allocation_count == refused_allocation ? NULL : __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier)
