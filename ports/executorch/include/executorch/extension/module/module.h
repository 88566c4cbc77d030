#pragma once

#include <executorch/runtime/backend/backend_options_map.h>
#include <executorch/runtime/executor/program.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

#define ET_MODULE_NAMESPACE module

namespace executorch::extension {

using runtime::LoadBackendOptionsMap;
using runtime::Method;
using runtime::MethodMeta;
using runtime::Program;

namespace module {

// A .pte file and its methods, each loaded when it is first needed. Parameters of type
// std::nullptr_t are where ExecuTorch takes memory of the app's.
class Module {
  using Error = runtime::Error;
  using Value = runtime::EValue;
  using Values = std::vector<Value>;
  using Tracer = std::unique_ptr<runtime::EventTracer>;
  using Loader = std::unique_ptr<runtime::DataLoader>;
  template <typename T>
  using Result = runtime::Result<T>;

 public:
  // The modes that lock pages read the file instead.
  enum class LoadMode { File, Mmap, MmapUseMlock, MmapUseMlockIgnoreErrors, MmapUseMadvise };

  // With `share_memory_arenas`, methods share the buffers that were exported as shared.
  explicit Module(const std::string &file_path, LoadMode load_mode = LoadMode::File,
                  Tracer = nullptr, std::nullptr_t = nullptr, std::nullptr_t = nullptr,
                  bool share_memory_arenas = false);
  explicit Module(const std::string &file_path, const std::string &data_map_path,
                  LoadMode load_mode = LoadMode::File, Tracer = nullptr, std::nullptr_t = nullptr,
                  std::nullptr_t = nullptr, bool share_memory_arenas = false);
  explicit Module(const std::string &file_path, std::vector<std::string> data_files,
                  LoadMode load_mode = LoadMode::File, Tracer = nullptr, std::nullptr_t = nullptr,
                  std::nullptr_t = nullptr, bool share_memory_arenas = false);
  explicit Module(Loader data_loader, std::nullptr_t = nullptr, std::nullptr_t = nullptr,
                  Tracer = nullptr, Loader data_map_loader = nullptr,
                  bool share_memory_arenas = false);
  // With weights of its own, the program is compiled anew.
  explicit Module(std::shared_ptr<Program> program, std::nullptr_t = nullptr,
                  std::nullptr_t = nullptr, Tracer = nullptr, Loader data_map_loader = nullptr,
                  bool share_memory_arenas = false);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  virtual ~Module();

  // Reads and compiles the whole file.
  ET_NODISCARD virtual Error load(
      Program::Verification verification = Program::Verification::Minimal);
  ET_NODISCARD virtual Error load(
      const LoadBackendOptionsMap &backend_options,
      Program::Verification verification = Program::Verification::Minimal);
  virtual bool is_loaded() const { return program_ != nullptr; }
  std::shared_ptr<Program> program() const { return program_; }
  const LoadBackendOptionsMap &backend_options() const { return backend_options_; }
  runtime::EventTracer *event_tracer() const { return nullptr; }

  Result<size_t> num_methods();
  Result<std::unordered_set<std::string>> method_names();
  Result<MethodMeta> method_meta(const std::string &name);

  ET_NODISCARD Error load_method(const std::string &name, std::nullptr_t = nullptr,
                                 runtime::EventTracer * = nullptr,
                                 const LoadBackendOptionsMap * = nullptr) {
    return method(name).error();
  }
  ET_NODISCARD Error load_forward(std::nullptr_t = nullptr, runtime::EventTracer * = nullptr,
                                  const LoadBackendOptionsMap * = nullptr) {
    return load_method("forward");
  }
  ET_NODISCARD Result<Method *> method(const std::string &name);
  bool is_method_loaded(const std::string &name) const { return methods_.count(name) != 0; }
  // Frees the method's inputs, outputs and state. Its weights stay.
  bool unload_method(const std::string &name);
  bool unload_forward() { return unload_method("forward"); }

  // Outputs live until the same method's next run. See Method for the rules of inputs.
  ET_NODISCARD virtual Result<Values> execute(const std::string &name, const Values &inputs);
  ET_NODISCARD Result<Values> execute(const std::string &name, const Value &input) {
    return execute(name, Values{input});
  }
  ET_NODISCARD Result<Values> execute(const std::string &name) { return execute(name, Values()); }
  ET_NODISCARD Result<Values> forward(const Values &inputs) { return execute("forward", inputs); }
  ET_NODISCARD Result<Values> forward(const Value &input) { return execute("forward", input); }
  ET_NODISCARD Result<Values> forward() { return execute("forward"); }

  // Runs a method, and gives its first output.
  ET_NODISCARD Result<Value> get(const std::string &name, const Values &inputs);
  ET_NODISCARD Result<Value> get(const std::string &name, const Value &input) {
    return get(name, Values{input});
  }
  ET_NODISCARD Result<Value> get(const std::string &name) { return get(name, Values()); }

  ET_NODISCARD Error set_input(const std::string &name, const Value &input, size_t index);
  ET_NODISCARD Error set_input(const Value &input, size_t index) {
    return set_input("forward", input, index);
  }
  ET_NODISCARD Error set_inputs(const std::string &name, const Values &inputs);
  ET_NODISCARD Error set_inputs(const Values &inputs) { return set_inputs("forward", inputs); }

  ET_NODISCARD Error set_output(const std::string &name, Value output, size_t index = 0);
  ET_NODISCARD Error set_output(Value output, size_t index = 0) {
    return set_output("forward", output, index);
  }
  ET_NODISCARD Error set_outputs(const std::string &name, const Values &outputs);
  ET_NODISCARD Error set_outputs(const Values &outputs) { return set_outputs("forward", outputs); }

  ET_NODISCARD Result<Value> get_output(const std::string &name, size_t index = 0);
  ET_NODISCARD Result<Value> get_output(size_t index = 0) { return get_output("forward", index); }
  ET_NODISCARD Result<Values> get_outputs(const std::string &name);
  ET_NODISCARD Result<Values> get_outputs() { return get_outputs("forward"); }

 protected:
  bool keeps_attributes_ = false;  // for TrainingModule

 private:
  Error open_files();

  std::vector<std::string> paths_;  // the .pte, and then the .ptd files, until they are opened
  LoadMode load_mode_ = LoadMode::File;
  bool shares_state_;
  Program::Loader loader_;
  std::vector<Program::Loader> data_loaders_;
  LoadBackendOptionsMap backend_options_;
  // Each of these three needs those before it.
  std::shared_ptr<Program> program_;
  std::unique_ptr<wick::et::SharedSession> shared_;
  std::unordered_map<std::string, std::unique_ptr<Method>> methods_;
};

}  // namespace module

using module::Module;

}  // namespace executorch::extension

namespace torch::executor {
using ::executorch::extension::Module;
}
