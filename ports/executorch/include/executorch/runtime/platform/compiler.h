#pragma once

#include <sys/types.h>

#include <cinttypes>

#if __cplusplus < 201703L
#error "These headers need C++17 or later"
#endif

#define ET_NORETURN [[noreturn]]
#define ET_NODISCARD [[nodiscard]]
#define ET_UNUSED [[maybe_unused]]
#define ET_FALLTHROUGH [[fallthrough]]
#define ET_DEPRECATED [[deprecated]]
#define ET_EXPERIMENTAL
#define ET_NOINLINE __attribute__((noinline))
#define ET_INLINE __attribute__((always_inline)) inline
#define ET_WEAK __attribute__((weak))
#define ET_PRINTFLIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define ET_RESTRICT __restrict__
#define ET_UNREACHABLE() __builtin_unreachable()
#define ET_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), true))
#define ET_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), false))
#define ET_FUNCTION __func__
#define ET_LINE __LINE__
#define ET_SHORT_FILENAME (__builtin_strrchr("/" __FILE__, '/') + 1)
#define ET_PRIsize_t "zu"
#define ET_PRIssize_t "zd"
#define ET_HAVE_GNU_STATEMENT_EXPRESSIONS 1
#define ET_RUNTIME_NAMESPACE runtime

#ifdef __cpp_exceptions
#define ET_HAS_EXCEPTIONS 1
#else
#define ET_HAS_EXCEPTIONS 0
#endif

// The older spellings.
#define __ET_DEPRECATED ET_DEPRECATED
#define __ET_FALLTHROUGH ET_FALLTHROUGH
#define __ET_INLINE ET_INLINE
#define __ET_NODISCARD ET_NODISCARD
#define __ET_NORETURN ET_NORETURN
#define __ET_UNUSED ET_UNUSED
