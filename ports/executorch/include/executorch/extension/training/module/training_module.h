#pragma once

#include <executorch/extension/module/module.h>

#include <map>
#include <string_view>

namespace executorch::extension::training {

// A Module whose methods were exported with their backward graphs. The names and tensors that it
// gives are the method's own, and live until that is unloaded.
class TrainingModule final : public Module {
  using Tensors = std::map<std::string_view, aten::Tensor>;

 public:
  explicit TrainingModule(std::unique_ptr<runtime::DataLoader> data_loader,
                          std::nullptr_t = nullptr, std::nullptr_t = nullptr,
                          std::unique_ptr<runtime::EventTracer> = nullptr,
                          std::unique_ptr<runtime::DataLoader> data_map_data_loader = nullptr);
  ~TrainingModule() override;

  // Its weights are the file's again when it is next loaded.
  bool unload_method(const std::string &method_name);

  // Gives the method's own results, of which the first is usually the loss.
  runtime::Result<std::vector<runtime::EValue>> execute_forward_backward(
      const std::string &method_name, const std::vector<runtime::EValue> &input);

  // What is written to these counts in the next run.
  runtime::Result<const Tensors> named_parameters(const std::string &method_name);

  // There are none before the first run. Each later run renews the same tensors.
  runtime::Result<const Tensors> named_gradients(const std::string &method_name);

  // The tensors that the file names. Constants among them may not be written.
  runtime::Result<const Tensors> named_attributes(const std::string &method_name);

 private:
  struct Views;

  runtime::Result<Views *> views_of(const std::string &method_name, bool needs_parameters);

  std::unordered_map<std::string, std::unique_ptr<Views>> views_;
};

}  // namespace executorch::extension::training
