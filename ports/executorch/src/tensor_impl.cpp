#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>
#include <executorch/runtime/core/portable_type/tensor_impl.h>

namespace executorch::runtime::etensor {

Result<ssize_t> safe_numel(const TensorImpl::SizesType *sizes, ssize_t dim) {
  ET_CHECK_OR_RETURN_ERROR(dim == 0 || (dim > 0 && sizes), InvalidArgument,
                           "a tensor of rank %zd has no sizes", dim);
  ssize_t count = 1;
  for (ssize_t axis = 0; axis < dim; axis++) {
    ET_CHECK_OR_RETURN_ERROR(sizes[axis] >= 0, InvalidArgument, "size %zd is negative: %d", axis,
                             sizes[axis]);
    ET_CHECK_OR_RETURN_ERROR(!c10::mul_overflows<ssize_t>(count, sizes[axis], &count),
                             InvalidArgument, "the number of elements overflows at size %zd", axis);
  }
  return count;
}

TensorImpl::TensorImpl(ScalarType type, ssize_t dim, SizesType *sizes, void *data,
                       DimOrderType *dim_order, StridesType *strides, TensorShapeDynamism dynamism,
                       DeviceType device_type, DeviceIndex device_index)
    : sizes_(sizes),
      dim_order_(dim_order),
      strides_(strides),
      data_(data),
      rank_(dim),
      numel_(compute_numel(sizes, dim)),
      capacity_(numel_),
      type_(type),
      dynamism_(dynamism),
      device_(device_type, device_index) {
  ET_CHECK_MSG(isValid(type), "%d is no ScalarType", static_cast<int>(type));
}

Error TensorImpl::internal_resize_contiguous(ArrayRef<SizesType> sizes) {
  ET_CHECK_OR_RETURN_ERROR(sizes.size() == rank_, NotSupported,
                           "a tensor of rank %zu cannot be resized to rank %zu", rank_,
                           sizes.size());
  if (sizes == this->sizes()) return Error::Ok;
  ET_CHECK_OR_RETURN_ERROR(dynamism_ != TensorShapeDynamism::STATIC, NotSupported,
                           "a static tensor cannot be resized");
  ET_ASSIGN_OR_RETURN(count, safe_numel(sizes.data(), dim()));
  ET_CHECK_OR_RETURN_ERROR(count <= capacity_, NotSupported,
                           "a tensor with room for %zd elements cannot be resized to %zd",
                           capacity_, count);
  if (strides_ && dim_order_) {
    ET_CHECK_OK_OR_RETURN_ERROR(dim_order_to_stride(sizes.data(), dim_order_, rank_, strides_));
  }
  std::copy(sizes.begin(), sizes.end(), sizes_);
  numel_ = count;
  return Error::Ok;
}

}  // namespace executorch::runtime::etensor
