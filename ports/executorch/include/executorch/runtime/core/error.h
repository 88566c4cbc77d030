#pragma once

#include <executorch/runtime/platform/log.h>

#include <cstdint>

#define WICK_FOR_EACH_ERROR(X)             \
  X(Ok, 0x00)                              \
  X(Internal, 0x01)                        \
  X(InvalidState, 0x02)                    \
  X(EndOfMethod, 0x03)                     \
  X(AlreadyLoaded, 0x04)                   \
  X(NotSupported, 0x10)                    \
  X(NotImplemented, 0x11)                  \
  X(InvalidArgument, 0x12)                 \
  X(InvalidType, 0x13)                     \
  X(OperatorMissing, 0x14)                 \
  X(RegistrationExceedingMaxKernels, 0x15) \
  X(RegistrationAlreadyRegistered, 0x16)   \
  X(NotFound, 0x20)                        \
  X(MemoryAllocationFailed, 0x21)          \
  X(AccessFailed, 0x22)                    \
  X(InvalidProgram, 0x23)                  \
  X(InvalidExternalData, 0x24)             \
  X(OutOfResources, 0x25)                  \
  X(DelegateInvalidCompatibility, 0x30)    \
  X(DelegateMemoryAllocationFailed, 0x31)  \
  X(DelegateInvalidHandle, 0x32)

namespace executorch::runtime {

using error_code_t = uint32_t;

#define WICK_ROW(name, code) name = (code),
enum class Error : error_code_t { WICK_FOR_EACH_ERROR(WICK_ROW) };
#undef WICK_ROW

constexpr const char *to_string(Error error) {
#define WICK_ROW(name, code) \
  if (error == Error::name) return "Error::" #name;
  WICK_FOR_EACH_ERROR(WICK_ROW)
#undef WICK_ROW
  return "Error::Unknown";
}

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::Error;
using ::executorch::runtime::error_code_t;
}  // namespace torch::executor

// Logs an error, unless there are no arguments.
#define WICK_LOG_IF_GIVEN(...) WICK_LOG_IF_FORMAT("" __VA_ARGS__)
#define WICK_LOG_IF_FORMAT(format, ...)                                    \
  do {                                                                     \
    if (sizeof(format) > 1) ET_LOG(Error, "%s" format, "", ##__VA_ARGS__); \
  } while (0)

// These two are blocks, since apps write them with and without a semicolon.
#define ET_CHECK_OR_RETURN_ERROR(condition, error, ...) \
  {                                                     \
    if (!(condition)) {                                 \
      ET_LOG(Error, __VA_ARGS__);                       \
      return ::executorch::runtime::Error::error;       \
    }                                                   \
  }

#define ET_CHECK_OR_RETURN_FALSE(condition, format, ...)                      \
  {                                                                           \
    if (!(condition)) {                                                       \
      ET_LOG(Error, "Check failed (%s): " format, #condition, ##__VA_ARGS__); \
      return false;                                                           \
    }                                                                         \
  }

#define ET_CHECK_OK_OR_RETURN_ERROR(error, ...)                \
  do {                                                         \
    const auto wick_error_code = (error);                      \
    if (wick_error_code != ::executorch::runtime::Error::Ok) { \
      WICK_LOG_IF_GIVEN(__VA_ARGS__);                          \
      return wick_error_code;                                  \
    }                                                          \
  } while (0)
