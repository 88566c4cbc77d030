// ExecuTorch's lifetimes of inputs and outputs, over a session for each method.
#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>
#include <executorch/runtime/executor/method.h>

#include <cstring>
#include <random>

#include "failure.h"
#include "shared_session.h"
#include "signature.h"

namespace executorch::runtime {

using wick::et::report;

// The bytes of its inputs that `execute` copies, so that later runs may leave them out.
constexpr size_t kCopiedPerCall = 4096;

namespace {

// Memory that only grows, so that a repeated call allocates none.
class Copy {
 public:
  void *of(const void *data, size_t bytes) {
    lines_.resize(std::max(lines_.size(), (bytes + sizeof(Line) - 1) / sizeof(Line)));
    return std::memcpy(lines_.data(), data, bytes);
  }

 private:
  struct alignas(64) Line {
    char bytes[64];
  };

  std::vector<Line> lines_;
};

}  // namespace

struct Method::Input {
  wick::et::WickValue view;
  Copy copy;
  size_t bytes = 0;
  enum { kUnset, kKept, kLent, kGivenBack } state = kUnset;
};

struct Method::Output {
  wick::et::HeldValue value;
  Copy copy;
  void *buffer = nullptr;  // the app's
  size_t buffer_size = 0;
};

Method::Method(const wick::et::Signature &signature, wick::et::SharedSession &shared)
    : signature_(signature),
      shared_(shared),
      inputs_(inputs_size()),
      arguments_(inputs_size()),
      outputs_(outputs_size()) {}

Method::~Method() {
  if (session_ != shared_.session) wick_session_close(session_);
}

Result<std::unique_ptr<Method>> Method::open(const wick::et::Signature &signature,
                                             wick::et::SharedSession &shared) {
  std::unique_ptr<Method> self(new Method(signature, shared));
  const wick_method &method = *signature.method;
  if (method.refusal) return report(*method.refusal);
  wick_error error;
  if (shared.is_for_one_method) {
    self->session_ = shared.session;
  } else if (wick_session_open_method(shared.session, method.name, shared.shares_state, nullptr,
                                      &self->session_, &error) != WICK_OK) {
    return report(error);
  }
  wick_session_seed(self->session_, std::random_device()());
  for (size_t i = 0; i < method.output_count; i++) {
    ET_CHECK_OK_OR_RETURN_ERROR(self->outputs_[i].value.assign(method.outputs[i]));
  }
  return self;
}

// ExecuTorch reads the bytes in the exported layout, so apps need not label a tensor with it.
static const uint8_t *exported_order(const EValue &declared, const EValue &given) {
  if (!declared.isTensor() || !given.isTensor() || !given.toTensor().unsafeGetTensorImpl())
    return nullptr;
  const aten::Tensor &tensor = given.toTensor();
  const uint8_t *label = tensor.dim_order().data();
  const bool is_plain = !label || is_contiguous_dim_order(label, tensor.dim());
  return is_plain && tensor.dim() == declared.toTensor().dim()
             ? declared.toTensor().dim_order().data()
             : nullptr;
}

Error Method::take_input(const EValue &value, size_t index, size_t *copy_budget) {
  const wick_method &method = *signature_.method;
  ET_CHECK_OR_RETURN_ERROR(index < method.input_count, InvalidArgument,
                           "%s has no input %zu; it has %zu", method.name, index,
                           method.input_count);
  Input &input = inputs_[index];
  wick_value &argument = arguments_[index];
  input.state = Input::kUnset;
  ET_CHECK_OK_OR_RETURN_ERROR(
      input.view.view(value, &argument, exported_order(signature_.inputs[index].get(), value)));
  wick_error error;
  if (wick_method_check_input(&method, index, &argument, &error) != WICK_OK) {
    const Error code = report(error);
    const wick_value &declared = method.inputs[index];
    const bool is_shape = value.isTensor() && declared.kind == WICK_KIND_TENSOR &&
                          argument.dtype == declared.dtype && argument.data;
    return is_shape ? Error::NotSupported : code;
  }
  input.bytes = value.isTensor() ? value.toTensor().nbytes() : 0;
  const bool needs_copy = input.bytes > 0 && method.input_plans[index].has_memory;
  if (needs_copy && input.bytes > *copy_budget) {
    input.state = Input::kLent;
    return Error::Ok;
  }
  if (needs_copy) {
    *copy_budget -= input.bytes;
    argument.data = input.copy.of(argument.data, input.bytes);
  }
  input.state = Input::kKept;
  return Error::Ok;
}

Error Method::set_input(const EValue &value, size_t index) {
  size_t copy_budget = SIZE_MAX;
  return take_input(value, index, &copy_budget);
}

Error Method::set_inputs(const ArrayRef<EValue> &values) {
  ET_CHECK_OR_RETURN_ERROR(values.size() == inputs_.size(), InvalidArgument,
                           "%s needs %zu inputs, but got %zu", signature_.method->name,
                           inputs_.size(), values.size());
  for (size_t i = 0; i < values.size(); i++) ET_CHECK_OK_OR_RETURN_ERROR(set_input(values[i], i));
  return Error::Ok;
}

static Error check_room(const aten::Tensor &output, size_t index, size_t size) {
  ET_CHECK_OR_RETURN_ERROR(output.nbytes() <= size, InvalidArgument,
                           "output %zu needs %zu bytes, but its buffer has %zu", index,
                           output.nbytes(), size);
  return Error::Ok;
}

Error Method::set_output_data_ptr(void *buffer, size_t size, size_t index) {
  ET_ASSIGN_OR_RETURN(about, method_meta().output_tensor_meta(index));
  ET_CHECK_OR_RETURN_ERROR(
      !about.is_memory_planned(), InvalidState,
      "output %zu takes no buffer, since it was not exported with alloc_graph_output=False", index);
  Output &output = outputs_[index];
  ET_CHECK_OK_OR_RETURN_ERROR(check_room(output.value.get().toTensor(), index, size));
  output.buffer = buffer, output.buffer_size = size;
  output.value.get().toTensor().set_data(buffer);
  return Error::Ok;
}

// Both are dense, but the app may have labelled its input with another order. Only what differs is
// written, since an input that the model just returns may be read-only.
static void write_back(const wick_value &input, const wick_value &result, size_t bytes) {
  bool is_alike = true;
  for (size_t d = 0; input.strides && input.rank == result.rank && d < input.rank; d++)
    is_alike &= input.sizes[d] == 1 || input.strides[d] == result.strides[d];
  const size_t piece = is_alike ? bytes : wick_dtype_size(result.dtype);
  for (size_t at = 0; at < bytes / piece; at++) {
    int64_t place = 0;
    for (size_t d = 0; !is_alike && d < input.rank; d++)
      place += static_cast<int64_t>(at) / result.strides[d] % result.sizes[d] * input.strides[d];
    char *to = static_cast<char *>(input.data) + static_cast<size_t>(place) * piece;
    const char *from = static_cast<const char *>(result.data) + at * piece;
    if (std::memcmp(to, from, piece) != 0) std::memmove(to, from, piece);
  }
}

Error Method::take_output(size_t index) {
  Output &output = outputs_[index];
  const wick_value &result = *wick_session_output(session_, index);
  ET_CHECK_OK_OR_RETURN_ERROR(output.value.assign(result));
  if (result.kind != WICK_KIND_TENSOR) return Error::Ok;
  const aten::Tensor &tensor = output.value.get().toTensor();
  const size_t bytes = tensor.nbytes();
  // Wick gives the new value of an input that the model changes, and ExecuTorch changes the input.
  const int32_t source = signature_.method->output_plans[index].input;
  if (source >= 0 && inputs_[source].state == Input::kKept && inputs_[source].bytes == bytes &&
      bytes > 0)
    write_back(arguments_[source], result, bytes);
  if (!output.buffer) {
    if (bytes > 0) places_.emplace_back(reinterpret_cast<uintptr_t>(result.data), index);
    return Error::Ok;
  }
  ET_CHECK_OK_OR_RETURN_ERROR(check_room(tensor, index, output.buffer_size));
  if (bytes > 0) std::memmove(output.buffer, result.data, bytes);
  tensor.set_data(output.buffer);
  return Error::Ok;
}

// Apps change outputs in place, but Wick may give a constant, or the same elements twice.
void Method::separate_outputs() {
  std::sort(places_.begin(), places_.end());
  uintptr_t taken = 0;
  for (const auto &[address, index] : places_) {
    const aten::Tensor &tensor = outputs_[index].value.get().toTensor();
    if (address >= taken && wick_session_output_is_writable(session_, index)) {
      taken = address + tensor.nbytes();
    } else {
      tensor.set_data(outputs_[index].copy.of(tensor.const_data_ptr(), tensor.nbytes()));
    }
  }
}

Error Method::run() {
  const char *name = signature_.method->name;
  for (size_t i = 0; i < inputs_.size(); i++) {
    ET_CHECK_OR_RETURN_ERROR(inputs_[i].state != Input::kUnset, InvalidArgument,
                             "input %zu of %s has not been set", i, name);
    ET_CHECK_OR_RETURN_ERROR(inputs_[i].state != Input::kGivenBack, InvalidArgument,
                             "input %zu of %s was too large to be kept from an earlier call; give "
                             "it again, or use set_input",
                             i, name);
  }
  const std::lock_guard<std::mutex> turn(shared_.turn);
  wick_error error;
  Error code = Error::Ok;
  if (wick_session_run(session_, name, arguments_.data(), arguments_.size(), nullptr, 0, &error) !=
      WICK_OK)
    code = report(error);
  places_.clear();
  for (size_t i = 0; i < outputs_.size() && code == Error::Ok; i++) code = take_output(i);
  if (code == Error::Ok) separate_outputs();
  for (size_t i = 0; i < outputs_.size() && code != Error::Ok; i++) {
    const EValue &stale = outputs_[i].value.get();  // whose memory may be gone
    if (stale.isTensor()) stale.toTensor().set_data(outputs_[i].buffer);
  }
  return code;
}

Error Method::execute(ArrayRef<EValue> values) {
  size_t copy_budget = kCopiedPerCall;
  Error code = Error::Ok;
  for (size_t i = 0; i < values.size() && code == Error::Ok; i++)
    code = take_input(values[i], i, &copy_budget);
  if (code == Error::Ok) code = run();
  for (Input &input : inputs_) {
    if (input.state == Input::kLent) input.state = Input::kGivenBack;
  }
  return code;
}

const EValue &Method::get_output(size_t index) const {
  ET_CHECK_MSG(index < outputs_.size(), "the method has no output %zu", index);
  return outputs_[index].value.get();
}

Error Method::get_outputs(EValue *values, size_t length) const {
  ET_CHECK_OR_RETURN_ERROR(length >= outputs_.size(), InvalidArgument,
                           "%zu outputs do not fit into %zu", outputs_.size(), length);
  for (size_t i = 0; i < length; i++) values[i] = i < outputs_.size() ? get_output(i) : EValue();
  return Error::Ok;
}

}  // namespace executorch::runtime
