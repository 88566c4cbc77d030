// What Wick knows of each element type, and PyTorch's rule for combining two.
#ifndef WICK_BASE_DTYPE_H
#define WICK_BASE_DTYPE_H

#include "base/common.h"

// In the order of PyTorch's promotion.
typedef enum wick_category {
  WICK_CATEGORY_BOOL,
  WICK_CATEGORY_INTEGER,
  WICK_CATEGORY_FLOAT,
  WICK_CATEGORY_COMPLEX
} wick_category;

typedef struct wick_dtype_traits {
  const char *name;
  uint8_t size;
  uint8_t category;
  bool is_unsigned;
  bool is_storage_only;  // PyTorch moves and converts it, but promotes and computes little
  uint8_t component;     // a complex type's real part; otherwise the type itself
  double largest;
} wick_dtype_traits;

// An element of WICK_COMPLEX128.
typedef struct wick_complex {
  double re, im;
} wick_complex;

#define WICK_DTYPE_LIMIT 30
extern const wick_dtype_traits wick_dtypes[WICK_DTYPE_LIMIT];

static inline wick_category wick_dtype_category(wick_dtype dtype) {
  return (wick_category)wick_dtypes[dtype].category;
}

static inline bool wick_dtype_is_complex(wick_dtype dtype) {
  return wick_dtype_category(dtype) == WICK_CATEGORY_COMPLEX;
}

static inline bool wick_is_half(wick_dtype dtype) {
  return dtype == WICK_FLOAT16 || dtype == WICK_BFLOAT16;
}

// Half, bfloat16, float or double.
static inline bool wick_dtype_is_float(wick_dtype dtype) {
  return wick_dtype_category(dtype) == WICK_CATEGORY_FLOAT && !wick_dtypes[dtype].is_storage_only;
}

// The type that loops compute in: WICK_INT64, WICK_FLOAT32 or WICK_FLOAT64.
wick_dtype wick_dtype_compute(wick_dtype dtype);

// The complex type whose parts are float16, float32 or float64.
static inline wick_dtype wick_dtype_complex(wick_dtype component) {
  return WICK_COMPLEX32 + (component - WICK_FLOAT16);
}

// torch.promote_types, or -1 where it refuses.
wick_dtype wick_dtype_promote(wick_dtype a, wick_dtype b);

#endif
