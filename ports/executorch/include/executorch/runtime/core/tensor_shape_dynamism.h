#pragma once

#include <cstdint>

namespace executorch::runtime {
enum class TensorShapeDynamism : uint8_t { STATIC, DYNAMIC_BOUND, DYNAMIC_UNBOUND };
}

namespace torch::executor {
using ::executorch::runtime::TensorShapeDynamism;
}
