#include "commands/output_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allocate.h"
#include "io/save.h"
#include "report/messages.h"

// Tells a run's folder from one that the user has named. It holds the folder's name, so that one
// which was copied or renamed in order to be kept is no longer a run's.
#define MARKER ".wick-run"

// Scalars become arrays of rank 0. Strings and None have no array.
static bool to_array(wick_value output, array *out) {
  wick_value scalar = {.dtype = WICK_INT64, .data = &output.integer};
  switch (output.kind) {
    case WICK_KIND_TENSOR: *out = array_copy(&output, npy_storable_dtype(output.dtype)); break;
    case WICK_KIND_INT: *out = array_copy(&scalar, WICK_INT64); break;
    case WICK_KIND_BOOL: *out = array_copy(&scalar, WICK_BOOL); break;
    case WICK_KIND_DOUBLE:
      scalar = (wick_value){.dtype = WICK_FLOAT64, .data = &output.real};
      *out = array_copy(&scalar, WICK_FLOAT64);
      break;
    default: return false;
  }
  return true;
}

static bool remove_file(const char *path) {
  return unlink(path) == 0 || FAIL("cannot remove the older output %s: %s", path, strerror(errno));
}

// Saves `files`, and then removes the other outputs.
static bool replace_outputs(const char *folder, const file_to_save *files, size_t count,
                            const arguments *given) {
  path_list older;
  bool is_done = folder_list(folder, &older);
  bool *is_stale = allocate_zeroed(older.count, sizeof *is_stale);
  for (size_t i = 0; is_done && i < older.count; i++) {
    if (!is_numbered_name(path_name(older.at[i]), "output_", ".npy") ||
        !is_left_over(older.at[i], files, count, given))
      continue;
    is_stale[i] = npy_is_own(older.at[i]);
    is_done = is_stale[i] || count == 0 ||
              FAIL(
                  "%s would pass for an output of this run, and wick did not write it; move it, "
                  "or give another --output folder",
                  older.at[i]);
  }
  is_done = is_done && save_files(files, count, given);
  for (size_t i = 0; is_done && i < older.count; i++)
    is_done = !is_stale[i] || remove_file(older.at[i]);
  free(is_stale);
  path_list_free(&older);
  return is_done;
}

static char *output_path(const char *folder, size_t index) {
  return format_text("%s/output_%zu.npy", folder, index);
}

bool output_folder_stack(const runner *finished, const bool *is_state, npy_stack *stacks,
                         const arguments *given) {
  bool is_done = true;
  for (size_t i = 0; is_done && i < finished->method->output_count; i++) {
    array values;
    if (is_state[i] || !to_array(*wick_session_output(finished->session, i), &values)) continue;
    char *path = output_path(given->output, i);
    is_done = (stacks[i].file.stream || make_folders(given->output)) &&
              save_to_stack(path, &values, &stacks[i], given);
    free(path);
    free(values.data);
  }
  return is_done;
}

bool output_folder_save(const runner *finished, const char *folder, bool is_one_of_many,
                        npy_stack *stacks, const arguments *given) {
  size_t total = finished->method->output_count, count = 0;
  array *arrays = allocate_zeroed(total, sizeof *arrays);
  file_to_save *files = allocate_zeroed(total + 1, sizeof *files);
  for (size_t i = 0; i < total; i++) {
    if (!to_array(*wick_session_output(finished->session, i), &arrays[i])) continue;
    files[count++] = (file_to_save){output_path(folder, i), .values = &arrays[i],
                                    .stack = stacks && stacks[i].file.stream ? &stacks[i] : NULL};
  }
  if (is_one_of_many) {
    const char *name = path_name(folder);
    files[count++] =
        (file_to_save){format_text("%s/" MARKER, folder), name, strlen(name), .values = NULL};
  }
  bool is_saved = make_folders(folder) && replace_outputs(folder, files, count, given);
  for (size_t i = 0; i < total; i++) free(arrays[i].data);
  for (size_t i = 0; i < count; i++) free((char *)files[i].path);
  free(files);
  free(arrays);
  return is_saved;
}

static bool names_its_folder(const char *marker, const char *folder, const arguments *given) {
  char name[FILENAME_MAX] = {0};
  FILE *stream = is_left_over(marker, NULL, 0, given) ? fopen(marker, "rb") : NULL;
  if (!stream) return false;
  bool is_read = fread(name, 1, sizeof name - 1, stream) > 0;
  fclose(stream);
  return is_read && strcmp(name, path_name(folder)) == 0;
}

// A link may lead to another command's results.
static bool remove_run(const char *folder, bool has_failed, const arguments *given) {
  struct stat status;
  if ((has_failed ? stat(folder, &status) : lstat(folder, &status)) != 0 ||
      !S_ISDIR(status.st_mode))
    return true;
  char *marker = format_text("%s/" MARKER, folder);
  bool is_marked = names_its_folder(marker, folder, given);
  bool is_done = !(is_marked || has_failed) || replace_outputs(folder, NULL, 0, given);
  if (is_marked && is_done) {
    is_done = remove_file(marker);
    rmdir(folder);  // which stays if the user has put something into it
  }
  free(marker);
  return is_done;
}

bool output_folder_sweep(const path_list *saved, const path_list *failed, const arguments *given) {
  path_list entries;
  bool is_done =
      folder_list(given->output, &entries) &&
      (path_list_has(saved, given->output) || replace_outputs(given->output, NULL, 0, given));
  for (size_t i = 0; is_done && i < entries.count; i++)
    is_done = path_list_has(saved, entries.at[i]) ||
              remove_run(entries.at[i], path_list_has(failed, entries.at[i]), given);
  path_list_free(&entries);
  return is_done;
}
