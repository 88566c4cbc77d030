#pragma once

namespace c10 {

template <typename T>
bool add_overflows(T a, T b, T *sum) {
  return __builtin_add_overflow(a, b, sum);
}

template <typename T>
bool mul_overflows(T a, T b, T *product) {
  return __builtin_mul_overflow(a, b, product);
}

}  // namespace c10
