#include <executorch/runtime/executor/program.h>
#include <wick/train.h>

#include <cstring>

#include "failure.h"
#include "options.h"
#include "signature.h"

namespace executorch::runtime {

using wick::et::HeldValue;
using wick::et::Signature;

static Result<std::vector<HeldValue>> describe(const wick_value *values, size_t count) {
  std::vector<HeldValue> held(count);
  for (size_t i = 0; i < count; i++) ET_CHECK_OK_OR_RETURN_ERROR(held[i].assign(values[i]));
  return held;
}

// What has to be read goes into `contents`.
static Result<wick_source> source_of(const DataLoader *loader,
                                     std::vector<FreeableBuffer> &contents) {
  ET_CHECK_OR_RETURN_ERROR(loader, InvalidArgument, "the data loader is null");
  if (const char *path = loader->file().path) return wick_source{path, nullptr, 0};
  ET_ASSIGN_OR_RETURN(size, loader->size());
  ET_ASSIGN_OR_RETURN(bytes, loader->load(0, size, DataLoader::SegmentInfo()));
  const FreeableBuffer &kept = contents.emplace_back(std::move(bytes));
  return wick_source{nullptr, kept.data() ? kept.data() : "", kept.size()};
}

Program::Program() = default;

Program::~Program() { wick_model_close(model_); }

Result<std::shared_ptr<Program>> Program::compile(const Loader &file,
                                                  const std::vector<Loader> &data,
                                                  bool keeps_attributes) {
  std::shared_ptr<Program> program(new Program);
  program->loaders_ = data;
  program->loaders_.insert(program->loaders_.begin(), file);
  std::vector<wick_source> sources;
  for (const Loader &loader : program->loaders_) {
    ET_ASSIGN_OR_RETURN(source, source_of(loader.get(), program->contents_));
    sources.push_back(source);
  }
  wick_options options = wick::et::default_options();
  options.data = sources.data() + 1;
  options.data_count = data.size();
  options.flags = file->file().maps ? WICK_MMAP : 0;
  wick_error error;
  const auto load = keeps_attributes ? wick_model_load_with_attributes : wick_model_load;
  if (load(sources.data(), &options, &program->model_, &error) != WICK_OK)
    return wick::et::report(error);
  while (const wick_method *method = wick_model_method(program->model_, program->num_methods())) {
    ET_ASSIGN_OR_RETURN(inputs, describe(method->inputs, method->input_count));
    ET_ASSIGN_OR_RETURN(outputs, describe(method->outputs, method->output_count));
    program->signatures_.push_back({method, std::move(inputs), std::move(outputs)});
  }
  return program;
}

size_t Program::num_methods() const { return signatures_.size(); }

Result<const char *> Program::get_method_name(size_t index) const {
  ET_CHECK_OR_RETURN_ERROR(index < num_methods(), InvalidArgument,
                           "the model has no method %zu; it has %zu", index, num_methods());
  return signatures_[index].method->name;
}

Result<const Signature *> Program::signature(const char *name) const {
  ET_CHECK_OR_RETURN_ERROR(name, InvalidArgument, "the method's name is null");
  for (const Signature &signature : signatures_) {
    if (std::strcmp(signature.method->name, name) == 0) return &signature;
  }
  ET_LOG(Error, "the model has no method \"%.100s\"", name);
  return Error::InvalidArgument;
}

Result<MethodMeta> Program::method_meta(const char *name) const {
  ET_ASSIGN_OR_RETURN(found, signature(name));
  return MethodMeta(*found);
}

}  // namespace executorch::runtime
