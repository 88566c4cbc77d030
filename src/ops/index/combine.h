// How a value that is sent to an index joins the one that is there.
#ifndef WICK_OPS_INDEX_COMBINE_H
#define WICK_OPS_INDEX_COMBINE_H

#include <math.h>

#include "ops/core/rules.h"

typedef enum wick_combiner {
  WICK_COMBINE_ASSIGN,
  WICK_COMBINE_ADD,
  WICK_COMBINE_MULTIPLY,
  WICK_COMBINE_DIVIDE,   // by a positive count; integers round down
  WICK_COMBINE_MAXIMUM,  // NaN wins in these two, which take no complex numbers
  WICK_COMBINE_MINIMUM,
} wick_combiner;

#define WICK_JOIN_FLOATS(name, type)                               \
  static inline type name(wick_combiner how, type a, type b) {     \
    switch (how) {                                                 \
      case WICK_COMBINE_ADD: return a + b;                         \
      case WICK_COMBINE_MULTIPLY: return a * b;                    \
      case WICK_COMBINE_DIVIDE: return a / b;                      \
      case WICK_COMBINE_MAXIMUM: return a < b || isnan(b) ? b : a; \
      default: return a > b || isnan(b) ? b : a;                   \
    }                                                              \
  }

WICK_JOIN_FLOATS(wick_join_f32, float)
WICK_JOIN_FLOATS(wick_join_f64, double)

static inline int64_t wick_join_i64(wick_combiner how, int64_t a, int64_t b) {
  switch (how) {
    case WICK_COMBINE_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case WICK_COMBINE_MULTIPLY: return (int64_t)((uint64_t)a * (uint64_t)b);
    // A count is 0 if its run was cancelled, and a narrow one may wrap.
    case WICK_COMBINE_DIVIDE: return b > 0 ? a / b - (a % b < 0) : 0;
    case WICK_COMBINE_MAXIMUM: return wick_max(a, b);
    default: return wick_min(a, b);
  }
}

// Both rows have one dtype, which may be any. Integers wrap around.
void wick_combine(wick_combiner how, wick_row to, wick_row from, int64_t count);

// A reduction that an argument names: "sum", "prod", "mean", "amax", "amin" or an older spelling.
typedef struct wick_reducer {
  const char *names[2];
  wick_combiner how;
  uint32_t dtypes;
  bool is_mean;
} wick_reducer;

wick_status wick_read_reducer(const wick_call *call, int arg, const wick_reducer **reducer);

#endif
