#include "kernels/bridge.h"

#include "kernels/stack.h"

namespace wick::et {

using namespace executorch::runtime;

namespace {

const Kernel *kernel_for(const wick_operator_call *call, const Stack &stack) {
  const Overloads &kernels = *static_cast<const Overloads *>(call->context);
  const bool takes_all = kernels.size() == 1 && kernels[0].kernel_key_.is_fallback();
  return takes_all ? kernels.data() : choose_kernel(kernels, stack.tensors());
}

wick_status accept_call(const wick_operator_call *call) {
  CheckTrap trap;
  CallMemory memory;
  const Kernel *kernel = nullptr;
  if (!survives(trap, [&] { kernel = kernel_for(call, Stack(call, memory)); }))
    return call->set_error(call, "%s", trap.message());
  return kernel ? wick_status{WICK_OK} : wick_status{WICK_DECLINED};
}

wick_status run_call(const wick_operator_call *call) {
  CheckTrap trap;
  CallMemory memory;
  KernelRuntimeContext context(nullptr, &memory);
  wick_status status = WICK_OK;
  const wick_operator_call *outer = std::exchange(current_call(), call);
  const bool has_returned = survives(trap, [&] {
    const Stack stack(call, memory);
    kernel_for(call, stack)->op_(context, stack.slots());
    if (context.failure_state() == Error::Ok) status = stack.report_outputs();
  });
  current_call() = outer;
  const Error failure = context.failure_state();
  if (has_returned && failure == Error::Ok) return status;
  if (failure != Error::Ok) ET_LOG(Error, "the kernel failed with %s", to_string(failure));
  status = call->set_error(call, "%s", trap.message());
  switch (failure) {
    case Error::MemoryAllocationFailed: return WICK_OUT_OF_MEMORY;
    case Error::NotSupported: return WICK_UNSUPPORTED;
    case Error::InvalidProgram: return WICK_BAD_FILE;
    case Error::AccessFailed: return WICK_IO_ERROR;
    default: return status;
  }
}

}  // namespace

const wick_operator_call *&current_call() {
  thread_local const wick_operator_call *call = nullptr;
  return call;
}

wick_operator as_operator(Overloads &kernels) {
  wick_operator made = {};
  made.size = sizeof made;
  made.schema = kernels[0].name_;
  // A `const Tensor &` gives its elements to write, so no signature says that it only reads.
  made.flags = WICK_NO_SCHEMA | WICK_MAY_WRITE_ARGS;
  made.context = &kernels;
  made.shape = accept_call;
  made.run = run_call;
  for (const Kernel &kernel : kernels) {
    made.written_args |= kernel.written_args_;
    if (kernel.kernel_key_.is_fallback()) made.shape = nullptr;
  }
  return made;
}

}  // namespace wick::et
