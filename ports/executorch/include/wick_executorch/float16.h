// Half and BFloat16. Both compute in float, and round to the nearest even value.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <ostream>
#include <type_traits>

namespace c10::detail {

inline float fp32_from_bits(uint32_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline uint32_t fp32_to_bits(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Drops the lowest `count` bits, with ties to even.
constexpr uint32_t round_off(uint32_t bits, uint32_t count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

inline float fp16_ieee_to_fp32_value(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16, rest = half & 0x7FFFU;
  if (rest < 0x400) return fp32_from_bits(sign | fp32_to_bits(static_cast<float>(rest) * 0x1p-24F));
  return fp32_from_bits(sign | ((rest << 13) + ((rest < 0x7C00 ? 112U : 224U) << 23)));
}

inline uint16_t fp16_ieee_from_fp32_value(float value) {
  const uint32_t bits = fp32_to_bits(value), rest = bits & 0x7FFFFFFF, exponent = rest >> 23;
  uint32_t half = 0;
  if (rest > 0x7F800000) {
    half = 0x7E00;
  } else if (exponent > 142) {
    half = 0x7C00;
  } else if (exponent > 112) {
    half = round_off(rest - (112U << 23), 13);
  } else if (exponent > 101) {
    half = round_off((rest & 0x7FFFFF) | 0x800000, 126 - exponent);
  }
  return static_cast<uint16_t>((bits >> 16 & 0x8000) | half);
}

inline float f32_from_bits(uint16_t bfloat) { return fp32_from_bits(uint32_t{bfloat} << 16); }

inline uint16_t round_to_nearest_even(float value) {
  const uint32_t bits = fp32_to_bits(value);
  return static_cast<uint16_t>((bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0 : round_off(bits, 16));
}

}  // namespace c10::detail

namespace c10 {

struct Half {
  struct from_bits_t {};
  static constexpr from_bits_t from_bits() { return {}; }

  Half() = default;
  constexpr Half(uint16_t bits, from_bits_t) : x(bits) {}
  Half(float value) : x(detail::fp16_ieee_from_fp32_value(value)) {}
  operator float() const { return detail::fp16_ieee_to_fp32_value(x); }

  uint16_t x;
};

struct BFloat16 {
  struct from_bits_t {};
  static constexpr from_bits_t from_bits() { return {}; }

  BFloat16() = default;
  constexpr BFloat16(uint16_t bits, from_bits_t) : x(bits) {}
  BFloat16(float value) : x(detail::round_to_nearest_even(value)) {}
  operator float() const { return detail::f32_from_bits(x); }

  uint16_t x;
};

template <typename T>
constexpr bool is_reduced_floating_point_v = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <typename T>
struct is_reduced_floating_point : std::bool_constant<is_reduced_floating_point_v<T>> {};

namespace detail {

template <typename T>
using if_narrow = std::enable_if_t<is_reduced_floating_point_v<T>, T>;

template <typename Narrow, typename Other>
constexpr bool stays_narrow = is_reduced_floating_point_v<Narrow> &&
                              (std::is_same_v<Narrow, Other> || std::is_integral_v<Other>);

// With its own type or an integer a 16-bit float gives its own type. With a float or a double, the
// built-in operators give that one.
template <typename A, typename B>
using narrow_result = std::enable_if_t<stays_narrow<A, B> || stays_narrow<B, A>,
                                       std::conditional_t<stays_narrow<A, B>, A, B>>;

}  // namespace detail

#define WICK_FLOAT16_OPERATOR(op, assign)                                          \
  template <typename A, typename B>                                                \
  detail::narrow_result<A, B> operator op(A a, B b) {                              \
    using T = detail::narrow_result<A, B>;                                         \
    return static_cast<float>(T(a)) op static_cast<float>(T(b));                   \
  }                                                                                \
  inline Half &operator assign(Half &a, Half b) { return a = a op b; }             \
  inline BFloat16 &operator assign(BFloat16 &a, BFloat16 b) { return a = a op b; } \
  template <typename T, typename = detail::if_narrow<T>>                           \
  float &operator assign(float &a, T b) {                                          \
    return a = a op static_cast<float>(b);                                         \
  }
WICK_FLOAT16_OPERATOR(+, +=)
WICK_FLOAT16_OPERATOR(-, -=)
WICK_FLOAT16_OPERATOR(*, *=)
WICK_FLOAT16_OPERATOR(/, /=)
#undef WICK_FLOAT16_OPERATOR

template <typename T>
detail::if_narrow<T> operator-(T a) {
  return -static_cast<float>(a);
}

namespace detail {

template <typename T, int Digits>
struct narrow_limits : std::numeric_limits<float> {
  static constexpr bool is_iec559 = Digits == 11;
  static constexpr int digits = Digits;
  static constexpr int digits10 = (Digits - 1) * 3 / 10;
  static constexpr int max_digits10 = Digits * 3 / 10 + 2;
  static constexpr int max_exponent = 1 << (15 - Digits);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;
  static constexpr int min_exponent10 = (min_exponent - 1) * 3 / 10;

  static constexpr T min() { return power(min_exponent - 1); }
  static constexpr T max() { return of(infinity().x - 1); }
  static constexpr T lowest() { return of(max().x | 0x8000); }
  static constexpr T epsilon() { return power(1 - Digits); }
  static constexpr T round_error() { return power(-1); }
  static constexpr T infinity() { return power(max_exponent); }
  static constexpr T quiet_NaN() { return of(infinity().x | 1 << (Digits - 2)); }
  static constexpr T signaling_NaN() { return of(infinity().x | 1 << (Digits - 3)); }
  static constexpr T denorm_min() { return of(1); }

 private:
  static constexpr T of(int bits) { return T(static_cast<uint16_t>(bits), T::from_bits()); }
  static constexpr T power(int exponent) {
    return of((exponent + max_exponent - 1) << (Digits - 1));
  }
};

}  // namespace detail
}  // namespace c10

template <>
class std::numeric_limits<c10::Half> : public c10::detail::narrow_limits<c10::Half, 11> {};
template <>
class std::numeric_limits<c10::BFloat16> : public c10::detail::narrow_limits<c10::BFloat16, 8> {};
