#include "ops/index/combine.h"

#include <string.h>

#include "ops/map/complex_math.h"

static wick_complex join_c128(wick_combiner how, wick_complex a, wick_complex b) {
  if (how == WICK_COMBINE_ADD) return wick_complex_add(a, b);
  if (how == WICK_COMBINE_DIVIDE) return (wick_complex){a.re / b.re, a.im / b.re};
  return wick_complex_mul(a, b);
}

static void *element(wick_row row, int64_t index) {
  return (char *)row.data + index * row.stride_bytes;
}

// Other dtypes go by way of the widest of their kind.
static void combine_widened(wick_combiner how, wick_row to, wick_row from, int64_t count) {
  enum { STAGED = 16 };
  wick_category category = wick_dtype_category(to.dtype);
  wick_dtype wide = category == WICK_CATEGORY_COMPLEX ? WICK_COMPLEX128
                    : category == WICK_CATEGORY_FLOAT ? WICK_FLOAT64
                                                      : WICK_INT64;
  wick_element stages[2][STAGED];
  wick_row a = wick_dense_row(stages[0], wide), b = wick_dense_row(stages[1], wide);
  for (int64_t done = 0; done < count; done += STAGED) {
    int64_t length = wick_min(count - done, STAGED);
    wick_row target = {element(to, done), to.stride_bytes, to.dtype};
    wick_convert(a, target, length);
    wick_convert(b, (wick_row){element(from, done), from.stride_bytes, from.dtype}, length);
    wick_combine(how, a, b, length);
    wick_convert(target, a, length);
  }
}

#define JOIN_ALL(type, join)                                                                 \
  for (int64_t i = 0; i < count; i++) {                                                      \
    *(type *)element(to, i) = join(how, *(type *)element(to, i), *(type *)element(from, i)); \
  }

void wick_combine(wick_combiner how, wick_row to, wick_row from, int64_t count) {
  if (how == WICK_COMBINE_ASSIGN) {
    wick_convert(to, from, count);
  } else {
    switch (to.dtype) {
      case WICK_FLOAT32: JOIN_ALL(float, wick_join_f32); break;
      case WICK_FLOAT64: JOIN_ALL(double, wick_join_f64); break;
      case WICK_INT64: JOIN_ALL(int64_t, wick_join_i64); break;
      case WICK_COMPLEX128: JOIN_ALL(wick_complex, join_c128); break;
      default: combine_widened(how, to, from, count);
    }
  }
}

wick_status wick_read_reducer(const wick_call *call, int arg, const wick_reducer **reducer) {
  static const wick_reducer all[] = {
      {{"sum", "add"}, WICK_COMBINE_ADD, WICK_REALS | WICK_COMPLEXES, false},
      {{"prod", "multiply"}, WICK_COMBINE_MULTIPLY, WICK_REALS | WICK_COMPLEXES, false},
      {{"mean", "mean"}, WICK_COMBINE_ADD, WICK_NUMBERS | WICK_COMPLEXES, true},
      {{"amax", "max"}, WICK_COMBINE_MAXIMUM, WICK_REALS, false},
      {{"amin", "min"}, WICK_COMBINE_MINIMUM, WICK_REALS, false}};
  const char *name = wick_arg(call, arg)->string;
  for (*reducer = all; *reducer < all + WICK_COUNT(all); ++*reducer) {
    if (strcmp((*reducer)->names[0], name) == 0 || strcmp((*reducer)->names[1], name) == 0)
      return WICK_OK;
  }
  return WICK_FAIL(call->error, WICK_BAD_ARGUMENT,
                   "the reduction is \"%.40s\", but must be sum, prod, mean, amax or amin", name);
}
