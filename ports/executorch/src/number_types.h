#pragma once

#include <executorch/runtime/core/exec_aten/exec_aten.h>

namespace wick::et {

template <typename T>
constexpr bool is_floating = std::is_floating_point_v<T> || c10::is_reduced_floating_point_v<T>;

// Calls `visit` with a null pointer to the C++ type of a real number or a bool.
template <typename Visit>
void with_number_type(executorch::aten::ScalarType type, const Visit &visit) {
#define WICK_ROW(T, name)                                                                  \
  if constexpr (std::is_integral_v<T> || is_floating<T>) {                                 \
    if (type == executorch::aten::ScalarType::name) return visit(std::add_pointer_t<T>()); \
  }
  ET_FORALL_SCALAR_TYPES(WICK_ROW)
#undef WICK_ROW
  ET_ASSERT_UNREACHABLE_MSG("%s is no type of real numbers", executorch::runtime::toString(type));
}

}  // namespace wick::et
