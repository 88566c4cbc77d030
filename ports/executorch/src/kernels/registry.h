// The registered kernels as Wick's operators.
#pragma once

#include <executorch/runtime/kernel/operator_registry.h>
#include <wick/op.h>

#include <vector>

namespace wick::et {

// The kernels of one name.
using Overloads = std::vector<executorch::runtime::Kernel>;

// The one with these tensors' key, or else the one with no key, or else null.
const executorch::runtime::Kernel *choose_kernel(
    const Overloads &kernels,
    executorch::runtime::Span<const executorch::runtime::TensorMeta> tensors);

// For wick_options.op_lists. The lists never change, and last as long as the process.
const wick_operator *const *const *kernel_lists();

}  // namespace wick::et
