// Tensors that own their sizes, and perhaps their elements. Arguments that describe no tensor fail
// a check.
#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

#include <functional>
#include <memory>
#include <vector>

namespace executorch::extension {

using TensorPtr = std::shared_ptr<aten::Tensor>;

namespace internal {

using Sizes = std::vector<aten::SizesType>;
using Strides = std::vector<aten::StridesType>;
using DimOrder = std::vector<aten::DimOrderType>;
using Dynamism = aten::TensorShapeDynamism;
using Deleter = std::function<void(void *)>;

template <typename T, typename = void>
inline constexpr aten::ScalarType type_or_float = aten::ScalarType::Float;
template <typename T>
inline constexpr aten::ScalarType
    type_or_float<T, std::void_t<decltype(runtime::CppTypeToScalarType<T>::value)>> =
        runtime::CppTypeToScalarType<T>::value;

// Elements that lie elsewhere, with what is known of them.
struct Blob {
  Blob(std::nullptr_t) {}
  template <typename T, typename = std::enable_if_t<!std::is_const_v<T>>>
  Blob(T *elements) : data(elements), type(type_or_float<T>) {}

  void set(aten::ScalarType given) { type = given; }
  void set(aten::Device given) { device = given; }
  void set(Dynamism given) { dynamism = given; }
  void set(Deleter given) { deleter = std::move(given); }

  void *data = nullptr;
  aten::ScalarType type = aten::ScalarType::Float;
  aten::Device device = aten::DeviceType::CPU;
  Dynamism dynamism = Dynamism::DYNAMIC_BOUND;
  Deleter deleter;
};

// ExecuTorch's releases take these four in different orders, so any order will do.
template <typename... Options>
using IfOptions = std::void_t<decltype(std::declval<Blob>().set(std::declval<Options>()))...>;

TensorPtr wrap(Sizes sizes, Blob blob, DimOrder dim_order, Strides strides);

// Filled with zeros.
TensorPtr allocate(Sizes sizes, DimOrder dim_order, Strides strides, aten::ScalarType type,
                   Dynamism dynamism);

// Copies `count` elements, which must be all of the tensor's, and converts them to `type`.
TensorPtr convert(Sizes sizes, const void *data, size_t count, aten::ScalarType from,
                  DimOrder dim_order, Strides strides, aten::ScalarType type, Dynamism dynamism);

// Takes over `data`, whose bytes are exactly the tensor's.
template <typename T>
TensorPtr adopt(Sizes sizes, std::vector<T> data, DimOrder dim_order, Strides strides,
                aten::ScalarType type, Dynamism dynamism) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(data));
  Blob blob = owner->data();
  blob.type = type, blob.dynamism = dynamism, blob.deleter = [owner](void *) {};
  TensorPtr tensor =
      wrap(std::move(sizes), std::move(blob), std::move(dim_order), std::move(strides));
  ET_CHECK_MSG(tensor->nbytes() == owner->size() * sizeof(T),
               "the tensor needs %zu bytes, but the data has %zu", tensor->nbytes(),
               owner->size() * sizeof(T));
  return tensor;
}

}  // namespace internal

// Over elements that lie elsewhere. The options are a ScalarType, a Device, a TensorShapeDynamism
// and a deleter. Without a type it is the pointer's, or Float.
template <typename... Options, typename = internal::IfOptions<Options...>>
TensorPtr make_tensor_ptr(internal::Sizes sizes, internal::Blob data, internal::DimOrder dim_order,
                          internal::Strides strides, Options &&...options) {
  (data.set(std::forward<Options>(options)), ...);
  return internal::wrap(std::move(sizes), std::move(data), std::move(dim_order),
                        std::move(strides));
}

template <typename... Options, typename = internal::IfOptions<Options...>>
TensorPtr make_tensor_ptr(internal::Sizes sizes, internal::Blob data, Options &&...options) {
  (data.set(std::forward<Options>(options)), ...);
  return internal::wrap(std::move(sizes), std::move(data), {}, {});
}

