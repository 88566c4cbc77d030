#pragma once

#include <executorch/runtime/core/result.h>

namespace executorch::runtime {

// Bytes, and the function that frees them, if any does.
class FreeableBuffer final {
 public:
  using FreeFn = void (*)(void *context, void *data, size_t size);

  FreeableBuffer() = default;
  FreeableBuffer(const void *data, size_t size, FreeFn free_fn, void *context = nullptr)
      : data_(data), size_(size), free_(free_fn), context_(context) {}
  FreeableBuffer(FreeableBuffer &&other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        free_(other.free_),
        context_(other.context_) {}
  ~FreeableBuffer() { Free(); }

  const void *data() const { return data_; }
  size_t size() const { return size_; }
  void Free() {
    if (data_ && free_) free_(context_, const_cast<void *>(data_), size_);
    data_ = nullptr, size_ = 0;
  }

 private:
  const void *data_ = nullptr;
  size_t size_ = 0;
  FreeFn free_ = nullptr;
  void *context_ = nullptr;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::FreeableBuffer;
}
