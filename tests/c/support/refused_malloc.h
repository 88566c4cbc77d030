// Refuses one of Wick's calls of malloc and realloc, in a test whose linker wraps those two.
#ifndef WICK_TEST_REFUSED_MALLOC_H
#define WICK_TEST_REFUSED_MALLOC_H

#include <stddef.h>

// Counting from 1; 0 refuses none.
extern size_t allocation_count, refused_allocation;

#endif
