#pragma once

#include <executorch/runtime/platform/compiler.h>

namespace executorch::runtime {
// Ends the process, as in ExecuTorch. Within a kernel it ends only the run, with an error.
ET_NORETURN void runtime_abort();
}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::runtime_abort;
}
