#pragma once

#include <executorch/runtime/platform/assert.h>

#include <cstddef>

namespace executorch::runtime {

// Elements that someone else owns.
template <typename T>
class Span final {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = T *;

  constexpr Span() = default;
  constexpr Span(T *data, size_t size) : data_(data), size_(size) {}
  constexpr Span(T *begin, T *end) : data_(begin), size_(end - begin) {}
  constexpr Span(T &only) : data_(&only), size_(1) {}
  template <size_t N>
  constexpr Span(T (&array)[N]) : data_(array), size_(N) {}

  constexpr T *data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T *begin() const { return data_; }
  constexpr T *end() const { return data_ + size_; }
  constexpr T &operator[](size_t index) const { return data_[index]; }

 private:
  T *data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Span;
}
