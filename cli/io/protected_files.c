#include "io/protected_files.h"

#include <stdlib.h>

#include "allocate.h"

typedef struct identity {
  dev_t device;
  ino_t inode;
} identity;

static struct {
  identity *at;
  size_t count, sorted_count;
} noted;

static int compare_identities(const void *left, const void *right) {
  const identity *a = left, *b = right;
  return a->device != b->device ? (a->device > b->device) - (a->device < b->device)
                                : (a->inode > b->inode) - (a->inode < b->inode);
}

void protected_files_add(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return;
  noted.at = grow_list(noted.at, noted.count, sizeof *noted.at);
  noted.at[noted.count++] = (identity){status.st_dev, status.st_ino};
}

static bool is_noted(const struct stat *file) {
  if (noted.count == 0) return false;
  if (noted.sorted_count < noted.count)
    qsort(noted.at, noted.count, sizeof *noted.at, compare_identities);
  noted.sorted_count = noted.count;
  return bsearch(&(identity){file->st_dev, file->st_ino}, noted.at, noted.count, sizeof *noted.at,
                 compare_identities) != NULL;
}

static bool is_same_file(const char *path, const struct stat *file) {
  struct stat status;
  return path && stat(path, &status) == 0 && status.st_dev == file->st_dev &&
         status.st_ino == file->st_ino;
}

bool protected_files_include(const struct stat *file, const arguments *given) {
  bool is_read = is_same_file(given->model, file) || is_same_file(given->labels, file);
  for (size_t i = 0; i < given->input_count; i++) is_read |= is_same_file(given->inputs[i], file);
  for (size_t i = 0; i < given->data_count; i++) is_read |= is_same_file(given->data[i].path, file);
  for (size_t i = 0; i < given->library_count; i++)
    is_read |= is_same_file(given->libraries[i], file);
  return is_read || is_noted(file);
}
