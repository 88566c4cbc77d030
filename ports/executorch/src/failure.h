// How failures cross between Wick's statuses and ExecuTorch's errors, logs and checks.
#pragma once

#include <executorch/runtime/core/error.h>
#include <wick/wick.h>

namespace wick::et {

// Logs Wick's sentence, and gives ExecuTorch's code for it.
executorch::runtime::Error report(const wick_error &error);

// What runtime_abort throws within a CheckTrap.
struct FailedCheck {};

// While one lives, a failed check on its thread throws FailedCheck in place of ending the process,
// and errors are kept in place of being logged.
class CheckTrap {
 public:
  CheckTrap();
  CheckTrap(const CheckTrap &) = delete;
  CheckTrap &operator=(const CheckTrap &) = delete;
  ~CheckTrap();

  // The errors so far, or "".
  const char *message() const { return message_; }
  void keep(const char *text);

 private:
  CheckTrap *outer_;
  char message_[sizeof(wick_error::message)];
};

}  // namespace wick::et
