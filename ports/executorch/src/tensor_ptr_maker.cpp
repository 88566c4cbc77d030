#include <executorch/extension/tensor/tensor_ptr_maker.h>

#include <random>

#include "number_types.h"

namespace executorch::extension {

using aten::ScalarType;
using wick::et::is_floating;
using wick::et::with_number_type;
using namespace internal;

namespace {

template <typename T>
T exactly(aten::Scalar value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (is_floating<T>) {
    const double real =
        value.isFloatingPoint() ? value.to<double>() : static_cast<double>(value.to<int64_t>());
    ET_CHECK_MSG(!std::isfinite(real) || std::abs(real) <= static_cast<double>(Limits::max()),
                 "%g does not fit the tensor's type", real);
    return static_cast<T>(real);
  } else {
    const int64_t integer = value.to<int64_t>();
    const T narrowed = static_cast<T>(integer);
    const bool fits = std::is_same_v<T, bool> || (static_cast<int64_t>(narrowed) == integer &&
                                                  (Limits::is_signed || integer >= 0));
    ET_CHECK_MSG(fits, "%" PRId64 " does not fit the tensor's type", integer);
    return narrowed;
  }
}

template <typename Distribution>
TensorPtr drawn(TensorPtr tensor, Distribution distribution) {
  using Value = typename Distribution::result_type;
  std::minstd_rand generator(std::random_device{}());
  const std::function<Value()> draw = [&] { return distribution(generator); };
  with_number_type(tensor->scalar_type(), [&](auto *kind) {
    using T = std::remove_pointer_t<decltype(kind)>;
    // A negative float has no defined value as an unsigned integer.
    using Via = std::conditional_t<is_floating<T> || std::is_same_v<T, bool>, Value, int64_t>;
    std::generate_n(tensor->mutable_data_ptr<T>(), tensor->numel(),
                    [&] { return static_cast<T>(static_cast<Via>(draw())); });
  });
  return tensor;
}

Sizes sizes_of(const TensorPtr &tensor) { return {tensor->sizes().begin(), tensor->sizes().end()}; }

Strides strides_of(const TensorPtr &tensor) {
  return {tensor->strides().begin(), tensor->strides().end()};
}

ScalarType type_like(const TensorPtr &tensor, ScalarType type) {
  return type == ScalarType::Undefined ? tensor->scalar_type() : type;
}

}  // namespace

TensorPtr empty_strided(Sizes sizes, Strides strides, ScalarType type, Dynamism dynamism) {
  return allocate(std::move(sizes), {}, std::move(strides), type, dynamism);
}

TensorPtr full_strided(Sizes sizes, Strides strides, aten::Scalar value, ScalarType type,
                       Dynamism dynamism) {
  TensorPtr tensor = empty_strided(std::move(sizes), std::move(strides), type, dynamism);
  with_number_type(type, [&](auto *kind) {
    using T = std::remove_pointer_t<decltype(kind)>;
    std::fill_n(tensor->mutable_data_ptr<T>(), tensor->numel(), exactly<T>(value));
  });
  return tensor;
}

TensorPtr rand_strided(Sizes sizes, Strides strides, ScalarType type, Dynamism dynamism) {
  // Nothing may round up to 1.
  const float gap = type == ScalarType::BFloat16 ? 0x1p-8F
                    : type == ScalarType::Half   ? 0x1p-11F
                                                 : 0;
  return drawn(empty_strided(std::move(sizes), std::move(strides), type, dynamism),
               std::uniform_real_distribution<float>(0, 1 - gap));
}

TensorPtr randn_strided(Sizes sizes, Strides strides, ScalarType type, Dynamism dynamism) {
  return drawn(empty_strided(std::move(sizes), std::move(strides), type, dynamism),
               std::normal_distribution<float>());
}

TensorPtr randint_strided(int64_t low, int64_t high, Sizes sizes, Strides strides, ScalarType type,
                          Dynamism dynamism) {
  ET_CHECK_MSG(low < high, "no integer lies from %" PRId64 " to below %" PRId64, low, high);
  return drawn(empty_strided(std::move(sizes), std::move(strides), type, dynamism),
               std::uniform_int_distribution<int64_t>(low, high - 1));
}

TensorPtr empty_like(const TensorPtr &other, ScalarType type, Dynamism dynamism) {
  return empty_strided(sizes_of(other), strides_of(other), type_like(other, type), dynamism);
}

TensorPtr full_like(const TensorPtr &other, aten::Scalar value, ScalarType type,
                    Dynamism dynamism) {
  return full_strided(sizes_of(other), strides_of(other), value, type_like(other, type), dynamism);
}

TensorPtr rand_like(const TensorPtr &other, ScalarType type, Dynamism dynamism) {
  return rand_strided(sizes_of(other), strides_of(other), type_like(other, type), dynamism);
}

TensorPtr randn_like(const TensorPtr &other, ScalarType type, Dynamism dynamism) {
  return randn_strided(sizes_of(other), strides_of(other), type_like(other, type), dynamism);
}

TensorPtr randint_like(const TensorPtr &other, int64_t low, int64_t high, ScalarType type,
                       Dynamism dynamism) {
  return randint_strided(low, high, sizes_of(other), strides_of(other), type_like(other, type),
                         dynamism);
}

}  // namespace executorch::extension
