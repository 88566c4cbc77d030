// Loads users' operators from a shared library. The core never opens one.
#ifndef WICK_HOST_OP_LIBRARY_H
#define WICK_HOST_OP_LIBRARY_H

#include "wick/op.h"

// Opens a shared library of operators, checks them, and gives its list. It is never closed.
wick_status wick_host_open_library(const char *path, const wick_operator *const **list,
                                   wick_error *error);

#endif
