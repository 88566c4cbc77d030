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

// Zeroed pages straight from the system, or NULL. They need no heap. `bytes` is not 0.
void *wick_platform_take_pages(size_t bytes);
void wick_platform_free_pages(wick_bytes pages);  // which may be none

// Says that such pages are filled, and that parts of them may now be discarded.
void wick_platform_settle_pages(wick_bytes pages);

// Gives back those that lie wholly in `range`. They stay readable, but lose their contents.
void wick_platform_discard_pages(wick_bytes range);

// A regular file, open for reading.
typedef struct wick_platform_file {
  const char *path;
  intptr_t handle;
  size_t size;
  uint64_t written_at;  // in the system's own units
} wick_platform_file;

// 0 for none, the system's error number, or this:
typedef int32_t wick_file_problem;
enum { WICK_FILE_CHANGED = -1 };

wick_status wick_platform_open(const char *path, wick_platform_file *file, wick_error *error);
void wick_platform_close(const wick_platform_file *file);

// Reads all of `size` bytes, which is under 2 GiB. Several threads may read at once.
wick_file_problem wick_platform_read(const wick_platform_file *file, size_t offset, void *to,
                                     size_t size);

// Whether the file has been written since it was opened. Renaming another over it does not count.
wick_file_problem wick_platform_check(const wick_platform_file *file);

// The failure that a problem stands for, or WICK_OK.
wick_status wick_platform_explain(const wick_platform_file *file, wick_file_problem problem,
                                  wick_error *error);
#define WICK_FILE_CHANGED_WORDS "it changed while it was being read; try again once it is written"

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
