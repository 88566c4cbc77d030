// Each dtype converts to and from the three compute types, and other pairs go by way of one.
#include "base/convert.h"

#include <string.h>

#include "base/minifloat.h"

typedef void row_fn(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                    int64_t count);

static inline int64_t truncate_to_i64(double x) {
  return x >= -0x1p63 && x < 0x1p63 ? (int64_t)x : INT64_MIN;
}

static inline uint64_t truncate_to_u64(double x) {
  return x >= 0x1p63 && x < 0x1p64 ? (uint64_t)x : (uint64_t)truncate_to_i64(x);
}

// The dense case stands apart so that the compiler can vectorise it.
#define ROW_FN(name, to_type, from_type, expression)                                               \
  WICK_INLINE void name##_strided(char *restrict to, int64_t to_stride, const char *restrict from, \
                                  int64_t from_stride, int64_t count) {                            \
    for (int64_t i = 0; i < count; i++) {                                                          \
      from_type x = *(const from_type *)(from + i * from_stride);                                  \
      *(to_type *)(to + i * to_stride) = (to_type)(expression);                                    \
    }                                                                                              \
  }                                                                                                \
  static void name(char *to, int64_t to_stride, const char *from, int64_t from_stride,             \
                   int64_t count) {                                                                \
    if (to_stride == sizeof(to_type) && from_stride == sizeof(from_type)) {                        \
      name##_strided(to, sizeof(to_type), from, sizeof(from_type), count);                         \
    } else {                                                                                       \
      name##_strided(to, to_stride, from, from_stride, count);                                     \
    }                                                                                              \
  }

