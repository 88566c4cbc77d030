// Changes to a listing that are likely to leave its calls valid, or only just invalid.
#ifndef WICK_FUZZ_MUTATE_H
#define WICK_FUZZ_MUTATE_H

#include "base/platform.h"

// Both give the new size, which is at most `most`.
size_t listing_mutate(uint8_t *text, size_t size, size_t most, unsigned seed);

// Lets the second listing go on from a result of the first.
size_t listing_cross(wick_bytes first, wick_bytes second, uint8_t *text, size_t most,
                     unsigned seed);

#endif
