// Any function of a quantized value, as a table of 256 entries.
#ifndef WICK_KERNELS_Q8_LOOKUP_H
#define WICK_KERNELS_Q8_LOOKUP_H

#include "base/cpu.h"

#define WICK_LOOKUP_ENTRIES 256

typedef struct wick_lookup {
  uint8_t entries[WICK_LOOKUP_ENTRIES];
  // For byte shuffles: each entry XOR the one 16 before it in its half of the table.
  uint8_t changes[WICK_LOOKUP_ENTRIES];
  int16_t x_zero, y_zero;  // the zero points of indices and of entries
} wick_lookup;

void wick_lookup_init(wick_lookup *table, const uint8_t *entries, int32_t x_zero, int32_t y_zero);

// For uint8, or for int16 values that are less the zero points. `y` may be `x`.
typedef void wick_lookup_fn(const wick_lookup *table, wick_dtype dtype, int64_t count,
                            const void *x, void *y);
extern wick_lookup_fn *const wick_look_up[WICK_ISA_COUNT];

#endif
