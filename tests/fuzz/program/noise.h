// Noise that stands for rounding errors. Each element moves in proportion to itself, so a zero
// stays zero, and a huge element moves only the results that read it.
#ifndef WICK_FUZZ_NOISE_H
#define WICK_FUZZ_NOISE_H

#include "formats/pte.h"
#include "ops/core/op.h"

typedef enum noise_kind {
  NOISE_RANDOM,
  NOISE_COARSE,  // to fewer digits, so that near ties become exact and tiny numbers underflow
  NOISE_FAINT    // of the last digit, so that a sum which nearly cancels may do so wholly
} noise_kind;

typedef struct noise {
  noise_kind kind;
  uint64_t draws;
} noise;

// An element smaller than `hidden` moves as if it were that large.
void noise_add(noise *self, const wick_tensor *t, double hidden);

// The method's file with noise on its constants. The caller frees its bytes.
wick_source noise_write_file(noise *self, const wick_pte_method *method);

// For a guard's `after_step`.
void noise_after_step(const wick_call *call, void *self);

#endif
