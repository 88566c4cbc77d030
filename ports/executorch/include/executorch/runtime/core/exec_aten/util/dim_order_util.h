// A dim order lists a dense tensor's axes from the outermost in memory to the innermost.
#pragma once

#include <c10/util/irange.h>
#include <executorch/runtime/core/error.h>
#include <executorch/runtime/core/exec_aten/util/tensor_dimension_limit.h>
#include <executorch/runtime/platform/assert.h>

namespace executorch::runtime {

template <typename Axis>
bool validate_dim_order(const Axis *dim_order, size_t dims) {
  if (dims > kTensorDimensionLimit) return false;
  uint32_t seen = 0;
  for (size_t i = 0; i < dims; i++) {
    if (static_cast<size_t>(dim_order[i]) < dims) seen |= 1U << dim_order[i];
  }
  return seen + 1 == 1U << dims;
}

template <typename Axis>
bool is_contiguous_dim_order(const Axis *dim_order, size_t dims) {
  size_t i = 0;
  while (i < dims && static_cast<size_t>(dim_order[i]) == i) i++;
  return i == dims;
}

template <typename Axis>
bool is_channels_last_dim_order(const Axis *dim_order, size_t dims) {
  if (dims != 4 && dims != 5) return false;
  size_t i = 1;
  while (i < dims - 1 && static_cast<size_t>(dim_order[i]) == i + 1) i++;
  return dim_order[0] == 0 && i == dims - 1 && dim_order[i] == 1;
}

template <typename Size, typename Axis, typename Stride>
void dim_order_to_stride_nocheck(const Size *sizes, const Axis *dim_order, size_t dims,
                                 Stride *strides) {
  uint64_t stride = 1;
  for (size_t i = dims; i-- > 0;) {
    strides[dim_order[i]] = static_cast<Stride>(stride);
    if (sizes[dim_order[i]] != 0) stride *= static_cast<uint64_t>(sizes[dim_order[i]]);
  }
}

template <typename Size, typename Axis, typename Stride>
ET_NODISCARD Error dim_order_to_stride(const Size *sizes, const Axis *dim_order, size_t dims,
                                       Stride *strides) {
  ET_CHECK_OR_RETURN_ERROR(validate_dim_order(dim_order, dims), InvalidArgument,
                           "the dim order is no permutation of %zu axes, of at most 16", dims);
  dim_order_to_stride_nocheck(sizes, dim_order, dims, strides);
  return Error::Ok;
}

// Axes of equal strides keep their order.
template <typename Axis, typename Stride>
ET_NODISCARD Error stride_to_dim_order(const Stride *strides, size_t dims, Axis *dim_order) {
  ET_CHECK_OR_RETURN_ERROR(dim_order, MemoryAllocationFailed, "there is no room for the dim order");
  ET_CHECK_OR_RETURN_ERROR(dims <= kTensorDimensionLimit, NotSupported, "rank %zu is above 16",
                           dims);
  for (size_t axis = 0; axis < dims; axis++) {
    size_t at = axis;
    for (; at > 0 && strides[dim_order[at - 1]] < strides[axis]; at--)
      dim_order[at] = dim_order[at - 1];
    dim_order[at] = static_cast<Axis>(axis);
  }
  return Error::Ok;
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::dim_order_to_stride;
using ::executorch::runtime::dim_order_to_stride_nocheck;
using ::executorch::runtime::is_channels_last_dim_order;
using ::executorch::runtime::is_contiguous_dim_order;
using ::executorch::runtime::stride_to_dim_order;
}  // namespace torch::executor
