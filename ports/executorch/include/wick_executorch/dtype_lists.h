// ET_FORALL_*: each calls X(ctype, Name) for the dtypes of a class, after any A and B. Kernels nest
// them, and a macro is not expanded within itself, so none is written in terms of another.
#pragma once

#include <executorch/runtime/core/portable_type/scalar_type.h>

#define WICK_CTYPE(name) \
  ::executorch::runtime::ScalarTypeToCppType<::torch::executor::ScalarType::name>::type

// clang-format off
#define ET_FORALL_INT_TYPES(X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long)
#define ET_FORALL_INT_TYPES_AND(T, X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(WICK_CTYPE(T), T)
#define ET_FORALL_FLOAT_TYPES(X) X(float, Float) X(double, Double)
#define ET_FORALL_FLOAT_TYPES_AND(T, X) X(float, Float) X(double, Double) X(WICK_CTYPE(T), T)
#define ET_FORALL_FLOAT_TYPES_AND2(T, U, X) \
  X(float, Float) X(double, Double) X(WICK_CTYPE(T), T) X(WICK_CTYPE(U), U)
#define ET_FORALL_FLOATH_TYPES(X) X(float, Float) X(double, Double) X(::c10::Half, Half)
#define ET_FORALL_FLOATHBF16_TYPES(X) \
  X(float, Float) X(double, Double) X(::c10::Half, Half) X(::c10::BFloat16, BFloat16)
#define ET_FORALL_REAL_TYPES(X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double)
#define ET_FORALL_REAL_TYPES_AND(T, X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(WICK_CTYPE(T), T)
#define ET_FORALL_REAL_TYPES_AND2(T, U, X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(WICK_CTYPE(T), T) X(WICK_CTYPE(U), U)
#define ET_FORALL_REAL_TYPES_AND3(T, U, V, X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(WICK_CTYPE(T), T) X(WICK_CTYPE(U), U) X(WICK_CTYPE(V), V)
#define ET_FORALL_REALH_TYPES(X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(::c10::Half, Half)
#define ET_FORALL_REALHBF16_TYPES(X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(::c10::Half, Half) X(::c10::BFloat16, BFloat16)
#define ET_FORALL_REALHBBF16_TYPES(X) \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long) \
  X(float, Float) X(double, Double) X(bool, Bool) X(::c10::Half, Half) \
  X(::c10::BFloat16, BFloat16)
#define ET_FORALL_QINT_TYPES(X) \
  X(::torch::executor::qint8, QInt8) X(::torch::executor::quint8, QUInt8) \
  X(::torch::executor::qint32, QInt32) X(::torch::executor::quint4x2, QUInt4x2) \
  X(::torch::executor::quint2x4, QUInt2x4)
#define ET_FORALL_COMPLEX_TYPES(X) \
  X(::c10::complex<float>, ComplexFloat) X(::c10::complex<double>, ComplexDouble)
#define ET_FORALL_COMPLEXH_TYPES(X) \
  X(::c10::complex<::c10::Half>, ComplexHalf) X(::c10::complex<float>, ComplexFloat) \
  X(::c10::complex<double>, ComplexDouble)
#define ET_FORALL_INT_TYPES_WITH(A, X) \
  X(A, uint8_t, Byte) X(A, int8_t, Char) X(A, int16_t, Short) X(A, int32_t, Int) \
  X(A, int64_t, Long)
#define ET_FORALL_FLOAT_TYPES_WITH(A, X) X(A, float, Float) X(A, double, Double)
#define ET_FORALL_FLOATH_TYPES_WITH(A, X) \
  X(A, float, Float) X(A, double, Double) X(A, ::c10::Half, Half)
#define ET_FORALL_REAL_TYPES_WITH(A, X) \
  X(A, uint8_t, Byte) X(A, int8_t, Char) X(A, int16_t, Short) X(A, int32_t, Int) \
  X(A, int64_t, Long) X(A, float, Float) X(A, double, Double)
#define ET_FORALL_REAL_TYPES_AND_WITH(T, A, X) \
  X(A, uint8_t, Byte) X(A, int8_t, Char) X(A, int16_t, Short) X(A, int32_t, Int) \
  X(A, int64_t, Long) X(A, float, Float) X(A, double, Double) X(A, WICK_CTYPE(T), T)
#define ET_FORALL_INT_TYPES_WITH2(A, B, X) \
  X(A, B, uint8_t, Byte) X(A, B, int8_t, Char) X(A, B, int16_t, Short) X(A, B, int32_t, Int) \
  X(A, B, int64_t, Long)
#define ET_FORALL_FLOAT_TYPES_WITH2(A, B, X) X(A, B, float, Float) X(A, B, double, Double)
#define ET_FORALL_FLOATHBF16_TYPES_WITH2(A, B, X) \
  X(A, B, float, Float) X(A, B, double, Double) X(A, B, ::c10::Half, Half) \
  X(A, B, ::c10::BFloat16, BFloat16)
#define ET_FORALL_REAL_TYPES_WITH2(A, B, X) \
  X(A, B, uint8_t, Byte) X(A, B, int8_t, Char) X(A, B, int16_t, Short) X(A, B, int32_t, Int) \
  X(A, B, int64_t, Long) X(A, B, float, Float) X(A, B, double, Double)
#define ET_FORALL_REALHBF16_TYPES_WITH2(A, B, X) \
  X(A, B, uint8_t, Byte) X(A, B, int8_t, Char) X(A, B, int16_t, Short) X(A, B, int32_t, Int) \
  X(A, B, int64_t, Long) X(A, B, float, Float) X(A, B, double, Double) X(A, B, ::c10::Half, Half) \
  X(A, B, ::c10::BFloat16, BFloat16)
#define ET_FORALL_REALHBBF16_TYPES_WITH2(A, B, X) \
  X(A, B, uint8_t, Byte) X(A, B, int8_t, Char) X(A, B, int16_t, Short) X(A, B, int32_t, Int) \
  X(A, B, int64_t, Long) X(A, B, float, Float) X(A, B, double, Double) X(A, B, ::c10::Half, Half) \
  X(A, B, ::c10::BFloat16, BFloat16) X(A, B, bool, Bool)
// clang-format on
