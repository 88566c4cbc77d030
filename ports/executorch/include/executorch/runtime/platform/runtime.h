#pragma once

#include <executorch/runtime/platform/compiler.h>

namespace executorch::runtime {
// Calls et_pal_init. Nothing else needs it.
void runtime_init();
}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::runtime_init;
}
