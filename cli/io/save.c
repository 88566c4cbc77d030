#include "io/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/atomic_file.h"
#include "io/folder.h"
#include "io/protected_files.h"
#include "report/describe.h"
#include "report/messages.h"

static bool check_target(const char *path, const arguments *given) {
  struct stat target;
  if (stat(path, &target) != 0) return true;
  REQUIRE(!protected_files_include(&target, given),
          "%s is an input, and would be overwritten; give another %s", path,
          given->output ? "--output folder" : "name");
  REQUIRE(S_ISREG(target.st_mode), "cannot write %s: it is not a regular file", path);
  return true;
}

static bool check_step(const file_to_save *file, int problem) {
  return !problem || FAIL("cannot write %s: %s", file->path, strerror(problem));
}

static bool write_file(const file_to_save *file, const arguments *given, wick_atomic_file *out) {
  if (file->stack) {
    int problem = npy_stack_finish(file->stack);
    *out = file->stack->file;
    file->stack->file = (wick_atomic_file){0};
    return check_step(file, problem);
  }
  if (!check_target(file->path, given) || !check_step(file, wick_atomic_file_open(out, file->path)))
    return false;
  if (file->values) {
    npy_write(file->values, out->stream);
  } else if (file->size > 0) {
    fwrite(file->bytes, 1, file->size, out->stream);
  }
  return check_step(file, wick_atomic_file_finish(out));
}

bool save_files(const file_to_save *files, size_t count, const arguments *given) {
  wick_atomic_file *written = allocate_zeroed(count, sizeof *written);
  bool is_saved = true;
  for (size_t i = 0; is_saved && i < count; i++)
    is_saved = write_file(&files[i], given, &written[i]);
  for (size_t i = 0; is_saved && i < count; i++)
    is_saved = check_step(&files[i], wick_atomic_file_commit(&written[i]));
  for (size_t i = 0; i < count; i++) wick_atomic_file_close(&written[i]);
  free(written);
  return is_saved;
}

bool save_to_stack(const char *path, const array *values, npy_stack *stack,
                   const arguments *given) {
  file_to_save file = {.path = path};
  if (!stack->file.stream &&
      !(check_target(path, given) && check_step(&file, wick_atomic_file_open(&stack->file, path))))
    return false;
  REQUIRE(npy_stack_add(stack, values),
          "cannot stack the shape %s in %s, which needs the same in each frame and a rank below %d",
          describe_shape(values->rank, values->sizes).text, path, MAX_RANK);
  return check_step(&file, ferror(stack->file.stream) ? errno : 0);
}

bool save_text(const char *path, const char *text, const arguments *given) {
  return save_files(&(file_to_save){path, text, strlen(text), .values = NULL}, 1, given);
}

bool save_etdump(const char *path, wick_etdump *record, const arguments *given) {
  wick_etdump_files files;
  wick_error error;
  return succeeded(wick_etdump_finish(record, &files, &error), &error) &&
         save_files(&(file_to_save){path, files.profile, files.profile_bytes, .values = NULL}, 1,
                    given);
}

bool save_tensor(const char *path, const wick_value *tensor, const arguments *given) {
  array values = array_copy(tensor, npy_storable_dtype(tensor->dtype));
  bool is_saved = save_files(&(file_to_save){path, .values = &values}, 1, given);
  free(values.data);
  return is_saved;
}

bool is_left_over(const char *path, const file_to_save *files, size_t count,
                  const arguments *given) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(path_name(files[i].path), path_name(path)) == 0) return false;
  }
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
         !protected_files_include(&status, given);
}
