// Where a file's bytes go.
#ifndef WICK_DEVTOOLS_WEIGHTS_H
#define WICK_DEVTOOLS_WEIGHTS_H

#include "devtools/summary.h"
#include "formats/pte.h"

// No bytes if they are in a .ptd file.
wick_bytes wick_stored_bytes(const wick_pte *pte, wick_xnn_data data);

// The largest first. NULL when memory runs out.
const wick_weight *wick_weights_list(const wick_pte *pte, wick_arena *arena, size_t *count);

#endif
