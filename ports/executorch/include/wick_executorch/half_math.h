// What generic kernels ask of the 16-bit types that ET_SWITCH_* gives them. It is done in float.
#pragma once

#include <executorch/runtime/core/portable_type/complex.h>

#include <cmath>

namespace c10 {

// The operators are templates so that a plain Half is not converted for them.
#define WICK_FOR_HALF template <typename T, std::enable_if_t<std::is_same_v<T, Half>, int> = 0>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WICK_OPERATOR(sign)                                                  \
  WICK_FOR_HALF complex<T> operator sign(complex<T> a, complex<T> b) {       \
    return complex<float>(std::complex<float>(a.real(), a.imag())            \
                              sign std::complex<float>(b.real(), b.imag())); \
  }                                                                          \
  WICK_FOR_HALF complex<T> &operator sign##=(complex<T> &a, complex<T> b) { return a = a sign b; }
WICK_OPERATOR(+)
WICK_OPERATOR(-)
WICK_OPERATOR(*)
WICK_OPERATOR(/)
#undef WICK_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)

WICK_FOR_HALF complex<T> operator-(complex<T> a) { return {-a.real(), -a.imag()}; }
WICK_FOR_HALF bool operator==(complex<T> a, complex<T> b) {
  return a.real() == b.real() && a.imag() == b.imag();
}
WICK_FOR_HALF bool operator!=(complex<T> a, complex<T> b) { return !(a == b); }
#undef WICK_FOR_HALF

}  // namespace c10

// NOLINTNEXTLINE(cert-dcl58-cpp): PyTorch has it here, and without it the call is ambiguous.
namespace std {
template <typename T, typename U, enable_if_t<c10::is_reduced_floating_point_v<T>, int> = 0>
T pow(T base, U exponent) {
  return static_cast<float>(pow(static_cast<double>(base), static_cast<double>(exponent)));
}
}  // namespace std
