// Tests of kernels/micro and its packer that need no test library, so that they also run on
// emulated boards. Each holds random layers to their formula in plain C, with guards around every
// buffer.
#ifndef WICK_TESTS_MICRO_TABLE_H
#define WICK_TESTS_MICRO_TABLE_H

#include "kernels/micro_pack/micro_pack.h"

// Gives 0, or the line of the check that failed.
typedef int micro_case_fn(wick_micro_target target);
micro_case_fn int8_layers_are_exact, float_layers_are_exact, pools_are_exact, pairs_are_exact,
    conversions_are_exact, softmax_is_close;

typedef struct micro_failure {
  const char *test;  // NULL if all have passed
  int round, line;
} micro_failure;

micro_failure micro_table_run(wick_micro_target target);

// A function meant for the target that no case has run, or NULL.
const char *micro_untried(wick_micro_target target);

#define MICRO_CHECK(condition)         \
  do {                                 \
    if (!(condition)) return __LINE__; \
  } while (0)

int32_t micro_between(int32_t low, int32_t high);  // both included
bool micro_one_in(int32_t times);

// Random bytes that last for one case, at a multiple of `alignment` that is no multiple of 16
// unless it must be.
void *micro_new(size_t bytes, size_t alignment);

// A spec, packed.
typedef struct micro_ready {
  wick_micro_choice choice;
  wick_micro_fn *kernel;
  void *scratch;
} micro_ready;

micro_ready micro_prepare(const wick_micro_spec *spec, wick_micro_target target);

// Runs an image in bands of random heights. Each band gets a copy of only the rows that it needs.
void micro_run_bands(const micro_ready *ready, int32_t out_height, size_t item_bytes,
                     const void *input, const void *other, void *output);

// CMSIS-NN's rounding, by way of exact quotients.
int32_t micro_wanted_scale(int32_t x, wick_fixed_factor factor);
int32_t micro_wanted_q8(int32_t x, wick_fixed_factor factor, const wick_micro_spec *spec);

// Zero points and an output range, which is often all of int8 or a ReLU's.
void micro_draw_q8(wick_micro_spec *spec);

#endif
