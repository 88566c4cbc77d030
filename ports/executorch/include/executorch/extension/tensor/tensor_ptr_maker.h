// TensorPtrs over memory that lies elsewhere, and new ones that are filled.
#pragma once

#include <executorch/extension/tensor/tensor_ptr.h>

namespace executorch::extension {

class TensorPtrMaker final {
 public:
  TensorPtrMaker(internal::Blob blob, internal::Sizes sizes)
      : blob_(std::move(blob)), sizes_(std::move(sizes)) {}
  TensorPtrMaker(TensorPtrMaker &&) = default;
  TensorPtrMaker &operator=(TensorPtrMaker &&) = default;

  TensorPtrMaker &&type(aten::ScalarType type) { return with(blob_.type, type); }
  TensorPtrMaker &&device(aten::Device device) { return with(blob_.device, device); }
  TensorPtrMaker &&dynamism(internal::Dynamism dynamism) { return with(blob_.dynamism, dynamism); }
  TensorPtrMaker &&deleter(internal::Deleter deleter) {
    return with(blob_.deleter, std::move(deleter));
  }
  TensorPtrMaker &&dim_order(internal::DimOrder order) {
    return with(dim_order_, std::move(order));
  }
  TensorPtrMaker &&strides(internal::Strides strides) { return with(strides_, std::move(strides)); }

  TensorPtr make_tensor_ptr() && {
    return internal::wrap(std::move(sizes_), std::move(blob_), std::move(dim_order_),
                          std::move(strides_));
  }
  operator TensorPtr() && { return std::move(*this).make_tensor_ptr(); }

 private:
  template <typename T>
  TensorPtrMaker &&with(T &field, T value) {
    field = std::move(value);
    return std::move(*this);
  }

  internal::Blob blob_;
  internal::Sizes sizes_;
  internal::DimOrder dim_order_;
  internal::Strides strides_;
};

// The options of these three are those of make_tensor_ptr.
template <typename... Options, typename = internal::IfOptions<Options...>>
TensorPtrMaker for_blob(internal::Blob data, internal::Sizes sizes, Options &&...options) {
  (data.set(std::forward<Options>(options)), ...);
  return {std::move(data), std::move(sizes)};
}

template <typename... Options, typename = internal::IfOptions<Options...>>
TensorPtr from_blob(internal::Blob data, internal::Sizes sizes, Options &&...options) {
  return for_blob(std::move(data), std::move(sizes), std::forward<Options>(options)...);
}

template <typename... Options, typename = internal::IfOptions<Options...>>
TensorPtr from_blob(internal::Blob data, internal::Sizes sizes, internal::Strides strides,
                    Options &&...options) {
  return for_blob(std::move(data), std::move(sizes), std::forward<Options>(options)...)
      .strides(std::move(strides));
}

// Each comes for sizes, for sizes and strides, and like another tensor, whose type is the default.

TensorPtr empty_strided(internal::Sizes sizes, internal::Strides strides,
                        aten::ScalarType type = aten::ScalarType::Float,
                        internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
TensorPtr empty_like(const TensorPtr &other, aten::ScalarType type = aten::ScalarType::Undefined,
                     internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
inline TensorPtr empty(internal::Sizes sizes, aten::ScalarType type = aten::ScalarType::Float,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return empty_strided(std::move(sizes), {}, type, dynamism);
}

TensorPtr full_strided(internal::Sizes sizes, internal::Strides strides, aten::Scalar value,
                       aten::ScalarType type = aten::ScalarType::Float,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
TensorPtr full_like(const TensorPtr &other, aten::Scalar value,
                    aten::ScalarType type = aten::ScalarType::Undefined,
                    internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
inline TensorPtr full(internal::Sizes sizes, aten::Scalar value,
                      aten::ScalarType type = aten::ScalarType::Float,
                      internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return full_strided(std::move(sizes), {}, value, type, dynamism);
}

TensorPtr rand_strided(internal::Sizes sizes, internal::Strides strides,
                       aten::ScalarType type = aten::ScalarType::Float,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
TensorPtr rand_like(const TensorPtr &other, aten::ScalarType type = aten::ScalarType::Undefined,
                    internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
inline TensorPtr rand(internal::Sizes sizes, aten::ScalarType type = aten::ScalarType::Float,
                      internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return rand_strided(std::move(sizes), {}, type, dynamism);
}

TensorPtr randn_strided(internal::Sizes sizes, internal::Strides strides,
                        aten::ScalarType type = aten::ScalarType::Float,
                        internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
TensorPtr randn_like(const TensorPtr &other, aten::ScalarType type = aten::ScalarType::Undefined,
                     internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
inline TensorPtr randn(internal::Sizes sizes, aten::ScalarType type = aten::ScalarType::Float,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return randn_strided(std::move(sizes), {}, type, dynamism);
}

TensorPtr randint_strided(int64_t low, int64_t high, internal::Sizes sizes,
                          internal::Strides strides, aten::ScalarType type = aten::ScalarType::Int,
                          internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
TensorPtr randint_like(const TensorPtr &other, int64_t low, int64_t high,
                       aten::ScalarType type = aten::ScalarType::Undefined,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND);
inline TensorPtr randint(int64_t low, int64_t high, internal::Sizes sizes,
                         aten::ScalarType type = aten::ScalarType::Int,
                         internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return randint_strided(low, high, std::move(sizes), {}, type, dynamism);
}

inline TensorPtr zeros(internal::Sizes sizes, aten::ScalarType type = aten::ScalarType::Float,
                       internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return full(std::move(sizes), 0, type, dynamism);
}
inline TensorPtr zeros_like(const TensorPtr &other,
                            aten::ScalarType type = aten::ScalarType::Undefined,
                            internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return full_like(other, 0, type, dynamism);
}

inline TensorPtr ones(internal::Sizes sizes, aten::ScalarType type = aten::ScalarType::Float,
                      internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return full(std::move(sizes), 1, type, dynamism);
}
inline TensorPtr ones_like(const TensorPtr &other,
                           aten::ScalarType type = aten::ScalarType::Undefined,
                           internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return full_like(other, 1, type, dynamism);
}

inline TensorPtr scalar_tensor(aten::Scalar value,
                               aten::ScalarType type = aten::ScalarType::Float) {
  return full({}, value, type);
}

}  // namespace executorch::extension
