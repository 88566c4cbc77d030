// The inner loops that an element-wise op hands to its iterator.
#ifndef WICK_OPS_CORE_LOOPS_H
#define WICK_OPS_CORE_LOOPS_H

#include "base/common.h"

#define WICK_MAP_INPUTS 8

// A run of elements for a loop of the map family, all dense and in the compute type.
typedef struct wick_chunk {
  const struct wick_call *call;
  int64_t count;
  const void *in[WICK_MAP_INPUTS];  // the first three are always set
  void *out;
  int64_t offset_bytes;  // where the map iterator will put the chunk in the output
  bool failed;           // set by the loop to report the op's `failure`
} wick_chunk;

typedef void wick_loop(wick_chunk *chunk);

// Without `c64` all complex types are computed as wick_complex, and without `f32` all floats as
// double.
typedef struct wick_loops {
  wick_loop *f32, *f64, *i64, *c128;
#if !WICK_DEVICE
  // Optional, for the dtypes that fit. On booleans `u8` must give 0 or 1.
  wick_loop *i32, *u8, *c64;
#endif
} wick_loops;

// How an element-wise op uses the iterator in map.h.
typedef struct wick_map {
  int inputs;                   // the leading arguments: tensors or scalars that broadcast together
  uint32_t dtypes;              // what they may promote to
  bool has_condition;           // the first input takes no part in the promotion
  bool to_float;                // integers are promoted further, to float32
  bool to_bool;                 // the loops write bytes of 0 or 1
  bool to_real;                 // the complex loops write real numbers
  bool keeps_scalar_precision;  // a lone number is not rounded to a half type first
  int passes;                   // how many more times than once the loop goes over its chunk
  wick_loops loops;
  const char *failure;
} wick_map;

#endif
