#include "failure.h"

#include <executorch/runtime/platform/abort.h>
#include <executorch/runtime/platform/platform.h>

#include <atomic>
#include <cstdio>
#include <cstring>

namespace {
thread_local wick::et::CheckTrap *trap = nullptr;
std::atomic<pal_emit_log_message_method> registered_log{nullptr};
}  // namespace

namespace wick::et {

using executorch::runtime::Error;

Error report(const wick_error &error) {
  ET_LOG(Error, "%s", error.message);
  switch (error.status) {
    case WICK_BAD_ARGUMENT: return Error::InvalidArgument;
    case WICK_BAD_FILE: return Error::InvalidProgram;
    case WICK_UNSUPPORTED:
      return std::strstr(error.message, "Wick lacks ") ? Error::OperatorMissing
                                                       : Error::NotSupported;
    case WICK_OUT_OF_MEMORY: return Error::MemoryAllocationFailed;
    case WICK_IO_ERROR: return Error::AccessFailed;
    default: return Error::Internal;
  }
}

CheckTrap::CheckTrap() : outer_(trap) {
  message_[0] = '\0';
  trap = this;
}

CheckTrap::~CheckTrap() { trap = outer_; }

void CheckTrap::keep(const char *text) {
  const size_t used = std::strlen(message_);
  if (std::snprintf(message_ + used, sizeof message_ - used, "%s%s", used ? "; " : "", text) < 0) {
    message_[used] = '\0';
  }
}

}  // namespace wick::et

namespace executorch::runtime {

bool register_pal(PalImpl impl) {
  registered_log = impl.emit_log_message;
  return true;
}

void runtime_abort() {
  if (trap) throw wick::et::FailedCheck();
  et_pal_abort();
}

void internal::log(LogLevel level, const char *file, const char *function, size_t line,
                   const char *format, ...) {
  char text[sizeof(wick_error::message)] = "";
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  if (trap && level >= LogLevel::Error) return trap->keep(text);
  constexpr et_pal_log_level_t levels[] = {kDebug, kInfo, kError, kFatal, kUnknown};
  const pal_emit_log_message_method registered = registered_log;
  (registered ? registered : et_pal_emit_log_message)(et_pal_current_ticks(),
                                                      levels[static_cast<int>(level)], file,
                                                      function, line, text, std::strlen(text));
}

}  // namespace executorch::runtime
