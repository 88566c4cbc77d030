#include "allocate.h"
#include "io/tensors/archive.h"
#include "report/messages.h"

#ifdef WICK_HAS_ZIP

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/tensors/npy.h"

enum { LONGEST_NAME = UINT16_MAX, BEST_DEFLATE_RATIO = 1032 };

// Takes no more than the declared size, and checks the sum.
static bool unpack(unzFile zip, file_contents *file) {
  if (unzOpenCurrentFile(zip) != UNZ_OK) return false;
  size_t done = 0;
  while (done < file->size) {
    size_t left = file->size - done;
    int got =
        unzReadCurrentFile(zip, file->bytes + done, (unsigned)(left < INT_MAX ? left : INT_MAX));
    if (got <= 0) break;
    done += (size_t)got;
  }
  return unzCloseCurrentFile(zip) == UNZ_OK && done == file->size;
}

static bool read_member(unzFile zip, const archive_request *request, const char *name, size_t size,
                        archive *out) {
  size_t meant = out->count < request->wanted_count ? out->count : request->wanted_count - 1;
  char *title = format_text("%s:%s", request->path, name);
  file_contents file = {title, allocate_zeroed(size + 1, 1), size};
  bool is_read = (unpack(zip, &file) || FAIL("%s is damaged or encrypted", title)) &&
                 (file_starts_with(&file, NPY_MAGIC) || FAIL("%s is not a NumPy array", title)) &&
                 npy_read(&file, request->wanted[meant].dtype, &archive_add(out, name)->values);
  free(file.bytes);
  free(title);
  return is_read;
}

// Without `out` it only adds up the sizes.
static bool visit_members(unzFile zip, const archive_request *request, archive *out) {
  static char name[LONGEST_NAME + 1];
  unz_global_info64 whole;
  REQUIRE(unzGetGlobalInfo64(zip, &whole) == UNZ_OK, "%s is damaged", request->path);
  struct stat file;
  REQUIRE(stat(request->path, &file) == 0, "cannot read %s: %s", request->path, strerror(errno));
  uint64_t total = 0, most_bytes = (uint64_t)file.st_size * BEST_DEFLATE_RATIO;
  for (uint64_t i = 0; i < whole.number_entry; i++) {
    unz_file_info64 info;
    REQUIRE((i ? unzGoToNextFile(zip) : unzGoToFirstFile(zip)) == UNZ_OK &&
                unzGetCurrentFileInfo64(zip, &info, name, sizeof name, NULL, 0, NULL, 0) == UNZ_OK,
            "%s is damaged", request->path);
    char *suffix = strrchr(name, '.');
    REQUIRE(
        suffix && strcmp(suffix, ".npy") == 0,
        "%s is a zip archive, such as a .pt file, but no .npz; save its arrays with numpy.savez",
        request->path);
    *suffix = '\0';
    if (request->only && strcmp(name, request->only) != 0) continue;
    REQUIRE(info.uncompressed_size <= MAX_ARCHIVE_BYTES - total,
            "%s unpacks to more than %" PRIu64 " GiB; split it", request->path,
            MAX_ARCHIVE_BYTES >> 30);
    REQUIRE(info.uncompressed_size <= most_bytes - total,
            "%s is damaged: it cannot hold the arrays that it lists", request->path);
    total += info.uncompressed_size;
    if (out && !read_member(zip, request, name, (size_t)info.uncompressed_size, out)) return false;
  }
  return true;
}

bool archive_read_npz(const archive_request *request, archive *out) {
  unzFile zip = unzOpen64(request->path);
  REQUIRE(zip, "%s is a zip archive that is empty, cut off or damaged", request->path);
  bool is_read = visit_members(zip, request, NULL) && visit_members(zip, request, out);
  unzClose(zip);
  return is_read;
}

#else

bool archive_read_npz(const archive_request *request, archive *out) {
  (void)out;
  return FAIL(
      "%s needs minizip, which this wick was built without; install libminizip-dev and build again",
      request->path);
}

#endif
