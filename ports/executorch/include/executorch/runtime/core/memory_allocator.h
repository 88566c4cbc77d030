#pragma once

#include <c10/util/safe_numerics.h>
#include <executorch/runtime/core/error.h>
#include <executorch/runtime/platform/assert.h>

namespace executorch::runtime {

// Gives out the parts of a buffer in turn, until it is reset.
class MemoryAllocator {
 public:
  static constexpr size_t kDefaultAlignment = alignof(void *);

  MemoryAllocator(uint32_t size, uint8_t *buffer) : buffer_(buffer), size_(buffer ? size : 0) {}
  virtual ~MemoryAllocator() = default;

  // Null if there is no room, or the alignment is no power of 2.
  virtual void *allocate(size_t size, size_t alignment = kDefaultAlignment) {
    if (!buffer_ || !isPowerOf2(alignment)) return nullptr;
    const size_t gap = gap_before(buffer_ + used_, alignment), room = size_ - used_;
    if (gap > room || size > room - gap) return nullptr;
    used_ += gap + size;
    return buffer_ + used_ - size;
  }
  template <typename T>
  T *allocateList(size_t count, size_t alignment = alignof(T)) {
    size_t size = 0;
    return c10::mul_overflows(count, sizeof(T[1]), &size)
               ? nullptr
               : static_cast<T *>(allocate(size, alignment));
  }
  template <typename T>
  T *allocateInstance(size_t alignment = alignof(T)) {
    return allocateList<T>(1, alignment);
  }

  virtual uint8_t *base_address() const { return buffer_; }
  virtual uint32_t size() const { return size_; }
  virtual size_t used_size() const { return used_; }
  virtual size_t free_size() const { return size_ - used_; }
  virtual void reset() { used_ = 0; }

 protected:
  static constexpr bool isPowerOf2(size_t n) { return n > 0 && (n & (n - 1)) == 0; }
  static uint8_t *alignPointer(void *pointer, size_t alignment) {
    return static_cast<uint8_t *>(pointer) + gap_before(pointer, alignment);
  }

 private:
  static size_t gap_before(const void *pointer, size_t alignment) {
    return (0 - reinterpret_cast<uintptr_t>(pointer)) & (alignment - 1);
  }

  uint8_t *buffer_;
  uint32_t size_;
  size_t used_ = 0;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::MemoryAllocator;
}
