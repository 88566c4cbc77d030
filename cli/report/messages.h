// Messages of the `wick` command. Throughout cli/, a function that can fail reports the cause on
// standard error itself, and returns false.
#ifndef WICK_CLI_MESSAGES_H
#define WICK_CLI_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>

#include "wick/wick.h"

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// Which of many runs the reports are about, or NULL.
extern const char *report_subject;

// Writes one line to standard error, made safe for a terminal.
PRINTF_LIKE void report(const char *format, ...);

#define FAIL(...) (report(__VA_ARGS__), false)
#define REQUIRE(condition, ...)                 \
  do {                                          \
    if (!(condition)) return FAIL(__VA_ARGS__); \
  } while (0)

// Reports the core's message if `status` is a failure.
bool succeeded(wick_status status, const wick_error *error);

// Writes one line to standard output, made safe for a terminal.
PRINTF_LIKE void print_line(const char *format, ...);

// The caller frees the result.
PRINTF_LIKE char *format_text(const char *format, ...);

static inline const char *plural(size_t count) { return count == 1 ? "" : "s"; }

#endif
