// ET_SWITCH_*(dtype, context, name, CTYPE, lambda): calls the lambda with CTYPE as the dtype's C++
// type. For a dtype outside the class it fails the context.
#pragma once

#include <executorch/runtime/core/error.h>
#include <wick_executorch/dtype_lists.h>

#define ET_INTERNAL_SWITCH_CASE(dtype, CTYPE, ...)                                          \
  case dtype: {                                                                             \
    using CTYPE [[maybe_unused]] = ::executorch::runtime::ScalarTypeToCppType<dtype>::type; \
    return __VA_ARGS__();                                                                   \
  }

#define ET_INTERNAL_SWITCH(dtype, context, name, ...)                  \
  [&] {                                                                \
    const ::torch::executor::ScalarType wick_switched = (dtype);       \
    [[maybe_unused]] const char *et_switch_name = name;                \
    switch (wick_switched) {                                           \
      __VA_ARGS__                                                      \
      default:                                                         \
        ET_LOG(Error, "%s does not take the dtype %s", et_switch_name, \
               ::executorch::runtime::toString(wick_switched));        \
        (context).fail(::executorch::runtime::Error::InvalidArgument); \
    }                                                                  \
  }()

#define WICK_CASE(name, ...) \
  ET_INTERNAL_SWITCH_CASE(::torch::executor::ScalarType::name, __VA_ARGS__)

// clang-format off
#define WICK_CASES_INT(...) \
  WICK_CASE(Byte, __VA_ARGS__) WICK_CASE(Char, __VA_ARGS__) WICK_CASE(Short, __VA_ARGS__) \
  WICK_CASE(Int, __VA_ARGS__) WICK_CASE(Long, __VA_ARGS__)
#define WICK_CASES_FLOAT(...) WICK_CASE(Float, __VA_ARGS__) WICK_CASE(Double, __VA_ARGS__)
#define WICK_CASES_REAL(...) WICK_CASES_INT(__VA_ARGS__) WICK_CASES_FLOAT(__VA_ARGS__)
#define WICK_CASES_HALVES(...) WICK_CASE(Half, __VA_ARGS__) WICK_CASE(BFloat16, __VA_ARGS__)
#define WICK_CASES_COMPLEX(...) \
  WICK_CASE(ComplexFloat, __VA_ARGS__) WICK_CASE(ComplexDouble, __VA_ARGS__)
#define WICK_CASES_QINT(...) \
  WICK_CASE(QInt8, __VA_ARGS__) WICK_CASE(QUInt8, __VA_ARGS__) WICK_CASE(QInt32, __VA_ARGS__) \
  WICK_CASE(QUInt4x2, __VA_ARGS__) WICK_CASE(QUInt2x4, __VA_ARGS__)

#define ET_SWITCH_INT_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_INT(__VA_ARGS__))
#define ET_SWITCH_INT_TYPES_AND(T, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_INT(__VA_ARGS__) WICK_CASE(T, __VA_ARGS__))
#define ET_SWITCH_FLOAT_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__))
#define ET_SWITCH_FLOAT_TYPES_AND(T, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASE(T, __VA_ARGS__))
#define ET_SWITCH_FLOAT_TYPES_AND2(T, U, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASE(T, __VA_ARGS__) WICK_CASE(U, __VA_ARGS__))
#define ET_SWITCH_FLOAT_TYPES_AND3(T, U, V, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASE(T, __VA_ARGS__) WICK_CASE(U, __VA_ARGS__) WICK_CASE(V, __VA_ARGS__))
#define ET_SWITCH_FLOATH_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASE(Half, __VA_ARGS__))
#define ET_SWITCH_FLOATHBF16_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__))
#define ET_SWITCH_FLOATHBF16_TYPES_AND(T, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_FLOAT(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__) WICK_CASE(T, __VA_ARGS__))
#define ET_SWITCH_REAL_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__))
#define ET_SWITCH_REAL_TYPES_AND(T, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASE(T, __VA_ARGS__))
#define ET_SWITCH_REAL_TYPES_AND2(T, U, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) WICK_CASE(T, __VA_ARGS__) \
  WICK_CASE(U, __VA_ARGS__))
