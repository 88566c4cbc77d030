#include "backends/mcu/sources.h"

#include <string.h>

// An include may leave out the folder that the file shares with its includer.
static size_t find_source(const char *path, size_t length) {
  size_t i = 0;
  for (; embed_sources[i].path; i++) {
    const char *own = embed_sources[i].path;
    if (!memchr(path, '/', length) && strncmp(own, "wick/", 5) == 0) own += 5;
    if (strlen(own) == length && memcmp(own, path, length) == 0) break;
  }
  return i;
}

const char *embed_source_text(const char *path) {
  return embed_sources[find_source(path, strlen(path))].text;
}

static void paste(embed_text *text, const char *path, size_t length, bool *is_pasted) {
  static const char directive[] = "#include \"";
  size_t index = find_source(path, length);
  if (is_pasted[index]) return;
  is_pasted[index] = true;
  for (const char *line = embed_sources[index].text; line && *line;) {
    size_t size = strcspn(line, "\r\n");
    if (strncmp(line, directive, strlen(directive)) == 0) {
      const char *name = line + strlen(directive);
      paste(text, name, strcspn(name, "\""), is_pasted);
    } else {
      embed_append(text, line, size);
      embed_append(text, "\n", 1);
    }
    line += size + (line[size] == '\r');
    line += *line == '\n';
  }
}

void embed_paste(embed_text *text, const char *const *paths, size_t count) {
  bool *is_pasted = WICK_NEW(text->arena, bool, find_source("", 0) + 1);
  for (size_t i = 0; i < count; i++) paste(text, paths[i], strlen(paths[i]), is_pasted);
}
