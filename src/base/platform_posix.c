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

// The pages that lie wholly in `range`.
static wick_bytes whole_pages(wick_bytes range) {
  size_t page = page_size(), head = -(uintptr_t)range.data % page;
  if (range.size < head + page) return (wick_bytes){range.data, 0};
  return (wick_bytes){range.data + head, (range.size - head) / page * page};
}

void *wick_platform_take_pages(size_t bytes) {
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

void wick_platform_free_pages(wick_bytes pages) {
  if (pages.size) munmap((void *)pages.data, pages.size);
}

static void *allocate(void *context, size_t bytes) {
  (void)context;
  return bytes < HUGE_PAGE ? malloc(bytes) : wick_platform_take_pages(bytes);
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

// Or else one write to a discarded part would take 2 MiB, and so would the kernel's own merging.
void wick_platform_settle_pages(wick_bytes pages) {
#ifdef MADV_NOHUGEPAGE
  madvise((void *)pages.data, pages.size, MADV_NOHUGEPAGE);
#else
  (void)pages;
#endif
}

static bool reset_pages(wick_bytes pages) {
  void *start = (void *)pages.data;
#ifdef __linux__
  return madvise(start, pages.size, MADV_DONTNEED) == 0;
#else  // where that advice need not zero them
  return mmap(start, pages.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
              -1, 0) == start;
#endif
}

void wick_platform_discard_pages(wick_bytes range) {
  wick_bytes pages = whole_pages(range);
  if (pages.size) reset_pages(pages);
}

void wick_platform_zero(void *data, size_t bytes) {
  wick_bytes pages = whole_pages((wick_bytes){data, bytes});
  if (bytes >= HUGE_PAGE) wick_platform_settle_pages(pages);
  if (bytes >= HUGE_PAGE && reset_pages(pages)) {
    size_t head = (size_t)(pages.data - (uint8_t *)data);
    memset((uint8_t *)data + head + pages.size, 0, bytes - head - pages.size);
    bytes = head;
  }
  memset(data, 0, bytes);
}

static uint64_t written_at(const struct stat *status) {
#if defined(__APPLE__) && defined(__MACH__)
  struct timespec time = status->st_mtimespec;
#else
  struct timespec time = status->st_mtim;
#endif
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Returns why the file cannot be used, or NULL.
static const char *describe_file(wick_platform_file *file) {
  struct stat status;
  if (file->handle < 0 || fstat((int)file->handle, &status) != 0) return strerror(errno);
  if (S_ISDIR(status.st_mode)) return strerror(EISDIR);
  if (!S_ISREG(status.st_mode)) return "it is not a regular file";
  if ((uint64_t)status.st_size > PTRDIFF_MAX)
    return "it has 2 GiB or more, which a 32-bit program cannot hold";
  file->size = (size_t)status.st_size;
  file->written_at = written_at(&status);
  return NULL;
}

wick_status wick_platform_open(const char *path, wick_platform_file *file, wick_error *error) {
  int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;  // a FIFO must not block
  *file = (wick_platform_file){.path = path, .handle = open(path, flags)};
  const char *problem = describe_file(file);
  if (problem && file->handle >= 0) wick_platform_close(file);
  WICK_CHECK(error, !problem, WICK_IO_ERROR, "cannot open %.800s: %s", path, problem);
  return WICK_OK;
}

void wick_platform_close(const wick_platform_file *file) { close((int)file->handle); }

wick_file_problem wick_platform_read(const wick_platform_file *file, size_t offset, void *to,
                                     size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t more = pread((int)file->handle, (char *)to + done, size - done, (off_t)(offset + done));
    if (more == 0) return WICK_FILE_CHANGED;
    if (more < 0 && errno != EINTR) return errno;
    done += (size_t)wick_max(more, 0);
  }
  return 0;
}

wick_file_problem wick_platform_check(const wick_platform_file *file) {
  struct stat status;
  if (fstat((int)file->handle, &status) != 0) return errno;
  bool is_same = (uint64_t)status.st_size == file->size && written_at(&status) == file->written_at;
  return is_same ? 0 : WICK_FILE_CHANGED;
}

wick_status wick_platform_explain(const wick_platform_file *file, wick_file_problem problem,
                                  wick_error *error) {
  WICK_CHECK(error, !problem, WICK_IO_ERROR, "cannot read %.800s: %s", file->path,
             problem == WICK_FILE_CHANGED ? WICK_FILE_CHANGED_WORDS : strerror(problem));
  return WICK_OK;
}

wick_status wick_platform_map(const char *path, wick_bytes *file, wick_error *error) {
  wick_platform_file opened;
  *file = (wick_bytes){0};
  WICK_TRY(wick_platform_open(path, &opened, error));
  void *data =
      opened.size ? mmap(NULL, opened.size, PROT_READ, MAP_PRIVATE, (int)opened.handle, 0) : NULL;
  wick_file_problem problem = data == MAP_FAILED ? errno : 0;
  wick_platform_close(&opened);
  if (!problem) *file = (wick_bytes){data, opened.size};
  return wick_platform_explain(&opened, problem, error);
}

void wick_platform_unmap(wick_bytes file) { wick_platform_free_pages(file); }

void wick_platform_release_pages(wick_bytes range) {
  wick_bytes pages = whole_pages(range);
  if (pages.size) madvise((void *)pages.data, pages.size, MADV_DONTNEED);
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
