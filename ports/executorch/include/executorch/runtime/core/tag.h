#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

#undef None  // a macro of X11

// clang-format off
#define EXECUTORCH_FORALL_TAGS(X)                                                   \
  X(None) X(Tensor) X(String) X(Double) X(Int) X(Bool) X(ListBool) X(ListDouble)    \
  X(ListInt) X(ListTensor) X(ListScalar) X(ListOptionalTensor)
// clang-format on

namespace executorch::runtime {

#define WICK_ROW(name) name,
enum class Tag : uint32_t { EXECUTORCH_FORALL_TAGS(WICK_ROW) };
#undef WICK_ROW

constexpr const char *tag_to_string(Tag tag) {
#define WICK_ROW(name) \
  if (tag == Tag::name) return #name;
  EXECUTORCH_FORALL_TAGS(WICK_ROW)
#undef WICK_ROW
  return "Unknown";
}

constexpr size_t kTagNameBufferSize = sizeof "ListOptionalTensor";

inline size_t tag_to_string(Tag tag, char *buffer, size_t buffer_size) {
  return static_cast<size_t>(std::snprintf(buffer, buffer_size, "%s", tag_to_string(tag)));
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Tag;
}
