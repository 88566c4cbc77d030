// EXECUTORCH_LIBRARY(my_ops, "scale.out", scale_out) registers a function as my_ops::scale.out.
#pragma once

#include <executorch/runtime/kernel/operator_registry.h>

#include <memory>
#include <tuple>
#include <utility>

namespace wick::et {

template <typename Parameter>
decltype(auto) unbox(executorch::runtime::EValue &value) {
  using T = std::decay_t<Parameter>;
  if constexpr (std::is_same_v<T, executorch::aten::Tensor>) {
    return value.toTensor();
  } else if constexpr (std::is_same_v<T, double>) {
    return value.isInt() ? static_cast<double>(value.toInt()) : value.toDouble();
  } else {
    return value.to<T>();
  }
}

// What a kernel returns is its outputs again, and so is not looked at.
template <typename Function>
struct Boxer;

template <typename Returned, typename... Parameters>
struct Boxer<Returned(executorch::runtime::KernelRuntimeContext &, Parameters...)> {
  static constexpr size_t written_args() {
    size_t bits = 0;
    [[maybe_unused]] size_t bit = 1;
    ((bits |= std::is_same_v<Parameters, executorch::aten::Tensor &> ? bit : 0, bit <<= 1), ...);
    return bits;
  }

  template <auto Function>
  static void call(executorch::runtime::KernelRuntimeContext &context,
                   executorch::runtime::Span<executorch::runtime::EValue *> stack) {
    constexpr size_t count = sizeof...(Parameters);
    if (stack.size() == count || stack.size() == count + 1)
      return unbox_all<Function>(context, stack.data(), std::index_sequence_for<Parameters...>());
    ET_LOG(Error, "the kernel takes %zu arguments and outputs, but the call has %zu", count,
           stack.size() - 1);
    context.fail(executorch::runtime::Error::InvalidProgram);
  }

 private:
  template <auto Function, size_t... Indices>
  static void unbox_all(executorch::runtime::KernelRuntimeContext &context,
                        executorch::runtime::EValue **stack,
                        std::index_sequence<Indices...> /*all*/) {
    (void)Function(context, unbox<Parameters>(*stack[Indices])...);
  }
};

template <typename Returned, typename... Parameters>
struct Boxer<Returned(Parameters...) noexcept> : Boxer<Returned(Parameters...)> {};

template <auto Function>
struct FunctionConstant {};

}  // namespace wick::et

namespace executorch::extension {

template <auto Function>
runtime::Kernel make_boxed_kernel(const char *name, wick::et::FunctionConstant<Function> /*tag*/) {
  using Boxer = wick::et::Boxer<std::remove_pointer_t<decltype(Function)>>;
  runtime::Kernel kernel(name, Boxer::template call<Function>);
  kernel.written_args_ = Boxer::written_args();
  return kernel;
}

}  // namespace executorch::extension

namespace torch::executor {
using ::executorch::extension::make_boxed_kernel;
}

#define EXECUTORCH_FN(function, ...) ::wick::et::FunctionConstant<function>()

#define WICK_PASTE(a, b) a##b
#define WICK_PASTE_EXPANDED(a, b) WICK_PASTE(a, b)
#define EXECUTORCH_LIBRARY(space, name, function)                                        \
  [[maybe_unused]] static const auto WICK_PASTE_EXPANDED(wick_kernel_, __COUNTER__) =    \
      ::executorch::runtime::register_kernel(::executorch::extension::make_boxed_kernel( \
          #space "::" name, EXECUTORCH_FN(function, name)))
