#include <executorch/extension/data_loader/mmap_data_loader.h>
#include <executorch/extension/module/module.h>

#include "failure.h"
#include "options.h"
#include "shared_session.h"

namespace executorch::extension {

using runtime::Error;
using runtime::EValue;
using runtime::Result;

Module::Module(const std::string &file_path, LoadMode load_mode, Tracer, std::nullptr_t,
               std::nullptr_t, bool share_memory_arenas)
    : paths_{file_path}, load_mode_(load_mode), shares_state_(share_memory_arenas) {}

Module::Module(const std::string &file_path, const std::string &data_map_path, LoadMode load_mode,
               Tracer, std::nullptr_t, std::nullptr_t, bool share_memory_arenas)
    : paths_{file_path}, load_mode_(load_mode), shares_state_(share_memory_arenas) {
  if (!data_map_path.empty()) paths_.push_back(data_map_path);
}

Module::Module(const std::string &file_path, std::vector<std::string> data_files,
               LoadMode load_mode, Tracer, std::nullptr_t, std::nullptr_t, bool share_memory_arenas)
    : paths_(std::move(data_files)), load_mode_(load_mode), shares_state_(share_memory_arenas) {
  paths_.insert(paths_.begin(), file_path);
}

Module::Module(Loader data_loader, std::nullptr_t, std::nullptr_t, Tracer, Loader data_map_loader,
               bool share_memory_arenas)
    : shares_state_(share_memory_arenas), loader_(std::move(data_loader)) {
  if (data_map_loader) data_loaders_.emplace_back(std::move(data_map_loader));
}

Module::Module(std::shared_ptr<Program> program, std::nullptr_t, std::nullptr_t, Tracer,
               Loader data_map_loader, bool share_memory_arenas)
    : shares_state_(share_memory_arenas), loader_(program ? program->loader() : nullptr) {
  if (data_map_loader) {
    data_loaders_.emplace_back(std::move(data_map_loader));
  } else {
    program_ = std::move(program);
  }
}

Module::~Module() = default;

Error Module::open_files() {
  using Config = MmapDataLoader::MlockConfig;
  const bool maps = load_mode_ == LoadMode::Mmap || load_mode_ == LoadMode::MmapUseMadvise;
  std::vector<Program::Loader> loaders;
  for (const std::string &path : paths_) {
    ET_ASSIGN_OR_RETURN(
        loader, MmapDataLoader::from(path.c_str(), maps ? Config::NoMlock : Config::UseMlock));
    loaders.emplace_back(std::make_unique<MmapDataLoader>(std::move(loader)));
  }
  loader_ = loaders[0];
  data_loaders_.assign(loaders.begin() + 1, loaders.end());
  return Error::Ok;
}

Error Module::load(Program::Verification /*verification*/) {
  if (program_) return Error::Ok;
  if (!paths_.empty()) ET_CHECK_OK_OR_RETURN_ERROR(open_files());
  ET_ASSIGN_OR_RETURN(program, Program::compile(loader_, data_loaders_, keeps_attributes_));
  program_ = std::move(program);
  return Error::Ok;
}

Error Module::load(const LoadBackendOptionsMap &backend_options,
                   Program::Verification verification) {
  ET_CHECK_OK_OR_RETURN_ERROR(load(verification));
  backend_options_ = backend_options;
  return Error::Ok;
}

Result<size_t> Module::num_methods() {
  ET_CHECK_OK_OR_RETURN_ERROR(load());
  return program_->num_methods();
}

Result<std::unordered_set<std::string>> Module::method_names() {
  ET_ASSIGN_OR_RETURN(count, num_methods());
  std::unordered_set<std::string> names;
  for (size_t i = 0; i < count; i++) names.insert(program_->get_method_name(i).get());
  return names;
}

Result<MethodMeta> Module::method_meta(const std::string &name) {
  ET_CHECK_OK_OR_RETURN_ERROR(load());
  return program_->method_meta(name.c_str());
}

Result<Method *> Module::method(const std::string &name) {
  if (const auto found = methods_.find(name); found != methods_.end()) return found->second.get();
  ET_CHECK_OK_OR_RETURN_ERROR(load());
  ET_ASSIGN_OR_RETURN(signature, program_->signature(name.c_str()));
  if (!shared_) {
    auto shared = std::make_unique<wick::et::SharedSession>();
    shared->shares_state = shares_state_;
    shared->is_for_one_method = program_->num_methods() == 1;
    const wick_options options = wick::et::default_options();
    wick_error error;
    if (wick_session_open(program_->model(), &options, &shared->session, &error) != WICK_OK)
      return wick::et::report(error);
    shared_ = std::move(shared);
  }
  ET_ASSIGN_OR_RETURN(opened, Method::open(*signature, *shared_));
  return (methods_[name] = std::move(opened)).get();
}

bool Module::unload_method(const std::string &name) {
  const bool was_loaded = methods_.erase(name) != 0;
  if (methods_.empty() && !shares_state_) shared_.reset();
  return was_loaded;
}

static std::vector<EValue> outputs_of(const Method &method) {
  std::vector<EValue> outputs(method.outputs_size());
  for (size_t i = 0; i < outputs.size(); i++) outputs[i] = method.get_output(i);
  return outputs;
}

Result<std::vector<EValue>> Module::execute(const std::string &name, const Values &inputs) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  ET_CHECK_OK_OR_RETURN_ERROR(loaded->execute({inputs.data(), inputs.size()}));
  return outputs_of(*loaded);
}

Result<EValue> Module::get(const std::string &name, const Values &inputs) {
  ET_ASSIGN_OR_RETURN(outputs, execute(name, inputs));
  ET_CHECK_OR_RETURN_ERROR(!outputs.empty(), InvalidArgument, "%s has no output", name.c_str());
  return outputs[0];
}

Error Module::set_input(const std::string &name, const Value &input, size_t index) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  return loaded->set_input(input, index);
}

Error Module::set_inputs(const std::string &name, const Values &inputs) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  return loaded->set_inputs({inputs.data(), inputs.size()});
}

Error Module::set_output(const std::string &name, Value output, size_t index) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  ET_CHECK_OR_RETURN_ERROR(output.isTensor(), InvalidArgument,
                           "an output's buffer must be a Tensor, not %s",
                           tag_to_string(output.tag));
  return loaded->set_output_data_ptr(output.toTensor().mutable_data_ptr(),
                                     output.toTensor().nbytes(), index);
}

Error Module::set_outputs(const std::string &name, const Values &outputs) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  ET_CHECK_OR_RETURN_ERROR(outputs.size() == loaded->outputs_size(), InvalidArgument,
                           "%s has %zu outputs, but got %zu buffers", name.c_str(),
                           loaded->outputs_size(), outputs.size());
  for (size_t i = 0; i < outputs.size(); i++)
    ET_CHECK_OK_OR_RETURN_ERROR(set_output(name, outputs[i], i));
  return Error::Ok;
}

Result<EValue> Module::get_output(const std::string &name, size_t index) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  ET_CHECK_OK_OR_RETURN_ERROR(loaded->method_meta().output_tag(index).error());
  return loaded->get_output(index);
}

Result<std::vector<EValue>> Module::get_outputs(const std::string &name) {
  ET_ASSIGN_OR_RETURN(loaded, method(name));
  return outputs_of(*loaded);
}

}  // namespace executorch::extension