#define ET_SWITCH_REAL_TYPES_AND3(T, U, V, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) WICK_CASE(T, __VA_ARGS__) \
  WICK_CASE(U, __VA_ARGS__) WICK_CASE(V, __VA_ARGS__))
#define ET_SWITCH_REALB_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASE(Bool, __VA_ARGS__))
#define ET_SWITCH_REALH_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASE(Half, __VA_ARGS__))
#define ET_SWITCH_REALHB_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASE(Half, __VA_ARGS__) WICK_CASE(Bool, __VA_ARGS__))
#define ET_SWITCH_REALHBF16_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__))
#define ET_SWITCH_REALHBBF16_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__) WICK_CASE(Bool, __VA_ARGS__))
#define ET_SWITCH_REALHBBF16_AND_UINT_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__) WICK_CASE(Bool, __VA_ARGS__) WICK_CASE(UInt16, __VA_ARGS__) \
  WICK_CASE(UInt32, __VA_ARGS__) WICK_CASE(UInt64, __VA_ARGS__))
#define ET_SWITCH_QINT_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_QINT(__VA_ARGS__))
#define ET_SWITCH_COMPLEX_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_COMPLEX(__VA_ARGS__))
#define ET_SWITCH_COMPLEXH_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_COMPLEX(__VA_ARGS__) \
  WICK_CASE(ComplexHalf, __VA_ARGS__))
#define ET_SWITCH_ALL_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASES_REAL(__VA_ARGS__) \
  WICK_CASES_HALVES(__VA_ARGS__) WICK_CASE(Bool, __VA_ARGS__) WICK_CASES_COMPLEX(__VA_ARGS__) \
  WICK_CASE(ComplexHalf, __VA_ARGS__) WICK_CASES_QINT(__VA_ARGS__) \
  WICK_CASE(Bits1x8, __VA_ARGS__) WICK_CASE(Bits2x4, __VA_ARGS__) WICK_CASE(Bits4x2, __VA_ARGS__) \
  WICK_CASE(Bits8, __VA_ARGS__) WICK_CASE(Bits16, __VA_ARGS__))
#define ET_SWITCH_SCALAR_OBJ_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(Bool, __VA_ARGS__) \
  WICK_CASE(Long, __VA_ARGS__) WICK_CASE(Double, __VA_ARGS__))
#define ET_SWITCH_SCALAR_OBJ_REAL_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(Long, __VA_ARGS__) \
  WICK_CASE(Double, __VA_ARGS__))
#define ET_SWITCH_SCALAR_OBJ_INTB_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(Bool, __VA_ARGS__) \
  WICK_CASE(Long, __VA_ARGS__))
#define ET_SWITCH_SCALAR_OBJ_FLOATB_TYPES(dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(Bool, __VA_ARGS__) \
  WICK_CASE(Double, __VA_ARGS__))
#define ET_SWITCH_TWO_TYPES(T, U, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(T, __VA_ARGS__) WICK_CASE(U, __VA_ARGS__))
#define ET_SWITCH_THREE_TYPES(T, U, V, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(T, __VA_ARGS__) WICK_CASE(U, __VA_ARGS__) \
  WICK_CASE(V, __VA_ARGS__))
#define ET_SWITCH_FOUR_TYPES(T, U, V, W, dtype, context, name, ...) \
  ET_INTERNAL_SWITCH(dtype, context, name, WICK_CASE(T, __VA_ARGS__) WICK_CASE(U, __VA_ARGS__) \
  WICK_CASE(V, __VA_ARGS__) WICK_CASE(W, __VA_ARGS__))
// clang-format on
