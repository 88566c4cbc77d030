#pragma once

#include <executorch/runtime/core/array_ref.h>
#include <executorch/runtime/core/portable_type/device.h>
#include <executorch/runtime/core/portable_type/scalar_type.h>
#include <executorch/runtime/core/result.h>
#include <executorch/runtime/core/tensor_shape_dynamism.h>

#define ET_PRI_TENSOR_SIZE "zd"
#define ET_PRI_TENSOR_DIM "zd"
#define ET_PRI_TENSOR_NUMEL "zd"
#define ET_PRI_SIZES_AND_STRIDES "d"

namespace executorch::runtime::etensor {

// Describes a tensor. It owns none of the arrays that it is given.
class TensorImpl {
 public:
  using SizesType = int32_t;
  using DimOrderType = uint8_t;
  using StridesType = int32_t;

  TensorImpl(ScalarType type, ssize_t dim, SizesType *sizes, void *data = nullptr,
             DimOrderType *dim_order = nullptr, StridesType *strides = nullptr,
             TensorShapeDynamism dynamism = TensorShapeDynamism::STATIC,
             DeviceType device_type = DeviceType::CPU, DeviceIndex device_index = 0);

  ScalarType scalar_type() const { return type_; }
  ScalarType dtype() const { return type_; }
  ssize_t element_size() const { return static_cast<ssize_t>(elementSize(type_)); }
  ssize_t dim() const { return static_cast<ssize_t>(rank_); }
  ssize_t numel() const { return numel_; }
  size_t nbytes() const { return static_cast<size_t>(numel_) * elementSize(type_); }
  ssize_t size(ssize_t axis) const {
    ET_CHECK_MSG(axis >= 0 && axis < dim(), "a tensor of rank %zu has no size %zd", rank_, axis);
    return sizes_[axis];
  }
  ArrayRef<SizesType> sizes() const { return {sizes_, rank_}; }
  ArrayRef<DimOrderType> dim_order() const { return {dim_order_, rank_}; }
  ArrayRef<StridesType> strides() const { return {strides_, rank_}; }
  bool has_layout_metadata() const { return rank_ == 0 || (dim_order_ && strides_); }
  TensorShapeDynamism shape_dynamism() const { return dynamism_; }
  Device device() const { return device_; }
  DeviceType device_type() const { return device_.type(); }
  DeviceIndex device_index() const { return device_.index(); }

  template <typename T = void>
  const T *data() const {
    return static_cast<const T *>(data_);
  }
  template <typename T = void>
  T *mutable_data() const {
    return static_cast<T *>(data_);
  }
  void set_data(void *data) { data_ = data; }

  // Keeps the rank and the dim order, and allows no more elements than there were at first.
  ET_NODISCARD Error internal_resize_contiguous(ArrayRef<SizesType> sizes);
  void set_sizes_contiguous(ArrayRef<SizesType> sizes) {
    ET_CHECK(internal_resize_contiguous(sizes) == Error::Ok);
  }

 private:
  SizesType *sizes_;
  DimOrderType *dim_order_;
  StridesType *strides_;
  void *data_;
  size_t rank_;
  ssize_t numel_, capacity_;
  ScalarType type_;
  TensorShapeDynamism dynamism_;
  Device device_;
};

// Fails for a negative size or an overflow.
Result<ssize_t> safe_numel(const TensorImpl::SizesType *sizes, ssize_t dim);

inline ssize_t compute_numel(const TensorImpl::SizesType *sizes, ssize_t dim) {
  return safe_numel(sizes, dim).get();
}

}  // namespace executorch::runtime::etensor

namespace torch::executor {
using ::executorch::runtime::etensor::compute_numel;
using ::executorch::runtime::etensor::safe_numel;
using ::executorch::runtime::etensor::TensorImpl;
}  // namespace torch::executor
