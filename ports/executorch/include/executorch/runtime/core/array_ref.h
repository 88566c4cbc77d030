#pragma once

#include <c10/util/irange.h>
#include <c10/util/safe_numerics.h>
#include <executorch/runtime/platform/assert.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace executorch::runtime {

// Constant elements that someone else owns.
template <typename T>
class ArrayRef final {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T *;
  using const_iterator = const T *;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T *data, size_t size) : data_(data), size_(size) {}
  constexpr ArrayRef(const T *begin, const T *end) : data_(begin), size_(end - begin) {}
  constexpr ArrayRef(const T &only) : data_(&only), size_(1) {}
  template <size_t N>
  constexpr ArrayRef(const std::array<T, N> &array) : data_(array.data()), size_(N) {}
  template <size_t N>
  constexpr ArrayRef(const T (&array)[N]) : data_(array), size_(N) {}

  constexpr const T *data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr iterator begin() const { return data_; }
  constexpr iterator end() const { return data_ + size_; }
  constexpr iterator cbegin() const { return begin(); }
  constexpr iterator cend() const { return end(); }

  constexpr const T &operator[](size_t index) const { return data_[index]; }
  const T &at(size_t index) const { return *slice(index, 1).data_; }
  const T &front() const { return at(0); }
  const T &back() const { return at(size_ - 1); }

  ArrayRef slice(size_t first, size_t count) const {
    ET_CHECK(first <= size_ && count <= size_ - first);
    return ArrayRef(data_ + first, count);
  }
  ArrayRef slice(size_t first) const { return slice(first, size_ - first); }

  bool equals(ArrayRef other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  const T *data_ = nullptr;
  size_t size_ = 0;
};

using IntArrayRef = ArrayRef<int64_t>;

template <typename T>
bool operator==(ArrayRef<T> a, ArrayRef<T> b) {
  return a.equals(b);
}

template <typename T>
bool operator!=(ArrayRef<T> a, ArrayRef<T> b) {
  return !a.equals(b);
}

template <typename... Args>
auto makeArrayRef(const Args &...args) {
  return ArrayRef(args...);
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::ArrayRef;
using ::executorch::runtime::IntArrayRef;
using ::executorch::runtime::makeArrayRef;
}  // namespace torch::executor
