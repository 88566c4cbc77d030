#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace c10 {

// Whether a real number lies outside the range of To. As in PyTorch, a negative integer may wrap
// into an unsigned type unless that is `strict`.
template <typename To, typename From>
bool overflows(From value, bool strict = false) {
  using Limits = std::numeric_limits<To>;
  static_assert(std::is_arithmetic_v<From> && Limits::is_specialized);
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    const auto bits = static_cast<uint64_t>(value), most = static_cast<uint64_t>(Limits::max());
    if (std::is_unsigned_v<From> || static_cast<int64_t>(bits) >= 0) return bits > most;
    return Limits::is_signed ? 0 - bits > most + 1 : strict || 0 - bits > most;
  } else {
    const auto real = static_cast<double>(value);
    if (!std::isfinite(real)) return std::is_integral_v<To>;
    return real < static_cast<double>(Limits::lowest()) ||
           real > static_cast<double>(Limits::max());
  }
}

}  // namespace c10
