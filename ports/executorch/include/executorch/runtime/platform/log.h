#pragma once

#include <executorch/runtime/platform/compiler.h>
#include <executorch/runtime/platform/types.h>

#include <cstdarg>
#include <cstddef>
#include <cstdlib>

#ifndef ET_MIN_LOG_LEVEL
#define ET_MIN_LOG_LEVEL Info
#endif
#ifndef ET_LOG_ENABLED
#define ET_LOG_ENABLED 1
#endif

namespace executorch::runtime {

enum class LogLevel : uint8_t { Debug, Info, Error, Fatal, NumLevels };

namespace internal {
ET_PRINTFLIKE(5, 6)
void log(LogLevel level, const char *file, const char *function, size_t line, const char *format,
         ...);
}  // namespace internal

}  // namespace executorch::runtime

namespace torch::executor {
using ::executorch::runtime::LogLevel;
}

#if ET_LOG_ENABLED
#define ET_LOG(level, ...)                                                                        \
  do {                                                                                            \
    if (::executorch::runtime::LogLevel::level >=                                                 \
        ::executorch::runtime::LogLevel::ET_MIN_LOG_LEVEL) {                                      \
      ::executorch::runtime::internal::log(::executorch::runtime::LogLevel::level,                \
                                           ET_SHORT_FILENAME, ET_FUNCTION, ET_LINE, __VA_ARGS__); \
    }                                                                                             \
  } while (0)
#else
#define ET_LOG(level, ...) ((void)0)
#endif

#define ET_CHECK_OR_LOG_ERROR(condition, ...)     \
  do {                                            \
    if (!(condition)) ET_LOG(Error, __VA_ARGS__); \
  } while (0)
