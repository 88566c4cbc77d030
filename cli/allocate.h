// Arrays and heap memory. These functions end the process when memory runs out, so they never
// return NULL. The caller frees the result.
#ifndef WICK_CLI_ALLOCATE_H
#define WICK_CLI_ALLOCATE_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Checks what another allocating function returned.
void *require_memory(void *block);

void *allocate_zeroed(size_t count, size_t size);
void *reallocate(void *block, size_t bytes);

// Makes room for one more item in a list that started as NULL and has grown only by this.
void *grow_list(void *items, size_t count, size_t item_size);

#endif
