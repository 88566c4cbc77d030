#pragma once

#include <executorch/runtime/core/data_loader.h>

#include <cstddef>
#include <string>

namespace executorch::extension {

// Over a file that it keeps open.
class FileDataLoader : public runtime::DataLoader {
 public:
  static runtime::Result<FileDataLoader> from(const char *path,
                                              size_t alignment = alignof(std::max_align_t));
  static runtime::Result<FileDataLoader> From(const char *path,
                                              size_t alignment = alignof(std::max_align_t)) {
    return from(path, alignment);
  }

  FileDataLoader(FileDataLoader &&other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        size_(other.size_),
        alignment_(other.alignment_) {}
  ~FileDataLoader() override;

  runtime::Result<size_t> size() const override;
  runtime::Result<runtime::FreeableBuffer> load(size_t offset, size_t size,
                                                const SegmentInfo &segment) const override;
  runtime::Error load_into(size_t offset, size_t size, const SegmentInfo &segment,
                           void *buffer) const override;
  File file() const override;

 private:
  FileDataLoader() = default;

  std::string path_;
  int descriptor_ = -1;
  size_t size_ = 0, alignment_ = 0;
};

}  // namespace executorch::extension

namespace torch::executor::util {
using ::executorch::extension::FileDataLoader;
}
