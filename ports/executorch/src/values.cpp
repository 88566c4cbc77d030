#include "values.h"

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

#include <cstring>
#include <numeric>

namespace wick::et {

using namespace executorch::runtime;

Error WickValue::view(const EValue &value, wick_value *view, const uint8_t *order) {
  *view = {};
  switch (value.tag) {
    case Tag::None: view->kind = WICK_KIND_NONE; return Error::Ok;
    case Tag::Int: view->kind = WICK_KIND_INT, view->integer = value.toInt(); return Error::Ok;
    case Tag::Bool: view->kind = WICK_KIND_BOOL, view->integer = value.toBool(); return Error::Ok;
    case Tag::Double:
      view->kind = WICK_KIND_DOUBLE, view->real = value.toDouble();
      return Error::Ok;
    case Tag::String:
      text_ = value.toString();
      view->kind = WICK_KIND_STRING, view->string = text_.c_str();
      return Error::Ok;
    case Tag::Tensor: break;
    default:
      ET_LOG(Error, "a method cannot be given a %s", tag_to_string(value.tag));
      return Error::InvalidArgument;
  }
  const Tensor &tensor = value.toTensor();
  ET_CHECK_OR_RETURN_ERROR(tensor.unsafeGetTensorImpl(), InvalidArgument, "the tensor is null");
  const size_t rank = tensor.dim();
  ET_CHECK_OR_RETURN_ERROR(rank <= kTensorDimensionLimit, InvalidArgument, "rank %zu is above 16",
                           rank);
  std::copy_n(tensor.sizes().data(), rank, sizes_);
  view->dtype = static_cast<wick_dtype>(tensor.scalar_type());
  view->rank = rank;
  view->sizes = sizes_;
  view->data = tensor.mutable_data_ptr();
  // ExecuTorch's tensors are dense, and their dim order decides.
  if (!order) order = tensor.dim_order().data();
  if (!order) return Error::Ok;
  view->strides = strides_;
  return dim_order_to_stride(sizes_, order, rank, strides_);
}

// Row-major where the strides allow that, since axes of size 1 leave the order open.
static void find_dim_order(const wick_value &tensor, uint8_t *dim_order) {
  std::iota(dim_order, dim_order + tensor.rank, 0);
  if (!tensor.strides) return;
  int64_t dense[kTensorDimensionLimit];
  const auto fits = [&] {
    dim_order_to_stride_nocheck(tensor.sizes, dim_order, tensor.rank, dense);
    for (size_t axis = 0; axis < tensor.rank; axis++) {
      if (tensor.sizes[axis] > 1 && dense[axis] != tensor.strides[axis]) return false;
    }
    return true;
  };
  if (fits()) return;
  if (tensor.rank > 2) std::rotate(dim_order + 1, dim_order + 2, dim_order + tensor.rank);
  if (!fits()) (void)stride_to_dim_order(tensor.strides, tensor.rank, dim_order);
}

Error HeldValue::assign(const wick_value &value) {
  switch (value.kind) {
    case WICK_KIND_NONE: value_ = EValue(); return Error::Ok;
    case WICK_KIND_INT: value_ = EValue(value.integer); return Error::Ok;
    case WICK_KIND_BOOL: value_ = EValue(value.integer != 0); return Error::Ok;
    case WICK_KIND_DOUBLE: value_ = EValue(value.real); return Error::Ok;
    case WICK_KIND_STRING:
      text_ = {value.string, std::strlen(value.string)};
      value_ = EValue(&text_);
      return Error::Ok;
    case WICK_KIND_TENSOR: break;
    default: ET_LOG(Error, "a method cannot return a list"); return Error::NotSupported;
  }
  int64_t strides[kTensorDimensionLimit];
  find_dim_order(value, dim_order_);
  dim_order_to_stride_nocheck(value.sizes, dim_order_, value.rank, strides);
  for (size_t axis = 0; axis < value.rank; axis++) {
    ET_CHECK_OR_RETURN_ERROR(value.sizes[axis] <= INT32_MAX && strides[axis] <= INT32_MAX,
                             NotSupported, "size or stride %zu of a tensor needs more than 32 bits",
                             axis);
    sizes_[axis] = static_cast<int32_t>(value.sizes[axis]);
    strides_[axis] = static_cast<int32_t>(strides[axis]);
  }
  impl_.emplace(static_cast<etensor::ScalarType>(value.dtype), value.rank, sizes_, value.data,
                dim_order_, strides_, TensorShapeDynamism::DYNAMIC_BOUND);
  value_ = EValue(Tensor(&*impl_));
  return Error::Ok;
}

}  // namespace wick::et
