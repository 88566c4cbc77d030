#pragma once

#include <executorch/runtime/core/portable_type/half.h>

#include <complex>

namespace c10 {

// Kernels use its members by name. Its arithmetic is std::complex's.
template <typename T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;

  constexpr complex(T real = 0, T imag = 0) : real_(real), imag_(imag) {}
  constexpr complex(const std::complex<T> &value) : real_(value.real()), imag_(value.imag()) {}
  template <typename U, std::enable_if_t<std::is_floating_point_v<U>, int> = 0>
  constexpr complex(const complex<U> &value)
      : real_(static_cast<T>(value.real_)), imag_(static_cast<T>(value.imag_)) {}
  constexpr operator std::complex<T>() const { return {real_, imag_}; }
  constexpr T real() const { return real_; }
  constexpr T imag() const { return imag_; }

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define WICK_OPERATOR(sign)                            \
  friend complex operator sign(complex a, complex b) { \
    return std::complex<T>(a) sign std::complex<T>(b); \
  }                                                    \
  complex &operator sign##=(complex b) { return *this = *this sign b; }
  WICK_OPERATOR(+)
  WICK_OPERATOR(-)
  WICK_OPERATOR(*)
  WICK_OPERATOR(/)
#undef WICK_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)
  friend complex operator-(complex a) { return {-a.real_, -a.imag_}; }
  friend bool operator==(complex a, complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend bool operator!=(complex a, complex b) { return !(a == b); }

  T real_, imag_;
};

// For storage only.
template <>
struct alignas(4) complex<Half> {
  using value_type = Half;

  complex() = default;
  complex(Half real, Half imag = 0) : real_(real), imag_(imag) {}
  template <typename U, std::enable_if_t<std::is_arithmetic_v<U>, int> = 0>
  complex(U real) : complex(Half(static_cast<float>(real))) {}
  complex(const complex<float> &value) : real_(value.real()), imag_(value.imag()) {}
  operator complex<float>() const { return {real_, imag_}; }
  Half real() const { return real_; }
  Half imag() const { return imag_; }

  Half real_, imag_;
};

}  // namespace c10

namespace executorch::runtime::etensor {
using c10::complex;
}

namespace torch::executor {
using c10::complex;
}
