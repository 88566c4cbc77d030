// `for (auto i : c10::irange(n))`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace c10 {

template <typename I>
class integer_range {
 public:
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = I;
    using difference_type = std::ptrdiff_t;
    using pointer = const I *;
    using reference = I;
    I at;
    constexpr I operator*() const { return at; }
    constexpr iterator &operator++() { return ++at, *this; }
    constexpr iterator operator++(int) { return {at++}; }
    constexpr bool operator==(iterator other) const { return at == other.at; }
    constexpr bool operator!=(iterator other) const { return at != other.at; }
  };

  constexpr integer_range(I first, I last) : first_(first), last_(std::max(first, last)) {}
  constexpr iterator begin() const { return {first_}; }
  constexpr iterator end() const { return {last_}; }

 private:
  I first_, last_;
};

template <typename First, typename I>
constexpr integer_range<I> irange(First first, I last) {
  return {static_cast<I>(first), last};
}

template <typename I>
constexpr integer_range<I> irange(I last) {
  return {I(), last};
}

}  // namespace c10
