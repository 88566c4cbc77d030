#pragma once

#include <executorch/runtime/core/error.h>
#include <executorch/runtime/core/exec_aten/exec_aten.h>

#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace executorch::extension::training::optimizer {

class SGDParamState {
 public:
  explicit SGDParamState(aten::Tensor &momentum_buffer) : buffer_(momentum_buffer) {}

  aten::Tensor &momentum_buffer() { return buffer_; }

 private:
  aten::Tensor buffer_;
};

// The arguments of torch.optim.SGD.
class SGDOptions {
 public:
  explicit SGDOptions(double lr, double momentum = 0, double dampening = 0, double weight_decay = 0,
                      bool nesterov = false)
      : rate_(lr),
        momentum_(momentum),
        dampening_(dampening),
        decay_(weight_decay),
        is_nesterov_(nesterov) {}

  std::unique_ptr<SGDOptions> clone() const { return std::make_unique<SGDOptions>(*this); }
  double lr() const { return rate_; }
  double momentum() const { return momentum_; }
  double dampening() const { return dampening_; }
  double weight_decay() const { return decay_; }
  bool nesterov() const { return is_nesterov_; }

 private:
  double rate_, momentum_, dampening_, decay_;
  bool is_nesterov_;
};

// Some parameters, and the options that they have in place of their optimizer's.
class SGDParamGroup {
  using Tensors = std::map<std::string_view, aten::Tensor>;

 public:
  SGDParamGroup(Tensors named_parameters, std::unique_ptr<SGDOptions> options = nullptr)
      : parameters_(std::move(named_parameters)) {
    set_options(std::move(options));
  }

  bool has_options() const { return has_options_; }
  SGDOptions &options() { return options_; }
  const SGDOptions &options() const { return options_; }
  void set_options(std::unique_ptr<SGDOptions> options) {
    has_options_ = options != nullptr;
    if (options) options_ = *options;
  }
  const Tensors &named_parameters() const { return parameters_; }

 private:
  Tensors parameters_;
  SGDOptions options_{0};
  bool has_options_ = false;
};

// The parameters' elements must stay where they are for as long as it takes steps.
class SGD {
  using Tensors = std::map<std::string_view, aten::Tensor>;

 public:
  explicit SGD(const std::vector<SGDParamGroup> &param_groups, SGDOptions defaults);
  explicit SGD(const Tensors &named_parameters, SGDOptions defaults);
  SGD(SGD &&) noexcept;
  SGD &operator=(SGD &&) noexcept;
  ~SGD();

  // If the group is refused, that is logged, and each step fails.
  void add_param_group(const SGDParamGroup &param_group);

  // Moves the parameters that have a gradient of their name.
  runtime::Error step(const Tensors &named_gradients);

 private:
  struct Group;

  std::vector<Group> groups_;
  SGDOptions defaults_;
  runtime::Error refusal_ = runtime::Error::Ok;
};

}  // namespace executorch::extension::training::optimizer
