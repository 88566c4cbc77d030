// The table of the back ends whose blobs Wick imports.
#ifndef WICK_IMPORT_DELEGATES_H
#define WICK_IMPORT_DELEGATES_H

#include "import/blob.h"

// Reads a .pte file, and the blob of each of its delegates by that table.
wick_status wick_import_read_file(wick_bytes file, wick_arena *arena, wick_pte *pte,
                                  wick_error *error);

#endif
