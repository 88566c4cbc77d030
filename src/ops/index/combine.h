// How a value that is sent to an index joins the one that is there.
#ifndef WICK_OPS_INDEX_COMBINE_H
#define WICK_OPS_INDEX_COMBINE_H

#include "ops/core/rules.h"

typedef enum wick_combiner {
  WICK_COMBINE_ASSIGN,
  WICK_COMBINE_ADD,
  WICK_COMBINE_MULTIPLY,
  WICK_COMBINE_DIVIDE,   // by a positive count; integers round down
  WICK_COMBINE_MAXIMUM,  // NaN wins in these two, which take no complex numbers
  WICK_COMBINE_MINIMUM,
} wick_combiner;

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
