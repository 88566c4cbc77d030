#include "backends/vulkan/kernels/kernels.h"

#include "ops/core/view.h"
#include "ops/ops.h"

#define FAMILY(name) extern const wick_vk_kernel wick_vk_##name##_kernels[];
#include "backends/vulkan/kernels/families.def"
#undef FAMILY

static const wick_vk_kernel *const families[] = {
#define FAMILY(name) wick_vk_##name##_kernels,
#include "backends/vulkan/kernels/families.def"
};

// Every view that needs a copy is made as wick::layout is.
const wick_vk_kernel *wick_vk_find_kernel(const wick_op *op) {
  if (op->run == wick_view_run) op = &wick_op_layout;
  for (size_t i = 0; i < WICK_COUNT(families); i++) {
    for (const wick_vk_kernel *kernel = families[i]; kernel->op; kernel++) {
      if (kernel->op == op) return kernel;
    }
  }
  return NULL;
}
