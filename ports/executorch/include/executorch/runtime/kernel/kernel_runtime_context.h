#pragma once

#include <executorch/runtime/core/event_tracer_hooks.h>
#include <executorch/runtime/core/memory_allocator.h>
#include <executorch/runtime/core/result.h>

namespace executorch::runtime {

// What a kernel has of the runtime during one call.
class KernelRuntimeContext {
 public:
  KernelRuntimeContext(EventTracer *tracer = nullptr, MemoryAllocator *temporary = nullptr)
      : tracer_(tracer), temporary_(temporary) {}

  // The run ends with an error once the kernel has returned.
  void fail(Error error) { failure_ = error; }
  ET_NODISCARD Error failure_state() const { return failure_; }

  // The memory lasts until the kernel returns.
  Result<void *> allocate_temp(size_t size, size_t alignment = MemoryAllocator::kDefaultAlignment) {
    ET_CHECK_OR_RETURN_ERROR(temporary_, NotFound, "this context has no allocator");
    void *memory = temporary_->allocate(size, alignment);
    ET_CHECK_OR_RETURN_ERROR(memory, MemoryAllocationFailed,
                             "%zu temporary bytes, aligned to %zu, cannot be had", size, alignment);
    return memory;
  }

  EventTracer *internal_event_tracer() { return tracer_; }

 private:
  EventTracer *tracer_;
  MemoryAllocator *temporary_;
  Error failure_ = Error::Ok;
};

}  // namespace executorch::runtime

namespace executorch::aten {
using RuntimeContext = runtime::KernelRuntimeContext;
}

namespace torch::executor {
using ::executorch::aten::RuntimeContext;
using ::executorch::runtime::KernelRuntimeContext;
}  // namespace torch::executor
