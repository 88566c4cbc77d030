// The core types, under the names that apps and kernels use.
#pragma once

#include <executorch/runtime/core/portable_type/scalar.h>
#include <executorch/runtime/core/portable_type/tensor.h>
#include <executorch/runtime/core/portable_type/tensor_options.h>

#include <optional>
#include <string_view>

#ifdef USE_ATEN_LIB
#error "Wick has no ATen mode"
#endif

namespace torch::executor {
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
using TensorList = ArrayRef<Tensor>;
}  // namespace torch::executor

namespace executorch::aten {

using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
using torch::executor::ArrayRef;
using torch::executor::BFloat16;
using torch::executor::complex;
using torch::executor::compute_numel;
using torch::executor::Device;
using torch::executor::DeviceType;
using torch::executor::elementSize;
using torch::executor::Half;
using torch::executor::IntArrayRef;
using torch::executor::Layout;
using torch::executor::MemoryFormat;
using torch::executor::qint32;
using torch::executor::qint8;
using torch::executor::quint2x4;
using torch::executor::quint4x2;
using torch::executor::quint8;
using torch::executor::safe_numel;
using torch::executor::Scalar;
using torch::executor::ScalarType;
using torch::executor::Tensor;
using torch::executor::TensorImpl;
using torch::executor::TensorList;
using torch::executor::TensorShapeDynamism;

using SizesType = Tensor::SizesType;
using DimOrderType = Tensor::DimOrderType;
using StridesType = Tensor::StridesType;
template <typename T>
using OptionalArrayRef = std::optional<ArrayRef<T>>;
using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

}  // namespace executorch::aten

namespace exec_aten = executorch::aten;
