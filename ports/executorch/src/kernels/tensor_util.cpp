#include <executorch/runtime/core/exec_aten/util/tensor_shape_to_c_string.h>
#include <executorch/runtime/core/exec_aten/util/tensor_util.h>

#include <cstdio>

namespace executorch::runtime {

using aten::ScalarType;
using aten::Tensor;

#define REQUIRE(condition, ...) \
  do {                          \
    if (condition) break;       \
    ET_LOG(Error, __VA_ARGS__); \
    return false;               \
  } while (false)

namespace {

using Text = std::array<char, kTensorShapeStringSizeLimit>;

template <typename T>
Text text_of(const T *numbers, size_t count) {
  Text text = {'('};
  size_t used = 1;
  for (size_t i = 0; numbers && i < count && used < text.size(); i++) {
    used += std::snprintf(&text[used], text.size() - used, "%s%" PRId64, i ? ", " : "",
                          static_cast<int64_t>(numbers[i]));
  }
  if (used + 1 < text.size()) text[used] = ')';
  return text;
}

template <typename T>
Text text_of(ArrayRef<T> numbers) {
  return text_of(numbers.data(), numbers.size());
}

bool has_dtype(Tensor t, bool holds, const char *needed) {
  REQUIRE(holds, "the tensor is %s, but must be %s", toString(t.scalar_type()), needed);
  return true;
}

bool has_order(Tensor t, bool holds, const char *needed) {
  REQUIRE(holds, "the dim order is %s, but must be %s", text_of(t.dim_order()).data(), needed);
  return true;
}

bool is_default(Tensor t) { return is_contiguous_dim_order(t.dim_order().data(), t.dim()); }
bool is_channels_last(Tensor t) {
  return is_channels_last_dim_order(t.dim_order().data(), t.dim());
}

size_t product(ArrayRef<aten::SizesType> sizes) {
  size_t count = 1;
  for (const size_t size : sizes) ET_CHECK(!c10::mul_overflows(count, size, &count));
  return count;
}

}  // namespace

Text tensor_shape_to_c_string(Span<const int32_t> shape) {
  return text_of(shape.data(), shape.size());
}
Text tensor_shape_to_c_string(Span<const int64_t> shape) {
  return text_of(shape.data(), shape.size());
}

bool tensor_is_type(Tensor t, ScalarType a) { return has_dtype(t, t.dtype() == a, toString(a)); }

bool tensor_is_type(Tensor t, ScalarType a, ScalarType b) {
  REQUIRE(t.dtype() == a || t.dtype() == b, "the tensor is %s, but must be %s or %s",
          toString(t.dtype()), toString(a), toString(b));
  return true;
}

bool tensor_is_type(Tensor t, ScalarType a, ScalarType b, ScalarType c) {
  REQUIRE(t.dtype() == a || t.dtype() == b || t.dtype() == c,
          "the tensor is %s, but must be %s, %s or %s", toString(t.dtype()), toString(a),
          toString(b), toString(c));
  return true;
}

bool tensor_can_cast_to(Tensor t, ScalarType dtype) {
  REQUIRE(canCast(t.dtype(), dtype), "%s cannot be cast to %s", toString(t.dtype()),
          toString(dtype));
  return true;
}

bool tensor_is_bool_type(Tensor t) { return tensor_is_type(t, ScalarType::Bool); }
bool tensor_is_integral_type(Tensor t, bool with_bool) {
  return has_dtype(t, isIntegralType(t.dtype(), with_bool), "of integers");
}
bool tensor_is_floating_type(Tensor t) {
  return has_dtype(t, isFloatingType(t.dtype()), "of floats");
}
bool tensor_is_real_type(Tensor t) { return has_dtype(t, isRealType(t.dtype()), "real"); }
bool tensor_is_realh_type(Tensor t) { return has_dtype(t, isRealHType(t.dtype()), "real or Half"); }
bool tensor_is_realhb_type(Tensor t) {
  return has_dtype(t, isRealHBType(t.dtype()), "real, Half or Bool");
}
bool tensor_is_realhbf16_type(Tensor t) {
  return has_dtype(t, isRealHBF16Type(t.dtype()), "real, Half or BFloat16");
}
bool tensor_is_realhbbf16_type(Tensor t) {
  return has_dtype(t, isRealHBBF16Type(t.dtype()), "real, Half, Bool or BFloat16");
}
bool tensor_is_complex_type(Tensor t) { return has_dtype(t, isComplexType(t.dtype()), "complex"); }
bool tensor_is_bits_type(Tensor t) { return has_dtype(t, isBitsType(t.dtype()), "of bits"); }

bool dim_is_valid(int64_t dim, int64_t rank) {
  REQUIRE(dim >= -rank && dim < rank, "%" PRId64 " is not from %" PRId64 " to %" PRId64, dim, -rank,
          rank - 1);
  return true;
}

bool tensor_has_dim(Tensor t, int64_t dim) { return dim_is_valid(dim, nonzero_dim(t)); }

bool tensor_has_non_empty_dim(Tensor t, int64_t dim) {
  if (!tensor_has_dim(t, dim)) return false;
  REQUIRE(nonempty_size(t, ET_NORMALIZE_IX(dim, t.dim())) > 0, "dimension %" PRId64 " is empty",
          dim);
  return true;
}

bool tensor_dim_has_index(Tensor t, int64_t dim, int64_t index) {
  return dim_is_valid(dim, t.dim()) && dim_is_valid(index, t.size(ET_NORMALIZE_IX(dim, t.dim())));
}

bool tensor_is_rank(Tensor t, size_t rank) {
  REQUIRE(t.sizes().size() == rank, "the tensor has rank %zd, but needs %zu", t.dim(), rank);
  return true;
}

bool tensor_has_rank_greater_or_equal_to(Tensor t, size_t rank) {
  REQUIRE(t.sizes().size() >= rank, "the tensor has rank %zd, but needs at least %zu", t.dim(),
          rank);
  return true;
}

bool tensor_has_rank_smaller_or_equal_to(Tensor t, size_t rank) {
  REQUIRE(t.sizes().size() <= rank, "the tensor has rank %zd, but needs at most %zu", t.dim(),
          rank);
  return true;
}

bool tensor_has_expected_size(Tensor t, ArrayRef<aten::SizesType> sizes) {
  REQUIRE(t.sizes() == sizes, "the shapes %s and %s differ", text_of(t.sizes()).data(),
          text_of(sizes).data());
  return true;
}

bool tensor_is_contiguous(Tensor t) {
  int64_t dense = 1;
  for (ssize_t d = t.dim(); d-- > 0; dense *= t.size(d)) {
    REQUIRE(t.strides()[d] == dense || t.numel() == 0, "the strides %s are not contiguous",
            text_of(t.strides()).data());
  }
  return true;
}

bool tensor_has_valid_dim_order(Tensor t) {
  return has_order(t, validate_dim_order(t.dim_order().data(), t.dim()), "a permutation");
}
bool tensor_is_default_dim_order(Tensor t) { return has_order(t, is_default(t), "the default"); }
bool tensor_is_channels_last_dim_order(Tensor t) {
  return has_order(t, is_channels_last(t), "channels-last");
}
bool tensor_is_default_or_channels_last_dim_order(Tensor t) {
  return has_order(t, is_default(t) || is_channels_last(t), "the default or channels-last");
}

Error get_dim_order(const Tensor &t, aten::DimOrderType *dim_order, size_t rank) {
  if (!tensor_is_rank(t, rank)) return Error::InvalidArgument;
  std::copy_n(t.dim_order().data(), rank, dim_order);
  return Error::Ok;
}

bool tensors_have_same_dtype(Tensor a, Tensor b) {
  REQUIRE(a.dtype() == b.dtype(), "the dtypes %s and %s differ", toString(a.dtype()),
          toString(b.dtype()));
  return true;
}

bool tensors_have_same_rank(Tensor a, Tensor b) { return tensor_is_rank(b, a.dim()); }

bool tensors_have_same_shape(Tensor a, Tensor b) {
  return (a.numel() == 1 && b.numel() == 1) || tensor_has_expected_size(a, b.sizes());
}

bool tensors_have_same_shape_and_dtype(Tensor a, Tensor b) {
  return tensors_have_same_shape(a, b) && tensors_have_same_dtype(a, b);
}

bool tensors_have_same_strides(Tensor a, Tensor b) {
  REQUIRE(a.strides() == b.strides(), "the strides %s and %s differ", text_of(a.strides()).data(),
          text_of(b.strides()).data());
  return true;
}

bool tensors_have_same_size_at_dims(Tensor a, size_t a_dim, Tensor b, size_t b_dim) {
  REQUIRE(
      a_dim < a.sizes().size() && b_dim < b.sizes().size() && a.sizes()[a_dim] == b.sizes()[b_dim],
      "size %zu of %s and size %zu of %s differ", a_dim, text_of(a.sizes()).data(), b_dim,
      text_of(b.sizes()).data());
  return true;
}

bool tensors_have_same_dim_order(ArrayRef<Tensor> tensors) {
  REQUIRE(tensors.size() < 2 || std::all_of(tensors.begin(), tensors.end(), is_default) ||
              std::all_of(tensors.begin(), tensors.end(), is_channels_last),
          "the %zu tensors are neither all in the default dim order nor all channels-last",
          tensors.size());
  return true;
}

size_t getLeadingDims(const Tensor &t, int64_t dim) { return product(t.sizes().slice(0, dim)); }

size_t getTrailingDims(const Tensor &t, int64_t dim) { return product(t.sizes().slice(dim + 1)); }

#define READ(ctype, name)                                                               \
  case ScalarType::name:                                                                \
    *number = static_cast<std::decay_t<decltype(*number)>>(*t.const_data_ptr<ctype>()); \
    return true;

bool internal::read_only_element(Tensor t, bool *number) {
  if (t.numel() != 1 || t.dtype() != ScalarType::Bool) return false;
  *number = *t.const_data_ptr<bool>();
  return true;
}

bool internal::read_only_element(Tensor t, int64_t *number) {
  switch (t.numel() == 1 ? t.dtype() : ScalarType::Undefined) {
    ET_FORALL_INT_TYPES(READ)
    default: return false;
  }
}

bool internal::read_only_element(Tensor t, double *number) {
  switch (t.numel() == 1 ? t.dtype() : ScalarType::Undefined) {
    ET_FORALL_REALHBF16_TYPES(READ)
    default: return false;
  }
}

}  // namespace executorch::runtime
