#pragma once

#include <executorch/runtime/core/error.h>
#include <executorch/runtime/platform/assert.h>

#include <new>
#include <optional>
#include <utility>

namespace executorch::runtime {

// A value, or why there is none.
template <typename T>
class Result final {
 public:
  using value_type = T;

  Result(Error error) : error_(error == Error::Ok ? Error::Internal : error) {}
  Result(const T &value) : value_(std::in_place, value) {}
  Result(T &&value) : value_(std::in_place, std::move(value)) {}
  Result(Result &&) noexcept = default;

  ET_NODISCARD bool ok() const { return error_ == Error::Ok; }
  ET_NODISCARD Error error() const { return error_; }

  const T &get() const {
    ET_CHECK_MSG(value_.has_value(), "the result is %s", to_string(error_));
    return *value_;
  }
  T &get() { return const_cast<T &>(std::as_const(*this).get()); }
  const T &operator*() const & { return get(); }
  T &operator*() & { return get(); }
  const T *operator->() const { return &get(); }
  T *operator->() { return &get(); }

 private:
  std::optional<T> value_;
  Error error_ = Error::Ok;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Result;
}

#define ET_UNWRAP(result, ...)                                        \
  ({                                                                  \
    auto wick_unwrapped = (result);                                   \
    ET_CHECK_OK_OR_RETURN_ERROR(wick_unwrapped.error(), __VA_ARGS__); \
    std::move(*wick_unwrapped);                                       \
  })

#define ET_ASSIGN_OR_RETURN(name, result, ...)                          \
  auto wick_result_##name = (result);                                   \
  ET_CHECK_OK_OR_RETURN_ERROR(wick_result_##name.error(), __VA_ARGS__); \
  auto name = std::move(*wick_result_##name)
