#pragma once

#include <executorch/runtime/core/data_loader.h>

namespace executorch::extension {

// Over bytes that outlive the Module. They are not copied.
class BufferDataLoader : public runtime::DataLoader {
 public:
  BufferDataLoader(const void *data, size_t size)
      : data_(static_cast<const char *>(data)), size_(size) {}

  runtime::Result<size_t> size() const override { return size_; }
  runtime::Result<runtime::FreeableBuffer> load(size_t offset, size_t size,
                                                const SegmentInfo &) const override {
    ET_CHECK_OK_OR_RETURN_ERROR(check_range(offset, size));
    return runtime::FreeableBuffer(data_ + offset, size, nullptr);
  }

 private:
  const char *data_;
  size_t size_;
};

}  // namespace executorch::extension

namespace torch::executor::util {
using ::executorch::extension::BufferDataLoader;
}
