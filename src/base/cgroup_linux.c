#include "base/cores_linux.h"

#if WICK_POSIX && defined(__linux__)

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096, LONGEST_PATH = 2048 };
enum { VERSION_1, VERSION_2, VERSION_COUNT };

typedef struct search {
  const char *root;
  char groups[VERSION_COUNT][LONGEST_PATH];  // the process's own; version 1's is that of "cpu"
  bool has_mount;
  int64_t cpus;
} search;

static int open_file(const char *folder, const char *name) {
  char path[LONGEST_PATH];
  bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
  return fits ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

void wick_linux_read_numbers(const char *folder, const char *name, long numbers[2]) {
  char text[64] = {0}, *rest = text;
  int descriptor = open_file(folder, name);
  if (descriptor >= 0 && read(descriptor, text, sizeof text - 1) < 0) text[0] = 0;
  if (descriptor >= 0) close(descriptor);
  numbers[0] = strtol(rest, &rest, 10);
  numbers[1] = strtol(rest, &rest, 10);
}

// Without stdio, whose streams need a heap. Longer lines, such as an overlay's, are skipped.
static void read_lines(search *self, const char *name, void (*visit)(search *self, char *line)) {
  char text[LONGEST_LINE];
  int descriptor = open_file(self->root, name);
  if (descriptor < 0) return;
  bool is_whole = true;
  size_t size = 0;
  for (ssize_t more; (more = read(descriptor, text + size, sizeof text - size)) > 0;) {
    char *line = text, *end = text + size + more;
    for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
      *stop = 0;
      if (is_whole) visit(self, line);
      is_whole = true;
    }
    size = (size_t)(end - line) % sizeof text;
    is_whole &= end - line < LONGEST_LINE;
    memmove(text, line, size);
  }
  close(descriptor);
}

// Cuts the next field off `*rest`. After the last come empty ones.
static char *next_field(char **rest, const char *separator) {
  char *field = *rest;
  *rest += strcspn(field, separator);
  if (**rest) *(*rest)++ = 0;
  return field;
}

static bool lists_cpu(char *names) {
  while (*names) {
    if (strcmp(next_field(&names, ","), "cpu") == 0) return true;
  }
  return false;
}

// ID:CONTROLLERS:PATH, with no controllers in version 2.
static void note_group(search *self, char *line) {
  next_field(&line, ":");
  char *controllers = next_field(&line, ":");
  int version = *controllers ? VERSION_1 : VERSION_2;
  if (version == VERSION_2 || lists_cpu(controllers))
    snprintf(self->groups[version], LONGEST_PATH, "%s", line);
}

static void note_quota(search *self, int version, const char *folder) {
  long quota[2], period[2];
  wick_linux_read_numbers(folder, version == VERSION_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
  if (quota[0] <= 0) return;
  if (version == VERSION_1) {
    wick_linux_read_numbers(folder, "cpu.cfs_period_us", period);
    quota[1] = period[0];
  }
  if (quota[1] > 0) self->cpus = wick_min(self->cpus, (quota[0] - 1) / quota[1] + 1);
}

// From the group, which is a path below the mount, up to the mount itself.
static void climb(search *self, int version, const char *mount, const char *group) {
  char folder[LONGEST_PATH];
  size_t top = strlen(self->root) + strlen(mount);
  snprintf(folder, sizeof folder, "%s%s%s/", self->root, mount, group);
  for (size_t end = strlen(folder); end-- > top;) {
    if (folder[end] != '/') continue;
    folder[end] = 0;
    note_quota(self, version, folder);
  }
}

// The list of mounts gives spaces and backslashes in octal.
static char *unescape(char *path) {
  char *to = path;
  for (const char *at = path; *at; at++) {
    bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
    *to++ = (char)(is_escape ? (at[1] - '0') * 64 + (at[2] - '0') * 8 + at[3] - '0' : *at);
    at += is_escape ? 3 : 0;
  }
  *to = 0;
  return path;
}

// ID PARENT DEVICE TOP MOUNT ... - TYPE SOURCE OPTIONS. A container sees only the groups below TOP.
static void note_mount(search *self, char *line) {
  char *kind = strstr(line, " - cgroup");
  if (!kind) return;
  kind += strlen(" - ");
  int version = strcmp(next_field(&kind, " "), "cgroup2") == 0 ? VERSION_2 : VERSION_1;
  next_field(&kind, " ");
  if (version == VERSION_1 && !lists_cpu(kind)) return;
  for (int i = 0; i < 3; i++) next_field(&line, " ");
  const char *top = unescape(next_field(&line, " ")), *group = self->groups[version];
  size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
  if (strncmp(group, top, length) != 0 || (group[length] && group[length] != '/')) return;
  self->has_mount = true;
  climb(self, version, unescape(next_field(&line, " ")), group + length);
}

int64_t wick_cgroup_cpus(const char *root) {
  search self = {.root = root, .cpus = INT64_MAX};
  read_lines(&self, "proc/self/cgroup", note_group);
  read_lines(&self, "proc/self/mountinfo", note_mount);
  if (!self.has_mount) {  // a sandbox may hide /proc, and still have the usual places
    climb(&self, VERSION_1, "/sys/fs/cgroup/cpu", self.groups[VERSION_1]);
    climb(&self, VERSION_2, "/sys/fs/cgroup", self.groups[VERSION_2]);
  }
  return self.cpus;
}

#endif
