#include <executorch/extension/tensor/tensor_ptr.h>
#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

#include <cstring>
#include <numeric>

#include "number_types.h"

namespace executorch::extension {

using aten::ScalarType;
using runtime::Error;
using wick::et::is_floating;
using wick::et::with_number_type;
using namespace internal;

namespace {

struct Owner {
  Owner(Sizes all_sizes, DimOrder order, Strides steps, Blob blob)
      : sizes(std::move(all_sizes)),
        dim_order(std::move(order)),
        strides(std::move(steps)),
        impl(blob.type, static_cast<ssize_t>(sizes.size()), sizes.data(), blob.data,
             dim_order.data(), strides.data(), sizes.empty() ? Dynamism::STATIC : blob.dynamism,
             blob.device.type(), blob.device.index()),
        deleter(std::move(blob.deleter)) {}
  ~Owner() {
    if (deleter) deleter(impl.mutable_data());
  }

  Sizes sizes;
  DimOrder dim_order;
  Strides strides;
  aten::TensorImpl impl;
  aten::Tensor tensor{&impl};
  Deleter deleter;
};

size_t bytes_of(const Sizes &sizes, ScalarType type) {
  const size_t count = aten::compute_numel(sizes.data(), static_cast<ssize_t>(sizes.size()));
  size_t bytes = 0;
  ET_CHECK_MSG(!c10::mul_overflows(count, runtime::elementSize(type), &bytes),
               "the bytes of %zu elements overflow", count);
  return bytes;
}

template <typename Wide>
void narrow(const Wide *from, size_t count, void *to, size_t offset, ScalarType type) {
  with_number_type(type, [&](auto *kind) {
    using To = std::remove_pointer_t<decltype(kind)>;
    for (size_t i = 0; i < count; i++) static_cast<To *>(to)[offset + i] = static_cast<To>(from[i]);
  });
}

// Through a type that holds each value exactly, so that each pair of types needs no loop of its
// own.
template <typename From>
void cast(const From *from, size_t count, void *to, ScalarType type) {
  using Wide =
      std::conditional_t<is_floating<From>, double,
                         std::conditional_t<std::is_same_v<From, uint64_t>, uint64_t, int64_t>>;
  Wide wide[256];
  for (size_t done = 0; done < count; done += std::size(wide)) {
    const size_t part = std::min(std::size(wide), count - done);
    std::copy_n(from + done, part, wide);
    narrow(wide, part, to, done, type);
  }
}

template <typename T>
std::vector<T> copy_of(aten::ArrayRef<T> items) {
  return items.data() ? std::vector<T>(items.begin(), items.end()) : std::vector<T>();
}

}  // namespace

TensorPtr internal::wrap(Sizes sizes, Blob blob, DimOrder dim_order, Strides strides) {
  const size_t rank = sizes.size();
  ET_CHECK_MSG((dim_order.empty() || dim_order.size() == rank) &&
                   (strides.empty() || strides.size() == rank),
               "%zu sizes need as many strides and axes in the dim order, or none", rank);
  bytes_of(sizes, blob.type);
  if (dim_order.empty() && rank > 0) {
    dim_order.resize(rank);
    std::iota(dim_order.begin(), dim_order.end(), 0);
    ET_CHECK(strides.empty() ||
             runtime::stride_to_dim_order(strides.data(), rank, dim_order.data()) == Error::Ok);
  }
  Strides dense(rank);
  ET_CHECK(runtime::dim_order_to_stride(sizes.data(), dim_order.data(), rank, dense.data()) ==
           Error::Ok);
  for (size_t axis = 0; axis < strides.size(); axis++) {
    ET_CHECK_MSG(strides[axis] == dense[axis] || sizes[axis] == 1,
                 "stride %zu is %d, but a dense tensor has %d", axis, strides[axis], dense[axis]);
  }
  const auto owner = std::make_shared<Owner>(std::move(sizes), std::move(dim_order),
                                             std::move(dense), std::move(blob));
  return {owner, &owner->tensor};
}

TensorPtr internal::allocate(Sizes sizes, DimOrder dim_order, Strides strides, ScalarType type,
                             Dynamism dynamism) {
  std::vector<uint8_t> bytes(bytes_of(sizes, type));
  return adopt(std::move(sizes), std::move(bytes), std::move(dim_order), std::move(strides), type,
               dynamism);
}

TensorPtr internal::convert(Sizes sizes, const void *data, size_t count, ScalarType from,
                            DimOrder dim_order, Strides strides, ScalarType type,
                            Dynamism dynamism) {
  const size_t needed = aten::compute_numel(sizes.data(), static_cast<ssize_t>(sizes.size()));
  ET_CHECK_MSG(count == needed, "the tensor needs %zu elements, but the data has %zu", needed,
               count);
  TensorPtr tensor =
      allocate(std::move(sizes), std::move(dim_order), std::move(strides), type, dynamism);
  if (from == type) {
    if (count > 0) std::memcpy(tensor->mutable_data_ptr(), data, tensor->nbytes());
  } else {
    ET_CHECK_MSG(runtime::canCast(from, type), "%s cannot be converted to %s",
                 runtime::toString(from), runtime::toString(type));
    with_number_type(from, [&](auto *kind) {
      cast(static_cast<const std::remove_pointer_t<decltype(kind)> *>(data), count,
           tensor->mutable_data_ptr(), type);
    });
  }
  return tensor;
}

TensorPtr make_tensor_ptr(const aten::Tensor &tensor, Sizes sizes, DimOrder dim_order,
                          Strides strides, Deleter deleter) {
  if (sizes.empty()) sizes = copy_of(tensor.sizes());
  if (dim_order.empty() && strides.empty() && sizes.size() == tensor.sizes().size())
    dim_order = copy_of(tensor.dim_order());
  const ssize_t count = aten::compute_numel(sizes.data(), static_cast<ssize_t>(sizes.size()));
  ET_CHECK_MSG(count <= tensor.numel(), "a view of %zd elements does not fit into a tensor of %zd",
               count, tensor.numel());
  return make_tensor_ptr(std::move(sizes), tensor.mutable_data_ptr(), std::move(dim_order),
                         std::move(strides), tensor.scalar_type(), tensor.device(),
                         tensor.shape_dynamism(), std::move(deleter));
}

TensorPtr clone_tensor_ptr(const aten::Tensor &tensor, ScalarType type) {
  Sizes sizes = copy_of(tensor.sizes());
  if (!tensor.const_data_ptr()) {
    return make_tensor_ptr(std::move(sizes), nullptr, copy_of(tensor.dim_order()),
                           copy_of(tensor.strides()), type, tensor.shape_dynamism());
  }
  return convert(std::move(sizes), tensor.const_data_ptr(), tensor.numel(), tensor.scalar_type(),
                 copy_of(tensor.dim_order()), copy_of(tensor.strides()), type,
                 tensor.shape_dynamism());
}

}  // namespace executorch::extension
