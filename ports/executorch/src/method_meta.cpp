#include <executorch/runtime/executor/method_meta.h>

#include <cstring>

#include "signature.h"

namespace executorch::runtime {

using Values = std::vector<wick::et::HeldValue>;

static Result<Tag> tag_at(const Values &values, size_t index, const char *role) {
  ET_CHECK_OR_RETURN_ERROR(index < values.size(), InvalidArgument,
                           "the method has no %s %zu; it has %zu", role, index, values.size());
  return values[index].get().tag;
}

static Result<aten::Tensor> tensor_at(const Values &values, size_t index, const char *role) {
  ET_ASSIGN_OR_RETURN(tag, tag_at(values, index, role));
  ET_CHECK_OR_RETURN_ERROR(tag == Tag::Tensor, InvalidArgument, "%s %zu is %s, not Tensor", role,
                           index, tag_to_string(tag));
  return values[index].get().toTensor();
}

const char *MethodMeta::name() const { return signature_->method->name; }

size_t MethodMeta::num_inputs() const { return signature_->inputs.size(); }

Result<Tag> MethodMeta::input_tag(size_t index) const {
  return tag_at(signature_->inputs, index, "input");
}

Result<TensorInfo> MethodMeta::input_tensor_meta(size_t index) const {
  ET_ASSIGN_OR_RETURN(tensor, tensor_at(signature_->inputs, index, "input"));
  return TensorInfo(tensor, signature_->method->input_plans[index].has_memory);
}

size_t MethodMeta::num_outputs() const { return signature_->outputs.size(); }

Result<Tag> MethodMeta::output_tag(size_t index) const {
  return tag_at(signature_->outputs, index, "output");
}

Result<TensorInfo> MethodMeta::output_tensor_meta(size_t index) const {
  ET_ASSIGN_OR_RETURN(tensor, tensor_at(signature_->outputs, index, "output"));
  return TensorInfo(tensor, signature_->method->output_plans[index].has_memory);
}

size_t MethodMeta::num_backends() const { return signature_->method->backend_count; }

Result<const char *> MethodMeta::get_backend_name(size_t index) const {
  ET_CHECK_OR_RETURN_ERROR(index < num_backends(), InvalidArgument,
                           "the method has no back end %zu; it has %zu", index, num_backends());
  return signature_->method->backends[index];
}

bool MethodMeta::uses_backend(const char *name) const {
  const char *const *first = signature_->method->backends;
  return name && std::any_of(first, first + num_backends(),
                             [&](const char *used) { return std::strcmp(used, name) == 0; });
}

}  // namespace executorch::runtime
