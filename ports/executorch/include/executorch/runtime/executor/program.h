#pragma once

#include <executorch/runtime/core/data_loader.h>
#include <executorch/runtime/executor/method.h>

struct wick_model;

namespace executorch::runtime {

// A compiled file. It never changes, so Modules on any threads may share it. Module::program gives
// one.
class Program final {
 public:
  // Wick always checks the whole file.
  enum class Verification : uint8_t { Minimal, InternalConsistency };

  using Loader = std::shared_ptr<const DataLoader>;
  static Result<std::shared_ptr<Program>> compile(const Loader &file,
                                                  const std::vector<Loader> &data,
                                                  bool keeps_attributes = false);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  size_t num_methods() const;
  Result<const char *> get_method_name(size_t index) const;
  Result<MethodMeta> method_meta(const char *name) const;

  // Wick's own.
  const wick_model *model() const { return model_; }
  const Loader &loader() const { return loaders_[0]; }
  Result<const wick::et::Signature *> signature(const char *name) const;

 private:
  Program();

  std::vector<Loader> loaders_;  // the .pte, and then the .ptd files
  std::vector<FreeableBuffer> contents_;
  wick_model *model_ = nullptr;
  std::vector<wick::et::Signature> signatures_;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Program;
}
