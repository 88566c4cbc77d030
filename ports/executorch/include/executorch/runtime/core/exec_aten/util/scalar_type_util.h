// Classes of dtypes, and how they promote.
#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <wick_executorch/dtype_lists.h>
#include <wick_executorch/dtype_switch.h>
#include <wick_executorch/half_math.h>

#include <array>
#include <limits>

namespace executorch::runtime {

constexpr bool isIntegralType(aten::ScalarType type, bool with_bool) {
  return (type >= aten::ScalarType::Byte && type <= aten::ScalarType::Long) ||
         (with_bool && type == aten::ScalarType::Bool);
}

#define WICK_CLASS(name, ...)                  \
  constexpr bool name(aten::ScalarType type) { \
    using T = aten::ScalarType;                \
    return __VA_ARGS__;                        \
  }
WICK_CLASS(isFloatingType, (type >= T::Half && type <= T::Double) || type == T::BFloat16)
WICK_CLASS(isRealType, isIntegralType(type, false) || type == T::Float || type == T::Double)
WICK_CLASS(isRealHType, isRealType(type) || type == T::Half)
WICK_CLASS(isRealHBType, isRealHType(type) || type == T::Bool)
WICK_CLASS(isRealHBF16Type, isRealHType(type) || type == T::BFloat16)
WICK_CLASS(isRealHBBF16Type, isRealHBType(type) || type == T::BFloat16)
WICK_CLASS(isComplexType, type >= T::ComplexHalf && type <= T::ComplexDouble)
WICK_CLASS(isQIntType, type >= T::QInt8 && type <= T::QUInt2x4 && type != T::BFloat16)
WICK_CLASS(isBitsType, type >= T::Bits1x8 && type <= T::Bits16)
WICK_CLASS(isFloat8Type, type >= T::Float8_e5m2 && type <= T::Float8_e4m3fnuz)
WICK_CLASS(isBarebonesUnsignedType, type >= T::UInt16 && type <= T::UInt64)
WICK_CLASS(isSignedType, isRealHBF16Type(type) ? type != T::Byte : isComplexType(type))
#undef WICK_CLASS

constexpr aten::ScalarType toQIntType(aten::ScalarType type) {
  using T = aten::ScalarType;
  if (type == T::Byte) return T::QUInt8;
  if (type == T::Char) return T::QInt8;
  return type == T::Int ? T::QInt32 : type;
}

constexpr aten::ScalarType toUnderlying(aten::ScalarType type) {
  using T = aten::ScalarType;
  if (type == T::QInt8) return T::Char;
  if (type == T::QInt32) return T::Int;
  return isQIntType(type) ? T::Byte : type;
}

constexpr bool isUnderlying(aten::ScalarType type, aten::ScalarType quantized) {
  return type == toUnderlying(quantized);
}

constexpr aten::ScalarType toRealValueType(aten::ScalarType type) {
  using T = aten::ScalarType;
  if (type == T::ComplexHalf) return T::Half;
  if (type == T::ComplexFloat) return T::Float;
  return type == T::ComplexDouble ? T::Double : type;
}

constexpr aten::ScalarType toComplexType(aten::ScalarType type) {
  using T = aten::ScalarType;
  const T real = toRealValueType(type);
  ET_CHECK_MSG(isFloatingType(real), "%s has no complex form", toString(type));
  if (real == T::Half) return T::ComplexHalf;
  return real == T::Double ? T::ComplexDouble : T::ComplexFloat;
}

constexpr bool canCast(aten::ScalarType from, aten::ScalarType to) {
  if (isComplexType(from)) return isComplexType(to);
  if (to == aten::ScalarType::Bool) return from == to;
  return !isFloatingType(from) || !isIntegralType(to, false);
}

namespace internal {
// Bool is below the integers, and those are below the floats.
constexpr aten::ScalarType promote_real_types(aten::ScalarType a, aten::ScalarType b) {
  using T = aten::ScalarType;
  if (a == b || b == T::Bool) return a;
  if (a == T::Bool) return b;
  if (isFloatingType(a) != isFloatingType(b)) return isFloatingType(a) ? a : b;
  if (isFloatingType(a)) return a == T::Double || b == T::Double ? T::Double : T::Float;
  return std::max({a, b, T::Short});
}

using U1 = uint8_t;
using I1 = int8_t;
using I2 = int16_t;
using I4 = int32_t;
using I8 = int64_t;
using F2 = aten::Half;
using F4 = float;
using F8 = double;
using C2 = aten::complex<aten::Half>;
using C4 = aten::complex<float>;
using C8 = aten::complex<double>;
using B1 = bool;
using BF = aten::BFloat16;
}  // namespace internal

constexpr aten::ScalarType promoteTypes(aten::ScalarType a, aten::ScalarType b,
                                        bool half_to_float = false) {
  using T = aten::ScalarType;
  const T real_a = toRealValueType(a), real_b = toRealValueType(b);
  ET_CHECK_MSG(a == b || (isRealHBBF16Type(real_a) && isRealHBBF16Type(real_b)),
               "%s and %s have no common dtype", toString(a), toString(b));
  const T real = internal::promote_real_types(real_a, real_b);
  if (isComplexType(a) || isComplexType(b)) return toComplexType(real);
  return half_to_float && (real == T::Half || real == T::BFloat16) ? T::Float : real;
}

template <typename A, typename B, bool HalfToFloat = false>
struct promote_types
    : ScalarTypeToCppType<promoteTypes(CppTypeToScalarType<A>::value, CppTypeToScalarType<B>::value,
                                       HalfToFloat)> {};

template <typename From, typename To>
struct can_cast : std::bool_constant<canCast(CppTypeToScalarType<From>::value,
                                             CppTypeToScalarType<To>::value)> {};

using c10::is_reduced_floating_point;
using c10::is_reduced_floating_point_v;
template <typename T>
struct is_floating_point
    : std::bool_constant<std::is_floating_point_v<T> || is_reduced_floating_point_v<T>> {};
template <typename T, bool WithBool>
struct is_integral_type
    : std::bool_constant<isIntegralType(CppTypeToScalarType<T>::value, WithBool)> {};
template <typename T>
struct is_complex_type : std::bool_constant<isComplexType(CppTypeToScalarType<T>::value)> {};
template <typename T>
struct is_qint_type : std::bool_constant<isQIntType(CppTypeToScalarType<T>::value)> {};
template <typename T>
struct is_bits_type : std::bool_constant<isBitsType(CppTypeToScalarType<T>::value)> {};
template <typename T>
struct is_float8_type : std::bool_constant<isFloat8Type(CppTypeToScalarType<T>::value)> {};
template <typename T>
struct is_barebones_unsigned_type
    : std::bool_constant<isBarebonesUnsignedType(CppTypeToScalarType<T>::value)> {};

// A float reaches a narrow integer through int64_t, and so wraps as in PyTorch.
template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return static_cast<To>(static_cast<int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace executorch::runtime

namespace executorch::aten {
using ::executorch::runtime::elementSize;
}

namespace torch::executor {
using ::executorch::runtime::can_cast;
using ::executorch::runtime::canCast;
using ::executorch::runtime::convert;
using ::executorch::runtime::is_barebones_unsigned_type;
using ::executorch::runtime::is_bits_type;
using ::executorch::runtime::is_complex_type;
using ::executorch::runtime::is_float8_type;
using ::executorch::runtime::is_floating_point;
using ::executorch::runtime::is_integral_type;
using ::executorch::runtime::is_qint_type;
using ::executorch::runtime::is_reduced_floating_point;
using ::executorch::runtime::isBitsType;
using ::executorch::runtime::isComplexType;
using ::executorch::runtime::isFloatingType;
using ::executorch::runtime::isIntegralType;
using ::executorch::runtime::isQIntType;
using ::executorch::runtime::isRealHBType;
using ::executorch::runtime::isRealHType;
using ::executorch::runtime::isRealType;
using ::executorch::runtime::promote_types;
using ::executorch::runtime::promoteTypes;
namespace internal {
using ::executorch::runtime::internal::B1;
using ::executorch::runtime::internal::C2;
using ::executorch::runtime::internal::C4;
using ::executorch::runtime::internal::C8;
using ::executorch::runtime::internal::F2;
using ::executorch::runtime::internal::F4;
using ::executorch::runtime::internal::F8;
using ::executorch::runtime::internal::I1;
using ::executorch::runtime::internal::I2;
using ::executorch::runtime::internal::I4;
using ::executorch::runtime::internal::I8;
using ::executorch::runtime::internal::U1;
}  // namespace internal
}  // namespace torch::executor
