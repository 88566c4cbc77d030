#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

namespace executorch::extension {

// Indexes a tensor of rank N as an array of arrays.
template <typename T, ssize_t N>
class TensorAccessor {
 public:
  TensorAccessor(T *data, const aten::SizesType *sizes, const aten::StridesType *strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  aten::SizesType size(ssize_t axis) const { return aten::ArrayRef(sizes_, N).at(axis); }
  aten::StridesType stride(ssize_t axis) const { return aten::ArrayRef(strides_, N).at(axis); }

  decltype(auto) operator[](ssize_t index) const {
    if constexpr (N == 1) {
      return data_[index * strides_[0]];
    } else {
      return TensorAccessor<T, N - 1>(data_ + index * strides_[0], sizes_ + 1, strides_ + 1);
    }
  }

 private:
  T *data_;
  const aten::SizesType *sizes_;
  const aten::StridesType *strides_;
};

template <typename T, ssize_t N>
runtime::Result<TensorAccessor<T, N>> make_tensor_accessor(const aten::Tensor &tensor) {
  static_assert(N > 0, "a tensor of rank 0 has nothing to index");
  ET_CHECK_OR_RETURN_ERROR(tensor.dim() == N, InvalidArgument, "the tensor has rank %zd, not %zd",
                           tensor.dim(), N);
  ET_CHECK_OR_RETURN_ERROR(tensor.element_size() == sizeof(T), InvalidArgument,
                           "the tensor's elements have %zd bytes, not %zu", tensor.element_size(),
                           sizeof(T));
  ET_CHECK_OR_RETURN_ERROR(tensor.unsafeGetTensorImpl()->has_layout_metadata() &&
                               runtime::is_contiguous_dim_order(tensor.dim_order().data(), N),
                           NotSupported, "an accessor needs a row-major tensor with strides");
  return TensorAccessor<T, N>(tensor.mutable_data_ptr<T>(), tensor.sizes().data(),
                              tensor.strides().data());
}

}  // namespace executorch::extension
