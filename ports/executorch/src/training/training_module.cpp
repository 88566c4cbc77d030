#include <executorch/extension/training/module/training_module.h>
#include <wick/train.h>

#include <deque>

#include "failure.h"
#include "values.h"

namespace executorch::extension::training {

using runtime::EValue;

struct TrainingModule::Views {
  runtime::Error add(const wick_named_tensor &tensor, Tensors &to) {
    ET_CHECK_OK_OR_RETURN_ERROR(held.emplace_back().assign(tensor.value));
    to.emplace(tensor.name, held.back().get().toTensor());
    return runtime::Error::Ok;
  }

  Method *method = nullptr;
  std::deque<wick::et::HeldValue> held;
  Tensors parameters, gradients, attributes;
  size_t result_count = 0;
  bool has_run = false;
};

TrainingModule::TrainingModule(std::unique_ptr<runtime::DataLoader> data_loader, std::nullptr_t,
                               std::nullptr_t, std::unique_ptr<runtime::EventTracer>,
                               std::unique_ptr<runtime::DataLoader> data_map_data_loader)
    : Module(std::move(data_loader), nullptr, nullptr, nullptr, std::move(data_map_data_loader)) {
  keeps_attributes_ = true;
}

TrainingModule::~TrainingModule() = default;

bool TrainingModule::unload_method(const std::string &method_name) {
  views_.erase(method_name);
  return Module::unload_method(method_name);
}

runtime::Result<TrainingModule::Views *> TrainingModule::views_of(const std::string &method_name,
                                                                  bool needs_parameters) {
  if (!is_method_loaded(method_name)) views_.erase(method_name);  // as through a Module &
  ET_ASSIGN_OR_RETURN(loaded, method(method_name));
  std::unique_ptr<Views> &views = views_[method_name];
  if (!views) views = std::make_unique<Views>();
  views->method = loaded;
  if (!needs_parameters || !views->parameters.empty()) return views.get();

  const char *name = method_name.c_str();
  std::vector<wick_named_tensor> found(
      wick_model_parameter_count(program()->model(), name, &views->result_count));
  wick_error error;
  if (wick_session_parameters(loaded->session(), name, found.data(), found.size(), &error) !=
      WICK_OK)
    return wick::et::report(error);
  Tensors parameters;
  for (size_t i = 0; i < found.size(); i++) {
    const EValue &gradient = loaded->get_output(views->result_count + i);
    ET_CHECK_OK_OR_RETURN_ERROR(views->add(found[i], parameters));
    if (gradient.isTensor()) views->gradients.emplace(found[i].name, gradient.toTensor());
  }
  views->parameters = std::move(parameters);
  return views.get();
}

runtime::Result<std::vector<EValue>> TrainingModule::execute_forward_backward(
    const std::string &method_name, const std::vector<EValue> &input) {
  ET_ASSIGN_OR_RETURN(views, views_of(method_name, true));
  ET_ASSIGN_OR_RETURN(outputs, execute(method_name, input));
  views->has_run = true;
  outputs.resize(views->result_count);
  return outputs;
}

runtime::Result<const TrainingModule::Tensors> TrainingModule::named_parameters(
    const std::string &method_name) {
  ET_ASSIGN_OR_RETURN(views, views_of(method_name, true));
  return views->parameters;
}

runtime::Result<const TrainingModule::Tensors> TrainingModule::named_gradients(
    const std::string &method_name) {
  ET_ASSIGN_OR_RETURN(views, views_of(method_name, true));
  ET_CHECK_OR_RETURN_ERROR(views->has_run, InvalidArgument,
                           "%s has no gradients before execute_forward_backward has run it",
                           method_name.c_str());
  return views->gradients;
}

runtime::Result<const TrainingModule::Tensors> TrainingModule::named_attributes(
    const std::string &method_name) {
  ET_ASSIGN_OR_RETURN(views, views_of(method_name, false));
  if (!views->attributes.empty()) return views->attributes;
  struct Search {
    Views *views;
    Tensors found;
    runtime::Error code;
  } search = {views, {}, runtime::Error::Ok};
  const auto add = [](void *context, const wick_named_tensor *attribute, int /*is_state*/) {
    auto &self = *static_cast<Search *>(context);
    try {
      if (self.code == runtime::Error::Ok) self.code = self.views->add(*attribute, self.found);
    } catch (const std::bad_alloc &) {
      self.code = runtime::Error::MemoryAllocationFailed;
    }
  };
  wick_error error;
  if (wick_session_attributes(views->method->session(), method_name.c_str(), nullptr, add, &search,
                              &error) != WICK_OK)
    return wick::et::report(error);
  ET_CHECK_OK_OR_RETURN_ERROR(search.code);
  views->attributes = std::move(search.found);
  return views->attributes;
}

}  // namespace executorch::extension::training
