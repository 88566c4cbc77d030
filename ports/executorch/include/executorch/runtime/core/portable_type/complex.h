#pragma once

#include <executorch/runtime/core/portable_type/half.h>

#include <complex>

namespace c10 {

template <typename T>
struct complex : std::complex<T> {
  using std::complex<T>::complex;
  constexpr complex(const std::complex<T> &value) : std::complex<T>(value) {}
};

// For storage only.
template <>
struct alignas(4) complex<Half> {
  using value_type = Half;

  complex() = default;
  complex(Half real, Half imag = 0) : real_(real), imag_(imag) {}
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
