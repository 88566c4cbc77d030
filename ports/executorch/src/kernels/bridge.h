// Runs ExecuTorch's boxed kernels as operators of wick/op.h.
#pragma once

#include "failure.h"
#include "kernels/registry.h"

namespace wick::et {

// `kernels` must outlive the models that use the operator.
wick_operator as_operator(Overloads &kernels);

// The call whose kernel this thread is in, or null. A task of parallel_for is in none.
const wick_operator_call *&current_call();

// Whether `body` returned. If it threw or failed a check, `trap` has the reason.
template <typename Body>
bool survives(CheckTrap &trap, const Body &body) {
  try {
    body();
    return true;
  } catch (const FailedCheck &) {
    if (!*trap.message()) trap.keep("a check failed");
  } catch (const std::exception &exception) {
    ET_LOG(Error, "the kernel threw an exception: %s", exception.what());
  } catch (...) {
    trap.keep("the kernel threw what is no std::exception");
  }
  return false;
}

}  // namespace wick::et
