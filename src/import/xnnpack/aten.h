// Adds the ATen equivalent of an XNNPACK node, through the user's operator if there is one.
#ifndef WICK_IMPORT_XNNPACK_ATEN_H
#define WICK_IMPORT_XNNPACK_ATEN_H

#include "import/import.h"

// As wick_graph_add. It may change `args`.
wick_ir_value *wick_import_aten(const wick_import *import, wick_graph *graph, const wick_op *op,
                                wick_ir_value **args, size_t arg_count);

// A blob has one node for relu, hardtanh and clamp.
wick_ir_value *wick_import_clamp(const wick_import *import, wick_graph *graph, wick_ir_value *input,
                                 double min, double max);

#endif
