#pragma once

#include <executorch/runtime/core/portable_type/tensor_impl.h>

namespace executorch::runtime::etensor {

// Points to a TensorImpl, which it does not own.
class Tensor {
 public:
  using SizesType = TensorImpl::SizesType;
  using DimOrderType = TensorImpl::DimOrderType;
  using StridesType = TensorImpl::StridesType;

  explicit constexpr Tensor(TensorImpl *impl) : impl_(impl) {}
  TensorImpl *unsafeGetTensorImpl() const { return impl_; }

  ScalarType scalar_type() const { return impl_->scalar_type(); }
  ScalarType dtype() const { return impl_->scalar_type(); }
  ssize_t element_size() const { return impl_->element_size(); }
  ssize_t dim() const { return impl_->dim(); }
  ssize_t numel() const { return impl_->numel(); }
  size_t nbytes() const { return impl_->nbytes(); }
  ssize_t size(ssize_t axis) const { return impl_->size(axis); }
  ArrayRef<SizesType> sizes() const { return impl_->sizes(); }
  ArrayRef<DimOrderType> dim_order() const { return impl_->dim_order(); }
  ArrayRef<StridesType> strides() const { return impl_->strides(); }
  TensorShapeDynamism shape_dynamism() const { return impl_->shape_dynamism(); }
  Device device() const { return impl_->device(); }
  DeviceType device_type() const { return impl_->device_type(); }
  DeviceIndex device_index() const { return impl_->device_index(); }

  template <typename T = void>
  const T *const_data_ptr() const {
    return impl_->data<T>();
  }
  template <typename T = void>
  T *mutable_data_ptr() const {
    return impl_->mutable_data<T>();
  }
  template <typename T = void>
  T *data_ptr() const {
    return impl_->mutable_data<T>();
  }
  void set_data(void *data) const { impl_->set_data(data); }

 private:
  TensorImpl *impl_;
};

}  // namespace executorch::runtime::etensor

namespace torch::executor {
using ::executorch::runtime::etensor::Tensor;
}
