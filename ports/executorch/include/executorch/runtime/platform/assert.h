#pragma once

#include <executorch/runtime/platform/abort.h>
#include <executorch/runtime/platform/log.h>

#define ET_CHECK_MSG(condition, format, ...)                                                  \
  do {                                                                                        \
    if ET_UNLIKELY (!(condition)) {                                                           \
      ET_LOG(Fatal, "In function %s(), assert failed (%s): " format, ET_FUNCTION, #condition, \
             ##__VA_ARGS__);                                                                  \
      ::executorch::runtime::runtime_abort();                                                 \
    }                                                                                         \
  } while (0)

#define ET_CHECK(condition)                                                          \
  do {                                                                               \
    if ET_UNLIKELY (!(condition)) {                                                  \
      ET_LOG(Fatal, "In function %s(), assert failed: %s", ET_FUNCTION, #condition); \
      ::executorch::runtime::runtime_abort();                                        \
    }                                                                                \
  } while (0)

#ifdef NDEBUG
#define ET_DCHECK_MSG(...) ((void)0)
#define ET_DCHECK(...) ((void)0)
#define ET_DEBUG_ONLY [[maybe_unused]]
#else
#define ET_DCHECK_MSG(...) ET_CHECK_MSG(__VA_ARGS__)
#define ET_DCHECK(...) ET_CHECK(__VA_ARGS__)
#define ET_DEBUG_ONLY
#endif

#define ET_ASSERT_UNREACHABLE_MSG(format, ...)                                        \
  do {                                                                                \
    ET_LOG(Fatal, "In function %s(), reached unreachable code. " format, ET_FUNCTION, \
           ##__VA_ARGS__);                                                            \
    ::executorch::runtime::runtime_abort();                                           \
  } while (0)
#define ET_ASSERT_UNREACHABLE() ET_ASSERT_UNREACHABLE_MSG("")
