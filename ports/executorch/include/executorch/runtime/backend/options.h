// Options for ExecuTorch's back ends. Wick runs none of those, so none is read.
#pragma once

#include <executorch/runtime/core/error.h>
#include <executorch/runtime/core/span.h>

#include <array>
#include <cstring>
#include <variant>

namespace executorch::runtime {

constexpr size_t kMaxOptionKeyLength = 64, kMaxOptionValueLength = 256;

using OptionValue = std::variant<bool, int, std::array<char, kMaxOptionValueLength>>;

struct BackendOption {
  char key[kMaxOptionKeyLength]{};
  OptionValue value;
};

template <size_t Capacity>
class BackendOptions {
  using Text = std::array<char, kMaxOptionValueLength>;

 public:
  Span<BackendOption> view() { return {options_.data(), size_}; }

  template <size_t N, typename T>
  Error set_option(const char (&key)[N], T value) {
    static_assert(N <= kMaxOptionKeyLength, "the key is too long");
    const size_t at = find(key);
    if (at == Capacity) return Error::InvalidArgument;
    std::memcpy(options_[at].key, key, N);
    if constexpr (std::is_pointer_v<T>) {
      std::strncpy(options_[at].value.template emplace<Text>().data(), value, sizeof(Text) - 1);
    } else {
      options_[at].value = value;
    }
    size_ += at == size_;
    return Error::Ok;
  }

  template <typename T>
  Error get_option(const char *key, T &value) const {
    const size_t at = find(key);
    if (at == size_) return Error::NotFound;
    const auto *held =
        std::get_if<std::conditional_t<std::is_pointer_v<T>, Text, T>>(&options_[at].value);
    if (!held) return Error::InvalidArgument;
    if constexpr (std::is_pointer_v<T>) {
      value = held->data();
    } else {
      value = *held;
    }
    return Error::Ok;
  }

 private:
  size_t find(const char *key) const {
    size_t at = 0;
    while (at < size_ && std::strcmp(options_[at].key, key) != 0) at++;
    return at;
  }

  std::array<BackendOption, Capacity> options_;
  size_t size_ = 0;
};

}  // namespace executorch::runtime
