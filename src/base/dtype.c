#include "base/dtype.h"

#include <float.h>

#define INTEGER WICK_CATEGORY_INTEGER
#define REAL WICK_CATEGORY_FLOAT
#define COMPLEX WICK_CATEGORY_COMPLEX

const wick_dtype_traits wick_dtypes[WICK_DTYPE_LIMIT] = {
    [WICK_BOOL] = {"bool", 1, WICK_CATEGORY_BOOL, true, false, WICK_BOOL, 1},
    [WICK_INT8] = {"int8", 1, INTEGER, false, false, WICK_INT8, INT8_MAX},
    [WICK_INT16] = {"int16", 2, INTEGER, false, false, WICK_INT16, INT16_MAX},
    [WICK_INT32] = {"int32", 4, INTEGER, false, false, WICK_INT32, INT32_MAX},
    [WICK_INT64] = {"int64", 8, INTEGER, false, false, WICK_INT64, (double)INT64_MAX},
    [WICK_UINT8] = {"uint8", 1, INTEGER, true, false, WICK_UINT8, UINT8_MAX},
    [WICK_UINT16] = {"uint16", 2, INTEGER, true, true, WICK_UINT16, UINT16_MAX},
    [WICK_UINT32] = {"uint32", 4, INTEGER, true, true, WICK_UINT32, UINT32_MAX},
    [WICK_UINT64] = {"uint64", 8, INTEGER, true, true, WICK_UINT64, (double)UINT64_MAX},
    [WICK_FLOAT16] = {"float16", 2, REAL, false, false, WICK_FLOAT16, 65504},
    [WICK_BFLOAT16] = {"bfloat16", 2, REAL, false, false, WICK_BFLOAT16, 0x1.FEp127},
    [WICK_FLOAT32] = {"float32", 4, REAL, false, false, WICK_FLOAT32, FLT_MAX},
    [WICK_FLOAT64] = {"float64", 8, REAL, false, false, WICK_FLOAT64, DBL_MAX},
    [WICK_FLOAT8_E5M2] = {"float8_e5m2", 1, REAL, false, true, WICK_FLOAT8_E5M2, 57344},
    [WICK_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, REAL, false, true, WICK_FLOAT8_E4M3FN, 448},
    [WICK_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1, REAL, false, true, WICK_FLOAT8_E5M2FNUZ, 57344},
    [WICK_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1, REAL, false, true, WICK_FLOAT8_E4M3FNUZ, 240},
    [WICK_COMPLEX32] = {"complex32", 4, COMPLEX, false, false, WICK_FLOAT16, 65504},
    [WICK_COMPLEX64] = {"complex64", 8, COMPLEX, false, false, WICK_FLOAT32, FLT_MAX},
    [WICK_COMPLEX128] = {"complex128", 16, COMPLEX, false, false, WICK_FLOAT64, DBL_MAX},
};

const char *wick_dtype_name(wick_dtype dtype) {
  return dtype >= 0 && dtype < WICK_DTYPE_LIMIT ? wick_dtypes[dtype].name : NULL;
}

size_t wick_dtype_size(wick_dtype dtype) {
  return dtype >= 0 && dtype < WICK_DTYPE_LIMIT ? wick_dtypes[dtype].size : 0;
}

wick_dtype wick_dtype_compute(wick_dtype dtype) {
  if (wick_dtype_category(dtype) <= INTEGER) return WICK_INT64;
  return wick_dtypes[dtype].component == WICK_FLOAT64 ? WICK_FLOAT64 : WICK_FLOAT32;
}

wick_dtype wick_dtype_promote(wick_dtype a, wick_dtype b) {
  if (a == b) return a;
  if (wick_dtypes[a].category < wick_dtypes[b].category) return wick_dtype_promote(b, a);
  const wick_dtype_traits *high = &wick_dtypes[a], *low = &wick_dtypes[b];
  if (high->is_storage_only || low->is_storage_only)
    return wick_dtype_is_float(a) && low->category == INTEGER ? a : -1;
  if (high->category == COMPLEX)
    return wick_dtype_complex(wick_dtype_promote(high->component, low->component));
  if (high->category != low->category) return a;
  if (high->size != low->size) return high->size > low->size ? a : b;
  return high->category == REAL ? WICK_FLOAT32
                                : WICK_INT16;  // half with bfloat16, or int8 with uint8
}
