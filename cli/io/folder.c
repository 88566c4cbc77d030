#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "allocate.h"
#include "report/messages.h"

bool make_folders(const char *path) {
  char *prefix = format_text("%s/", path);
  int problem = 0;
  for (char *slash = strchr(prefix + 1, '/'); slash && !problem; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(prefix, 0777) != 0 && errno != EEXIST) problem = errno;
    *slash = '/';
  }
  free(prefix);
  return !problem || FAIL("cannot make the folder %s: %s", path, strerror(problem));
}

void path_list_add(path_list *self, char *path) {
  self->at = (char **)grow_list((void *)self->at, self->count, sizeof *self->at);
  self->at[self->count++] = path;
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

void path_list_sort(path_list *self) {
  if (self->count > 0) qsort((void *)self->at, self->count, sizeof *self->at, compare_paths);
}

bool path_list_has(const path_list *sorted, const char *path) {
  return sorted->count > 0 && bsearch((const void *)&path, (const void *)sorted->at, sorted->count,
                                      sizeof *sorted->at, compare_paths);
}

void path_list_free(path_list *self) {
  for (size_t i = 0; i < self->count; i++) free(self->at[i]);
  free((void *)self->at);
  *self = (path_list){0};
}

bool folder_list(const char *folder, path_list *out) {
  *out = (path_list){0};
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, NULL, NULL);
  REQUIRE(count >= 0, "cannot read the folder %s: %s", folder, strerror(errno));
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
      path_list_add(out, format_text("%s/%s", folder, name));
    free(entries[i]);
  }
  free((void *)entries);
  path_list_sort(out);
  return true;
}

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool is_numbered_name(const char *name, const char *prefix, const char *suffix) {
  if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
  const char *number = name + strlen(prefix);
  size_t digits = strspn(number, "0123456789");
  return (digits == 1 || (digits > 1 && number[0] != '0')) && strcmp(number + digits, suffix) == 0;
}
