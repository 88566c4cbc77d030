// Kernels that ExecuTorch's wheel cannot take, or that look at how Wick calls them.
#define ET_USE_THREADPOOL
#include <executorch/extension/kernel_util/make_boxed_from_unboxed_functor.h>
#include <executorch/extension/threadpool/threadpool.h>
#include <executorch/runtime/kernel/kernel_includes.h>
#include <executorch/runtime/kernel/thread_parallel_interface.h>

#include <numeric>

// NOLINTBEGIN(cert-err58-cpp): kernels are registered by static objects.
namespace torch::executor::native {
namespace {

using exec_aten::SizesType;

std::tuple<Tensor &, Tensor &> sum_and_flat(RuntimeContext & /*context*/, const Tensor &x,
                                            Tensor &sum, Tensor &flat) noexcept {
  const float *first = x.const_data_ptr<float>();
  *sum.mutable_data_ptr<float>() = std::accumulate(first, first + x.numel(), 0.0F);
  resize(flat, static_cast<SizesType>(x.numel()));
  flat.unsafeGetTensorImpl()->set_data(x.mutable_data_ptr());
  return {sum, flat};
}

void rows(RuntimeContext & /*context*/, const Tensor &x, TensorList out) {
  for (size_t i = 0; i < out.size(); i++) {
    std::copy_n(x.const_data_ptr<float>() + i * getTrailingDims(x, 0), out[i].numel(),
                out[i].mutable_data_ptr<float>());
  }
}

// It writes an argument that its schema says is only read.
Tensor &scribble(RuntimeContext & /*context*/, Tensor &x, Tensor &out) {
  std::memcpy(out.mutable_data_ptr(), x.const_data_ptr(), x.nbytes());
  std::memset(x.mutable_data_ptr(), 0, x.nbytes());
  return out;
}

Tensor &address(RuntimeContext & /*context*/, const Tensor &x, Tensor &out) {
  *out.mutable_data_ptr<int64_t>() = reinterpret_cast<intptr_t>(x.const_data_ptr());
  return out;
}

Tensor &squares(RuntimeContext & /*context*/, const Tensor &x, Tensor &out) {
  const auto threads = ::executorch::extension::threadpool::get_threadpool()->get_thread_count();
  ET_CHECK(parallel_for(0, x.numel(), 7, [&](int64_t begin, int64_t end) {
    ET_CHECK(static_cast<size_t>(get_thread_num()) < threads);
    for (int64_t i = begin; i < end; i++) {
      const float value = x.const_data_ptr<float>()[i];
      ET_CHECK_MSG(!std::isnan(value), "element %" PRId64 " is NaN", i);
      out.mutable_data_ptr<float>()[i] = value * value;
    }
  }));
  return out;
}

Tensor &too_few(RuntimeContext & /*context*/, const Tensor & /*x*/, Tensor &out) { return out; }
Tensor &mistyped(RuntimeContext & /*context*/, const Tensor & /*x*/, bool /*by*/, Tensor &out) {
  return out;
}

// These add 100, so that a test sees who ran.
Tensor &marked_relu(RuntimeContext & /*context*/, const Tensor &x, Tensor &out) {
  resize(out, x.sizes());
  for (const auto i : c10::irange(x.numel()))
    out.mutable_data_ptr<float>()[i] = std::max(x.const_data_ptr<float>()[i], 0.0F) + 100;
  return out;
}

// In the form that ExecuTorch's code generator writes, for float vectors alone.
Kernel generated[] = {Kernel(
    "aten::neg.out", "v1/6;0|6;0|6;0", [](KernelRuntimeContext &context, Span<EValue *> stack) {
      ET_KERNEL_CHECK_MSG(context, stack.size() == 3, InvalidProgram, /*void*/, "%" ET_PRIsize_t,
                          stack.size());
      const Tensor &x = stack[0]->to<Tensor>();
      Tensor &out = stack[1]->to<Tensor>();
      const internal::EventTracerProfileOpScope scope(context.internal_event_tracer(), "neg");
      EXECUTORCH_SCOPE_PROF("neg");
      for (const auto i : c10::irange(x.numel()))
        out.mutable_data_ptr<float>()[i] = 100 - x.const_data_ptr<float>()[i];
      internal::event_tracer_log_evalue(context.internal_event_tracer(), *stack[2]);
    })};
[[maybe_unused]] const Error registered = register_kernels(Span<const Kernel>(generated, 1));

}  // namespace

EXECUTORCH_LIBRARY(probe, "sum_and_flat.out", sum_and_flat);
EXECUTORCH_LIBRARY(probe, "rows.out", rows);
EXECUTORCH_LIBRARY(probe, "scribble.out", scribble);
EXECUTORCH_LIBRARY(probe, "address.out", address);
EXECUTORCH_LIBRARY(probe, "squares.out", squares);
EXECUTORCH_LIBRARY(probe, "too_few.out", too_few);
EXECUTORCH_LIBRARY(probe, "mistyped.out", mistyped);
EXECUTORCH_LIBRARY(aten, "relu.out", marked_relu);

}  // namespace torch::executor::native
// NOLINTEND(cert-err58-cpp)
