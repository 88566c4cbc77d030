#include <executorch/extension/training/optimizer/sgd.h>

#include "failure.h"
#include "training/named_tensors.h"

namespace executorch::extension::training::optimizer {

using runtime::Error;

struct SGD::Group {
  std::unique_ptr<wick_sgd, decltype(&wick_sgd_close)> handle;
  wick_sgd_options options;
};

SGD::SGD(const std::vector<SGDParamGroup> &param_groups, SGDOptions defaults)
    : defaults_(defaults) {
  for (const SGDParamGroup &group : param_groups) add_param_group(group);
}

SGD::SGD(const Tensors &named_parameters, SGDOptions defaults) : defaults_(defaults) {
  add_param_group(named_parameters);
}

SGD::SGD(SGD &&) noexcept = default;
SGD &SGD::operator=(SGD &&) noexcept = default;
SGD::~SGD() = default;

void SGD::add_param_group(const SGDParamGroup &param_group) {
  const SGDOptions &given = param_group.has_options() ? param_group.options() : defaults_;
  const wick_sgd_options options = {sizeof options,    given.lr(),           given.momentum(),
                                    given.dampening(), given.weight_decay(), given.nesterov()};
  wick::et::NamedTensors parameters;
  wick_sgd *handle = nullptr;
  wick_error error;
  Error code = parameters.view(param_group.named_parameters());
  // A step without gradients checks the options.
  if (code == Error::Ok &&
      (wick_sgd_open(parameters.data(), parameters.size(), nullptr, &handle, &error) != WICK_OK ||
       wick_sgd_step(handle, &options, nullptr, 0, &error) != WICK_OK))
    code = wick::et::report(error);
  groups_.push_back({{handle, wick_sgd_close}, options});
  if (code != Error::Ok) refusal_ = code;
}

Error SGD::step(const Tensors &named_gradients) {
  ET_CHECK_OK_OR_RETURN_ERROR(refusal_, "the optimizer has refused a group of parameters");
  wick::et::NamedTensors gradients;
  ET_CHECK_OK_OR_RETURN_ERROR(gradients.view(named_gradients));
  for (const Group &group : groups_) {
    wick_error error;
    if (wick_sgd_step(group.handle.get(), &group.options, gradients.data(), gradients.size(),
                      &error) != WICK_OK)
      return wick::et::report(error);
  }
  return Error::Ok;
}

}  // namespace executorch::extension::training::optimizer
