#pragma once

#include <executorch/extension/data_loader/file_data_loader.h>

namespace executorch::extension {

// A Module maps this loader's file. Where the pages are to be locked, it reads them instead.
class MmapDataLoader final : public FileDataLoader {
 public:
  enum class MlockConfig { NoMlock, UseMlock, UseMlockIgnoreErrors, UseMadvise };

  static runtime::Result<MmapDataLoader> from(const char *path,
                                              MlockConfig config = MlockConfig::UseMlock) {
    ET_ASSIGN_OR_RETURN(opened, FileDataLoader::from(path));
    return MmapDataLoader(std::move(opened),
                          config == MlockConfig::NoMlock || config == MlockConfig::UseMadvise);
  }
  static runtime::Result<MmapDataLoader> From(const char *path,
                                              MlockConfig config = MlockConfig::UseMlock) {
    return from(path, config);
  }

  File file() const override { return {FileDataLoader::file().path, maps_}; }

 private:
  MmapDataLoader(FileDataLoader opened, bool maps)
      : FileDataLoader(std::move(opened)), maps_(maps) {}

  bool maps_;
};

}  // namespace executorch::extension

namespace torch::executor::util {
using ::executorch::extension::MmapDataLoader;
}
