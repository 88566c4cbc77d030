#include "report/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool is_shown;

static bool show_bar(double share) {
  static const char full[] = "##############################";
  enum { WIDTH = sizeof full - 1 };
  if (!isatty(STDERR_FILENO)) return false;
  fflush(stdout);
  fprintf(stderr, "\r[%-*.*s] ", WIDTH, (int)(WIDTH * share), full);
  is_shown = true;
  return true;
}

void progress_show(size_t done, size_t total) {
  if (show_bar((double)done / (double)total)) fprintf(stderr, "%zu of %zu", done, total);
}

static void print_time(const char *before, double seconds) {
  long long whole = (long long)seconds;
  fprintf(stderr, "%s%lld:%02lld:%02lld", before, whole / 3600, whole / 60 % 60, whole % 60);
}

void progress_show_time(double done, double total) {
  if (!show_bar(total > 0 ? done / total : 0)) return;
  print_time("", done);
  if (total > 0) print_time(" of ", total);
}

void progress_hide(void) {
  if (is_shown) fputs("\r\033[K", stderr);
  is_shown = false;
}
