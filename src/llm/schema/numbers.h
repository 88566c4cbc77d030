// Numbers as they are written, byte by byte, and whether they can still end within bounds.
#ifndef WICK_LLM_SCHEMA_NUMBERS_H
#define WICK_LLM_SCHEMA_NUMBERS_H

#include <jansson.h>

#include "base/common.h"

// Validators compare an integer exactly, and any other number as the nearest double. So each has
// its own bounds, which are inclusive.
typedef struct wick_bounds {
  int64_t low, high, step;
  double least, most;
} wick_bounds;

wick_bounds wick_bounds_widest(void);
void wick_bounds_limit(wick_bounds *bounds, const json_t *limit, bool is_upper, bool is_exclusive);
void wick_bounds_intersect(wick_bounds *bounds, const wick_bounds *other);
bool wick_bounds_have_integer(const wick_bounds *bounds);
bool wick_bounds_hold(const wick_bounds *bounds, const json_t *number);

// Whether a JSON number is whole, and whether two are equal, as 1 and 1.0 are.
bool wick_json_is_whole(const json_t *number);
bool wick_json_numbers_equal(const json_t *a, const json_t *b);

// It starts zeroed.
typedef struct wick_number {
  uint64_t digits;  // without the point
  uint16_t exponent;
  uint8_t part;
  uint8_t significant, whole_count, fraction_count, exponent_count;
  bool is_negative, has_negative_exponent;
} wick_number;

// From here on it is no number if the byte cannot follow.
void wick_number_push(wick_number *number, uint8_t byte);

// An integer is written as digits only, and fits 64 signed bits. A real has a fraction or an
// exponent, and at most 17 significant digits. With `is_whole_text` nothing more may follow.
bool wick_number_fits_integer(const wick_number *number, const wick_bounds *bounds,
                              bool is_whole_text);
bool wick_number_fits_real(const wick_number *number, const wick_bounds *bounds,
                           bool is_whole_text);

#endif
