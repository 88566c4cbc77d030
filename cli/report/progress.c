#include "report/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool is_shown;

void progress_show(size_t done, size_t total) {
  static const char full[] = "##############################";
  enum { WIDTH = sizeof full - 1 };
  if (!isatty(STDERR_FILENO)) return;
  fflush(stdout);
  fprintf(stderr, "\r[%-*.*s] %zu of %zu", WIDTH, (int)(WIDTH * done / total), full, done, total);
  is_shown = true;
}

void progress_hide(void) {
  if (is_shown) fputs("\r\033[K", stderr);
  is_shown = false;
}
