#pragma once

#include <cstdint>

namespace executorch::extension::cpuinfo {
// The CPUs that the process may use, little cores apart.
uint32_t get_num_performant_cores();
}  // namespace executorch::extension::cpuinfo

namespace torch::executorch::cpuinfo {
using ::executorch::extension::cpuinfo::get_num_performant_cores;
}
