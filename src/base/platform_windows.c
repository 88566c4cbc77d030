#include "base/platform.h"

#if WICK_WINDOWS

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <string.h>
#include <windows.h>

#include "base/error.h"

enum { LONGEST_PATH = 4096, PAGE = 4096 };

// The pages that lie wholly in `range`.
static wick_bytes whole_pages(wick_bytes range) {
  size_t head = (PAGE - (uintptr_t)range.data % PAGE) % PAGE;
  if (range.size < head + PAGE) return (wick_bytes){range.data, 0};
  return (wick_bytes){range.data + head, (range.size - head) / PAGE * PAGE};
}

void *wick_platform_take_pages(size_t bytes) {
  return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void wick_platform_free_pages(wick_bytes pages) {
  if (pages.size) VirtualFree((void *)pages.data, 0, MEM_RELEASE);
}

void wick_platform_settle_pages(wick_bytes pages) { (void)pages; }

// Pages that are not committed could not be read, so these are only marked as worthless.
void wick_platform_discard_pages(wick_bytes range) {
  wick_bytes pages = whole_pages(range);
  if (pages.size) VirtualAlloc((void *)pages.data, pages.size, MEM_RESET, PAGE_READWRITE);
  wick_platform_release_pages(pages);
}

// In the words of the other systems, or NULL.
static const char *explain(DWORD problem) {
  switch (problem) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: return strerror(ENOENT);
    case ERROR_ACCESS_DENIED: return strerror(EACCES);
    case ERROR_DIRECTORY: return strerror(EISDIR);
    case ERROR_FILE_TOO_LARGE: return strerror(EFBIG);
    case ERROR_NOT_ENOUGH_MEMORY: return strerror(ENOMEM);
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return strerror(ENAMETOOLONG);
    case ERROR_BAD_FILE_TYPE: return "it is not a regular file";
    case ERROR_SHARING_VIOLATION: return "it is open for writing";
    case ERROR_NO_UNICODE_TRANSLATION: return "the path is not UTF-8";
    case (DWORD)WICK_FILE_CHANGED: return WICK_FILE_CHANGED_WORDS;
    default: return NULL;
  }
}

static wick_status fail(const char *verb, const char *path, DWORD problem, wick_error *error) {
  const char *words = explain(problem);
  WICK_CHECK(error, !words, WICK_IO_ERROR, "cannot %s %.800s: %s", verb, path, words);
  return WICK_FAIL(error, WICK_IO_ERROR, "cannot %s %.800s: Windows error %lu", verb, path,
                   problem);
}

wick_status wick_platform_explain(const wick_platform_file *file, wick_file_problem problem,
                                  wick_error *error) {
  return problem ? fail("read", file->path, (DWORD)problem, error) : WICK_OK;
}

// Returns the system's reason why the file cannot be used, or 0.
static DWORD describe_file(wick_platform_file *file) {
  BY_HANDLE_FILE_INFORMATION facts;
  if (GetFileType((HANDLE)file->handle) != FILE_TYPE_DISK) return ERROR_BAD_FILE_TYPE;
  if (!GetFileInformationByHandle((HANDLE)file->handle, &facts)) return GetLastError();
  if (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) return ERROR_DIRECTORY;
  uint64_t size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
  if (size > PTRDIFF_MAX) return ERROR_FILE_TOO_LARGE;
  file->size = (size_t)size;
  file->written_at =
      (uint64_t)facts.ftLastWriteTime.dwHighDateTime << 32 | facts.ftLastWriteTime.dwLowDateTime;
  return 0;
}

wick_status wick_platform_open(const char *path, wick_platform_file *file, wick_error *error) {
  WCHAR wide[LONGEST_PATH];
  *file = (wick_platform_file){.path = path};
  if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH))
    return fail("open", path, GetLastError(), error);
  // With that flag a folder opens too, and can be called one.
  HANDLE handle = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  if (handle == INVALID_HANDLE_VALUE) return fail("open", path, GetLastError(), error);
  file->handle = (intptr_t)handle;
  DWORD problem = describe_file(file);
  if (problem) CloseHandle(handle);
  return problem ? fail("open", path, problem, error) : WICK_OK;
}

void wick_platform_close(const wick_platform_file *file) { CloseHandle((HANDLE)file->handle); }

wick_file_problem wick_platform_read(const wick_platform_file *file, size_t offset, void *to,
                                     size_t size) {
  OVERLAPPED place = {0};
  place.Offset = (DWORD)offset;
  place.OffsetHigh = (DWORD)((uint64_t)offset >> 32);
  DWORD done = 0;
  if (!ReadFile((HANDLE)file->handle, to, (DWORD)size, &done, &place) &&
      GetLastError() != ERROR_HANDLE_EOF)
    return (wick_file_problem)GetLastError();
  return done == size ? 0 : WICK_FILE_CHANGED;
}

wick_file_problem wick_platform_check(const wick_platform_file *file) {
  wick_platform_file now = *file;
  DWORD problem = describe_file(&now);
  if (problem) return (wick_file_problem)problem;
  return now.size == file->size && now.written_at == file->written_at ? 0 : WICK_FILE_CHANGED;
}

static DWORD map_file(const wick_platform_file *opened, wick_bytes *file) {
  HANDLE mapping = CreateFileMappingW((HANDLE)opened->handle, NULL, PAGE_READONLY, 0, 0, NULL);
  if (!mapping) return GetLastError();
  const uint8_t *data = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  DWORD problem = data ? 0 : GetLastError();
  CloseHandle(mapping);
  if (data) *file = (wick_bytes){data, opened->size};
  return problem;
}

wick_status wick_platform_map(const char *path, wick_bytes *file, wick_error *error) {
  wick_platform_file opened;
  *file = (wick_bytes){0};
  WICK_TRY(wick_platform_open(path, &opened, error));
  DWORD problem = opened.size ? map_file(&opened, file) : 0;
  wick_platform_close(&opened);
  return wick_platform_explain(&opened, (wick_file_problem)problem, error);
}

void wick_platform_unmap(wick_bytes file) {
  if (file.size) UnmapViewOfFile(file.data);
}

// Unlocking pages that are not locked takes them out of the working set.
void wick_platform_release_pages(wick_bytes range) {
  wick_bytes pages = whole_pages(range);
  if (pages.size) VirtualUnlock((void *)pages.data, pages.size);
}

size_t wick_platform_cpu_count(void) {
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  size_t count = 0;
  for (; allowed; allowed &= allowed - 1) count++;
  // The mask is empty for a process that spans several groups of processors.
  return count ? count : (size_t)wick_max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

int64_t wick_platform_nanoseconds(void) {
  LARGE_INTEGER now, rate;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&rate);
  return now.QuadPart / rate.QuadPart * 1000000000 +
         now.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

#endif
