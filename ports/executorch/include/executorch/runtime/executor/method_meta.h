// What a method takes and gives. Both classes are valid as long as their Program.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>

namespace wick::et {
struct Signature;
}

namespace executorch::runtime {

// Dynamic sizes stand at their upper bounds.
class TensorInfo final {
 public:
  Span<const int32_t> sizes() const { return {tensor_.sizes().data(), tensor_.sizes().size()}; }
  Span<const uint8_t> dim_order() const {
    return {tensor_.dim_order().data(), tensor_.dim_order().size()};
  }
  aten::ScalarType scalar_type() const { return tensor_.scalar_type(); }
  size_t nbytes() const { return tensor_.nbytes(); }
  aten::Device device() const { return tensor_.device(); }
  bool is_memory_planned() const { return is_planned_; }

 private:
  friend class MethodMeta;
  TensorInfo(aten::Tensor tensor, bool is_planned) : tensor_(tensor), is_planned_(is_planned) {}

  aten::Tensor tensor_;
  bool is_planned_;
};

class MethodMeta final {
 public:
  explicit MethodMeta(const wick::et::Signature &signature) : signature_(&signature) {}

  const char *name() const;
  size_t num_inputs() const;
  Result<Tag> input_tag(size_t index) const;
  Result<TensorInfo> input_tensor_meta(size_t index) const;
  size_t num_outputs() const;
  Result<Tag> output_tag(size_t index) const;
  Result<TensorInfo> output_tensor_meta(size_t index) const;

  // The back ends that the method was lowered to. Wick runs their graphs itself.
  size_t num_backends() const;
  Result<const char *> get_backend_name(size_t index) const;
  bool uses_backend(const char *name) const;

 private:
  const wick::et::Signature *signature_;
};

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::MethodMeta;
using ::executorch::runtime::TensorInfo;
}  // namespace torch::executor
