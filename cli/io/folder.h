// Makes and lists folders.
#ifndef WICK_CLI_FOLDER_H
#define WICK_CLI_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

// Makes a folder and those above it, unless they exist.
bool make_folders(const char *path);

typedef struct path_list {
  char **at;
  size_t count;
} path_list;

// Takes over `path`.
void path_list_add(path_list *self, char *path);
void path_list_sort(path_list *self);
bool path_list_has(const path_list *sorted, const char *path);
void path_list_free(path_list *self);

// Each entry as FOLDER/NAME, in order, without . and .. . Free `out` after a failure too.
bool folder_list(const char *folder, path_list *out);

// What follows the last slash.
const char *path_name(const char *path);

// Whether a name is `prefix`, a number without leading zeros, and `suffix`.
bool is_numbered_name(const char *name, const char *prefix, const char *suffix);

#endif
