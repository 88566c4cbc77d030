// Cadence's operators as dequantize, a float operator and quantize, as ExecuTorch defines them.
#ifndef WICK_IMPORT_CADENCE_EXPAND_H
#define WICK_IMPORT_CADENCE_EXPAND_H

#include "ir/graph.h"
#include "ops/cadence/cadence.h"

// Adds the parts of a new node of such an operator, and gives their result.
wick_ir_value *wick_expand_cadence(wick_graph *graph, wick_node *node, wick_ir_value *const *args);

#endif
