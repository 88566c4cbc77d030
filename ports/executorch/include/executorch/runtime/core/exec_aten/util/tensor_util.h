// What kernels ask of tensors. A predicate that is false logs the reason.
#pragma once

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>
#include <executorch/runtime/core/span.h>
#include <wick_executorch/tensor_checks.h>

#include <cmath>
#include <cstring>

namespace executorch::runtime {

bool tensor_is_type(aten::Tensor t, aten::ScalarType a);
bool tensor_is_type(aten::Tensor t, aten::ScalarType a, aten::ScalarType b);
bool tensor_is_type(aten::Tensor t, aten::ScalarType a, aten::ScalarType b, aten::ScalarType c);
bool tensor_can_cast_to(aten::Tensor t, aten::ScalarType dtype);
bool tensor_is_bool_type(aten::Tensor t);
bool tensor_is_integral_type(aten::Tensor t, bool with_bool = false);
bool tensor_is_floating_type(aten::Tensor t);
bool tensor_is_real_type(aten::Tensor t);
bool tensor_is_realh_type(aten::Tensor t);
bool tensor_is_realhb_type(aten::Tensor t);
bool tensor_is_realhbf16_type(aten::Tensor t);
bool tensor_is_realhbbf16_type(aten::Tensor t);
bool tensor_is_complex_type(aten::Tensor t);
bool tensor_is_bits_type(aten::Tensor t);

// Negative dimensions and indices count from the end.
bool dim_is_valid(int64_t dim, int64_t rank);
bool tensor_has_dim(aten::Tensor t, int64_t dim);
bool tensor_has_non_empty_dim(aten::Tensor t, int64_t dim);
bool tensor_dim_has_index(aten::Tensor t, int64_t dim, int64_t index);
bool tensor_is_rank(aten::Tensor t, size_t rank);
bool tensor_has_rank_greater_or_equal_to(aten::Tensor t, size_t rank);
bool tensor_has_rank_smaller_or_equal_to(aten::Tensor t, size_t rank);
bool tensor_has_expected_size(aten::Tensor t, ArrayRef<aten::SizesType> sizes);
inline bool tensor_is_scalar(aten::Tensor t) { return t.dim() == 0; }

bool tensor_is_contiguous(aten::Tensor t);
bool tensor_has_valid_dim_order(aten::Tensor t);
bool tensor_is_default_dim_order(aten::Tensor t);
bool tensor_is_channels_last_dim_order(aten::Tensor t);
bool tensor_is_default_or_channels_last_dim_order(aten::Tensor t);
ET_NODISCARD Error get_dim_order(const aten::Tensor &t, aten::DimOrderType *dim_order, size_t rank);

bool tensors_have_same_dtype(aten::Tensor a, aten::Tensor b);
bool tensors_have_same_rank(aten::Tensor a, aten::Tensor b);
bool tensors_have_same_shape(aten::Tensor a, aten::Tensor b);  // or one element each
bool tensors_have_same_shape_and_dtype(aten::Tensor a, aten::Tensor b);
bool tensors_have_same_strides(aten::Tensor a, aten::Tensor b);
bool tensors_have_same_size_at_dims(aten::Tensor a, size_t a_dim, aten::Tensor b, size_t b_dim);

#define WICK_FOR_THREE(same)                                         \
  inline bool same(aten::Tensor a, aten::Tensor b, aten::Tensor c) { \
    return same(a, b) && same(b, c);                                 \
  }
WICK_FOR_THREE(tensors_have_same_dtype)
WICK_FOR_THREE(tensors_have_same_shape)
WICK_FOR_THREE(tensors_have_same_shape_and_dtype)
WICK_FOR_THREE(tensors_have_same_strides)
#undef WICK_FOR_THREE

// All have the default order, or all are channels-last.
bool tensors_have_same_dim_order(ArrayRef<aten::Tensor> tensors);
template <typename... More>
bool tensors_have_same_dim_order(const aten::Tensor &a, const aten::Tensor &b,
                                 const More &...more) {
  const aten::Tensor tensors[] = {a, b, more...};
  return tensors_have_same_dim_order(tensors);
}

// A tensor of rank 0 counts as one of shape [1].
inline ssize_t nonzero_dim(const aten::Tensor &t) { return std::max<ssize_t>(t.dim(), 1); }
inline ssize_t nonempty_size(const aten::Tensor &t, ssize_t dim) {
  return t.dim() ? t.size(dim) : 1;
}

// The products of the sizes before and after `dim`.
size_t getLeadingDims(const aten::Tensor &t, int64_t dim);
size_t getTrailingDims(const aten::Tensor &t, int64_t dim);

// These count elements in row-major order.
inline size_t coordinateToIndex(const aten::Tensor &t, const size_t *coordinate) {
  size_t index = 0;
  for (ssize_t d = 0; d < t.dim(); d++) index = index * t.sizes()[d] + coordinate[d];
  return index;
}

inline void indexToCoordinate(const aten::Tensor &t, size_t index, size_t *coordinate) {
  ET_CHECK(index < static_cast<size_t>(t.numel()));
  for (ssize_t d = t.dim(); d-- > 0; index /= t.sizes()[d]) coordinate[d] = index % t.sizes()[d];
}

inline void memoizeTrailingDims(const aten::Tensor &t, size_t *memo) {
  for (ssize_t d = 0; d < t.dim(); d++) memo[d] = getTrailingDims(t, d);
}

inline size_t coordinateToIndexWithTrailingDimsMemo(const aten::Tensor &t, const size_t *coordinate,
                                                    const size_t *memo) {
  size_t index = 0;
  for (ssize_t d = 0; d < t.dim(); d++) index += coordinate[d] * memo[d];
  return index;
}

inline size_t calculate_linear_index(const aten::SizesType *coordinate,
                                     const aten::StridesType *strides, size_t rank) {
  size_t index = 0;
  for (size_t d = 0; d < rank; d++) index += static_cast<size_t>(coordinate[d]) * strides[d];
  return index;
}

namespace internal {
// False unless the tensor has one element, of a dtype that converts.
bool read_only_element(aten::Tensor t, bool *number);
bool read_only_element(aten::Tensor t, int64_t *number);
bool read_only_element(aten::Tensor t, double *number);

ET_NODISCARD inline Error resize_tensor_impl(aten::TensorImpl *impl,
                                             ArrayRef<aten::SizesType> sizes) {
  return impl->internal_resize_contiguous(sizes);
}
}  // namespace internal

// Also false if T cannot hold the element.
template <typename T>
bool extract_scalar_tensor(aten::Tensor t, T *number) {
  using Whole = std::conditional_t<std::is_same_v<T, bool>, bool, int64_t>;
  std::conditional_t<std::is_integral_v<T>, Whole, double> wide{};
  if (!internal::read_only_element(t, &wide)) return false;
  if constexpr (std::is_integral_v<T>) {
    if (static_cast<Whole>(static_cast<T>(wide)) != wide) return false;
    if (std::is_unsigned_v<T> && static_cast<int64_t>(wide) < 0) return false;
  } else {
    if (std::isfinite(wide) && std::fabs(wide) > static_cast<double>(std::numeric_limits<T>::max()))
      return false;
  }
  *number = static_cast<T>(wide);
  return true;
}

ET_NODISCARD inline Error resize_tensor(aten::Tensor t, ArrayRef<aten::SizesType> sizes) {
  return internal::resize_tensor_impl(t.unsafeGetTensorImpl(), sizes);
}

template <typename T, std::enable_if_t<!std::is_same_v<T, aten::SizesType>, int> = 0>
ET_NODISCARD Error resize_tensor(aten::Tensor t, ArrayRef<T> sizes) {
  aten::SizesType narrow[kTensorDimensionLimit] = {};
  ET_CHECK_OR_RETURN_ERROR(sizes.size() <= kTensorDimensionLimit, InvalidArgument,
                           "rank %zu is above 16", sizes.size());
  for (size_t d = 0; d < sizes.size(); d++) {
    narrow[d] = static_cast<aten::SizesType>(sizes[d]);
    ET_CHECK_OR_RETURN_ERROR(static_cast<T>(narrow[d]) == sizes[d], InvalidArgument,
                             "size %zu needs more than 32 bits", d);
  }
  return resize_tensor(t, ArrayRef<aten::SizesType>(narrow, sizes.size()));
}

inline void resize(aten::Tensor t, ArrayRef<aten::SizesType> sizes) {
  ET_CHECK(resize_tensor(t, sizes) == Error::Ok);
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::calculate_linear_index;
using ::executorch::runtime::coordinateToIndex;
using ::executorch::runtime::dim_is_valid;
using ::executorch::runtime::extract_scalar_tensor;
using ::executorch::runtime::get_dim_order;
using ::executorch::runtime::getLeadingDims;
using ::executorch::runtime::getTrailingDims;
using ::executorch::runtime::indexToCoordinate;
using ::executorch::runtime::kTensorDimensionLimit;
using ::executorch::runtime::nonempty_size;
using ::executorch::runtime::nonzero_dim;
using ::executorch::runtime::resize;
using ::executorch::runtime::resize_tensor;
using ::executorch::runtime::tensor_can_cast_to;
using ::executorch::runtime::tensor_dim_has_index;
using ::executorch::runtime::tensor_has_dim;
using ::executorch::runtime::tensor_has_expected_size;
using ::executorch::runtime::tensor_has_non_empty_dim;
using ::executorch::runtime::tensor_has_rank_greater_or_equal_to;
using ::executorch::runtime::tensor_has_rank_smaller_or_equal_to;
using ::executorch::runtime::tensor_has_valid_dim_order;
using ::executorch::runtime::tensor_is_bits_type;
using ::executorch::runtime::tensor_is_bool_type;
using ::executorch::runtime::tensor_is_complex_type;
using ::executorch::runtime::tensor_is_contiguous;
using ::executorch::runtime::tensor_is_default_dim_order;
using ::executorch::runtime::tensor_is_default_or_channels_last_dim_order;
using ::executorch::runtime::tensor_is_floating_type;
using ::executorch::runtime::tensor_is_integral_type;
using ::executorch::runtime::tensor_is_rank;
using ::executorch::runtime::tensor_is_real_type;
using ::executorch::runtime::tensor_is_realh_type;
using ::executorch::runtime::tensor_is_realhb_type;
using ::executorch::runtime::tensor_is_scalar;
using ::executorch::runtime::tensors_have_same_dim_order;
using ::executorch::runtime::tensors_have_same_dtype;
using ::executorch::runtime::tensors_have_same_rank;
using ::executorch::runtime::tensors_have_same_shape;
using ::executorch::runtime::tensors_have_same_shape_and_dtype;
using ::executorch::runtime::tensors_have_same_size_at_dims;
using ::executorch::runtime::tensors_have_same_strides;
namespace internal {
using ::executorch::runtime::internal::resize_tensor_impl;
}
}  // namespace torch::executor