// Over a vector, which it takes over, or converts if `type` is another.
template <typename T = float, aten::ScalarType Own = runtime::CppTypeToScalarType<T>::value>
TensorPtr make_tensor_ptr(internal::Sizes sizes, std::vector<T> data,
                          internal::DimOrder dim_order = {}, internal::Strides strides = {},
                          aten::ScalarType type = Own,
                          internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  if constexpr (std::is_same_v<T, bool>) {  // whose vector holds bits
    const std::vector<uint8_t> bytes(data.begin(), data.end());
    return internal::convert(std::move(sizes), bytes.data(), bytes.size(), Own,
                             std::move(dim_order), std::move(strides), type, dynamism);
  } else if (type != Own) {
    return internal::convert(std::move(sizes), data.data(), data.size(), Own, std::move(dim_order),
                             std::move(strides), type, dynamism);
  } else {
    return internal::adopt(std::move(sizes), std::move(data), std::move(dim_order),
                           std::move(strides), type, dynamism);
  }
}

template <typename T = float, aten::ScalarType Own = runtime::CppTypeToScalarType<T>::value>
TensorPtr make_tensor_ptr(std::vector<T> data, aten::ScalarType type = Own,
                          internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  internal::Sizes sizes(1, static_cast<aten::SizesType>(data.size()));
  return make_tensor_ptr<T, Own>(std::move(sizes), std::move(data), {}, {}, type, dynamism);
}

template <typename T = float, aten::ScalarType Own = runtime::CppTypeToScalarType<T>::value>
TensorPtr make_tensor_ptr(internal::Sizes sizes, std::initializer_list<T> list,
                          internal::DimOrder dim_order = {}, internal::Strides strides = {},
                          aten::ScalarType type = Own,
                          internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return make_tensor_ptr<T, Own>(std::move(sizes), std::vector<T>(list), std::move(dim_order),
                                 std::move(strides), type, dynamism);
}

// A vector of uint8_t is raw bytes, of any type.
inline TensorPtr make_tensor_ptr(internal::Sizes sizes, std::vector<uint8_t> data,
                                 internal::DimOrder dim_order, internal::Strides strides,
                                 aten::ScalarType type = aten::ScalarType::Float,
                                 internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return internal::adopt(std::move(sizes), std::move(data), std::move(dim_order),
                         std::move(strides), type, dynamism);
}

inline TensorPtr make_tensor_ptr(internal::Sizes sizes, std::vector<uint8_t> data,
                                 aten::ScalarType type = aten::ScalarType::Float,
                                 internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return internal::adopt(std::move(sizes), std::move(data), {}, {}, type, dynamism);
}

template <typename T = float, aten::ScalarType Own = runtime::CppTypeToScalarType<T>::value>
TensorPtr make_tensor_ptr(std::initializer_list<T> list, aten::ScalarType type = Own,
                          internal::Dynamism dynamism = internal::Dynamism::DYNAMIC_BOUND) {
  return make_tensor_ptr<T, Own>(std::vector<T>(list), type, dynamism);
}

// Of rank 0.
template <typename T>
TensorPtr make_tensor_ptr(T value) {
  return make_tensor_ptr<T, runtime::CppTypeToScalarType<T>::value>(internal::Sizes(),
                                                                    std::vector<T>(1, value));
}

// A view of a tensor's elements, with its shape unless another is given.
TensorPtr make_tensor_ptr(const aten::Tensor &tensor, internal::Sizes sizes = {},
                          internal::DimOrder dim_order = {}, internal::Strides strides = {},
                          internal::Deleter deleter = nullptr);

// A view that keeps `tensor` alive.
inline TensorPtr make_tensor_ptr(const TensorPtr &tensor, internal::Sizes sizes = {},
                                 internal::DimOrder dim_order = {},
                                 internal::Strides strides = {}) {
  return make_tensor_ptr(*tensor, std::move(sizes), std::move(dim_order), std::move(strides),
                         [tensor](void *) {});
}

TensorPtr clone_tensor_ptr(const aten::Tensor &tensor, aten::ScalarType type);

inline TensorPtr clone_tensor_ptr(const aten::Tensor &tensor) {
  return clone_tensor_ptr(tensor, tensor.scalar_type());
}

inline TensorPtr clone_tensor_ptr(const TensorPtr &tensor, aten::ScalarType type) {
  return clone_tensor_ptr(*tensor, type);
}

inline TensorPtr clone_tensor_ptr(const TensorPtr &tensor) { return clone_tensor_ptr(*tensor); }

ET_NODISCARD inline runtime::Error resize_tensor_ptr(TensorPtr &tensor,
                                                     const internal::Sizes &sizes) {
  return tensor->unsafeGetTensorImpl()->internal_resize_contiguous({sizes.data(), sizes.size()});
}

}  // namespace executorch::extension
