// The elements of a listing's tensor. Those drawn from a range may have any of these patterns:
//
//   whole     whole numbers: a random mask from 0 to 1, pixel levels from 0 to 255
//   same      one number
//   rows      one number for each row of the last dimension
//   wide      magnitudes spread over a range of 1e12
//   outlier   one element is 1e10 times as large
//   pixel     so is one place of the last two dimensions, in every channel
//   hole      zeros in a rectangle of the last two dimensions
//   sparse    zeros, but for one element in 16
//   onehot    zeros, but for one channel of each pixel of an image, or else one element of each row
//   taps      zeros from some place of the last two dimensions on, as in a causal filter
//   channels  zeros at half the indices of dimension 1
//   filters   zeros at half the indices of dimension 0
//   blocks    zeros in half the runs of 16 elements
#ifndef WICK_FUZZ_ELEMENTS_H
#define WICK_FUZZ_ELEMENTS_H

#include "base/tensor.h"

enum { ELEMENTS_MOST_NUMBERS = 64, ELEMENTS_PATTERNS = 13 };

extern const char *const elements_pattern_names[ELEMENTS_PATTERNS];

// The bit that stands for a pattern, or 0 for any other word.
uint32_t elements_pattern(const char *word);

typedef struct elements {
  wick_value numbers[ELEMENTS_MOST_NUMBERS];  // in turn, or from the first to the last
  size_t count;
  bool is_range;
  uint32_t patterns;
  uint64_t seed;
} elements;

// `t` is dense.
void elements_fill(const elements *self, const wick_tensor *t, void *data);

#endif
