// The element types, numbered as wick_dtype is, and what each one is in C++.
#pragma once

#include <executorch/runtime/core/portable_type/bfloat16.h>
#include <executorch/runtime/core/portable_type/complex.h>
#include <executorch/runtime/core/portable_type/half.h>
#include <executorch/runtime/platform/assert.h>

#include <cstdint>
#include <type_traits>

// A type that only holds its bits.
#define WICK_STORAGE_TYPE(name, bits)          \
  namespace executorch::runtime::etensor {     \
  struct name {                                \
    using underlying = bits;                   \
    name() = default;                          \
    explicit name(bits value) : val_(value) {} \
    bits val_;                                 \
  };                                           \
  }                                            \
  namespace torch::executor {                  \
  using ::executorch::runtime::etensor::name;  \
  }
WICK_STORAGE_TYPE(qint8, int8_t)
WICK_STORAGE_TYPE(quint8, uint8_t)
WICK_STORAGE_TYPE(qint32, int32_t)
WICK_STORAGE_TYPE(quint4x2, uint8_t)
WICK_STORAGE_TYPE(quint2x4, uint8_t)
WICK_STORAGE_TYPE(bits1x8, uint8_t)
WICK_STORAGE_TYPE(bits2x4, uint8_t)
WICK_STORAGE_TYPE(bits4x2, uint8_t)
WICK_STORAGE_TYPE(bits8, uint8_t)
WICK_STORAGE_TYPE(bits16, uint16_t)
WICK_STORAGE_TYPE(Float8_e5m2, uint8_t)
WICK_STORAGE_TYPE(Float8_e4m3fn, uint8_t)
WICK_STORAGE_TYPE(Float8_e5m2fnuz, uint8_t)
WICK_STORAGE_TYPE(Float8_e4m3fnuz, uint8_t)
#undef WICK_STORAGE_TYPE

// clang-format off
#define ET_FORALL_SCALAR_TYPES(X)                                                                \
  X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int32_t, Int) X(int64_t, Long)            \
  X(::c10::Half, Half) X(float, Float) X(double, Double)                                         \
  X(::c10::complex<::c10::Half>, ComplexHalf) X(::c10::complex<float>, ComplexFloat)             \
  X(::c10::complex<double>, ComplexDouble) X(bool, Bool)                                         \
  X(::torch::executor::qint8, QInt8) X(::torch::executor::quint8, QUInt8)                        \
  X(::torch::executor::qint32, QInt32) X(::c10::BFloat16, BFloat16)                              \
  X(::torch::executor::quint4x2, QUInt4x2) X(::torch::executor::quint2x4, QUInt2x4)              \
  X(::torch::executor::bits1x8, Bits1x8) X(::torch::executor::bits2x4, Bits2x4)                  \
  X(::torch::executor::bits4x2, Bits4x2) X(::torch::executor::bits8, Bits8)                      \
  X(::torch::executor::bits16, Bits16) X(::torch::executor::Float8_e5m2, Float8_e5m2)            \
  X(::torch::executor::Float8_e4m3fn, Float8_e4m3fn)                                             \
  X(::torch::executor::Float8_e5m2fnuz, Float8_e5m2fnuz)                                         \
  X(::torch::executor::Float8_e4m3fnuz, Float8_e4m3fnuz)                                         \
  X(uint16_t, UInt16) X(uint32_t, UInt32) X(uint64_t, UInt64)
// clang-format on

namespace executorch::runtime {

namespace etensor {
#define WICK_ROW(type, name) name,
enum class ScalarType : int8_t { ET_FORALL_SCALAR_TYPES(WICK_ROW) Undefined, NumOptions };
#undef WICK_ROW
}  // namespace etensor

template <etensor::ScalarType Type>
struct ScalarTypeToCppType;

template <typename T>
struct CppTypeToScalarType;

#define WICK_ROW(T, name)                                 \
  template <>                                             \
  struct ScalarTypeToCppType<etensor::ScalarType::name> { \
    using type = T;                                       \
  };                                                      \
  template <>                                             \
  struct CppTypeToScalarType<T>                           \
      : std::integral_constant<etensor::ScalarType, etensor::ScalarType::name> {};
ET_FORALL_SCALAR_TYPES(WICK_ROW)
#undef WICK_ROW

constexpr bool isValid(etensor::ScalarType type) {
  return type >= etensor::ScalarType::Byte && type < etensor::ScalarType::Undefined;
}

inline const char *toString(etensor::ScalarType type) {
#define WICK_ROW(T, name) #name,
  static constexpr const char *names[] = {ET_FORALL_SCALAR_TYPES(WICK_ROW)};
#undef WICK_ROW
  if (isValid(type)) return names[static_cast<int>(type)];
  return type == etensor::ScalarType::Undefined ? "Undefined" : "UNKNOWN_SCALAR";
}

inline size_t elementSize(etensor::ScalarType type) {
#define WICK_ROW(T, name) sizeof(T),
  static constexpr uint8_t sizes[] = {ET_FORALL_SCALAR_TYPES(WICK_ROW)};
#undef WICK_ROW
  ET_CHECK_MSG(isValid(type), "%d is no ScalarType", static_cast<int>(type));
  return sizes[static_cast<int>(type)];
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::CppTypeToScalarType;
using ::executorch::runtime::elementSize;
using ::executorch::runtime::isValid;
using ::executorch::runtime::ScalarTypeToCppType;
using ::executorch::runtime::toString;
using ::executorch::runtime::etensor::ScalarType;
}  // namespace torch::executor
