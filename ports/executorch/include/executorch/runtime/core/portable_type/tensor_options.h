#pragma once

#include <cstdint>

namespace executorch::runtime::etensor {
enum class MemoryFormat : int8_t { Contiguous, Preserve };
enum class Layout : int8_t { Strided };
}  // namespace executorch::runtime::etensor

namespace torch::executor {
using ::executorch::runtime::etensor::Layout;
using ::executorch::runtime::etensor::MemoryFormat;
}  // namespace torch::executor