// `value` reads the element x. `of_real` and `of_integer` make an element from x.
#define ROW_FNS(name, type, value, as_integer, of_real, of_integer) \
  ROW_FN(name##_to_f32, float, type, value)                         \
  ROW_FN(name##_to_f64, double, type, value)                        \
  ROW_FN(name##_to_i64, int64_t, type, as_integer)                  \
  ROW_FN(name##_of_f32, type, float, of_real)                       \
  ROW_FN(name##_of_f64, type, double, of_real)                      \
  ROW_FN(name##_of_i64, type, int64_t, of_integer)
#define INTEGER_FNS(name, type) ROW_FNS(name, type, x, x, truncate_to_i64(x), x)
#define FLOAT_FNS(name, type, value, element) \
  ROW_FNS(name, type, value, truncate_to_i64(value), element, element)
#define MINIFLOAT_FNS(name, type, format) \
  FLOAT_FNS(name, type, wick_minifloat_decode(format, x), wick_minifloat_encode(format, (float)x))

ROW_FNS(bool, uint8_t, x != 0, x != 0, x != 0, x != 0)
ROW_FNS(u64, uint64_t, x, x, truncate_to_u64(x), x)
INTEGER_FNS(i8, int8_t)
INTEGER_FNS(i16, int16_t)
INTEGER_FNS(i32, int32_t)
INTEGER_FNS(i64, int64_t)
INTEGER_FNS(u8, uint8_t)
INTEGER_FNS(u16, uint16_t)
INTEGER_FNS(u32, uint32_t)
FLOAT_FNS(f32, float, x, x)
FLOAT_FNS(f64, double, x, x)
FLOAT_FNS(bf16, uint16_t, wick_bfloat16_decode(x), wick_bfloat16_encode((float)x))
MINIFLOAT_FNS(f16, uint16_t, WICK_MINI_F16)
MINIFLOAT_FNS(e5m2, uint8_t, WICK_MINI_E5M2)
MINIFLOAT_FNS(e4m3fn, uint8_t, WICK_MINI_E4M3FN)
MINIFLOAT_FNS(e5m2fnuz, uint8_t, WICK_MINI_E5M2FNUZ)
MINIFLOAT_FNS(e4m3fnuz, uint8_t, WICK_MINI_E4M3FNUZ)

#define FNS(name)                                                                                  \
  {                                                                                                \
    {name##_to_f32, name##_to_f64, name##_to_i64}, { name##_of_f32, name##_of_f64, name##_of_i64 } \
  }

static const struct {
  row_fn *to[3], *of[3];  // by compute_index
} converters[WICK_DTYPE_LIMIT] = {
    [WICK_BOOL] = FNS(bool),
    [WICK_INT8] = FNS(i8),
    [WICK_INT16] = FNS(i16),
    [WICK_INT32] = FNS(i32),
    [WICK_INT64] = FNS(i64),
    [WICK_UINT8] = FNS(u8),
    [WICK_UINT16] = FNS(u16),
    [WICK_UINT32] = FNS(u32),
    [WICK_UINT64] = FNS(u64),
    [WICK_FLOAT16] = FNS(f16),
    [WICK_BFLOAT16] = FNS(bf16),
    [WICK_FLOAT32] = FNS(f32),
    [WICK_FLOAT64] = FNS(f64),
    [WICK_FLOAT8_E5M2] = FNS(e5m2),
    [WICK_FLOAT8_E4M3FN] = FNS(e4m3fn),
    [WICK_FLOAT8_E5M2FNUZ] = FNS(e5m2fnuz),
    [WICK_FLOAT8_E4M3FNUZ] = FNS(e4m3fnuz),
};

static int compute_index(wick_dtype dtype) {
  return dtype == WICK_FLOAT32 ? 0 : dtype == WICK_FLOAT64 ? 1 : dtype == WICK_INT64 ? 2 : -1;
}

enum { STAGE_ELEMENTS = WICK_DEVICE ? 64 : 256 };

// Vectors convert floats to int32 but not to int64, so they do where all the floats allow it.
static void i32_of_floats(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                          int64_t count) {
  int fits = to_stride == sizeof(int32_t) && from_stride == sizeof(float);
  const float *x = (const float *)from;
  if (fits) {
    for (int64_t i = 0; i < count; i++)
      fits &= (wick_float_bits(x[i]) & INT32_MAX) < 0x4F000000;  // 2^31
  }
  if (fits) {
    for (int64_t i = 0; i < count; i++) ((int32_t *)to)[i] = (int32_t)x[i];
  } else {
    i32_of_f32(to, to_stride, from, from_stride, count);
  }
}

#define NARROW_FNS(name, type, value)         \
  ROW_FN(name##_to_i32, int32_t, type, value) \
  ROW_FN(name##_of_i32, type, int32_t, value)
NARROW_FNS(bool, uint8_t, x != 0)
NARROW_FNS(i8, int8_t, x)
NARROW_FNS(i16, int16_t, x)
NARROW_FNS(u8, uint8_t, x)

// Casts to or from int32, for the types that need not go by way of int64. Or NULL.
static row_fn *int32_converter(wick_dtype dtype, bool to_int32) {
  switch (WICK_DEVICE ? WICK_INT64 : dtype) {
    case WICK_BOOL: return to_int32 ? bool_to_i32 : bool_of_i32;
    case WICK_INT8: return to_int32 ? i8_to_i32 : i8_of_i32;
    case WICK_INT16: return to_int32 ? i16_to_i32 : i16_of_i32;
    case WICK_UINT8: return to_int32 ? u8_to_i32 : u8_of_i32;
    case WICK_FLOAT32: return to_int32 ? i32_of_floats : i32_to_f32;
    default: return NULL;
  }
}

static wick_row skip(wick_row row, int64_t count) {
  return (wick_row){(char *)row.data + count * row.stride_bytes, row.stride_bytes, row.dtype};
}

WICK_INLINE void move_elements(wick_row to, wick_row from, int64_t count, size_t size) {
  for (int64_t i = 0; i < count; i++) memcpy(skip(to, i).data, skip(from, i).data, size);
}

static void move(wick_row to, wick_row from, int64_t count) {
  int64_t size = wick_dtypes[to.dtype].size;
  if (to.stride_bytes == size && from.stride_bytes == size) {
    memcpy(to.data, from.data, (size_t)(count * size));
  } else if (!WICK_DEVICE && to.stride_bytes == 1 && from.stride_bytes == 0) {
    memset(to.data, *(const uint8_t *)from.data, (size_t)count);
  } else if (to.stride_bytes == size && from.stride_bytes == 0 && count > 16) {
    move((wick_row){to.data, size, to.dtype}, from, 16);
    for (int64_t done = 16; done < count; done *= 2)
      memcpy(skip(to, done).data, to.data, (size_t)(wick_min(done, count - done) * size));
  } else {
    switch (size) {
      case 1: move_elements(to, from, count, 1); break;
      case 2: move_elements(to, from, count, 2); break;
      case 4: move_elements(to, from, count, 4); break;
      case 8: move_elements(to, from, count, 8); break;
      default: move_elements(to, from, count, 16);
    }
  }
}

// Part 0 of a row is its real part and part 1 its imaginary part, which a real row has as zeros.
static wick_row part(wick_row row, int index) {
  static const double zero = 0;
  wick_dtype component = wick_dtypes[row.dtype].component;
  if (component == row.dtype) return index ? (wick_row){(void *)&zero, 0, WICK_FLOAT64} : row;
  size_t offset = index ? wick_dtypes[component].size : 0;
  return (wick_row){(char *)row.data + offset, row.stride_bytes, component};
}

static bool is_dense_complex(wick_row row) {
  return wick_dtype_is_complex(row.dtype) && row.stride_bytes == wick_dtypes[row.dtype].size;
}

static void convert_complex(wick_row to, wick_row from, int64_t count) {
  if (is_dense_complex(to) && is_dense_complex(from)) {
    wick_convert(wick_dense_row(to.data, wick_dtypes[to.dtype].component),
                 wick_dense_row(from.data, wick_dtypes[from.dtype].component), 2 * count);
    return;
  }
  wick_convert(part(to, 0), part(from, 0), count);
  if (wick_dtype_is_complex(to.dtype)) wick_convert(part(to, 1), part(from, 1), count);
  for (int64_t i = 0; to.dtype == WICK_BOOL && i < count; i++) {
    uint8_t *truth = skip(to, i).data;
    if (!*truth) wick_convert(skip(to, i), part(skip(from, i), 1), 1);
  }
}

// Whether int32 holds all that the cast keeps. A float's fraction counts towards a bool.
static bool stages_in_int32(wick_dtype to, wick_dtype from) {
  return int32_converter(to, false) && int32_converter(from, true) && to != WICK_FLOAT32 &&
         !(from == WICK_FLOAT32 && to == WICK_BOOL);
}

// The type that gives the cast its one rounding, or the same two as PyTorch's.
static wick_dtype staging_type(wick_dtype to, wick_dtype from) {
  if (stages_in_int32(to, from)) return WICK_INT32;
  bool to_is_float = wick_dtype_category(to) == WICK_CATEGORY_FLOAT;
  return to_is_float ? WICK_FLOAT32 : wick_dtype_compute(from);
}

// The function that casts real types in one step, or NULL.
static row_fn *direct_converter(wick_dtype to, wick_dtype from) {
  int to_index = compute_index(to), from_index = compute_index(from);
  if (to == WICK_INT32 && int32_converter(from, true)) return int32_converter(from, true);
  if (from == WICK_INT32 && int32_converter(to, false)) return int32_converter(to, false);
  if (to_index >= 0) return converters[from].to[to_index];
  return from_index >= 0 && !stages_in_int32(to, from) ? converters[to].of[from_index] : NULL;
}

void wick_convert(wick_row to, wick_row from, int64_t count) {
  row_fn *direct = NULL;
  if (count <= 0) return;
  if (to.dtype == from.dtype) {
    move(to, from, count);
  } else if (wick_dtype_is_complex(to.dtype) || wick_dtype_is_complex(from.dtype)) {
    convert_complex(to, from, count);
  } else if ((direct = direct_converter(to.dtype, from.dtype)) != NULL) {
    direct(to.data, to.stride_bytes, from.data, from.stride_bytes, count);
  } else if (!WICK_DEVICE && from.stride_bytes == 0 && count > 1) {
    wick_convert(to, from, 1);
    move(skip(to, 1), (wick_row){to.data, 0, to.dtype}, count - 1);
  } else {
    union {
      float f32[STAGE_ELEMENTS];
      int64_t i64[STAGE_ELEMENTS];
    } stage;
    wick_row staged = wick_dense_row(&stage, staging_type(to.dtype, from.dtype));
    for (int64_t done = 0; done < count; done += STAGE_ELEMENTS) {
      wick_convert(staged, skip(from, done), wick_min(count - done, STAGE_ELEMENTS));
      wick_convert(skip(to, done), staged, wick_min(count - done, STAGE_ELEMENTS));
    }
  }
}
