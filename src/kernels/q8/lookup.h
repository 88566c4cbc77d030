// Any function of a quantized value, as a table of 256 entries.
#ifndef WICK_KERNELS_Q8_LOOKUP_H
#define WICK_KERNELS_Q8_LOOKUP_H

#include "base/cpu.h"

#define WICK_LOOKUP_ENTRIES 256

typedef struct wick_lookup {
  uint8_t entries[WICK_LOOKUP_ENTRIES];
  // For byte shuffles: each entry XOR the one 16 before it in its half of the table.
  uint8_t changes[WICK_LOOKUP_ENTRIES];
  int16_t x_first, y_first;  // what an index and an entry of 0 stand for in an int16
} wick_lookup;

// `values` are the results for the values from `x_first` on, and lie within 255 of each other.
void wick_lookup_init(wick_lookup *table, wick_dtype dtype, int16_t x_first, const void *values);

// For int16 or uint8. `y` may be `x`.
typedef void wick_lookup_fn(const wick_lookup *table, wick_dtype dtype, int64_t count,
                            const void *x, void *y);
extern wick_lookup_fn *const wick_look_up[WICK_ISA_COUNT];

#endif
