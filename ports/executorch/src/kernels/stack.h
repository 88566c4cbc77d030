// A call of wick/op.h as the stack of EValues that a boxed kernel takes. No element is copied.
#pragma once

#include <executorch/runtime/kernel/operator_registry.h>
#include <wick/op.h>

#include <memory>
#include <vector>

namespace wick::et {

// Memory for one call. A usual call's values fit in the object itself.
class CallMemory final : public executorch::runtime::MemoryAllocator {
 public:
  CallMemory() : MemoryAllocator(sizeof first_, first_) {}
  void *allocate(size_t size, size_t alignment) override;

  // No destructor is run.
  template <typename T>
  T *reserve(size_t count) {
    T *memory = allocateList<T>(count);
    ET_CHECK_MSG(memory, "there is no memory for a kernel's arguments");
    return memory;
  }
  template <typename T, typename... Args>
  T *make(Args... args) {
    return new (reserve<T>(1)) T(args...);
  }

 private:
  uint8_t first_[8192];
  std::vector<std::unique_ptr<uint8_t[]>> more_;
};

class Stack {
 public:
  Stack(const wick_operator_call *call, CallMemory &memory);

  executorch::runtime::Span<executorch::runtime::EValue *> slots() const { return {slots_, size_}; }

  // What decides a kernel's key.
  executorch::runtime::Span<const executorch::runtime::TensorMeta> tensors() const;

  // Tells Wick the sizes that the kernel has given its outputs.
  wick_status report_outputs() const;

 private:
  executorch::runtime::EValue *box(const wick_value &value, bool is_output);
  executorch::runtime::EValue *box_list(size_t arg, const wick_value &list);
  template <typename T>
  executorch::runtime::EValue *box_items(executorch::runtime::EValue **items, size_t count);

  const wick_operator_call *call_;
  CallMemory &memory_;
  executorch::runtime::EValue **slots_;
  executorch::aten::TensorImpl **outputs_;
  size_t size_ = 0;
};

}  // namespace wick::et
