#pragma once

#include <executorch/runtime/core/exec_aten/util/tensor_dimension_limit.h>
#include <executorch/runtime/core/span.h>

#include <array>
#include <cstdint>

namespace executorch::runtime {

constexpr size_t kTensorShapeStringSizeLimit = 12 * kTensorDimensionLimit + 2;

// Such as "(2, 3)".
std::array<char, kTensorShapeStringSizeLimit> tensor_shape_to_c_string(Span<const int32_t> shape);
std::array<char, kTensorShapeStringSizeLimit> tensor_shape_to_c_string(Span<const int64_t> shape);

}  // namespace executorch::runtime
