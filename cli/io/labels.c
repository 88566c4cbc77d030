#include "io/labels.h"

#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "report/messages.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// Ends the line at `*cursor`, and moves past its LF, CRLF or CR.
static char *take_line(char **cursor) {
  char *line = *cursor, *end = line + strcspn(line, "\r\n");
  *cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
  *end = '\0';
  return line;
}

static char *tidy(char *name) {
  for (char *tab = strchr(name, '\t'); tab; tab = strchr(tab, '\t')) *tab = ' ';
  for (size_t end = strlen(name); end > 0 && name[end - 1] == ' '; end--) name[end - 1] = '\0';
  return name + strspn(name, " ");
}

bool labels_read(const char *path, labels *out) {
  *out = (labels){0};
  if (!file_read(path, &out->file)) return false;
  char *cursor = (char *)out->file.bytes;
  REQUIRE(strlen(cursor) == out->file.size,
          "%s is UTF-16 or is not text; save it as UTF-8 with one label a line", path);
  if (file_starts_with(&out->file, BYTE_ORDER_MARK)) cursor += strlen(BYTE_ORDER_MARK);
  out->names = (const char **)allocate_zeroed(out->file.size, sizeof(const char *));
  // An empty line before a name is a class without one, but those at the end are not.
  for (size_t line = 0; *cursor; line++) {
    out->names[line] = tidy(take_line(&cursor));
    if (*out->names[line]) out->count = line + 1;
  }
  return true;
}

void labels_free(labels *self) {
  free((void *)self->names);
  free(self->file.bytes);
}
