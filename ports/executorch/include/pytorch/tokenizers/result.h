#pragma once

#include <executorch/runtime/platform/assert.h>
#include <pytorch/tokenizers/error.h>

#include <optional>
#include <utility>

namespace tokenizers {

// As ExecuTorch's Result, with the tokenizers' errors.
template <typename T>
class Result final {
 public:
  Result(Error error) : error_(error == Error::Ok ? Error::Internal : error) {}
  Result(T value) : value_(std::move(value)) {}

  bool ok() const { return error_ == Error::Ok; }
  Error error() const { return error_; }

  const T &get() const {
    ET_CHECK_MSG(value_.has_value(), "the result is the tokenizer's error %d",
                 static_cast<int>(error_));
    return *value_;
  }
  T &get() { return const_cast<T &>(std::as_const(*this).get()); }
  const T &operator*() const { return get(); }
  T &operator*() { return get(); }
  const T *operator->() const { return &get(); }
  T *operator->() { return &get(); }

 private:
  std::optional<T> value_;
  Error error_ = Error::Ok;
};

}  // namespace tokenizers
