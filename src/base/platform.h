// The few calls that Wick makes to an operating system. Each platform_*.c compiles to nothing on
// the systems that it is not for.
#ifndef WICK_BASE_PLATFORM_H
#define WICK_BASE_PLATFORM_H

#include "base/common.h"

// Defining WICK_NO_SYSTEM gives the build of firmware anywhere: no files and no threads of its own.
#if (defined(__unix__) || defined(__APPLE__)) && !defined(__wasm__) && !defined(WICK_NO_SYSTEM)
#define WICK_POSIX 1
#else
#define WICK_POSIX 0
#endif
#if defined(_WIN32) && !defined(WICK_NO_SYSTEM)
#define WICK_WINDOWS 1
#else
#define WICK_WINDOWS 0
#endif
#define WICK_HAS_SYSTEM (WICK_POSIX || WICK_WINDOWS)

typedef struct wick_bytes {
  const uint8_t *data;
  size_t size;
} wick_bytes;

extern const wick_allocator wick_platform_allocator;

// Zeroes a part of a block from that allocator. Under POSIX, whole pages then take no memory until
// they are touched.
void wick_platform_zero(void *data, size_t bytes);

// Maps a file read-only. An empty file gives no bytes, and needs no unmapping.
wick_status wick_platform_map(const char *path, wick_bytes *file, wick_error *error);
void wick_platform_unmap(wick_bytes file);

// Lets the system take back the pages of a mapped file that lie wholly in `range`. They stay
// readable.
void wick_platform_release_pages(wick_bytes range);

// The last two need WICK_HAS_SYSTEM.
//
// The CPUs that this process may use, given its affinity and its cgroups' quotas, less the little
// ones of a phone.
size_t wick_platform_cpu_count(void);

// A monotonic clock.
int64_t wick_platform_nanoseconds(void);

#endif
