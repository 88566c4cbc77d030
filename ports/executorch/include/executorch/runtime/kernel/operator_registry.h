// The kernels that have been linked in, or registered since. A model finds those that are there
// when it is loaded, before Wick's own operators. Any thread may use the registry.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/platform/platform.h>

#include <cstring>

namespace executorch::runtime {

// The stack has the arguments, the outputs, and then what the operator returns.
using OpFunction = void (*)(KernelRuntimeContext &, Span<EValue *>);

struct TensorMeta {
  TensorMeta() = default;
  TensorMeta(aten::ScalarType dtype, Span<aten::DimOrderType> dim_order)
      : dtype_(dtype), dim_order_(dim_order) {}

  bool equals(const TensorMeta &other) const {
    return dtype_ == other.dtype_ && std::equal(dim_order_.begin(), dim_order_.end(),
                                                other.dim_order_.begin(), other.dim_order_.end());
  }
  bool operator==(const TensorMeta &other) const { return equals(other); }
  bool operator!=(const TensorMeta &other) const { return !equals(other); }

  aten::ScalarType dtype_ = aten::ScalarType::Undefined;
  Span<aten::DimOrderType> dim_order_;
};

// The dtypes and dim orders that a kernel is for, such as "v1/6;0,1|6;0,1". With none it is for
// all.
struct KernelKey {
  constexpr KernelKey() = default;
  constexpr KernelKey(const char *text) : text_(text) {}

  const char *data() const { return text_; }
  bool is_fallback() const { return !text_; }
  bool equals(const KernelKey &other) const {
    return text_ && other.text_ ? std::strcmp(text_, other.text_) == 0 : text_ == other.text_;
  }
  bool operator==(const KernelKey &other) const { return equals(other); }
  bool operator!=(const KernelKey &other) const { return !equals(other); }

 private:
  const char *text_ = nullptr;
};

// Its texts must last as long as the process.
struct Kernel {
  constexpr Kernel() = default;
  constexpr explicit Kernel(const char *name, OpFunction op) : name_(name), op_(op) {}
  constexpr explicit Kernel(const char *name, KernelKey key, OpFunction op)
      : name_(name), kernel_key_(key), op_(op) {}

  const char *name_ = nullptr;
  KernelKey kernel_key_;
  OpFunction op_ = nullptr;
  size_t written_args_ = 0;  // a bit for each argument that is a `Tensor &`, if that is known
};

// A name and key that are taken keep their first kernel.
ET_NODISCARD Error register_kernels(Span<const Kernel> kernels);
ET_NODISCARD inline Error register_kernel(const Kernel &kernel) {
  return register_kernels({&kernel, 1});
}

// These know only registered kernels, and not Wick's own operators.
Span<const Kernel> get_registered_kernels();
bool registry_has_op_function(const char *name, Span<const TensorMeta> tensors = {});
Result<OpFunction> get_op_function_from_registry(const char *name,
                                                 Span<const TensorMeta> tensors = {});

}  // namespace executorch::runtime

namespace torch::executor {

using ::executorch::runtime::Kernel;
using ::executorch::runtime::KernelKey;
using ::executorch::runtime::OpFunction;
using ::executorch::runtime::TensorMeta;

inline Error register_kernels(ArrayRef<Kernel> kernels) {
  return ::executorch::runtime::register_kernels({kernels.data(), kernels.size()});
}
inline ArrayRef<Kernel> get_kernels() {
  const Span<const Kernel> kernels = ::executorch::runtime::get_registered_kernels();
  return {kernels.data(), kernels.size()};
}
inline bool hasOpsFn(const char *name, ArrayRef<TensorMeta> tensors = {}) {
  return ::executorch::runtime::registry_has_op_function(name, {tensors.data(), tensors.size()});
}
inline OpFunction getOpsFn(const char *name, ArrayRef<TensorMeta> tensors = {}) {
  return *::executorch::runtime::get_op_function_from_registry(name,
                                                               {tensors.data(), tensors.size()});
}

}  // namespace torch::executor
