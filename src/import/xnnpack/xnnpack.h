// Turns an XNNPACK blob's nodes into their ATen equivalents.
#ifndef WICK_IMPORT_XNNPACK_XNNPACK_H
#define WICK_IMPORT_XNNPACK_XNNPACK_H

#include "formats/xnn.h"
#include "import/import.h"

bool wick_import_xnn_has(wick_xnn_kind kind);

// `ir_values` has one entry for each of the blob's values. The caller sets the inputs, with their
// dimensions in memory order, and this sets all that the nodes write.
wick_status wick_import_xnn(const wick_import *import, const wick_xnn *xnn, wick_graph *graph,
                            wick_ir_value **ir_values);

#endif
