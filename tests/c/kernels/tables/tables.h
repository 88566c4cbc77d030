// Tests of the integer kernels that need no libc, so that they also run in an emulator of the
// instructions that this machine lacks. Each holds a kernel to its formula in plain C.
#ifndef WICK_TESTS_TABLES_H
#define WICK_TESTS_TABLES_H

#include "base/cpu.h"

typedef struct table_variant {
  const char *name;
  wick_dot dot;
  wick_isa isa;
} table_variant;

// Gives 0, or the line of the check that failed.
typedef int table_fn(const table_variant *variant);
table_fn dot_sums_are_exact, requantize_follows_its_rule, blockwise_sums_are_exact,
    blockwise_floats_are_close, range_finds_the_ends;

typedef struct table_test {
  const char *name;
  table_fn *run;
} table_test;

extern const table_variant table_variants[WICK_DOT_COUNT];  // by wick_dot
extern const table_test table_tests[];                      // until a NULL name

#define TABLE_CHECK(condition)         \
  do {                                 \
    if (!(condition)) return __LINE__; \
  } while (0)

// Runs one case, whose memory ends with it.
#define TABLE_CASE(call)       \
  do {                         \
    int failed = (call);       \
    table_free_all();          \
    if (failed) return failed; \
  } while (0)

// From the program that runs the tables. The memory is zeroed.
void *table_new(int64_t bytes);
void table_free_all(void);

int32_t table_between(int32_t low, int32_t high);  // both included
float table_float(void);                           // from -1 to 1
bool table_same(float a, float b);                 // the same bits, or both NaN

#endif
