#pragma once

#include <executorch/extension/data_loader/buffer_data_loader.h>

#include <memory>

namespace executorch::extension {

// Over bytes that it keeps alive.
class SharedPtrDataLoader final : public BufferDataLoader {
 public:
  SharedPtrDataLoader(std::shared_ptr<void> data, size_t size)
      : BufferDataLoader(data.get(), size), owner_(std::move(data)) {}

 private:
  std::shared_ptr<void> owner_;
};

}  // namespace executorch::extension

namespace torch::executor::util {
using ::executorch::extension::SharedPtrDataLoader;
}
