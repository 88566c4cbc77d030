#include "host/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "base/platform.h"

enum { MOST_TRIES = 100, MOST_LINKS = 40, LONGEST_LINK = 4096, LARGEST_ACL = 65536 };

// The path of `name` in the folder of `path`, or NULL without memory.
static char *path_beside(const char *path, const char *name) {
  const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
  int folder_length = slash ? (int)(slash - path) + 1 : 0;
  size_t room = (size_t)folder_length + strlen(name) + 1;
  char *joined = malloc(room);
  if (joined) snprintf(joined, room, "%.*s%s", folder_length, path, name);
  return joined;
}

static int follow_links(wick_atomic_file *self, bool *has_link) {
  for (int links = 0; self->path; links++) {
    char target[LONGEST_LINK + 1];
    ssize_t length = readlink(self->path, target, LONGEST_LINK);
    if (length < 0) return errno == EINVAL || errno == ENOENT ? 0 : errno;
    if (links == MOST_LINKS) return ELOOP;
    target[length] = '\0';
    char *next = path_beside(self->path, target);
    free(self->path);
    self->path = next;
    *has_link = true;
  }
  return ENOMEM;
}

// With an access control list, a mode's group bits are the most that its entries grant. So the old
// list must come along, and one that the folder has handed down must go.
static bool copy_acl(const char *from, int to) {
#ifdef __linux__
  static const char name[] = "system.posix_acl_access";
  char *list = malloc(LARGEST_ACL);
  if (!list) return false;
  ssize_t size = getxattr(from, name, list, LARGEST_ACL);
  bool is_copied =
      size >= 0 ? fsetxattr(to, name, list, (size_t)size, 0) == 0
                : errno == ENOTSUP ||
                      (errno == ENODATA && (fremovexattr(to, name) == 0 || errno == ENODATA));
  free(list);
  return is_copied;
#else
  (void)from, (void)to;
  return true;
#endif
}

// Only root may give a file away, and others only to a group of their own. Where that fails, or on
// a file system without permissions, the file stays closed to those whom the old one kept out.
static void copy_access(const char *from, const struct stat *old, int to) {
  mode_t mode = old->st_mode & 0777;
  bool has_group =
      fchown(to, old->st_uid, old->st_gid) == 0 || fchown(to, (uid_t)-1, old->st_gid) == 0;
  if (!has_group) {
    mode_t for_all = mode >> 3 & mode & S_IRWXO;
    mode = (mode & S_IRWXU) | for_all << 3 | for_all;
  } else if (!copy_acl(from, to)) {
    mode &= S_IRWXU;
  }
  fchmod(to, mode);
}

static int create(wick_atomic_file *self, mode_t mode, int *descriptor) {
  int problem = EEXIST;
  for (int tries = 0; problem == EEXIST && tries < MOST_TRIES; tries++) {
    char name[32];
    snprintf(name, sizeof name, ".wick-%" PRIx64 ".part",
             (uint64_t)wick_platform_nanoseconds() + (uint64_t)tries);
    char *path = path_beside(self->path, name);
    if (!path) return ENOMEM;
    *descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (*descriptor >= 0) {
      self->temporary_path = path;
      return 0;
    }
    problem = errno;
    free(path);
  }
  return problem;
}

int wick_atomic_file_open(wick_atomic_file *self, const char *path) {
  *self = (wick_atomic_file){0};
  // Before links are followed by hand, since the system may forbid following one.
  struct stat old;
  bool replaces = stat(path, &old) == 0, has_link = false;
  if (!replaces && errno != ENOENT) return errno;
  self->path = strdup(path);
  int descriptor = -1, problem = follow_links(self, &has_link);
  if (problem) return problem;
  // Data versioning tools link to read-only files in a store, which a rename would not respect.
  if (replaces && has_link && !(old.st_mode & S_IWUSR)) return EACCES;
  problem = create(self, replaces ? old.st_mode & 0600 : 0666, &descriptor);
  if (problem) return problem;
  if (replaces) copy_access(self->path, &old, descriptor);
  self->stream = fdopen(descriptor, "wb");
  if (self->stream) return 0;
  problem = errno;
  close(descriptor);
  return problem;
}

int wick_atomic_file_finish(wick_atomic_file *self) {
  FILE *stream = self->stream;
  self->stream = NULL;
  bool is_whole = fflush(stream) == 0 && !ferror(stream) && fsync(fileno(stream)) == 0;
  int problem = is_whole ? 0 : errno ? errno : EIO;
  return fclose(stream) != 0 && !problem ? errno : problem;
}

int wick_atomic_file_commit(wick_atomic_file *self) {
  if (rename(self->temporary_path, self->path) != 0) return errno;
  free(self->temporary_path);
  self->temporary_path = NULL;
  return 0;
}

void wick_atomic_file_close(wick_atomic_file *self) {
  if (self->stream) fclose(self->stream);
  if (self->temporary_path) unlink(self->temporary_path);
  free(self->temporary_path);
  free(self->path);
  *self = (wick_atomic_file){0};
}
