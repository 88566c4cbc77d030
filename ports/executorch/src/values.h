// ExecuTorch's values as Wick's, and back. Elements are never copied.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/exec_aten/util/tensor_dimension_limit.h>
#include <wick/wick.h>

#include <string>

namespace wick::et {

using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::runtime::Error;
using executorch::runtime::EValue;
using executorch::runtime::kTensorDimensionLimit;
using executorch::runtime::Result;

// Holds the arrays that a wick_value points to.
class WickValue {
 public:
  // `view` is valid until the next call. A list is refused. `order` replaces a tensor's dim order.
  Error view(const EValue &value, wick_value *view, const uint8_t *order = nullptr);

 private:
  int64_t sizes_[kTensorDimensionLimit], strides_[kTensorDimensionLimit];
  std::string text_;
};

// Holds the TensorImpl that an EValue points to. That stays at one address, so a Tensor from an
// earlier `assign` shows the latest.
class HeldValue {
 public:
  HeldValue() = default;
  HeldValue(const HeldValue &) = delete;
  HeldValue &operator=(const HeldValue &) = delete;

  // A list is refused, and so is a size or a stride beyond 32 bits.
  Error assign(const wick_value &value);
  const EValue &get() const { return value_; }

 private:
  int32_t sizes_[kTensorDimensionLimit], strides_[kTensorDimensionLimit];
  uint8_t dim_order_[kTensorDimensionLimit];
  std::optional<TensorImpl> impl_;
  executorch::runtime::ArrayRef<char> text_;
  EValue value_;
};

}  // namespace wick::et
