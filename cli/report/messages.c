#include "report/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "report/progress.h"

const char *report_subject;

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list) {
  char *text = NULL;
  return require_memory(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *text = format_list(format, list);
  va_end(list);
  return text;
}

static void write_and_free(FILE *stream, const char *prefix, char *line) {
  wick_host_sanitize(line);
  progress_hide();
  fprintf(stream, "%s%s\n", prefix, line);
  free(line);
}

void report(const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *line = format_list(format, list);
  va_end(list);
  bool lacks_subject = report_subject && !strstr(line, report_subject);
  write_and_free(stderr,
                 "wick: ", lacks_subject ? format_text("%s: %s", report_subject, line) : line);
  if (lacks_subject) free(line);
}

void print_line(const char *format, ...) {
  va_list list;
  va_start(list, format);
  write_and_free(stdout, "", format_list(format, list));
  va_end(list);
}

bool succeeded(wick_status status, const wick_error *error) {
  return status == WICK_OK || FAIL("%s", error->message);
}
