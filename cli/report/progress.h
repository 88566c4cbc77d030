// A bar on standard error, if that is a terminal.
#ifndef WICK_CLI_PROGRESS_H
#define WICK_CLI_PROGRESS_H

#include <stddef.h>

void progress_show(size_t done, size_t total);

// The same in seconds of a recording. `total` is 0 if it is unknown.
void progress_show_time(double done, double total);

// Wipes the bar, if there is one, so that a line can be printed.
void progress_hide(void);

#endif
