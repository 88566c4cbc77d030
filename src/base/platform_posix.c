#include "base/platform.h"

#if WICK_POSIX

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include "base/cores_linux.h"
#include "base/error.h"

// Large blocks are mapped on huge pages: fewer faults at load and fewer TLB misses in a run.
enum { HUGE_PAGE = 2 << 20 };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (bytes < HUGE_PAGE) return malloc(bytes);
  size_t length = (size_t)wick_round_up((int64_t)bytes, (int64_t)page_size());
  char *start =
      mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  size_t head = -(uintptr_t)start % HUGE_PAGE;
  if (head) munmap(start, head);
  munmap(start + head + length, HUGE_PAGE - head);
#ifdef MADV_HUGEPAGE
  madvise(start + head, length, MADV_HUGEPAGE);
#endif
  return start + head;
}

static void release(void *context, void *block, size_t bytes) {
  (void)context;
  if (bytes < HUGE_PAGE) {
    free(block);
  } else {
    munmap(block, bytes);
  }
}

const wick_allocator wick_platform_allocator = {
    .size = sizeof(wick_allocator), .allocate = allocate, .release = release};

static bool discard_pages(void *pages, size_t bytes) {
#ifdef __linux__
  madvise(pages, bytes, MADV_NOHUGEPAGE);  // or else one write would take 2 MiB
  return madvise(pages, bytes, MADV_DONTNEED) == 0;
#else  // where that advice need not zero them
  return mmap(pages, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
              0) == pages;
#endif
}

void wick_platform_zero(void *data, size_t bytes) {
  size_t head = -(uintptr_t)data % page_size(), tail = ((uintptr_t)data + bytes) % page_size();
  char *pages = (char *)data + head;
  if (bytes >= HUGE_PAGE && discard_pages(pages, bytes - head - tail)) {
    memset(pages + bytes - head - tail, 0, tail);
    bytes = head;
  }
  memset(data, 0, bytes);
}

// Returns why the file cannot be mapped, or NULL.
static const char *map_descriptor(int descriptor, wick_bytes *file) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) return strerror(errno);
  if (S_ISDIR(status.st_mode)) return strerror(EISDIR);
  if (!S_ISREG(status.st_mode)) return "it is not a regular file";
  if ((uint64_t)status.st_size > PTRDIFF_MAX)
    return "it has 2 GiB or more, which a 32-bit program cannot map";
  if (status.st_size == 0) return NULL;
  void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return strerror(errno);
  *file = (wick_bytes){data, (size_t)status.st_size};
  return NULL;
}

wick_status wick_platform_map(const char *path, wick_bytes *file, wick_error *error) {
  *file = (wick_bytes){0};
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // a FIFO must not block
  const char *problem = descriptor < 0 ? strerror(errno) : map_descriptor(descriptor, file);
  if (descriptor >= 0) close(descriptor);
  WICK_CHECK(error, !problem, WICK_IO_ERROR, "cannot open %.800s: %s", path, problem);
  return WICK_OK;
}

void wick_platform_unmap(wick_bytes file) {
  if (file.size) munmap((void *)file.data, file.size);
}

void wick_platform_release_pages(wick_bytes range) {
  size_t page = page_size(), head = -(uintptr_t)range.data % page;
  if (range.size < head + page) return;
  madvise((void *)(range.data + head), (range.size - head) / page * page, MADV_DONTNEED);
}

size_t wick_platform_cpu_count(void) {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return wick_linux_cpu_count("", &allowed);
#elif defined(__APPLE__)
  int fastest = 0;
  size_t size = sizeof fastest;
  if (sysctlbyname("hw.perflevel0.logicalcpu", &fastest, &size, NULL, 0) == 0 && fastest > 0)
    return (size_t)fastest;
#endif
  return (size_t)wick_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int64_t wick_platform_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
