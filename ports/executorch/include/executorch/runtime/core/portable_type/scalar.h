#pragma once

#include <executorch/runtime/core/portable_type/bfloat16.h>
#include <executorch/runtime/core/portable_type/half.h>
#include <executorch/runtime/core/tag.h>
#include <executorch/runtime/platform/assert.h>

#include <type_traits>

namespace executorch::runtime::etensor {

// An integer, a double or a bool.
class Scalar {
 public:
  Scalar() = default;
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Scalar(T value) : integer_(static_cast<int64_t>(value)) {}
  Scalar(bool value) : tag_(Tag::Bool), integer_(value) {}
  Scalar(double value) : tag_(Tag::Double), real_(value) {}
  Scalar(Half value) : Scalar(static_cast<double>(value)) {}
  Scalar(BFloat16 value) : Scalar(static_cast<double>(value)) {}

  bool isIntegral(bool with_bool) const { return tag_ == Tag::Int || (with_bool && isBoolean()); }
  bool isFloatingPoint() const { return tag_ == Tag::Double; }
  bool isBoolean() const { return tag_ == Tag::Bool; }

  template <typename T>
  T to() const {
    if constexpr (std::is_same_v<T, double>) {
      ET_CHECK_MSG(isFloatingPoint(), "the Scalar is %s", tag_to_string(tag_));
      return real_;
    } else {
      static_assert(std::is_same_v<T, int64_t> || std::is_same_v<T, bool>);
      ET_CHECK_MSG(isBoolean() || (isIntegral(false) && sizeof(T) > 1), "the Scalar is %s",
                   tag_to_string(tag_));
      return integer_;
    }
  }

 private:
  Tag tag_ = Tag::Int;
  int64_t integer_ = 0;
  double real_ = 0;
};

}  // namespace executorch::runtime::etensor

namespace torch::executor {
using ::executorch::runtime::etensor::Scalar;
}
