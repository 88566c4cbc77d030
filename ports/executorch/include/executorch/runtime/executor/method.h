#pragma once

#include <executorch/runtime/core/event_tracer.h>
#include <executorch/runtime/executor/method_meta.h>

#include <memory>
#include <vector>

struct wick_session;
struct wick_value;

namespace wick::et {
struct SharedSession;
}

namespace executorch::runtime {

// A loaded method, with its own inputs, outputs and state. Module::method gives one.
class Method final {
 public:
  static Result<std::unique_ptr<Method>> open(const wick::et::Signature &signature,
                                              wick::et::SharedSession &shared);
  Method(const Method &) = delete;
  Method &operator=(const Method &) = delete;
  ~Method();

  MethodMeta method_meta() const { return MethodMeta(signature_); }
  size_t inputs_size() const { return method_meta().num_inputs(); }
  size_t outputs_size() const { return method_meta().num_outputs(); }

  // An input is kept for all later runs. A tensor is copied if the file plans its memory.
  ET_NODISCARD Error set_input(const EValue &value, size_t index);
  ET_NODISCARD Error set_inputs(const ArrayRef<EValue> &values);

  // For an output whose memory the file does not plan.
  ET_NODISCARD Error set_output_data_ptr(void *buffer, size_t size, size_t index);

  // `values` replace the first inputs. Large tensors among them are not copied, and so not kept.
  ET_NODISCARD Error execute(ArrayRef<EValue> values = {});

  // Outputs live until this method's next run. A Tensor then shows the new one.
  const EValue &get_output(size_t index) const;
  ET_NODISCARD Error get_outputs(EValue *values, size_t length) const;

  // Wick's own.
  wick_session *session() const { return session_; }

 private:
  struct Input;
  struct Output;

  Method(const wick::et::Signature &signature, wick::et::SharedSession &shared);
  Error take_input(const EValue &value, size_t index, size_t *copy_budget);
  Error run();
  Error take_output(size_t index);
  void separate_outputs();

  const wick::et::Signature &signature_;
  wick::et::SharedSession &shared_;
  wick_session *session_ = nullptr;
  std::vector<Input> inputs_;
  std::vector<wick_value> arguments_;
  std::vector<Output> outputs_;
  std::vector<std::pair<uintptr_t, size_t>> places_;  // of outputs in Wick's memory, with indices
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Method;
}
