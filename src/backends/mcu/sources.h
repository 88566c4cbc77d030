// The project's own source files that `wick embed` writes out. The build puts them in the command.
#ifndef WICK_BACKENDS_MCU_SOURCES_H
#define WICK_BACKENDS_MCU_SOURCES_H

#include "backends/mcu/text.h"

typedef struct embed_source {
  const char *path;  // as it is included
  const char *text;
} embed_source;

// It ends with NULLs. carry_sources.cmake writes it.
extern const embed_source embed_sources[];

const char *embed_source_text(const char *path);

// Appends files, with those that they include in place of the directives, each only once.
void embed_paste(embed_text *text, const char *const *paths, size_t count);

#endif
