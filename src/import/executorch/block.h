// Imports the instructions of one basic block of a method as a graph.
#ifndef WICK_IMPORT_EXECUTORCH_BLOCK_H
#define WICK_IMPORT_EXECUTORCH_BLOCK_H

#include "import/executorch/values.h"

bool wick_importer_init(wick_importer *self, const wick_flow *flow, wick_arena *arena);

// Fills an empty graph with the next block. The lists of `links` last as long as the graph.
wick_status wick_import_block(wick_importer *self, wick_graph *graph, wick_links *links);

#endif
