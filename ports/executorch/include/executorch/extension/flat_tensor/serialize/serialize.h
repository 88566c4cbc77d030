#pragma once

#include <executorch/runtime/core/error.h>
#include <executorch/runtime/core/exec_aten/exec_aten.h>

#include <iosfwd>
#include <map>
#include <string>

namespace executorch::extension::flat_tensor {

constexpr uint32_t kSchemaVersion = 0;

// Writes a .ptd file. `tensor_alignment` is a power of two up to 65536.
runtime::Error save_ptd(std::ostream &out, const std::map<std::string, aten::Tensor> &tensor_map,
                        size_t tensor_alignment);

// The file replaces an old one only when it is whole.
runtime::Error save_ptd(const std::string &path,
                        const std::map<std::string, aten::Tensor> &tensor_map,
                        size_t tensor_alignment);

}  // namespace executorch::extension::flat_tensor
