// The values of a listing: reading them from words, and adding them to the method.
#ifndef WICK_FUZZ_ARGUMENTS_H
#define WICK_FUZZ_ARGUMENTS_H

#include <string.h>

#include "harness.h"
#include "program/listing.h"

// What is left of a line. Past its end each word is empty.
typedef struct words {
  char *rest;
  const char *next;
} words;

const char *words_take(words *self);

static inline bool words_skip(words *self, const char *word) {
  return strcmp(self->next, word) == 0 && words_take(self);
}

static inline void *listing_require_memory(void *block) {
  FUZZ_REQUIRE(block, "the harness is out of memory");
  return block;
}

#define LISTING_NEW(self, type, count) \
  ((type *)listing_require_memory(WICK_NEW((self)->arena, type, count)))
#define LISTING_APPEND(self, items, count, item)                                 \
  ((items) = listing_require_memory(                                             \
       wick_arena_grow((self)->arena, (void *)(items), count, sizeof *(items))), \
   (items)[(count)++] = (item))

// Each of these gives the index of a value of the method.
int32_t listing_read_argument(listing *self, words *line);
int32_t listing_add_list(listing *self, wick_pte_indices items);

// A place in planned memory, or a new one if `offset` is negative. `result` is copied.
int32_t listing_add_result(listing *self, const wick_value *result, uint64_t order, int64_t offset,
                           bool is_dynamic);

#endif
