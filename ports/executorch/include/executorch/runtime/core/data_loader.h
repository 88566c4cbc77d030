#pragma once

#include <executorch/runtime/core/freeable_buffer.h>

namespace executorch::runtime {

// Where a file's bytes come from. Wick asks for all of them in one `load`.
class DataLoader {
 public:
  struct SegmentInfo {
    enum class Type { Program, Constant, Backend, Mutable, External };

    SegmentInfo() = default;
    explicit SegmentInfo(Type type, size_t index = 0, const char *name = nullptr)
        : segment_type(type), segment_index(index), descriptor(name) {}

    Type segment_type = Type::Program;
    size_t segment_index = 0;
    const char *descriptor = nullptr;
  };

  virtual ~DataLoader() = default;

  ET_NODISCARD virtual Result<size_t> size() const = 0;
  ET_NODISCARD virtual Result<FreeableBuffer> load(size_t offset, size_t size,
                                                   const SegmentInfo &segment) const = 0;
  // By default this copies what `load` gives.
  ET_NODISCARD virtual Error load_into(size_t offset, size_t size, const SegmentInfo &segment,
                                       void *buffer) const;

  // Wick's own: a file that Wick may open in place of calling `load`, so that it can give back the
  // pages of the weights that it packs.
  struct File {
    const char *path = nullptr;
    bool maps = false;
  };
  virtual File file() const { return {}; }

 protected:
  Error check_range(size_t offset, size_t size) const;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::DataLoader;
}
